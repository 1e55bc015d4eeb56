import dataclasses

import numpy as np
import pytest
from equations import slope
from random_controllers import random_controller, sparse_controller
from scipy.integrate import solve_ivp

from neuro import Evaluation, Loop
from neuro.compiled.threads import Threads
from neuro.neat import NEAT, PRESETS, pack
from neuro.network import Networks
from neuro.network.spare import with_spare_links
from neuro.species.structure import Structure
from rip_env import LQR, Realism, load_rig, simulate
from rip_env.controllers.interpreted import InterpretedLaw
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout, total_costs
from rip_env.simulation.scenarios import unseen_starts
from rip_env.simulation.task import TASK, Task

IDEAL = Conditions.of(load_rig())


@pytest.fixture(scope="module")
def networks():
    """Recurrent networks with many activations."""
    rng, optimizer = (
        np.random.default_rng(0),
        NEAT(14, 1, dataclasses.replace(PRESETS["paper"], population=11), 0),
    )
    Loop(optimizer, lambda genomes: Evaluation(5 * rng.random(len(genomes)) - genomes.counts[:, 1])).run(60)
    packed = pack(optimizer.population)
    return [packed.network(index) for index in range(packed.size)]


def interpreted(controller, networks):
    return InterpretedLaw(controller.law.wiring, controller.law.scales, networks)


def run(controller, networks, starts, threads=1, conditions=IDEAL, **settings):
    with Threads(threads) as pool:
        return rollout(interpreted(controller, Networks.of(networks)), conditions, starts, pool, **settings)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("count", [3, 5, 17])
def test_it_equals_stepping_the_controller_from_python(stored, networks, make_rig, mirror, count):
    controller, starts = dataclasses.replace(stored.controller, mirror=mirror), unseen_starts(count)
    rig = make_rig(motor={"max_voltage": 12}, arm={"friction": 1e-4})  # not the controller's own
    for network in (controller.network, *networks[:2]):
        each = dataclasses.replace(controller, network=network)
        scores = rollout(each.law, Conditions.of(rig), starts, Threads(1))
        for j, expected in enumerate(simulate(each, rig, start) for start in starts):
            assert scores.cost[0, j] == pytest.approx(expected.cost, rel=1e-12)
            assert scores.solved[0, j] == expected.solved
            assert 12 * scores.final_action[0, j] == pytest.approx(expected.final_rms_volts)


@pytest.mark.parametrize("count", [4, 9, 40])
def test_no_cost_depends_on_neighbours_or_threads(stored, networks, count):
    starts, settings = unseen_starts(count), {"conditions": IDEAL._replace(task=TASK.shortened(3)), "quick": True}
    together = run(stored.controller, networks, starts, **settings).cost
    shuffled = run(stored.controller, networks[::-1], starts[::-1], threads=3, **settings).cost
    np.testing.assert_array_equal(together, shuffled[::-1, ::-1])
    np.testing.assert_array_equal(together[4:5], run(stored.controller, networks[4:5], starts, **settings).cost)


def test_float32_agrees_with_float64_on_a_good_controller(stored):
    controller = stored.controller
    single, double = (run(controller, [controller.network], unseen_starts(64), quick=q).cost for q in (True, False))
    assert np.median(np.abs(single / double - 1)) < 1e-3


@pytest.mark.parametrize("make", [random_controller, sparse_controller])
@pytest.mark.parametrize("seed", range(8))
def test_every_loop_runs_a_network_alike_on_any_wiring(make, seed):
    controller, conditions = make(seed), IDEAL._replace(task=Task(seconds=0.1, hold=0.05, target=0.2))
    law, starts = controller.law, unseen_starts(32)
    exact = rollout(law, conditions, starts, Threads(1))
    for other in (law, interpreted(controller, law.networks)):
        for quick, precision in ((True, 1e-4), (False, 1e-12)):
            found = rollout(other, conditions, starts, Threads(1), quick=quick)
            assert np.median(np.abs(found.final_action - exact.final_action)) < precision
            assert np.median(np.abs(found.cost / exact.cost - 1)) < precision


@pytest.mark.parametrize("seed", range(4))
def test_spare_links_change_nothing(seed):
    controller, conditions = random_controller(seed), IDEAL._replace(task=Task(seconds=0.1, hold=0.05))
    structure, vector = Structure.of(controller.network)  # it has no parallel links, as a species has none
    children = structure.networks(vector + np.random.default_rng(seed).normal(0, 0.02, (3, len(vector))))
    plain, spare = (
        rollout(controller.law.with_networks(each), conditions, unseen_starts(8), Threads(1)).cost
        for each in (children, with_spare_links(children))
    )
    assert len(with_spare_links(children).weight) > 2 * len(children.weight) and np.ptp(plain, axis=0).all()
    np.testing.assert_allclose(spare, plain, rtol=1e-11)


@pytest.mark.parametrize("name", ["qube-servo-2", "srv02", "geared-50hz", "stepper-200hz"])
def test_the_midpoint_rule_of_training_follows_rk4_on_rigs_with_friction_and_delay(name):
    rig, rng = load_rig(name), np.random.default_rng(0)
    realism = dataclasses.replace(Realism.of(rig, "wide"), encoder_counts=None, arm_counts=None, pendulum_counts=None)
    conditions = Conditions.of(rig, realism)._replace(task=TASK.shortened(0.6))
    cases = conditions.cases(rng.uniform(-1, 1, (64, 4)) * [1, 3, 3, 3], rng)
    gentle = dataclasses.replace(LQR(rig).law, settings=LQR(rig).law.settings * 0.02)
    single, double = (rollout(gentle, conditions, cases, Threads(1), quick=quick).cost for quick in (True, False))
    assert 0 < np.quantile(np.abs(single / double - 1), 0.9) < 0.01


def test_training_meets_the_trials_own_starts_on_a_rig_with_near_stops():
    rig, starts = load_rig("stepper-200hz"), np.array([[0.3, np.pi, 0, 0], [-1.5, 1, 2, 3]])
    cases = Conditions.of(rig, Realism.of(rig)).cases(starts, np.random.default_rng(0))
    np.testing.assert_allclose(cases[:, :4], [starts[0], [-2 / 3 * 1.396, 1, 2, 3]])


def test_the_quick_total_equals_the_sum_of_the_full_scores(stored, networks):
    starts = unseen_starts(4)
    quick = total_costs(interpreted(stored.controller, Networks.of(networks)), IDEAL, starts, Threads(1))
    np.testing.assert_allclose(quick, run(stored.controller, networks, starts, quick=True).cost.sum(axis=1), rtol=1e-6)


@pytest.mark.parametrize("is_traced", [False, True])
def test_huge_weights_and_divergence_get_the_worst_cost_and_harm_no_neighbour(stored, is_traced):
    controller = stored.controller
    weights = np.array([[weight for _, _, weight in controller.network.links]] * 3) * [[1], [1e300], [np.nan]]
    starts = np.array([[0, 0.2, 0, 0], [0, 1, 1e12, 1e12]])
    with Threads(1) as pool:
        variants = Networks.of([controller.network]).variants(weights)
        law = controller.law.with_networks(variants) if is_traced else interpreted(controller, variants)
        scores = rollout(law, IDEAL, starts, pool, quick=True)
    assert scores.solved.tolist() == np.isfinite(scores.cost).tolist() == [[True, False], [False] * 2, [False] * 2]


@pytest.mark.parametrize("period", [0.002, 0.015])
def test_an_episode_with_another_period_limit_and_task_matches_scipy(period):
    rig, lqr, limit = load_rig(), LQR(), 4.0
    task = Task(seconds=3.0, hold=0.6, arm_band=0.02, pendulum_band=0.01, held_arm_band=0.05, target=0.4)
    conditions = Conditions(rig, Plant.of(rig)._replace(period=period, command_limit=limit, substeps=2), task=task)
    states, volts = [np.array([0, 0.15, 0, 0])], []
    for _ in range(round(3.0 / period)):
        volts.append(np.clip(-lqr.gain @ (states[-1] - [0.4, 0, 0, 0]), -limit, limit))
        step = solve_ivp(lambda t, x: slope(x, t, rig, volts[-1]), (0, period), states[-1], rtol=1e-10, atol=1e-12)
        states.append(step.y[:, -1])
    errors, hold = np.abs(np.array(states) - [0.4, 0, 0, 0]), round(0.6 / period)
    scores = rollout(lqr.law, conditions, states[0][None], Threads(1))
    assert np.abs(volts).max() == limit and scores.solved.item() and scores.held.item()
    assert scores.cost.item() == pytest.approx(period * (errors[1:] / [np.pi, np.pi, 30, 30]).sum(), rel=1e-5)
    assert scores.peak_arm.item() == pytest.approx(np.abs(states)[:, 0].max(), rel=1e-5)
    assert scores.rms_action.item() == pytest.approx(np.sqrt(np.mean(np.square(volts))) / limit, rel=1e-5)
    assert scores.band_excursion.item() == pytest.approx((errors[-hold:, :2] / [0.05, 0.1]).max(), rel=1e-2)
    last_outside = np.flatnonzero((errors[:, :2] >= [0.02, 0.01]).any(axis=1))[-1]
    assert scores.settling_time.item() == pytest.approx((last_outside + 1) * period)
