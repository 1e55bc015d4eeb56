"""A controller of version 3, and checkpoints with a living species: a controller's of version 3, and runs of 2."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import rip_env
from neuro.neat import evolve

SAMPLES = Path(__file__).parent / "data/formats/3"


def test_a_controllers_species_go_on(tmp_path, no_plots):
    before = pd.read_csv(SAMPLES / "history.csv")
    shutil.copy(SAMPLES / "checkpoint.npz", tmp_path)
    after = rip_env.evolve_controller(out=tmp_path, resume=True, generations=len(before) + 3).history
    pd.testing.assert_frame_equal(after[:-3], before)
    assert after[["phase", "species"]].iloc[-3].tolist() == ["growing", 2]


def test_so_do_those_of_evolve_and_evolve_policy(tmp_path):
    own, policy = (shutil.copy(SAMPLES / name, tmp_path) for name in ("evolve.npz", "evolve-policy.npz"))
    settings = {"generations": 70, "config": {"population": 8}, "resume": True}
    history = evolve(lambda network: abs(network([1])[0] - 3), 1, 1, checkpoint=own, **settings).history
    assert history["evaluations"].diff().iloc[-5:].tolist() == [4] * 5 and history["best_cost"].iloc[-1] < 0.1
    history = rip_env.evolve_policy("CartPole-v1", episodes=1, target=np.inf, checkpoint=policy, **settings).history
    assert len(history) == 70 and history["champion_return"].is_monotonic_increasing


def test_a_controller_keeps_its_rigs_noise_and_torque_and_its_outputs():
    controller = rip_env.Controller.load(SAMPLES / "controller.json")
    assert (controller.rig.hardware.angle_noise, controller.rig.motor.max_torque) == (0.0005, 0.2)
    commands = [controller.act([0.01 * step, 0.1, 0, 0]) for step in range(3)]
    np.testing.assert_allclose(commands, [-19.2928060191, -7.02069393565, -0.784578267796], rtol=1e-9)
