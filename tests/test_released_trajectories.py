"""Environments and saved controllers follow the trajectories that were recorded with c8ef2e1 and f9f5180."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rip_env

DATA = Path(__file__).parent / "data"
RECORDED = json.loads((DATA / "released-trajectories.json").read_text())
COMMANDS = json.loads((DATA / "released-commands.json").read_text())


@pytest.mark.parametrize("recorded", RECORDED["environments"])
def test_an_environment(recorded):
    env = gymnasium.make("rip_env:RotaryPendulum-v0", **recorded["settings"])
    env.reset(seed=5), env.reset()
    steps = [env.step([action]) for action in 0.4 * np.sin(np.arange(150) / 5)]
    np.testing.assert_allclose(steps[-1][4]["state"], recorded["state"], rtol=1e-9)
    np.testing.assert_allclose(steps[-1][0], recorded["observation"], rtol=1e-6)
    assert sum(step[1] for step in steps) == pytest.approx(recorded["return"], rel=1e-9)


@pytest.mark.parametrize("recorded", RECORDED["runs"])
def test_a_saved_controller(recorded):
    run = rip_env.simulate(rip_env.Controller.load(DATA / "formats/1" / recorded["controller"]), **recorded["settings"])
    np.testing.assert_allclose(run.states[50], recorded["state at 0.5 s"], rtol=1e-9)
    found, expected = (pd.Series(each, dtype=float) for each in (run.to_dict(), recorded["figures"]))
    # Between encoder counts the loop is open, so the last bit of a command grows until it changes a count.
    has_encoders = "realism" in recorded["settings"]
    assert found["cost"] == pytest.approx(expected["cost"], rel=0.03 if has_encoders else 1e-6)
    pd.testing.assert_series_equal(found, expected, rtol=0.1 if has_encoders else 1e-6, atol=1e-9)


@pytest.mark.parametrize("name", RECORDED["outputs"])
def test_a_saved_controller_gives_the_same_outputs(name):
    controller = rip_env.Controller.load(DATA / "formats/1" / name)
    outputs = [controller.act(state) for state in 0.05 * np.sin(np.arange(48)).reshape(12, 4)]
    assert outputs == pytest.approx(RECORDED["outputs"][name], rel=1e-12)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_saved_controller_gives_the_same_commands_through_whole_swings(name):
    controller = rip_env.Controller.load(DATA / "formats" / name)
    time = 0.01 * np.arange(400)
    states = np.array([np.sin(3 * time), 4 * np.sin(2 * time), 3 * np.cos(3 * time), 8 * np.cos(2 * time)]).T
    commands = np.array([controller.act(state) for state in states])
    assert commands[::40] == pytest.approx(COMMANDS[name]["every 40th"], rel=1e-11)
    assert commands.sum() == pytest.approx(COMMANDS[name]["sum"], rel=1e-11)
    assert commands @ commands == pytest.approx(COMMANDS[name]["sum of squares"], rel=1e-11)
