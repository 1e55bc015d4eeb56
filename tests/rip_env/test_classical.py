from pathlib import Path

import numpy as np
import pytest
from scipy.signal import cont2discrete

from rip_env import LQR, EnergySwingUp, InputError, evaluate, linearize, load_rig, simulate
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.linear import lqr_gain
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.scenarios import unseen_starts

RIGS = ["qube-servo-2", "qube-servo-3", "srv02", *sorted((Path(__file__).parents[2] / "benchmarks/rigs").iterdir())]


def test_the_gain_matches_value_iteration():
    A, B, *_ = cont2discrete((*linearize("srv02"), np.eye(4), 0), 0.01)
    P = Q = np.diag([1, 4, 0.01, 0.01])
    for _ in range(5000):
        K = np.linalg.solve(0.01 + B.T @ P @ B, B.T @ P @ A)
        P = Q + A.T @ P @ (A - B @ K)
    np.testing.assert_allclose(lqr_gain(load_rig("srv02"), (1, 0.5, 10, 10)), K[0], rtol=1e-6)


def test_lqr_is_a_clipped_linear_gain():
    lqr = LQR("srv02")
    for state in np.random.default_rng(0).normal(0, 0.2, (20, 4)):
        assert lqr.act(state + np.array([0, 2 * np.pi, 0, 0])) == pytest.approx(np.clip(-lqr.gain @ state, -10, 10))


@pytest.mark.parametrize("rig", RIGS, ids=lambda rig: Path(rig).stem)
def test_the_baselines_solve_their_scenarios_quietly(rig):
    for scenario in ("stabilize", "stabilize-arm"):
        run = simulate(LQR(rig), rig, scenario)
        assert run.solved and run.quiet
    report = evaluate(EnergySwingUp(rig), starts=200)
    assert report.solved and report.quiet
    assert report.unseen_solved >= 0.95


def test_energy_swing_up_is_strong_on_the_default_rig():
    report = evaluate(EnergySwingUp())
    assert report.unseen_solved >= 0.99
    assert report.unseen_cost <= 1.6


def test_the_compiled_runs_equal_stepping_from_python():
    baseline, other, starts = EnergySwingUp(), load_rig("qube-servo-3"), unseen_starts(3)
    expected = [simulate(baseline, other, start).cost for start in starts]
    np.testing.assert_allclose(run_episodes(baseline, Conditions.of(other), starts).cost, expected, rtol=1e-12)


def test_a_weak_motor_is_named(make_rig):
    with pytest.raises(InputError, match="too weak"):
        EnergySwingUp(make_rig(motor={"max_voltage": 1}))
