"""All that an episode is run under, but for its controller."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.family import CALM, strength_of
from rip_env.physics.plant import ACCURATE, Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.simulation.task import TASK, Task
from rip_env.simulation.world import Effects, World

START_FIELDS = ("arm", "pendulum", "arm_rate", "pendulum_rate")


def world_in(case: Any) -> World:
    """Of a case, or of a table with a row for each field."""
    return World(*case[len(START_FIELDS) : len(START_FIELDS) + len(World._fields)])


class Conditions(NamedTuple):
    """A case is a row of numbers: a start and then, with realism, the world that was drawn for it."""

    rig: Rig
    plant: Plant
    realism: Realism | None = None
    effects: Effects | None = None
    task: Task = TASK
    fall_angle: float | None = None  # rad from upright at which a `Simulator` ends an episode

    @classmethod
    def of(cls, rig: Rig, realism: Realism | None = None, step_limit: float = ACCURATE) -> Self:
        if not realism:
            return cls(rig, Plant.of(rig, step_limit))
        return cls(rig, realism.plant(rig, step_limit), realism, realism.effects(rig, step_limit))

    @property
    def arm_limit(self) -> float:
        return (self.realism.arm_limit if self.realism else None) or np.inf

    @property
    def dead_zone(self) -> float:
        """The stated one, which a controller may cancel."""
        return self.realism.dead_zone if self.realism else 0.0

    def calm(self, table: NDArray[np.float64]) -> Any:
        """The RMS action from which a case counts as shaking. A share of a strong drive's limit is violent."""
        if self.realism and self.realism.any_rig:
            return CALM / strength_of(world_in(table), self.plant.command_limit)
        return self.task.held_action

    def cases(self, starts: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
        """Move `starts` (starts, 4) inside the end stops, and draw a world for each."""
        if not self.realism:
            return starts
        room = 2 / 3 * self.arm_limit  # clipped and not scaled, so that a trial's start stays as it is
        return np.column_stack(
            [starts[:, 0].clip(-room, room), starts[:, 1:], *self.realism.draw(self.rig, rng, len(starts))]
        )
