"""The costs that controllers are trained by: the reported cost, and charges for what it leaves out.

Most functions give (controllers, cases). Every term is bounded, so that one wild run does not outweigh the rest.
"""

import numpy as np
from numpy.typing import NDArray

from rip_env.simulation.scoring import Scores

BRISK_ARM = 1.1  # rad that a swing-up may take without a charge
NO_STOPS = 3.0  # rad that stand in for the end stops of a rig with none
NEAR_STOP, PER_STOP, HIT_STOP = 0.7, 7.0, 6.0  # the share of the way to a stop that is free, and the charges beyond it
COST, MARGIN, EFFORT, DROP, NOT_HELD = 0.5, 2.0, 1.0, 6.0, 1.0  # the weights of `holding` and `trial`
FRAGILE = 1.0  # for a loop that diverges at the edge of its margins
SHAKING = 5.0  # at twice MOST_UNREST
UNREST, MOST_UNREST = 9.0, 0.15  # a further weight on the final action, up to this share of the limit


def dropped(scores: Scores) -> NDArray[np.float64]:
    return np.minimum(3 * scores.final_drop, 1)


def settling(scores: Scores, chatter: float) -> NDArray[np.float64]:
    """On an ideal rig."""
    each = 4 * np.log1p(scores.cost / 4) + 2 * dropped(scores)
    return each + scores.final_action + chatter * np.minimum(scores.chatter, 20)


def exploring(scores: Scores, chatter: float, arm_weight: float) -> NDArray[np.float64]:
    """For a population that has yet to find its way up."""
    # The easiest swing-up spins the arm a whole turn. It costs three times the best, and snaps a cable.
    overrun = np.clip(scores.peak_arm - BRISK_ARM, 0, 6 + 0.04 * scores.peak_arm)
    return settling(scores, chatter) + scores.shaped + arm_weight * overrun


def holding(scores: Scores, chatter: float) -> NDArray[np.float64]:
    """On a rig with faults, but for its end stops."""
    each = COST * 4 * np.log1p(np.minimum(scores.cost, 100) / 4) + 2 * dropped(scores)
    each += EFFORT * np.minimum(scores.rms_action, 1)  # a gentle swing-up depends less on the drive's strength
    each += DROP * np.minimum(scores.final_drop, 1)  # or hanging still would cost less than trying
    each += EFFORT * np.minimum(scores.final_action, 1) + chatter * np.minimum(scores.chatter, 2)
    each += UNREST * np.minimum(scores.final_action, MOST_UNREST)
    return each + MARGIN * np.log(np.clip(scores.band_excursion + 0.5, 1, 12))  # from halfway to the bands' edge


def shaking(scores: Scores, dead_zone: float) -> NDArray[np.float64]:
    """For rigs so lively that the loop may be unstable. `dead_zone` is a share of the limit."""
    return SHAKING * np.clip(scores.final_action - dead_zone - MOST_UNREST, 0, MOST_UNREST) / MOST_UNREST


def fragile(growth: NDArray[np.float64]) -> NDArray[np.float64]:
    """(controllers,), from growth rates (controllers, tests) in units of the pendulum's own."""
    return FRAGILE * np.log1p(10 * np.minimum(growth, 3)).sum(axis=1)


def trial(scores: Scores, holding: NDArray[np.float64], arm_limit: float) -> NDArray[np.float64]:
    """With the end stops, given the charges for `holding`."""
    near = np.clip(scores.peak_arm / min(arm_limit, NO_STOPS) - NEAR_STOP, 0, 100)
    travel = PER_STOP * np.minimum(near, 0.6) + 0.5 * np.log1p(near) + HIT_STOP * scores.hit_stop
    return holding + travel + NOT_HELD * ~scores.held
