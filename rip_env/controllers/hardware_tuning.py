"""Tuning the energy swing-up for hardware trials, on the rigs and by the cost that the `robust` preset has."""

import functools

import numpy as np
from numpy.typing import NDArray

from neuro import Evaluation, Loop
from neuro.cma import CMA
from neuro.compiled.threads import Threads
from rip_env.controllers import classical_law as law
from rip_env.controllers.classical_law import ClassicalLaw
from rip_env.controllers.tuning import GUESS
from rip_env.physics.linear import check_motor, lqr_gain
from rip_env.physics.plant import STABLE
from rip_env.physics.rig import Rig
from rip_env.simulation import practice
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout

_FACTORS = [*range(4), *GUESS, law.INTEGRAL, law.LEAK, law.BOOST_SLOPE]  # tuned by their logarithms
_TERMS = {law.LOOK_AHEAD: 0.2, law.BOOST: 0.02, law.PAST: 0.3, law.PAST + 1: 0.3, law.PAST + 2: 0.3}  # with their units
_SAMPLES, _STARTS, _GROWTH, _REVIEW_EVERY = 31, 32, 60, 20


@functools.lru_cache(maxsize=64)
def tune_for_hardware(rig: Rig, uncertainty: str, attempts: int = 3, generations: int = 300) -> tuple[float, ...]:
    """The best on validation trials, of several runs of CMA-ES on all the law's settings."""
    check_motor(rig)
    realism, rng = practice.practice_realism(rig, uncertainty), np.random.default_rng(3)
    exact, coarse = Conditions.of(rig, realism), Conditions.of(rig, realism, STABLE)
    coarse = coarse._replace(task=coarse.task.shortened(practice.PERIODS * practice.swing_seconds(exact.plant)))
    validation, first = practice.validation_cases(exact, uncertainty, rng), np.zeros(law.SETTINGS)
    first[_FACTORS] = *(0.6 * lqr_gain(rig)), *GUESS.values(), 0.05, 0.01, 5.0
    first[law.BOOST] = rig.hardware.dead_zone / rig.command_limit
    found: list[tuple[float, tuple[float, ...]]] = []

    def laws(vectors: NDArray[np.float64]) -> ClassicalLaw:
        settings = np.tile(first, (len(vectors), 1))
        settings[:, _FACTORS] *= np.exp(vectors[:, : len(_FACTORS)].clip(-8, 8))
        settings[:, list(_TERMS)] += vectors[:, len(_FACTORS) :] * list(_TERMS.values())
        settings[:, law.BOOST] = np.abs(settings[:, law.BOOST])
        return ClassicalLaw(Conditions.of(rig).plant, settings.T)

    def objective(vectors: NDArray[np.float64]) -> Evaluation:
        cases = practice.practice_cases(coarse, rng, _STARTS, loop.generation / _GROWTH)
        scores = rollout(laws(vectors), coarse, practice.with_hard_cases(cases, hard, rng), threads, np.float32)
        return Evaluation(practice.practice_cost(scores, coarse.arm_limit, practice.CHATTER))

    with Threads() as threads:
        for seed in range(attempts):
            hard = None
            loop: Loop[NDArray[np.float64]] = Loop(
                CMA(np.zeros(len(_FACTORS) + len(_TERMS)), 0.5, _SAMPLES, seed), objective
            )
            for generation in range(_GROWTH, generations + 1, _REVIEW_EVERY):
                mean = laws(loop.run(generation).optimizer.population)
                merit, _ = practice.validate(mean, exact, validation, practice.CHATTER, threads)
                found.append((merit, tuple(mean.settings[:, 0])))
                hard = practice.hard_cases(mean, coarse, rng, threads)
    return min(found)[1]
