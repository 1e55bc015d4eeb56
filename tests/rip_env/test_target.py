import dataclasses

import gymnasium
import numpy as np
import pytest

import rip_env
from rip_env import InputError


@pytest.fixture
def controller(stored):
    return dataclasses.replace(stored.controller)


def test_on_a_rig_with_no_spring_a_target_only_shifts_the_arm(controller):
    agent = rip_env.Agent(lambda seen: seen @ [0.3, -4.5, 0.2, -0.4], observation="state")
    for each in (controller, rip_env.LQR(), agent):
        plain = rip_env.simulate(each, scenario=[0, 0.1, 0, 0])
        shifted = rip_env.simulate(each, scenario=[0.5, 0.1, 0, 0], target=0.5)
        np.testing.assert_allclose(shifted.states - [0.5, 0, 0, 0], plain.states, atol=1e-5)
        assert shifted.solved and shifted.cost == pytest.approx(plain.cost, rel=1e-4)


def test_it_outlasts_a_reset_and_a_run_and_is_not_saved(controller, tmp_path):
    controller.target = 0.5
    controller.reset()
    rip_env.simulate(controller, target=-1)
    report = rip_env.evaluate(controller, starts=20)
    assert controller.target == 0.5 and report.solved and report.unseen_solved > 0.9
    assert report.runs["swing-up"].states[-1, 0] == pytest.approx(0.5, abs=0.01)
    controller.save(tmp_path / "c.json")
    assert rip_env.Controller.load(tmp_path / "c.json").target == 0


def test_end_stops_are_measured_from_the_centre(controller):
    ends = [
        rip_env.simulate(controller, scenario="stabilize", target=t, realism={"arm_limit": 1.2}) for t in (0.3, 1.3)
    ]
    assert [run.hit_stop for run in ends] == [False, True]


def test_a_step_comes_at_its_time_and_is_drawn_with_its_figures(controller):
    run = rip_env.simulate(controller, target=0.5, target_at=4)
    np.testing.assert_array_equal(run.states[:401], rip_env.simulate(controller).states[:401])
    assert run.to_pandas()["target"][[399, 400]].tolist() == [0, 0.5] and 4 < run.settling_time < 7
    settled = run.time[np.flatnonzero(np.abs(run.states[:, 0] - 0.5) > 0.01)[-1] + 1]
    assert f"settles to 2% in {settled - 4:.2f} s" in rip_env.plots.plot_step(run).axes[0].get_title()
    with pytest.raises(InputError, match="no step"):
        rip_env.plots.plot_step(rip_env.simulate(controller))


@pytest.mark.parametrize("bad", [np.nan, np.inf, "0.5", None, True])
def test_a_target_that_is_no_angle_is_refused(controller, bad):
    with pytest.raises(InputError, match="target"):
        controller.target = bad


def test_a_function_of_time_gives_what_the_same_step_does(controller):
    for each in (controller, rip_env.LQR()):
        stepped = rip_env.simulate(each, scenario="stabilize", target=0.4, target_at=3)
        moving = rip_env.simulate(each, scenario="stabilize", target=lambda t: 0.4 if t >= 3 else 0)
        np.testing.assert_array_equal(moving.states, stepped.states)
        np.testing.assert_array_equal(moving.targets, stepped.targets)
        assert (moving.cost, moving.solved) == (stepped.cost, stepped.solved)


def test_a_sine_is_followed_as_in_the_environment_and_drawn():
    def sine(t):
        return 0.3 * np.sin(t)

    lqr, env = rip_env.LQR(), gymnasium.make("rip_env:RotaryPendulum-v0", target=sine)
    run = rip_env.simulate(lqr, scenario=[0, 0, 0, 0], target=sine)
    env.reset(options={"state": [0, 0, 0, 0]})
    steps = [env.step([volts / lqr.rig.command_limit]) for volts in run.volts[:50]]
    assert sum(step[4]["cost"] for step in steps) == pytest.approx(run.costs[:51].sum())
    assert run.tracking_error == pytest.approx(np.sqrt(np.mean((run.states[:, 0] - sine(run.time)) ** 2)))
    compared = rip_env.compare({"mine": lqr}, scenario="stabilize", target=sine, baselines=False, starts=5)
    for figure in (run.plot(), compared.plot()):
        bands = [each.get_paths()[0] for ax in figure.axes for each in ax.collections if each.get_paths()]
        assert any(all(band.contains_point((t, sine(t))) for t in (0.505, 1.505, 4.505)) for band in bands)


@pytest.mark.parametrize("function", [lambda t: 1 / 0, lambda t: [1, 2], lambda t: np.nan, lambda t: None, lambda: 0])
def test_a_bad_function_is_named(function):
    with pytest.raises(InputError, match="target"):
        rip_env.simulate(rip_env.LQR(), target=function)
