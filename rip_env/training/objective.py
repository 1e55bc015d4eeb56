"""The cost that selection acts on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rip_env.simulation.scoring import Scores

FREE_ARM = 1.1  # rad
LOST_BALANCE = 5.0  # for dropping the pendulum in a stabilising scenario
PER_CONNECTION = 0.0005


@dataclass(frozen=True)
class Objective:
    """Weights of each run's terms. The first starts are the named scenarios, and the rest are drawn."""

    shaped: float
    arm: float
    scenario_share: float
    chatter: float = 0.0

    @np.errstate(invalid="ignore")  # a weight of 0 on a diverged run gives NaN, which the loop takes as the worst
    def __call__(self, scores: Scores, n_scenarios: int, n_links: NDArray[np.uint32]) -> NDArray[np.float64]:
        dropped = np.minimum(3 * scores.final_drop, 1)
        # The easiest swing-up spins the arm a whole turn. It costs three times the best, and snaps a cable.
        overrun = np.clip(scores.peak_arm - FREE_ARM, 0, 6 + 0.04 * scores.peak_arm)
        each = 4 * np.log1p(scores.cost / 4)  # so that one wild run does not outweigh the others
        each += self.shaped * scores.shaped + self.arm * overrun + 2 * dropped + scores.final_action
        if self.chatter:
            each += self.chatter * scores.chatter
        total = self.scenario_share * each[:, :n_scenarios].mean(axis=1)
        total += (1 - self.scenario_share) * each[:, n_scenarios:].mean(axis=1)
        # Without this the search gives up balancing to save the arm, and ends up hanging.
        total += LOST_BALANCE * dropped[:, : min(n_scenarios, 2)].sum(axis=1)
        return total + PER_CONNECTION * n_links
