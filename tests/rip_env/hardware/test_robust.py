import gymnasium
import numpy as np

import rip_env


def test_it_holds_in_hardware_trials_where_a_controller_for_the_ideal_rig_does_not(robust, evolved):
    assert robust.report.hardware.held > 0.9 > evolved.report.hardware.held
    assert robust.report.solved


def test_it_reads_only_the_angles_and_keeps_its_estimator_in_its_file(robust, tmp_path):
    robust.controller.save(tmp_path / "controller.json")
    volts = []
    for controller, rate in ((robust.controller, 0), (rip_env.Controller.load(tmp_path / "controller.json"), 9)):
        controller.reset()
        volts.append([controller.act([0.001 * i, 0.002 * i, rate, rate]) for i in range(5)])
    assert volts[0] == volts[1] and np.ptp(volts[0]) > 0.01


def test_the_trials_agree_with_episodes_of_the_environment(evolved):
    controller, count = evolved.controller, 300
    envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", count, observation="state", realism="hardware")
    rng, law = np.random.default_rng(0), controller.batch(count)
    for index in range(count):
        start = [rng.uniform(-0.3, 0.3), np.pi + rng.uniform(-0.1, 0.1), 0, 0]
        seen, _ = envs.reset(seed=1000, options={"state": start, "reset_mask": np.arange(count) >= index})
    held = np.ones(count, bool)
    for step in range(1000):
        seen, _, stopped, _, info = envs.step(law(seen.T)[:, None] / 10)
        arm, pendulum = info["state"].T[:2]
        held &= ~stopped & ((step < 800) | ((np.abs(arm) < 0.25) & (np.cos(pendulum) > np.cos(0.1))))
    assert abs(held.mean() - evolved.report.hardware.held) < 0.1
