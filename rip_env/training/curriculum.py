"""What is trained when: the four phases, random starts and a polish."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.practice import FIRST_FAULTS, swing_seconds, with_lesser_faults
from rip_env.task.scenarios import SCENARIO_STARTS, SCENARIOS, hanging_starts
from rip_env.training.config import TrainingConfig
from rip_env.training.objective import Objective

EXPLORE = Objective(shaped=1.0, arm=3.0, scenario_share=0.8)
FINISH = Objective(shaped=0.0, arm=0.0, scenario_share=0.8)
_ANYWHERE = (math.pi / 2, math.pi, 2, 2)


@dataclass(frozen=True)
class Phase:
    name: str
    n_scenarios: int
    spread: tuple[float, float, float, float]  # the other starts are uniform within ± this
    objective: Objective | None  # None: the reported cost of whole episodes, and no other starts
    generations: int
    starts: int
    gated: bool = False  # ends once its scenarios are solved; `generations` is then the patience

    def draw_cases(self, conditions: Conditions, rng: np.random.Generator) -> NDArray[np.float64]:
        """The scenarios so far, and then fresh starts. With realism, the faults are small."""
        drawn = rng.uniform(-1, 1, (self.starts - self.n_scenarios, 4)) * self.spread
        if conditions.realism and self.n_scenarios > 2:
            drawn[::2] = hanging_starts(rng, len(drawn[::2]))  # as a real rig starts
        cases = conditions.cases(np.vstack([SCENARIO_STARTS[: self.n_scenarios], drawn]), rng)
        return with_lesser_faults(conditions, cases, FIRST_FAULTS, self.n_scenarios) if conditions.realism else cases


def attempt_phases(config: TrainingConfig) -> list[Phase]:
    if not config.curriculum:
        return [Phase("four scenarios", 4, (0, 0, 0, 0), None, 2**62, 4)]
    # Starts between upright and a phase's scenario are stepping stones to it.
    starts = fewer_starts(config)
    plan = [
        Phase(name, number, (abs(arm), abs(pendulum), 0, 0), EXPLORE, config.patience, starts, gated=True)
        for number, (name, (arm, pendulum, _, _)) in enumerate(SCENARIOS.items(), start=1)
    ]
    return [*plan, Phase("random starts", 4, _ANYWHERE, EXPLORE, config.random_generations, starts)]


def polish_phase(config: TrainingConfig, heat: bool) -> Phase:
    name, generations = ("heat", config.heat_generations) if heat else ("polish", config.polish_generations)
    return Phase(name, 4, _ANYWHERE, FINISH, generations, config.starts)


def fewer_starts(config: TrainingConfig) -> int:
    """Enough until the end of the polish, where the steps are small beside the noise of the draw."""
    return max(config.starts // 2, 8)


def episode_seconds(plant: Plant, periods: float, setbacks: int) -> float:
    """So many swings of the pendulum. Each round that fails gives a weak motor longer."""
    return periods * swing_seconds(plant) * (1 + 0.5 * min(setbacks, 4))


def arm_strictness(setbacks: int) -> float:
    """Some rigs cannot swing up without a long run of the arm, so later rounds charge less for it."""
    return 0.25 ** min(setbacks, 4)
