"""What is trained when: the four phases, random starts and a polish."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.plant import DT, Plant
from rip_env.task.scenarios import EPISODE_STEPS, SCENARIO_STARTS, SCENARIOS, hanging_starts
from rip_env.training.conditions import Conditions
from rip_env.training.config import TrainingConfig
from rip_env.training.objective import Objective

EXPLORE = Objective(shaped=1.0, arm=3.0, scenario_share=0.8)
FINISH = Objective(shaped=0.0, arm=0.0, scenario_share=0.8)


@dataclass(frozen=True)
class Phase:
    name: str
    n_scenarios: int
    spread: tuple[float, float, float, float]  # the other starts are uniform within ± this
    objective: Objective | None  # None: the reported cost of whole episodes, and no other starts
    generations: int
    starts: int
    gated: bool = False  # ends once its scenarios are solved; `generations` is then the patience

    def draw_cases(
        self, conditions: Conditions, rng: np.random.Generator, hard: NDArray[np.float64] | None
    ) -> NDArray[np.float64]:
        """The scenarios so far, then fresh starts, then cases that the leader failed."""
        count = self.starts
        drawn = rng.uniform(-1, 1, (count - self.n_scenarios, 4)) * self.spread
        if conditions.realism and self.n_scenarios > 2:
            drawn[::2] = hanging_starts(rng, len(drawn[::2]))  # as a real rig starts
        cases = conditions.cases(np.vstack([SCENARIO_STARTS[: self.n_scenarios], drawn]), rng)
        if hard is not None:
            again = rng.permutation(hard)[: count // 4]
            cases[count - len(again) :] = again
        return cases


RANDOM_STARTS, POLISH = "random starts", "polish"


def phases(config: TrainingConfig) -> list[Phase]:
    if not config.curriculum:
        return [Phase("four scenarios", 4, (0, 0, 0, 0), None, 2**62, 4)]
    # Starts between upright and a phase's scenario are stepping stones to it.
    plan = [
        Phase(name, number, (abs(arm), abs(pendulum), 0, 0), EXPLORE, config.patience, config.starts, gated=True)
        for number, (name, (arm, pendulum, _, _)) in enumerate(SCENARIOS.items(), start=1)
    ]
    anywhere = (math.pi / 2, math.pi, 2, 2)
    plan.append(Phase(RANDOM_STARTS, 4, anywhere, EXPLORE, config.random_generations, config.starts))
    plan.append(Phase(POLISH, 4, anywhere, FINISH, config.polish_generations, config.starts))
    return [phase for phase in plan if phase.generations]


def episode_steps(plant: Plant, periods: float, setbacks: int) -> int:
    """So many swings of the pendulum, each of at least ⅔ s. Each round that fails gives a weak motor longer."""
    period = 2 * math.pi * math.sqrt(plant.B / plant.G)
    return round(min(periods * max(period, 2 / 3) * (1 + 0.5 * min(setbacks, 4)) / DT, EPISODE_STEPS))


def arm_strictness(setbacks: int) -> float:
    """Some rigs cannot swing up without a long run of the arm, so later rounds charge less for it."""
    return 0.25 ** min(setbacks, 4)
