import numpy as np
import pytest

from rip_env import InputError, simulate


class Constant:
    def __init__(self, volts):
        self.volts = volts

    def reset(self):
        pass

    def act(self, state):
        return self.volts


def test_hanging_costs_ten():
    run = simulate(Constant(0), "srv02", "swing-up")
    assert run.cost == pytest.approx(10)
    assert (run.solved, run.quiet, run.settling_time, run.revolutions) == (False, True, None, 0)


def test_the_figures_follow_from_the_table(stored):
    run = stored.report.runs["swing-up-arm"]
    table = run.to_pandas()
    arm, pendulum = table["arm"].abs(), np.abs(np.angle(np.exp(1j * table["pendulum"])))
    error = (arm + pendulum) / np.pi + (table["arm_rate"].abs() + table["pendulum_rate"].abs()) / 30
    assert table["time"].iloc[-1] == 10
    assert run.cost == pytest.approx(0.01 * error[1:].sum())
    assert run.settling_time == pytest.approx(table["time"][(arm >= 0.1) | (pendulum >= 0.05)].max() + 0.01)
    assert run.peak_arm == arm.max()
    assert run.rms_volts == pytest.approx(np.sqrt((table["volts"][:-1] ** 2).mean()))


def test_revolutions_are_counted_and_volts_clipped():
    assert simulate(Constant(0), scenario=[0, np.pi, 0, 30]).revolutions == 1
    run = simulate(Constant(99))
    assert (run.rms_volts, run.quiet) == (10, False)


def test_a_diverged_run_costs_the_most():
    run = simulate(Constant(0), scenario=[0, 1, 990, 990])
    assert (run.diverged, run.cost, run.solved) == (True, np.inf, False)


def test_a_nan_action_is_refused():
    with pytest.raises(InputError, match="NaN"):
        simulate(Constant(np.nan))


def test_a_push_changes_the_rate_and_keeps_the_arms_momentum():
    run = simulate(Constant(0), scenario="swing-up", push=(2, 3))
    assert np.abs(run.states[199, 2:]).max() < 1e-9
    arm_rate, pendulum_rate = run.states[200, 2:]
    assert pendulum_rate == pytest.approx(3)
    assert (2.288e-4 + 0.024 * 0.085**2) * arm_rate + 0.024 * 0.085 * 0.0645 * 3 == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("push", [(10, 1), (-1, 1), (1, np.nan), 3])
def test_a_bad_push_is_refused(push):
    with pytest.raises(InputError, match="push"):
        simulate(Constant(0), push=push)
