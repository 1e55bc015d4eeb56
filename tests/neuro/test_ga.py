import itertools

import numpy as np
import pytest

from neuro import Evaluation, Loop
from neuro.ga import GA


def test_a_generation_keeps_five_and_makes_forty_five():
    optimizer = GA(40, seed=0)
    optimizer.tell(Evaluation(np.arange(len(optimizer.ask()), dtype=float)))
    elite = optimizer.population[:5].copy()
    assert len(optimizer.ask()) == 45
    optimizer.tell(Evaluation(np.full(45, 99.0)))
    assert optimizer.costs.tolist() == [0, 1, 2, 3, 4] + [99] * 45
    np.testing.assert_array_equal(optimizer.population[:5], elite)


def test_it_finds_the_best_knapsack_that_brute_force_finds():
    worth, weight = np.random.default_rng(0).uniform(1, 2, (2, 14))

    def cost(bits):
        return 3 * np.maximum(bits @ weight - 10, 0) - bits @ worth

    best = cost(np.array(list(itertools.product((0, 1), repeat=14)))).min()
    optimizer = Loop(GA(14, seed=0), lambda bits: Evaluation(cost(bits))).run(100).optimizer
    assert optimizer.costs[0] == pytest.approx(best)
