"""Tuning the baselines for a rig, on the core's driver and an evolved controller's problem. It always ends alike."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.search.problem import Problem, Score, Stage
from neuro.search.run import Run
from neuro.tuning import Grid, Tuning, Vectors
from rip_env.controllers.classical import COLUMN, Balancer, ClassicalLaw
from rip_env.controllers.traced import STEEPNESS
from rip_env.physics.linear import check_motor, lqr_gain
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.simulation.linear_loop import GrowthRates
from rip_env.simulation.scenarios import SCENARIO_STARTS
from rip_env.training.choice import problem_for
from rip_env.training.problem import NEEDED_MARGINS, Laws, Regimen

# Errors in (θ, α, θ̇, α̇) that weigh as much as the full command.
_TOLERATED = list(itertools.product((0.25, 0.5, 1, 2, 4, 10), (0.2, 1), (5, 15, 50), (5, 15, 50)))
_DEARER = 4.0  # a factor on all of them, which gives a gentler regulator
_GUESS = {
    COLUMN.catch_angle: 0.5,
    COLUMN.catch_energy: 1.0,
    COLUMN.arm_clip: 1.0,
    COLUMN.pump: 2.0,
    COLUMN.pump_limit: 1.0,
    COLUMN.sharpness: 3.0,
    COLUMN.surplus: 0.05,
    COLUMN.centring: 0.1,
    COLUMN.arm_damping: 0.3,
}
_HARDWARE_GUESS = {COLUMN.integral: 0.05, COLUMN.leak: 0.01, COLUMN.boost_slope: 5.0}
_TERMS = {  # with their units
    COLUMN.look_ahead: 0.2,
    COLUMN.boost: 0.02,
    COLUMN.command_1_gain: 0.3,
    COLUMN.command_2_gain: 0.3,
    COLUMN.command_3_gain: 0.3,
}
_FAILURE = 20.0  # the cost put on a run that is not solved quietly


class _Balancing(Problem[Vectors, Vectors]):
    """The stabilising scenarios' mean cost, plus that of starts near them."""

    def __init__(self, rig: Rig, threads: Threads) -> None:
        nearby = np.random.default_rng(1).uniform(-1, 1, (30, 4)) * [np.pi / 2, 0.3, 1, 1]
        self._starts, self._exact, self._threads = np.vstack([SCENARIO_STARTS[:2], nearby]), Conditions.of(rig), threads

    def costs(self, candidates: Vectors, cases: None, stage: Stage) -> NDArray[np.float64]:
        laws = ClassicalLaw(self._exact.plant, False, candidates).for_ideal_drive()
        scores = rollout(laws, self._exact, self._starts, self._threads)
        costs = np.where(scores.solved & scores.quiet, scores.cost, _FAILURE + np.minimum(scores.shaped, _FAILURE))
        return costs[:, :2].mean(axis=1) + costs[:, 2:].mean(axis=1)

    def validate(self, candidate: Vectors) -> Score:
        return Score(self.costs(candidate[None], None, Stage(None, 0)).item())


def regulators(rig: Rig, gains: Sequence[NDArray[np.float64]]) -> Vectors:
    """The settings of u = −K x for each K, with the inverse of the rig's dead zone."""
    laws = np.zeros((len(gains), len(COLUMN)))
    laws[:, :4] = gains
    laws[:, [COLUMN.boost, COLUMN.boost_slope]] = rig.hardware.dead_zone / rig.command_limit, STEEPNESS
    return laws


@functools.lru_cache(maxsize=64)
def tune_lqr(rig: Rig, with_margins: bool = True) -> tuple[float, ...]:
    """The best of a grid of weights: of those that have an evolved controller's margins, or else come nearest."""
    check_motor(rig)
    errors = [*_TOLERATED, *(_DEARER * np.array(_TOLERATED))] if with_margins else _TOLERATED
    laws = regulators(rig, [lqr_gain(rig, tuple(each)) for each in errors])
    if with_margins:
        growth = GrowthRates(rig, *NEEDED_MARGINS)(ClassicalLaw(Plant.of(rig), False, laws).gains()).sum(axis=1)
        laws = laws[growth == growth.min()]
    with Threads() as threads:
        return tuple(Run(_Balancing(rig, threads), Grid(laws), seed=0).run()[-1].candidate)


@functools.lru_cache(maxsize=64)
def tune_swing_up(
    rig: Rig, uncertainty: str | None, generations: int = 0, seed: int = 0, balancer: Balancer | None = None
) -> tuple[float, ...]:
    """CMA-ES, begun again until the result is good enough. For hardware it tunes the gains too."""
    check_motor(rig)
    size, settings = _swing_up_settings(rig, uncertainty)
    plant, regimen = Plant.of(rig), Regimen.usual(uncertainty)
    # This law holds fewer trials if it must be brisk too, and swings up more slowly than a network.
    regimen = regimen._replace(is_brisk=False) if uncertainty else regimen._replace(periods=5)
    laws = Laws(
        many=lambda vectors, _: ClassicalLaw(plant, True, settings(vectors), balancer),
        one=lambda vector: ClassicalLaw(plant, True, settings(vector[None]), balancer),
    )
    method = Tuning(np.zeros(size), 0.5, 31, generations or (400 if uncertainty else 100))
    with Threads() as threads:
        problem = problem_for(rig, uncertainty, regimen, laws, threads, seed)
        best = Run(problem, method, seed, restarts=0 if balancer else 2).run()[-1].candidate
    return tuple(settings(best[None])[0])


def _swing_up_settings(rig: Rig, uncertainty: str | None) -> tuple[int, Callable[[Vectors], Vectors]]:
    """The length of a vector, and the settings of each. Zeros are the guess, and a factor is tuned by its logarithm."""
    guess, first = _GUESS | _HARDWARE_GUESS if uncertainty else _GUESS, np.zeros(len(COLUMN))
    first[list(guess)] = list(guess.values())
    first[:4] = 0.6 * lqr_gain(rig) if uncertainty else tune_lqr(rig, with_margins=False)[:4]
    first[COLUMN.boost] = rig.hardware.dead_zone / rig.command_limit if uncertainty else 0.0
    factors, terms = ([*range(4), *guess], _TERMS) if uncertainty else (list(guess), {})

    def settings(vectors: Vectors) -> Vectors:
        rows = np.tile(first, (len(vectors), 1))
        rows[:, factors] *= np.exp(vectors[:, : len(factors)].clip(-8, 8))
        rows[:, list(terms)] += vectors[:, len(factors) :] * list(terms.values())
        rows[:, COLUMN.boost] = np.abs(rows[:, COLUMN.boost])
        return rows

    return len(factors) + len(terms), settings
