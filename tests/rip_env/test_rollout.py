import dataclasses

import numpy as np
import pytest

from neuro import Evaluation, Loop
from neuro.compiled.threads import Threads
from neuro.neat import NEAT, PRESETS, pack
from neuro.network import Networks
from rip_env import simulate
from rip_env.controllers.rollout import rollout, total_costs
from rip_env.physics.plant import Plant
from rip_env.task.scenarios import unseen_starts

PLANT = Plant.of("qube-servo-2")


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


def run(controller, networks, starts, threads=1, plant=PLANT, **settings):
    with Threads(threads) as pool:
        return rollout(plant, controller.packed[0], Networks.of(networks), starts, pool, **settings)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("count", [3, 5, 17])
def test_it_equals_stepping_the_controller_from_python(evolved, networks, make_rig, mirror, count):
    controller, starts = dataclasses.replace(evolved.controller, mirror=mirror), unseen_starts(count)
    rig = make_rig(motor={"max_voltage": 12}, arm={"friction": 1e-4})  # not the controller's own
    networks = [controller.network, *networks[:2]]
    scores = run(controller, networks, starts, plant=Plant.of(rig))
    for i, j in np.ndindex(scores.cost.shape):
        expected = simulate(dataclasses.replace(controller, network=networks[i]), rig, starts[j])
        assert scores.cost[i, j] == pytest.approx(expected.cost, rel=1e-12)
        assert scores.solved[i, j] == expected.solved
        assert 10 * scores.final_action[i, j] == pytest.approx(expected.final_rms_volts)


@pytest.mark.parametrize("count", [4, 9, 40])
def test_no_cost_depends_on_neighbours_or_threads(evolved, networks, count):
    starts, settings = unseen_starts(count), {"steps": 300, "dtype": np.float32}
    together = run(evolved.controller, networks, starts, **settings).cost
    shuffled = run(evolved.controller, networks[::-1], starts[::-1], threads=3, **settings).cost
    np.testing.assert_array_equal(together, shuffled[::-1, ::-1])
    np.testing.assert_array_equal(together[4:5], run(evolved.controller, networks[4:5], starts, **settings).cost)


def test_float32_agrees_with_float64_on_a_good_controller(evolved):
    controller = evolved.controller
    single, double = (run(controller, [controller.network], unseen_starts(64), dtype=d).cost for d in ("f4", "f8"))
    assert np.median(np.abs(single / double - 1)) < 1e-3


def test_the_quick_total_equals_the_sum_of_the_full_scores(evolved, networks):
    starts = unseen_starts(4)
    quick = total_costs(PLANT, evolved.controller.packed[0], Networks.of(networks), starts, Threads(1))
    np.testing.assert_allclose(quick, run(evolved.controller, networks, starts, dtype="f4").cost.sum(axis=1))


def test_huge_weights_and_divergence_get_the_worst_cost_and_harm_no_neighbour(evolved):
    controller = evolved.controller
    weights = np.array([[weight for _, _, weight in controller.network.links]] * 3) * [[1], [1e300], [np.nan]]
    starts = np.array([[0, 0.2, 0, 0], [0, 1, 1e12, 1e12]])
    with Threads(1) as pool:
        variants = Networks.variants(controller.network, weights)
        scores = rollout(PLANT, controller.packed[0], variants, starts, pool, dtype=np.float32)
    assert scores.solved.tolist() == np.isfinite(scores.cost).tolist() == [[True, False], [False] * 2, [False] * 2]
