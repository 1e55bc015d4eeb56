"""What a controller for a real rig is tuned on, and by what cost. The evolved ones and the baseline share it."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import START_FIELDS, Conditions
from rip_env.simulation.episodes import Law, rollout
from rip_env.simulation.ranges import Ranges
from rip_env.simulation.realism import UNCERTAINTIES, Realism
from rip_env.simulation.scoring import Scores
from rip_env.task.scenarios import SCENARIO_STARTS, hanging_starts, random_starts

WIDER = 1.15  # than the trials, so that their edge is learned
NARROW_LINES = {"variation": 0.15, "spring": 2.5e-3}
# A data sheet's damping stands in for dry friction, and its drive is often the weakest that the maker would ship.
LEAST_DAMPING, MOST_GAIN = 0.0, 1.6
FIRST_FAULTS = 0.2  # the share of their size at which faults start
IDEAL_SHARE = 0.1  # of the cost, for the four scenarios
FREE_ARM = 3.0  # rad that stand in for the end stops of a rig with none
NEAR_STOP, PER_STOP, HIT_STOP = 0.7, 7.0, 2.0  # the share of the way to a stop that is free, and the charges beyond it
COST, MARGIN, EFFORT, DROP = 0.5, 2.0, 1.0, 6.0  # the weights of `_holding_costs`
PERIODS, CHATTER = 7.5, 3.0  # an episode's length in swings, since an integrator shows its worth late; and a charge
VALIDATION_TRIALS = 256  # from the hardware trials' ranges, and as many from training's
_FAILED_TRIAL = 10.0
_STOP_MARGIN = 0.95  # of the way to an end stop counts as touching it


def swing_seconds(plant: Plant) -> float:
    """The pendulum's period, and at least ⅔ s."""
    return max(2 * math.pi * math.sqrt(plant.B / plant.G), 2 / 3)


def practice_realism(rig: Rig, uncertainty: str) -> Realism:
    trials, width = Realism.of(rig, uncertainty), UNCERTAINTIES[uncertainty]
    if not width:
        return dataclasses.replace(trials, **NARROW_LINES)  # type: ignore[arg-type]
    ranges = Ranges.of(rig, WIDER * width).given()
    if uncertainty == "wide":
        ranges |= {name: (LEAST_DAMPING, ranges[name][1]) for name in ("arm_damping", "pendulum_damping")}
        ranges["gain"] = ranges["gain"][0], MOST_GAIN
    return dataclasses.replace(trials, ranges=Ranges(**ranges))


def with_lesser_faults(
    conditions: Conditions, cases: NDArray[np.float64], share: float, n_scenarios: int
) -> NDArray[np.float64]:
    """The first cases become the scenarios on the ideal rig, and the others get a share of their faults.

    The rig's own dead zone stays whole, since a controller cancels it.
    """
    ideal = Realism(dead_zone=conditions.rig.hardware.dead_zone).draw(conditions.rig, np.random.default_rng(0), 1)
    starts, worlds = np.hsplit(cases.copy(), [len(START_FIELDS)])
    shares = np.where(np.arange(len(cases)) < n_scenarios, 0.0, share)[:, None]
    starts[:n_scenarios] = SCENARIO_STARTS[:n_scenarios]
    return np.hstack([starts, np.concatenate(ideal) * (1 - shares) + worlds * shares])


def practice_cases(
    conditions: Conditions, rng: np.random.Generator, count: int, progress: float
) -> NDArray[np.float64]:
    """The four scenarios, an eighth of starts from anywhere, and starts from hanging, as a real rig's are.

    The faults grow to their full size as `progress` goes from 0 to 1.
    """
    share = min(FIRST_FAULTS + (1 - FIRST_FAULTS) * progress, 1)
    starts = np.vstack([SCENARIO_STARTS, random_starts(rng, count // 8), hanging_starts(rng, count - count // 8 - 4)])
    return with_lesser_faults(conditions, conditions.cases(starts, rng), share, len(SCENARIO_STARTS))


def _holding_costs(scores: Scores, chatter: float) -> NDArray[np.float64]:
    """Every term is bounded, so that one wild run does not outweigh the rest."""
    each = COST * 4 * np.log1p(np.minimum(scores.cost, 100) / 4) + 2 * np.minimum(3 * scores.final_drop, 1)
    each += EFFORT * np.minimum(scores.rms_action, 1)  # a gentle swing-up depends less on the drive's strength
    each += DROP * np.minimum(scores.final_drop, 1)  # or hanging still would cost less than trying
    each += EFFORT * np.minimum(scores.final_action, 1) + chatter * np.minimum(scores.chatter, 2)
    return each + MARGIN * np.log(np.clip(scores.band_excursion + 0.5, 1, 12))  # from halfway to the bands' edge


def trial_costs(scores: Scores, arm_limit: float, chatter: float) -> NDArray[np.float64]:
    """(controllers, cases)."""
    near = np.clip(scores.peak_arm / min(arm_limit, FREE_ARM) - NEAR_STOP, 0, 100)
    travel = PER_STOP * np.minimum(near, 0.6) + 0.5 * np.log1p(near) + HIT_STOP * scores.hit_stop
    return _holding_costs(scores, chatter) + travel


def practice_cost(scores: Scores, arm_limit: float, chatter: float) -> NDArray[np.float64]:
    """Each controller's, on `practice_cases`. The ideal scenarios have no end stops."""
    first = len(SCENARIO_STARTS)
    ideal, trials = _holding_costs(scores, chatter)[:, :first], trial_costs(scores, arm_limit, chatter)[:, first:]
    return IDEAL_SHARE * ideal.mean(axis=1) + (1 - IDEAL_SHARE) * trials.mean(axis=1)


def hard_cases(law: Law, conditions: Conditions, rng: np.random.Generator, threads: Threads) -> NDArray[np.float64]:
    """Those of many fresh trials that one controller fails, or nearly does."""
    cases = conditions.cases(hanging_starts(rng, 1024), rng)
    scores = rollout(law, conditions, cases, threads, np.float32)
    return cases[~scores.held[0] | (scores.peak_arm[0] > 0.9 * conditions.arm_limit)]


def with_hard_cases(
    cases: NDArray[np.float64], hard: NDArray[np.float64] | None, rng: np.random.Generator
) -> NDArray[np.float64]:
    """With up to the last quarter replaced."""
    again = cases[:0] if hard is None else rng.permutation(hard)[: len(cases) // 4]
    return np.vstack([cases[: len(cases) - len(again)], again])


def validation_cases(practice: Conditions, uncertainty: str, rng: np.random.Generator) -> NDArray[np.float64]:
    trials = Conditions.of(practice.rig, Realism.of(practice.rig, uncertainty))
    return np.vstack([each.cases(hanging_starts(rng, VALIDATION_TRIALS), rng) for each in (trials, practice)])


def validate(
    law: Law, conditions: Conditions, cases: NDArray[np.float64], chatter: float, threads: Threads
) -> tuple[float, float]:
    """One controller's merit on `validation_cases`, and its share held of those with the trials' own ranges."""
    scores = rollout(law, conditions, cases, threads, np.float32)
    good = scores.held & (scores.peak_arm < _STOP_MARGIN * conditions.arm_limit)
    each = trial_costs(scores, conditions.arm_limit, chatter) + _FAILED_TRIAL * ~good
    return each.mean(), scores.held[0, :VALIDATION_TRIALS].mean()
