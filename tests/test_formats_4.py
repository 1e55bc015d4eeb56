"""Files with products and integrators: a controller and a checkpoint of version 4, and the formats of their time."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rip_env
from neuro.neat import evolve, load

SAMPLES = Path(__file__).parent / "data/formats/4"
STATES = np.sin(np.arange(40).reshape(10, 4) / 7) / 10


def test_an_adaptive_controller_gives_the_commands_that_it_gave():
    controller = rip_env.Controller.load(SAMPLES / "controller.json")
    commands = [controller.act(state / [1, 10, 1, 1]) for state in STATES]
    assert commands[-3:] == pytest.approx([-10.0, -7.4238808273, -2.3761944604], abs=1e-9)
    assert controller.law.adapts and controller.requirements is not None


def test_an_adaptive_species_goes_on_and_its_champions_open(tmp_path, no_plots):
    before = pd.read_csv(SAMPLES / "run/history.csv")
    first = rip_env.Controller.load(SAMPLES / "run", generation=1)
    assert len(first.network.links) == before["champion_connections"][0]
    shutil.copy(SAMPLES / "run/checkpoint.npz", tmp_path)
    after = rip_env.evolve_controller(out=tmp_path, resume=True, generations=len(before) + 3).history
    pd.testing.assert_frame_equal(after[:-3], before)
    assert after["phase"].iloc[-1] == "pruning"


def test_a_network_and_a_policy_act_as_they_did():
    network, policy = load(SAMPLES / "network.json"), rip_env.Policy.load(SAMPLES / "policy.json")
    integral = np.cumsum(STATES[:, 0] * 2 * STATES[:, 1] / 4)
    assert [network(state[:2])[0] for state in STATES] == pytest.approx(np.exp(integral), abs=1e-12)
    assert [policy(state) for state in STATES] == [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]


def test_the_checkpoints_of_evolve_and_evolve_policy_resume(tmp_path):
    own, policy = (shutil.copy(SAMPLES / name, tmp_path) for name in ("evolve.npz", "evolve-policy.npz"))
    settings = {"config": {"population": 8, "node_product": 0.5, "node_leak": 0.5, "node_integrator": 0.5}}
    settings |= {"resume": True, "generations": 32}
    assert len(evolve(lambda network: abs(network([1])[0] - 3), 1, 1, checkpoint=own, **settings).history) == 32
    history = rip_env.evolve_policy("CartPole-v1", episodes=1, target=np.inf, checkpoint=policy, **settings).history
    assert len(history) == 32
