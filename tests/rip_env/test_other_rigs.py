"""The other drives and periods, through each part of the product."""

import dataclasses
import shutil
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rip_env
from rip_env import InputError
from rip_env.simulation.rates import weight_at

UNITS = {"current-200hz": "current (A)", "geared-50hz": "voltage (V)", "stepper-200hz": "acceleration (rad/s²)"}
SAMPLES = Path(__file__).parents[1] / "data/rigs"


@pytest.fixture(scope="module", params=UNITS)
def result(request):
    """A stored controller, since what a search finds depends on the processor."""
    controller = rip_env.Controller.load(SAMPLES / f"{request.param}-ideal.json")
    return SimpleNamespace(controller=controller, report=rip_env.evaluate(controller, starts=100))


@pytest.mark.parametrize("name", UNITS)
def test_a_search_runs_for_ten_seconds_of_the_rigs_periods(name):
    run = rip_env.evolve_controller(name, preset="ideal", generations=20).report.runs["swing-up"]
    assert run.time[-1] == 10 and len(run.time) == round(10 / run.rig.period) + 1
    assert rip_env.simulate(lambda _: 0.0, run.rig).cost == pytest.approx(10)


@pytest.mark.slow
@pytest.mark.parametrize("name", UNITS)
def test_a_whole_search_solves_the_task(name):
    report = rip_env.evolve_controller(name, 11, preset="ideal").report
    assert report.solved and report.unseen_solved > 0.9


def test_plots_show_the_drives_unit(result):
    assert UNITS[result.controller.rig.name] in [axes.get_ylabel() for axes in result.report.plot().axes]


def test_a_saved_controller_refuses_another_drive_or_period_and_names_both(result, tmp_path):
    result.controller.save(tmp_path / "c.json")
    loaded = rip_env.Controller.load(tmp_path / "c.json")
    rig = loaded.rig
    assert loaded == result.controller
    with pytest.raises(InputError, match=rf"{rig.motor.kind} drive at a period of {rig.period} s.*voltage.*0\.01 s"):
        rip_env.evaluate(loaded, "qube-servo-2")


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_the_header_solves_the_task_in_an_independent_simulator(result):
    import bench

    # Exactly hanging can be a rest of the loop, and the time that it takes to leave one depends on rounding.
    starts = np.add(bench.SCENARIOS, [0, 0.02, 0, 0])
    with bench.Bench(result.controller) as rig:
        solved, costs = rig.scenarios(starts)
    ours = [rip_env.simulate(result.controller, scenario=start).cost for start in starts]
    assert solved.all() and costs == pytest.approx(ours, rel=0.05)


@pytest.mark.parametrize("name", UNITS)
def test_the_classical_baselines_are_designed_for_the_drive(name):
    assert rip_env.simulate(rip_env.LQR(name), scenario="stabilize").solved
    assert rip_env.simulate(rip_env.EnergySwingUp(name), scenario="swing-up").solved


@pytest.mark.parametrize("name", UNITS)
def test_gymnasium_accepts_the_environment_and_it_renders(name):
    env = gymnasium.make("rip_env:RotaryPendulum-v0", rig=name, realism="hardware", render_mode="rgb_array")
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    assert env.render().std() > 5 and env.metadata["render_fps"] * env.unwrapped.rig.period == 1


def test_a_rate_filter_forgets_as_fast_at_any_period():
    assert (1 - weight_at(0.002)) ** 10 == pytest.approx(1 - weight_at(0.02)) == pytest.approx(0.3**2)


@pytest.mark.parametrize("period", [0.002, 0.02])
def test_the_same_motion_gets_the_same_scores_at_any_period(make_rig, period):
    from rip_env.evaluation.episodes import run_episodes
    from rip_env.simulation.conditions import Conditions

    class Sine:
        def __init__(self, period):
            self.period, self.time = period, 0.0

        def reset(self):
            self.time = -self.period / 2

        def act(self, state):
            self.time += self.period
            return np.sin(4 * self.time)

    ours, usual = (
        run_episodes(Sine(each), Conditions.of(make_rig(hardware={"period": each})), np.array([[0, np.pi, 0, 0]]))
        for each in (period, 0.01)
    )
    for score in ("cost", "chatter", "final_action", "final_drop"):
        assert getattr(ours, score) == pytest.approx(getattr(usual, score), rel=0.01)


def test_a_run_that_began_on_a_built_in_rig_keeps_that_rig_when_the_rig_is_corrected(tmp_path, no_plots):
    rig = rip_env.load_rig("qube-servo-3")
    released = dataclasses.replace(rig, hardware=dataclasses.replace(rig.hardware, arm_limit=None))
    rip_env.evolve_controller(released, generations=1, out=tmp_path)
    resumed = rip_env.evolve_controller("qube-servo-3", generations=2, out=tmp_path, resume=True)
    assert resumed.controller.rig == released and rig.hardware.arm_limit == 1.92
