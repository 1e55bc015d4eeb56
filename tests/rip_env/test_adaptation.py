"""A stored adaptive controller: what it learns, its margins, its exports and its verdict."""

import dataclasses
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from exported import Firmware, Twin
from typer.testing import CliRunner

import rip_env
from neuro.compiled.threads import Threads
from neuro.symbolic import Memory
from rip_env import InputError, Realism
from rip_env.cli import app
from rip_env.controllers.equations import effective_law
from rip_env.controllers.interpreted import InterpretedLaw
from rip_env.controllers.requirements import Requirements
from rip_env.env import RotaryPendulumEnv
from rip_env.evaluation.adaptation import learning_of
from rip_env.evaluation.endurance import Endurance
from rip_env.evaluation.trials import run_trials
from rip_env.evaluation.verdict import verdict_of
from rip_env.physics.dynamics import State
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout, rollout_with_memory
from rip_env.simulation.scenarios import NEAR_HANGING, hanging_starts
from rip_env.simulation.task import Task

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/data/formats/4/controller.json"
ADAPTIVE = rip_env.Controller.load(STORED)
RIG = ADAPTIVE.rig
needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")


def requiring(**requirements):
    return dataclasses.replace(ADAPTIVE, requirements=Requirements(**requirements))


def test_it_learns_a_lower_gain_on_a_stronger_drive_and_then_stops_learning():
    gains = [learning_of(ADAPTIVE, RIG, strength).gain for strength in (0.7, 1.0, 1.5)]
    assert gains[0][-1] > 1.1 * gains[1][-1] > 1.2 * gains[2][-1]
    assert all(np.ptp(gain[-300:]) == 0 for gain in gains)


def test_it_holds_a_real_qube_that_it_does_not_hold_with_its_slow_node_at_0():
    real = rip_env.load_rig(ROOT / "examples/real-qube.toml")
    network = ADAPTIVE.network.with_constants(dict.fromkeys(ADAPTIVE.law.slow_nodes, 0.0))
    assert run_trials(ADAPTIVE, real, 200).held > 0.95
    assert run_trials(dataclasses.replace(ADAPTIVE, network=network), real, 200).held < 0.8


def test_the_margins_are_those_at_which_the_adapted_loop_diverges():
    analysis = rip_env.analyze(ADAPTIVE)
    assert analysis.stable and "It adapts" in analysis.notes[0]
    (learned,) = learning_of(ADAPTIVE, RIG).slow.values()
    network = ADAPTIVE.network.with_constants(dict.fromkeys(ADAPTIVE.law.slow_nodes, learned[-1]))
    adapted = dataclasses.replace(ADAPTIVE, network=network)

    def final_swing(factor):
        env = RotaryPendulumEnv(observation="state", realism=Realism(delay_steps=1))
        state, _ = env.reset(options={"state": [0, 1e-3, 0, 0]})
        adapted.reset()
        commands = []
        for _ in range(800):
            commands.append(adapted.act(state) * factor)
            state, *_ = env.step([commands[-1] / 10])
        return np.abs(commands).max()

    least, most = analysis.gain_margins
    assert max(final_swing(1.15 * least), final_swing(0.85 * most)) < 1
    assert min(final_swing(0.8 * least), final_swing(1.25 * most)) > 2


def test_the_search_has_the_gains_that_analyze_has():
    law, realism = effective_law(ADAPTIVE.law), dataclasses.replace(Realism.of(RIG), variation=0, spring=0)
    conditions = Conditions.of(RIG, realism)
    case = conditions.cases(np.array([NEAR_HANGING]), np.random.default_rng(0))
    _, memory = rollout_with_memory(law, conditions, case, Threads(1), ("error",), law.learned_fields)
    learning = learning_of(ADAPTIVE, RIG)
    ((name, values),), (series,) = memory.items(), learning.slow.values()
    assert values.item() == pytest.approx(series[-1], abs=0.1)
    np.testing.assert_allclose(law.gains({name: series[-1:]}).system, learning.settled.gains().system, atol=1e-9)


@pytest.mark.parametrize("quick", [False, True])
def test_the_interpreter_equals_the_traced_loop(quick):
    law, conditions = ADAPTIVE.law, Conditions.of(RIG)._replace(task=Task(seconds=0.5, hold=0.1))
    starts = hanging_starts(np.random.default_rng(0), 8)
    laws = law, InterpretedLaw(law.wiring, law.scales, law.networks)
    costs = [rollout(each, conditions, starts, Threads(1), quick=quick).cost for each in laws]
    np.testing.assert_allclose(*costs, rtol=1e-3 if quick else 1e-10)


@needs_c
def test_the_exports_equal_act_through_a_swing_up(tmp_path):
    angles = np.float32(rip_env.simulate(ADAPTIVE, realism="wide").states[:, :2]).astype(float)
    ADAPTIVE.reset()
    expected = [ADAPTIVE.act([*pair, 0, 0]) for pair in angles]
    for export, precision in ((Twin(ADAPTIVE, tmp_path), 1e-8), (Firmware(ADAPTIVE, tmp_path), 0.02)):
        np.testing.assert_allclose([export.act(pair) for pair in angles], expected, atol=precision)


@needs_c
def test_an_independent_simulator_agrees_on_its_verdict():
    import bench

    verdict = verdict_of(ADAPTIVE)
    held, lasting, recovering = verdict.endurance
    assert verdict.passes and lasting >= held - 2 > 58
    with bench.Bench(ADAPTIVE) as rig:
        assert rig.trials("wide", count=150)[0] == pytest.approx(verdict.trials.held, abs=0.04)
        assert rig.still_held("wide", 4, seconds=600) == 1
        pushed = rig.still_held("wide", 60, seconds=16, push=7, push_time=6)
        assert pushed == pytest.approx(recovering / held, abs=0.1)


def test_only_a_controller_with_requirements_must_endure_and_hold_90_percent_at_wide():
    strict, easy = verdict_of(ADAPTIVE), verdict_of(dataclasses.replace(ADAPTIVE, requirements=None))
    for changes, reason in [
        ({"endurance": Endurance(60, 56, 60)}, "ten minutes"),
        ({"endurance": Endurance(60, 60, 47)}, "a push"),
        ({"trials": strict.trials._replace(held=0.85)}, "90% is needed"),
    ]:
        assert reason in strict._replace(**changes).reasons
        assert easy._replace(**changes).passes
    assert strict._replace(endurance=Endurance(60, 57, 48)).passes


def test_a_traced_push_equals_that_of_simulate():
    conditions = Conditions.of(RIG)._replace(task=Task(push=4.0, push_time=6.0))
    found = rollout(ADAPTIVE.law, conditions, np.array([NEAR_HANGING]), Threads(1))
    expected = rip_env.simulate(ADAPTIVE, scenario=NEAR_HANGING, push=(6, 4))
    assert found.cost.item() == pytest.approx(expected.cost, abs=0.003) and found.holding_time > 6


def test_the_verdict_checks_the_arm_and_the_settling():
    assert verdict_of(requiring(max_arm=2.39, settle=8)).passes
    reasons = verdict_of(requiring(max_arm=0.45, settle=0.3)).reasons
    assert "keep the arm within 0.45 rad" in reasons and "settle within 0.3 s" in reasons


@needs_c
def test_no_export_exceeds_the_largest_command(tmp_path):
    controller = dataclasses.replace(requiring(max_command=4), dead_zone=0.5)
    assert np.abs(rip_env.simulate(controller, realism="wide").volts).max() == 4
    for export in (Twin(controller, tmp_path), Firmware(controller, tmp_path)):
        assert export.guard(0.0, math.pi, 9.0) == 4
        assert max(abs(export.act([0.1 * step, 0.5 * step])) for step in range(50)) == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max-command 12", "limit of 10"),
        ("--max-command 0", "max_command"),
        ("--max-arm 60", "give rad"),
        ("--settle 1600", "give seconds"),
        ("--settle nan", "settle"),
        ("--preset ideal --max-arm 1", "--preset default"),
    ],
)
def test_a_requirement_that_makes_no_sense_is_refused(flags, message, tmp_path):
    refused = CliRunner().invoke(app, f"evolve {flags} --out {tmp_path / 'run'}")
    assert refused.exit_code == 2 and message in refused.stderr and not (tmp_path / "run").exists()


def test_the_requirements_go_from_the_flags_and_a_file_into_the_controller(tmp_path, no_plots):
    (tmp_path / "c.toml").write_text("settle = 3\nmax_arm = 2\n")
    line = f"evolve --generations 2 --max-command 5 --max-arm 1 --config {tmp_path / 'c.toml'} --out {tmp_path}"
    assert "never exceeds 5 V" in CliRunner().invoke(app, line).stdout
    assert rip_env.Controller.load(tmp_path).requirements == Requirements(5, 1, 3)
    with pytest.raises(InputError, match="another config"):
        rip_env.evolve_controller(out=tmp_path, resume=True, max_arm=1.5)


def test_the_plot_has_a_curve_for_each_drive(stored, tmp_path):
    assert [len(axes.lines) for axes in rip_env.plots.plot_adaptation(ADAPTIVE).axes] == [3, 3, 3]
    assert CliRunner().invoke(app, f"plot {STORED} --kind adaptation --out {tmp_path / 'a.png'}").exit_code == 0
    with pytest.raises(InputError, match="no slow node"):
        rip_env.plots.plot_adaptation(stored.controller)


def overrun(controller, arm, rate, target=0.0):
    wiring = controller.law.wiring._replace(signals=("overrun",), rate_filter=0.0)
    return wiring.inputs(Memory(), State.of(arm, 0.0, rate, 0.0), target)[0]


def test_the_overrun_is_1_where_the_arm_will_soon_be_at_95_percent_of_the_way_to_its_stop():
    ahead = 1.4 / 10.68  # s; a QUBE's pendulum falls at 10.68 rad/s
    assert overrun(ADAPTIVE, 0.5, (0.6 * 2.39 - 0.5) / ahead) == pytest.approx(0, abs=1e-3)
    assert overrun(ADAPTIVE, -0.5, -(0.95 * 2.39 - 0.5) / ahead) == pytest.approx(-1, abs=1e-3)
    assert overrun(requiring(max_arm=1.0), 0.0, 0.95 / ahead) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("arm", [-3.0, -2.0, 0.0, 2.3])
def test_an_arm_at_rest_or_on_its_way_in_does_not_overrun(arm):
    assert overrun(ADAPTIVE, arm, 0.0) == overrun(ADAPTIVE, arm, 0.3) == overrun(ADAPTIVE, arm, -3 * arm) == 0


def test_with_no_stops_the_room_is_about_the_target():
    free = dataclasses.replace(RIG, hardware=dataclasses.replace(RIG.hardware, arm_limit=None))
    controller = dataclasses.replace(ADAPTIVE, rig=free)
    assert overrun(controller, 20.0, 5.0, target=20.0) == 0 < overrun(controller, 20.0, 5.0)


def test_it_follows_a_step_of_its_target_to_near_a_stop():
    task = Task(seconds=14.0, target=1.75, target_time=6.0)
    assert run_trials(ADAPTIVE, RIG, 64, realism=Realism.of(RIG, "typical"), task=task).held > 0.9


def test_the_interpreter_remembers_what_the_traced_loop_learns():
    law, conditions = ADAPTIVE.law, Conditions.of(RIG, Realism.of(RIG))
    conditions = conditions._replace(task=conditions.task.shortened(0.4))  # too short for rounding to grow
    cases = conditions.cases(np.array([[0.0, 3.0, 0.0, 0.0], [0.2, -2.9, 0.0, 0.0]]), np.random.default_rng(0))
    with Threads(1) as threads:
        traced, interpreted = (
            rollout_with_memory(each, conditions, cases, threads, ["error"], law.learned_fields)[1]
            for each in (law, InterpretedLaw(law.wiring, law.scales, law.networks))
        )
    for name in law.learned_fields:
        assert traced[name].all() and interpreted[name] == pytest.approx(traced[name], rel=1e-2)
