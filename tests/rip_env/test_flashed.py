"""The trials run what is flashed: the controller with its spike filter and its guard."""

import dataclasses
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from exported import Firmware

import rip_env
from neuro.compiled.threads import Threads
from neuro.symbolic import Memory
from rip_env.controllers.flashed import FlashedLaw
from rip_env.evaluation.trials import run_trials
from rip_env.physics.dynamics import State
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout

SAMPLES = Path(__file__).parents[1] / "data/formats/2"


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
@pytest.mark.parametrize("rig", ["qube-servo-2", "geared-50hz", "stepper-200hz"])
@pytest.mark.parametrize("failure", [None, "spike", "frozen"])
def test_the_step_of_the_trials_equals_the_headers(rig, failure, tmp_path):
    controller = rip_env.Controller.load(SAMPLES / f"{rig}.json")
    angles = np.float32(rip_env.simulate(controller, realism="hardware", seed=1).states[:, :2]).astype(float)
    if failure == "spike":
        angles[len(angles) // 2, 1] += 2.0
    if failure == "frozen":
        angles[20:, 1] = angles[20, 1]
    law, memory, header = FlashedLaw.of(controller), Memory(), Firmware(controller, tmp_path)
    rule, parameters = law.rule, law.parameters[0].tolist()
    for arm, pendulum in angles.tolist():
        expected = header.guard(arm, pendulum, header.step(arm, pendulum))
        found = rule.step(parameters, memory, State.of(arm, pendulum, 0.0, 0.0), 0.0)
        assert found == pytest.approx(expected, abs=0.01 * controller.rig.command_limit)
        assert memory.fault == header.fault()
    assert bool(memory.fault) == (failure == "frozen")


def test_the_compiled_loop_equals_the_plain_step_in_closed_loop():
    controller = rip_env.Controller.load(SAMPLES / "qube-servo-2.json")
    law, memory, start = FlashedLaw.of(controller), Memory(), [0.1, math.pi - 0.1, 0, 0]
    rule, parameters = law.rule, law.parameters[0].tolist()
    plain = SimpleNamespace(reset=list, act=lambda state: rule.step(parameters, memory, State.of(*state), 0.0))
    run = rip_env.simulate(plain, controller.rig, start)
    scores = rollout(law, Conditions.of(controller.rig), np.array([start]), Threads(1))
    assert scores.cost.item() == pytest.approx(run.cost, rel=1e-6)


def test_a_stop_by_the_guard_is_a_trial_that_is_not_held(make_rig):
    controller = rip_env.Controller.load(SAMPLES / "qube-servo-2.json")
    tight = make_rig(controller.rig, hardware={"arm_limit": 0.02})
    free = run_trials(controller, controller.rig, 100)
    guarded = run_trials(controller, controller.rig, 100, guarded_as=tight)
    assert free.held > 0.95 and free.stopped == free.hit_stops
    assert guarded.held == 0 and guarded.stopped == 1
    assert "the guard stopped 100.0%" in guarded.describe(controller.rig)
    assert rip_env.evaluate(dataclasses.replace(controller, rig=tight)).hardware.held == 0
