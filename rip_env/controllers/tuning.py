"""Tuning the baselines for a rig, by simulation on starts of their own. The same rig gives the same law."""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from neuro import Evaluation, Loop
from neuro.cma import CMA
from neuro.compiled.threads import Threads
from rip_env.controllers import classical_law as law
from rip_env.controllers.classical_law import ClassicalLaw
from rip_env.physics.linear import check_motor, lqr_gain
from rip_env.physics.plant import STABLE
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.simulation.scoring import Scores
from rip_env.task.scenarios import SCENARIO_STARTS, random_starts

# Errors in (θ, α, θ̇, α̇) that weigh as much as the full command.
_TOLERATED = list(itertools.product((0.25, 0.5, 1, 2, 4, 10), (0.2, 1), (5, 15, 50), (5, 15, 50)))
GUESS = {
    law.CATCH_ANGLE: 0.5,
    law.CATCH_ENERGY: 1.0,
    law.ARM_CLIP: 1.0,
    law.PUMP: 2.0,
    law.PUMP_LIMIT: 1.0,
    law.SHARPNESS: 3.0,
    law.SURPLUS: 0.05,
    law.CENTRING: 0.1,
    law.ARM_DAMPING: 0.3,
}
_NEVER = 1e9  # a limit that is never reached
_FAILURE = 20.0  # the cost put on a run that is not solved quietly
_TRIES, _GENERATIONS, _REVIEW_EVERY, _SAMPLES = 4, 60, 10, 23


def _merit(scores: Scores, n_scenarios: int) -> NDArray[np.float64]:
    """The scenarios' mean cost plus that of the other starts, with failures charged."""
    good = scores.solved & scores.quiet
    costs = np.where(good, scores.cost, _FAILURE + np.minimum(scores.shaped, _FAILURE))
    return costs[:, :n_scenarios].mean(axis=1) + costs[:, n_scenarios:].mean(axis=1)


@functools.lru_cache(maxsize=64)
def tune_lqr(rig: Rig) -> tuple[float, ...]:
    """The best of a grid of weights, over the stabilising scenarios and starts near them."""
    check_motor(rig)
    laws = np.zeros((len(_TOLERATED), law.SETTINGS))
    laws[:, :4] = [lqr_gain(rig, tolerated) for tolerated in _TOLERATED]
    laws[:, [law.CATCH_ANGLE, law.CATCH_ENERGY, law.ARM_CLIP]] = _NEVER
    nearby = np.random.default_rng(1).uniform(-1, 1, (30, 4)) * [np.pi / 2, 0.3, 1, 1]
    exact = Conditions.of(rig)
    with Threads() as threads:
        scores = rollout(ClassicalLaw(exact.plant, laws.T), exact, np.vstack([SCENARIO_STARTS[:2], nearby]), threads)
    return tuple(laws[np.argmin(_merit(scores, 2))])


@functools.lru_cache(maxsize=64)
def tune_swing_up(rig: Rig) -> tuple[float, ...]:
    """CMA-ES on the settings' logarithms, begun again until every validation start is solved."""
    gain, exact, coarse = tune_lqr(rig)[:4], Conditions.of(rig), Conditions.of(rig, None, STABLE)
    rng = np.random.default_rng(2)
    validation = np.vstack([SCENARIO_STARTS, random_starts(rng, 508)])
    found: list[tuple[float, bool, tuple[float, ...]]] = []

    def laws(logarithms: NDArray[np.float64]) -> ClassicalLaw:
        settings = np.zeros((len(logarithms), law.SETTINGS))
        settings[:, :4], settings[:, list(GUESS)] = gain, np.exp(logarithms.clip(-8, 8))
        return ClassicalLaw(exact.plant, settings.T)

    def objective(logarithms: NDArray[np.float64]) -> Evaluation:
        starts = np.vstack([SCENARIO_STARTS, random_starts(rng, 60)])
        return Evaluation(_merit(rollout(laws(logarithms), coarse, starts, threads, np.float32), 4))

    def review(loop: Loop[NDArray[np.float64]]) -> None:
        if loop.generation % _REVIEW_EVERY == 0:
            mean = laws(loop.optimizer.population)
            scores = rollout(mean, exact, validation, threads)
            found.append((_merit(scores, 4)[0], bool((scores.solved & scores.quiet).all()), tuple(mean.settings[:, 0])))

    with Threads() as threads:
        for seed in range(_TRIES):
            optimizer = CMA(np.log(list(GUESS.values())), 0.7, _SAMPLES, seed)
            Loop(optimizer, objective).run(_GENERATIONS, callbacks=[review])
            if min(found)[1]:
                break
    return min(found)[2]
