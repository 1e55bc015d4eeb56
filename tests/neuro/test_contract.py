"""What every optimiser must do on the one loop."""

import numpy as np
import pytest

from neuro import Evaluation, Loop
from neuro.bais import BAIS
from neuro.clonal import Clonal
from neuro.cma import CMA
from neuro.ga import GA
from neuro.io.formats import Format
from neuro.neat import NEAT, PRESETS

STATE = Format("optimiser state", megabytes=16)


def weight_error(genomes):
    return np.abs(genomes.links["weight"][:, :3] - [0.5, -2, 1]).sum(axis=1)


CASES = {
    "neat-default": (lambda seed: NEAT(2, 1, PRESETS["default"], seed), weight_error),
    "neat-paper": (lambda seed: NEAT(2, 1, PRESETS["paper"], seed), weight_error),
    "bais": (lambda seed: BAIS(30, seed=seed), lambda bits: bits.sum(axis=1, dtype=float)),
    "ga": (lambda seed: GA(30, seed=seed), lambda bits: bits.sum(axis=1, dtype=float)),
    "clonal": (lambda seed: Clonal(30, seed=seed), lambda bits: bits.sum(axis=1, dtype=float)),
    "cma": (lambda seed: CMA(np.ones(5), 0.5, 12, seed), lambda x: (x**2).sum(axis=1)),
}
ELITIST = [name for name in CASES if name != "cma"]


@pytest.fixture(params=CASES)
def case(request):
    return request.param


def make_loop(case, seed=0, distort=lambda cost: cost):
    optimizer, cost = CASES[case]
    return Loop(optimizer(seed), lambda candidates: Evaluation(distort(cost(candidates))))


def best_costs(loop, generations):
    costs = []
    loop.run(generations, callbacks=[lambda loop: costs.append(loop.optimizer.costs[0])])
    return costs


def test_it_improves(case):
    costs = best_costs(make_loop(case), 80)
    assert costs[-1] < 0.5 * costs[0]


@pytest.mark.parametrize("case", ELITIST)
def test_it_never_loses_its_champion(case):
    assert (np.diff(best_costs(make_loop(case), 60)) <= 0).all()


def test_the_seed_decides(case):
    assert (
        best_costs(make_loop(case, 1), 10) == best_costs(make_loop(case, 1), 10) != best_costs(make_loop(case, 2), 10)
    )


def test_ten_generations_equal_five_a_resume_and_five_more(case, tmp_path):
    whole = make_loop(case).run(10)
    STATE.save_archive(tmp_path / "half.npz", make_loop(case).run(5).state())
    resumed = make_loop(case, seed=99)
    resumed.restore(STATE.load_archive(tmp_path / "half.npz"))
    np.testing.assert_equal(resumed.run(10).state(), whole.state())


def test_costs_that_are_not_finite_are_the_worst(case):
    def spoil(cost):
        cost[1::3], cost[2::3] = np.nan, -np.inf
        return cost

    costs = make_loop(case, distort=spoil).run(5).optimizer.costs
    assert np.isfinite(costs[0])
    assert (costs >= 0).all()


def test_it_survives_when_everything_fails(case):
    loop = make_loop(case, distort=lambda cost: cost * np.nan).run(5)
    assert (loop.optimizer.costs == np.inf).all()


def test_survivors_are_evaluated_again_under_a_new_objective(case):
    offset = [0]
    loop = make_loop(case, distort=lambda cost: cost + offset[0]).run(5)
    offset[0] = 100
    loop.optimizer.forget()
    assert loop.run(6).optimizer.costs.min() >= 100


def test_the_loop_counts_and_stops(case):
    sizes = []
    loop = make_loop(case, distort=lambda cost: (sizes.append(len(cost)), cost)[1])
    loop.run(50, stop=lambda loop: loop.generation == 3)
    assert (loop.generation, loop.evaluations, len(sizes)) == (3, sum(sizes), 4)


def test_a_wrong_number_of_costs_is_refused(case):
    with pytest.raises(ValueError, match="candidates"):
        make_loop(case, distort=lambda cost: cost[1:]).run(1)


def test_tell_takes_exactly_the_costs_of_one_ask(case):
    optimizer = make_loop(case).optimizer
    for _ in range(2):
        with pytest.raises(ValueError, match="last ask"):
            optimizer.tell(Evaluation(np.zeros(len(optimizer.population))))
        asked = len(optimizer.ask())
        with pytest.raises(ValueError, match="last ask"):
            optimizer.tell(Evaluation(np.zeros(asked + 1)))
        optimizer.tell(Evaluation(np.arange(asked, dtype=float)))
        with pytest.raises(ValueError, match="last ask"):
            optimizer.tell(Evaluation(np.zeros(asked)))
