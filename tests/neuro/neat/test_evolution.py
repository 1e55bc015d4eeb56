import copy
import itertools

import numpy as np
import pytest

from neuro import InputError
from neuro.neat import Phenotype, evolve, load
from neuro.network import Network, Networks, Node

SEQUENCE = np.random.default_rng(0).normal(size=(12, 2))
SMALL = {"config": {"population": 16, "recurrent": True}, "patience": 4}


def recall(network):
    """The first input, one step later."""
    return sum((network(now)[0] - before[0]) ** 2 for before, now in itertools.pairwise(SEQUENCE))


def leaky():
    nodes = Node("linear", ((0, 1.0), (2, 0.5)), 4.0), Node("tanh", ((1, 2.0), (3, 1.0)))
    return Phenotype(Networks.of([Network(2, nodes, (3, 4))]))


def test_a_network_computes_its_equations_on_rows_and_on_batches(tmp_path):
    leaky().save(tmp_path / "net.json")
    network, batch = load(tmp_path / "net.json"), copy.deepcopy(leaky())
    for _ in range(2):
        hidden = np.zeros(2)
        network.reset(), batch.reset()
        for rows in SEQUENCE.reshape(6, 2, 2):
            hidden += (rows[:, 0] + 0.5 - hidden) / 4
            expected = np.column_stack([hidden, np.tanh(2 * rows[:, 1] + hidden)])
            np.testing.assert_allclose(batch(rows), expected, atol=1e-9)
            np.testing.assert_allclose(network(tuple(rows[1])), expected[1], atol=1e-9)
    assert "out 0\nτ = 4 steps" in [text.get_text() for text in network.plot().axes[0].texts]


@pytest.mark.parametrize("inputs", [[1], [1, 2, 3], [[1], [2]], np.zeros((1, 1, 2)), [1, np.nan], "ab"])
def test_wrong_inputs_are_refused(inputs):
    with pytest.raises(InputError, match="input"):
        leaky()(inputs)


def test_memory_is_there_on_request():
    result = evolve(recall, 2, 1, target=1, config={"recurrent": True})
    assert result.solved and recall(result.network) == result.cost == result.history["best_cost"].iloc[-1]
    assert result.plot().axes[0].get_ylabel() == "cost"
    assert not evolve(recall, 2, 1, target=1, generations=5).solved
    assert evolve(recall, 2, 1, target=1, config={"start_with_changes": True}).solved


@pytest.mark.parametrize("seed", range(4))
def test_by_default_xor_is_right_on_each_case_alone(seed):
    cases = {(0, 0): 0, (0, 1): 1, (1, 0): 1, (1, 1): 0}
    result = evolve(lambda net: sum((net(x)[0] - y) ** 2 for x, y in cases.items()), 2, 1, target=0.1, seed=seed)
    for inputs, wanted in reversed(cases.items()):
        result.network.reset()
        assert result.network(inputs)[0] == pytest.approx(wanted, abs=0.32)


def test_a_species_prunes_to_the_limit_and_keeps_the_inputs_that_matter():
    inputs = np.random.default_rng(0).normal(size=(60, 8))
    wanted = 2 * inputs[:, 1] - inputs[:, 6]
    result = evolve(lambda net: np.mean((net(inputs)[:, 0] - wanted) ** 2), 8, 1, config={"max_connections": 2})
    weights = {source: weight for source, _, weight in result.network.structure.links}
    assert weights == pytest.approx({1: 2, 6: -1}, abs=0.01) and result.history["connections"].max() <= 2


@pytest.mark.parametrize("pause", [30, 75, 130, 261])
def test_resuming_changes_nothing_at_any_age_of_a_species(pause, tmp_path):
    settings = {"config": {"population": 8, "recurrent": True, "max_connections": 12}, "patience": None}
    whole = evolve(recall, 2, 1, generations=pause + 25, **settings)
    evolve(recall, 2, 1, generations=pause, checkpoint=tmp_path / "run.npz", **settings)
    resumed = evolve(recall, 2, 1, generations=pause + 25, checkpoint=tmp_path / "run.npz", resume=True, **settings)
    assert resumed.network == whole.network and resumed.history.equals(whole.history)


def test_resuming_with_another_cost_scores_the_survivors_and_the_champion_again(tmp_path):
    def distance(goal):
        return lambda network: abs(network([1])[0] - goal)

    settings = {"target": 0.1, "checkpoint": tmp_path / "run.npz"}
    first = evolve(distance(1), 1, 1, **settings)
    second = evolve(distance(-4), 1, 1, resume=True, **settings)
    assert second.solved and second.cost == distance(-4)(second.network)
    assert second.history["median_cost"][len(first.history)] > 2


def test_workers_and_resuming_change_nothing(tmp_path):
    whole, file = evolve(recall, 2, 1, generations=30, **SMALL), tmp_path / "run.npz"
    evolve(recall, 2, 1, checkpoint=file, callback=lambda row: row["generation"] == 17, n_jobs=2, **SMALL)
    with pytest.raises(InputError, match="resume=True"):
        evolve(recall, 2, 1, checkpoint=file)
    with pytest.raises(InputError, match="another seed"):
        evolve(recall, 2, 1, seed=1, checkpoint=file, resume=True, **SMALL)
    resumed = evolve(recall, 2, 1, generations=30, checkpoint=file, resume=True, **SMALL)
    assert resumed.network == whole.network and resumed.history.equals(whole.history)
    assert whole.history["best_cost"].is_monotonic_decreasing


def test_a_noisy_cost_does_not_keep_its_luckiest_draw():
    rng = np.random.default_rng(0)
    result = evolve(lambda _: rng.normal(), 1, 1, generations=12, reevaluate=1, config={"population": 8})
    assert not result.history["best_cost"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (lambda: None, "returned None"),
        (lambda: [1, 2], r"returned an array of shape \(2,\)"),
    ],
)
def test_a_cost_that_fails_is_named_and_the_run_is_kept(fault, message, tmp_path):
    calls, file = itertools.count(), tmp_path / "run.npz"

    def tiring(network):
        return recall(network) if next(calls) < 70 else fault()

    with pytest.raises(InputError, match=f"cost function tiring {message}.*generation 3") as caught:
        evolve(tiring, 2, 1, checkpoint=file, **SMALL)
    assert recall(caught.value.result.network) == caught.value.result.cost
    resumed = evolve(recall, 2, 1, generations=6, checkpoint=file, resume=True, **SMALL)
    assert resumed.history.equals(evolve(recall, 2, 1, generations=6, **SMALL).history)


@pytest.mark.parametrize(
    "settings", [{"n_inputs": 0}, {"n_inputs": 10**6}, {"generations": 0}, {"n_jobs": 0}, {"config": {"popul": 5}}]
)
def test_a_bad_argument_is_named(settings):
    with pytest.raises(InputError, match=r"inputs|generations|n_jobs|popul"):
        evolve(recall, **{"n_inputs": 2, "n_outputs": 1} | settings)
