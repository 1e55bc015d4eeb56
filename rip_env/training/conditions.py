"""What networks are run under: the ideal rig, or redrawn rigs with their hardware."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.threads import Threads
from neuro.network import Networks
from rip_env.controllers.rollout import rollout
from rip_env.controllers.wiring import Wiring
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.simulation.scoring import Scores
from rip_env.task.scenarios import EPISODE_STEPS


@dataclass(frozen=True)
class Conditions:
    """A case is a row: a start's four numbers and then, with realism, the world that was drawn for it."""

    rig: Rig
    wiring: Wiring
    realism: Realism | None
    plant: Plant

    @classmethod
    def of(cls, rig: Rig, wiring: Wiring, realism: Realism | None, step_limit: float) -> Self:
        return cls(rig, wiring, realism, realism.plant(rig, step_limit) if realism else Plant.of(rig, step_limit))

    @property
    def reach(self) -> float:
        return self.realism.reach if self.realism else np.inf

    def cases(self, starts: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
        if not self.realism:
            return starts
        return np.hstack([self.realism.inside_stops(starts), self.realism.draw(self.rig, rng, len(starts)).T])

    def run(
        self,
        networks: Networks,
        cases: NDArray[np.float64],
        threads: Threads,
        steps: int = EPISODE_STEPS,
        dtype: DTypeLike = np.float64,
    ) -> Scores:
        """The arm passes through its end stops, so that a search can tell a near miss from a wild one."""
        realism = self.realism and dataclasses.replace(self.realism, arm_limit=None)
        return rollout(self.plant, self.wiring, networks, cases, threads, steps, dtype, realism)
