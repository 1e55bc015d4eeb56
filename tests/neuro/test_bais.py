import itertools
import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuro import Evaluation, Loop
from neuro.bais import BAIS, BAISConfig
from neuro.bais.bayes_net import BayesNet, Examples, family_score
from neuro.bais.optimizer import suppress


def family(data, values, child, parents):
    """K2 straight from its formula."""
    score = 0.0
    for row in np.unique(data[:, parents], axis=0):
        counts = np.bincount(data[(data[:, parents] == row).all(axis=1), child])
        score += math.lgamma(values) - math.lgamma(counts.sum() + values) + sum(map(math.lgamma, counts + 1))
    return score


def score(data, values, edges):
    return sum(family(data, values, child, np.flatnonzero(column)) for child, column in enumerate(edges.T))


def acyclic(edges):
    return not np.linalg.matrix_power(edges.astype(int), len(edges)).any()


def test_k2_matches_values_worked_by_hand():
    data = np.array([[0, 0], [0, 0], [0, 1], [1, 1], [1, 1]])
    compiled = numba.njit(lambda sample, parents: family_score(sample, 1, parents))
    for values, parents, expected in (
        (2, [], 2 * 6 / 720),  # 1!/6! · 2! · 3!
        (3, [], 2 * 2 * 6 / 5040),  # 2!/7! · 2! · 3! · 0!
        (2, [0], 2 / 24 * 2 / 6),  # (1!/4! · 2!)(1!/3! · 2!)
    ):
        assert math.exp(compiled(Examples.of(data, values, 1), np.array(parents, np.int64))) == pytest.approx(expected)
        assert math.exp(family(data, values, 1, parents)) == pytest.approx(expected)


def planted(rows, rng):
    """1 copies 0 and 3 is the larger of 2 and 4, each nine times in ten; 5 is on its own."""
    data = rng.integers(0, 3, (rows, 6))
    data[:, 1] = np.where(rng.random(rows) < 0.9, data[:, 0], data[:, 1])
    data[:, 3] = np.where(rng.random(rows) < 0.9, data[:, [2, 4]].max(axis=1), data[:, 3])
    return data


def test_planted_dependencies_are_found_and_sampled():
    rng = np.random.default_rng(0)
    net = BayesNet.learn(planted(2000, rng), 3, 2)
    joined = {tuple(sorted(pair)) for pair in np.argwhere(net.edges).tolist()}
    assert joined - {(2, 4)} == {(0, 1), (2, 3), (3, 4)}
    samples = net.sample(5000, rng)
    assert np.mean(samples[:, 0] == samples[:, 1]) == pytest.approx(0.93, abs=0.02)
    assert np.mean(samples[:, 3] == samples[:, [2, 4]].max(axis=1)) == pytest.approx(0.93, abs=0.02)


@given(st.integers(0, 10**6), st.integers(3, 60), st.integers(0, 2))
def test_climbing_ends_on_a_legal_graph_that_no_move_improves(seed, rows, max_parents):
    data = planted(rows, np.random.default_rng(seed))
    edges = BayesNet.learn(data, 3, max_parents).edges
    assert acyclic(edges) and edges.sum(axis=0).max() <= max_parents
    reached = score(data, 3, edges)
    for (i, j), reverse in itertools.product(itertools.permutations(range(6), 2), (False, True)):
        moved = edges.copy()
        moved[i, j] ^= True
        moved[j, i] |= reverse and edges[i, j]
        if acyclic(moved) and moved.sum(axis=0).max() <= max_parents:
            assert score(data, 3, moved) < reached + 1e-8


def test_suppression_drops_the_less_fit_of_a_close_pair_down_to_the_floor():
    behaviour = np.array([[0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0]])
    assert np.flatnonzero(suppress(behaviour, 0.5, 1)).tolist() == [0, 3]
    assert np.flatnonzero(suppress(behaviour, 0.5, 4)).tolist() == [0, 2, 3, 4]


@pytest.mark.parametrize(("spread", "sizes"), [(0, range(8, 11)), (1, [70])])
def test_the_population_varies_with_behaviour_and_keeps_its_payload(spread, sizes):
    rng = np.random.default_rng(0)

    def objective(antibodies):
        return Evaluation(antibodies.sum(axis=1), spread * rng.integers(0, 2, (len(antibodies), 50)), 2 * antibodies)

    optimizer = BAIS(10, (0.4, 0.15, 0.15, 0.15, 0.15), BAISConfig(floor=8, cap=70), seed=0)
    Loop(optimizer, objective).run(10)
    assert len(optimizer.population) in sizes
    np.testing.assert_array_equal(optimizer.payloads, 2 * optimizer.population)


def test_the_network_finds_building_blocks_that_a_model_without_edges_misses():
    def traps(bits):
        """Ten traps of three bits, with their bits far apart: all ones is best, but each one alone hurts."""
        ones = bits.reshape(len(bits), 3, 10).sum(axis=1)
        return Evaluation(-np.choose(ones, [0.9, 0.45, 0, 1]).sum(axis=1))

    def blocks_found(max_parents, seed):
        config = BAISConfig(population=300, cap=300, threshold=0, max_parents=max_parents)
        best = Loop(BAIS(30, config=config, seed=seed), traps).run(100).optimizer.population[0]
        return best.reshape(3, 10).all(axis=0).sum()

    with_edges, without = ([blocks_found(parents, seed) for seed in range(3)] for parents in (2, 0))
    assert min(with_edges) >= 9
    assert max(without) <= 5
