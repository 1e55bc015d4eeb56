"""Files of format version 2, and the formats that began with it. The models are in classifiers/test_saved_models.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rip_env
from neuro.neat import evolve, load

SAMPLES = Path(__file__).parent / "data/formats/2"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
STATES = np.sin(np.arange(40).reshape(10, 4) / 7) / 10


def cost(network):
    """It needs memory: the output is to be the previous input."""
    network.reset()
    return sum((network([x])[0] - last) ** 2 for last, x in zip([0, 1, 0, 0, 1], [1, 0, 0, 1, 1], strict=True))


@pytest.mark.parametrize("rig", ["qube-servo-2", "geared-50hz", "stepper-200hz"])
def test_a_controller_with_memory_gives_the_commands_that_it_gave(rig):
    controller = rip_env.Controller.load(SAMPLES / f"{rig}.json")
    assert [controller.act(state) for state in STATES] == pytest.approx(EXPECTED[rig], abs=1e-9)


def test_a_robust_run_resumes_from_its_heat_and_its_champions_open(tmp_path, no_plots):
    before = pd.read_csv(SAMPLES / "robust/history.csv")
    first = rip_env.Controller.load(SAMPLES / "robust", generation=1)
    assert len(first.network.links) == before["champion_connections"][0] and before["phase"].iloc[-1] == "heat"
    folder = shutil.copytree(SAMPLES / "robust", tmp_path / "run")
    after = rip_env.evolve_controller(out=folder, resume=True, generations=len(before) + 3).history
    pd.testing.assert_frame_equal(after[:-3], before)
    assert after["phase"].iloc[-1] == "growing"
    assert after["best_cost"].iloc[-3] < 8  # a new population's is over 15


def test_a_controller_is_evaluated_at_its_own_uncertainty():
    saved = json.loads((SAMPLES / "robust/summary.json").read_text())["hardware"]
    report = rip_env.evaluate(rip_env.Controller.load(SAMPLES / "robust"))
    assert report.uncertainty == "typical"
    # The guard's brake saves some of the trials that hit a stop, and no others.
    assert saved["held"] - 0.005 < report.hardware.held < saved["held"] + saved["hit_stops"]


def test_a_network_and_a_policy_act_as_they_did():
    network, policy = load(SAMPLES / "network.json"), rip_env.Policy.load(SAMPLES / "policy.json")
    assert [network([x])[0] for x in STATES[:, 0]] == pytest.approx(EXPECTED["network"], abs=1e-9)
    assert [policy(state) for state in STATES] == EXPECTED["policy"]


def test_the_checkpoints_of_evolve_and_evolve_policy_resume(tmp_path):
    own, policy = (shutil.copy(SAMPLES / name, tmp_path) for name in ("evolve.npz", "evolve-policy.npz"))
    result = evolve(cost, 1, 1, generations=12, config={"population": 16}, checkpoint=own, resume=True)
    assert len(result.history) == 12 and result.cost <= EXPECTED["cost"]
    settings = {"target": np.inf, "config": {"population": 16}, "checkpoint": policy, "resume": True}
    assert rip_env.evolve_policy("CartPole-v1", generations=3, **settings).history["steps"][1] == EXPECTED["steps"]
