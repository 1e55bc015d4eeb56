import gymnasium
import numpy as np
import pytest

import rip_env
from rip_env.evaluation.trials import run_trials


@pytest.fixture(scope="module")
def robust():
    config = {"attempts": 2, "random_generations": 60, "polish_generations": 150}
    return rip_env.evolve_controller(seed=11, preset="robust", config=config)


def test_it_holds_in_hardware_trials(robust):
    assert robust.report.hardware.held > 0.9
    assert robust.report.solved


def test_it_reads_only_the_angles_and_keeps_its_estimator_in_its_file(robust, tmp_path):
    robust.controller.save(tmp_path / "controller.json")
    volts = []
    for controller, rate in ((robust.controller, 0), (rip_env.Controller.load(tmp_path / "controller.json"), 9)):
        controller.reset()
        volts.append([controller.act([0.001 * i, 0.002 * i, rate, rate]) for i in range(5)])
    assert volts[0] == volts[1] and np.ptp(volts[0]) > 0.01


def test_the_trials_agree_with_episodes_of_the_environment():
    controller, count = rip_env.EnergySwingUp(), 400  # it fails in some
    envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", count, observation="state", realism="hardware")
    rng, law = np.random.default_rng(0), controller.batch(count)
    for index in range(0, count, 10):
        start = [rng.uniform(-0.3, 0.3), np.pi + rng.uniform(-0.1, 0.1), 0, 0]
        seen, _ = envs.reset(seed=1000, options={"state": start, "reset_mask": np.arange(count) >= index})
    held = np.ones(count, bool)
    for step in range(1000):
        seen, _, stopped, _, info = envs.step(law(seen.T)[:, None] / 10)
        arm, pendulum = info["state"].T[:2]
        held &= ~stopped & ((step < 800) | ((np.abs(arm) < 0.25) & (np.cos(pendulum) > np.cos(0.1))))
    assert abs(held.mean() - run_trials(controller, controller.rig).held) < 0.1 < held.mean() < 0.9
