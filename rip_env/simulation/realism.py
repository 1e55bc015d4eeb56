"""The ways in which a simulation can be made more like a real rig."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.support.config import CHECKED, Count, Finite, Natural, parse
from rip_env.physics.plant import ACCURATE, DT, Factors, Plant
from rip_env.physics.rig import NonNegative, Positive, Rig, RigLike, load_rig
from rip_env.simulation import world
from rip_env.simulation.world import Effects

TRIAL_VARIATION, TRIAL_SPRING = 0.1, 2e-3  # N·m/rad
_Small = Annotated[Finite, Field(ge=0, le=100)]


@dataclass(frozen=True, config=CHECKED)
class Realism:
    """Each is off by default."""

    encoder_counts: Count | None = None  # a turn
    estimated_rates: bool = False  # from the measured angles
    angle_noise: _Small = 0.0  # rad, the standard deviation
    rate_noise: _Small = 0.0  # rad/s
    delay_steps: Annotated[Natural, Field(le=100)] = 0  # from an action to the motor
    dead_zone: NonNegative = 0.0  # V, taken off the size of every voltage
    arm_limit: Positive | None = None  # rad either side; passing it ends the episode
    pushes: _Small = 0.0  # taps on the pendulum a second, on average
    push_size: _Small = 2.0  # rad/s, the most that one changes its rate
    variation: Annotated[Finite, Field(ge=0, le=0.9)] = 0.0  # each parameter is redrawn within ± this share
    spring: NonNegative = 0.0  # N·m/rad: the cable spring is redrawn, from the rig's own up to this

    @classmethod
    def of(cls, rig: RigLike) -> Self:
        """The rig's `[hardware]` table, with estimated rates and redrawn parameters."""
        table = load_rig(rig).hardware
        return cls(
            encoder_counts=table.encoder_counts,
            estimated_rates=True,
            delay_steps=table.delay_steps,
            arm_limit=table.arm_limit,
            variation=TRIAL_VARIATION,
            spring=TRIAL_SPRING,
        )

    @property
    def effects(self) -> Effects:
        quantum = 2 * math.pi / self.encoder_counts if self.encoder_counts else 0.0
        noise = self.angle_noise, self.rate_noise
        return Effects(quantum, self.estimated_rates, *noise, self.dead_zone, self.pushes * DT, self.push_size)

    @property
    def reach(self) -> float:
        return self.arm_limit or math.inf

    def inside_stops(self, starts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scenarios' starts, with the arm's range of ±π/2 shrunk to two thirds of the way to the stops if need be."""
        return starts * [min(1, self.reach * (2 / 3) / (math.pi / 2)), 1, 1, 1]

    def plant(self, rig: Rig, step_limit: float = ACCURATE) -> Plant:
        """The rig's own, with enough sub-steps for the lightest and most damped rig that can be drawn."""
        low, high = 1 - self.variation, 1 + self.variation
        stiffest = Plant.scaled(rig, Factors(low, low, low, low, high, high, low), self._springs(rig)[1])
        return Plant.of(rig)._replace(substeps=stiffest.with_substeps(step_limit, rig.name).substeps)

    def draw(self, rig: Rig, rng: np.random.Generator, count: int) -> NDArray[np.float64]:
        """The world's table (rows, count) at the start of `count` episodes."""
        table = np.zeros((world.DELAYED + self.delay_steps, count))
        factors = Factors(*1 + self.variation * rng.uniform(-1, 1, (len(Factors._fields), count)))
        plant = Plant.scaled(rig, factors, rng.uniform(*self._springs(rig), count))
        table[world.PLANT : world.PLANT + len(world.DRAWN)] = [getattr(plant, name) for name in world.DRAWN]
        table[world.SEED] = rng.integers(2**24, size=count)  # exact in float32
        return table

    def _springs(self, rig: Rig) -> tuple[float, float]:
        return rig.arm.spring * (1 - self.variation), max(rig.arm.spring * (1 + self.variation), self.spring)


RealismLike = Realism | Mapping[str, Any] | str | None


def load_realism(realism: RealismLike, rig: Rig) -> Realism | None:
    """From a `Realism`, a dict of its fields, or "hardware" for `Realism.of(rig)`. None if everything is off."""
    if isinstance(realism, str) and realism.strip().lower() == "hardware":
        return Realism.of(rig)
    if isinstance(realism, Mapping):
        realism = parse(Realism, dict(realism), "realism")
    if realism is not None and not isinstance(realism, Realism):
        raise InputError(f'realism is {realism!r:.60}; give "hardware", a Realism, or a dict like {{"delay_steps": 1}}')
    return None if realism == Realism() else realism
