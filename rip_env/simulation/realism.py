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
from rip_env.physics.plant import ACCURATE, Factors, Plant
from rip_env.physics.rig import NonNegative, Positive, Rig, RigLike, load_rig
from rip_env.simulation.world import Effects, World

TRIAL_VARIATION, TRIAL_SPRING = 0.1, 2e-3  # N·m/rad
_Small = Annotated[Finite, Field(ge=0, le=100)]


@dataclass(frozen=True, config=CHECKED)
class Realism:
    """The ways in which a simulation is made more like a real rig. Each is off by default.

    Parameters
    ----------
    encoder_counts : int, optional
        Both angles are rounded to so many steps a turn.
    estimated_rates : bool, default False
        Whether rates are estimated from the measured angles.
    angle_noise, rate_noise : float, default 0
        Standard deviations of normal noise, in rad and rad/s.
    delay_steps : int, default 0
        Periods from a command to the drive.
    dead_zone : float, default 0
        Taken off the size of every command, in the drive's unit.
    arm_limit : float, optional
        End stops, in rad either side. Passing one ends the episode.
    pushes : float, default 0
        Taps on the pendulum a second, on average.
    push_size : float, default 2
        The most that one tap changes its rate, in rad/s.
    variation : float, default 0
        Each parameter is redrawn for each episode, within ± this share.
    spring : float, default 0
        The cable spring is redrawn too, from the rig's own up to this many N·m/rad.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.simulate(lambda observation: 1.0, realism=rip_env.Realism(arm_limit=1.0)).hit_stop
    True
    """

    encoder_counts: Count | None = None
    estimated_rates: bool = False
    angle_noise: _Small = 0.0
    rate_noise: _Small = 0.0
    delay_steps: Annotated[Natural, Field(le=100)] = 0
    dead_zone: NonNegative = 0.0
    arm_limit: Positive | None = None
    pushes: _Small = 0.0
    push_size: _Small = 2.0
    variation: Annotated[Finite, Field(ge=0, le=0.9)] = 0.0
    spring: NonNegative = 0.0

    @classmethod
    def of(cls, rig: RigLike) -> Self:
        """Give the hardware trials' realism: the rig's ``[hardware]`` table, estimated rates and redrawn parameters.

        Parameters
        ----------
        rig : Rig, str or path
            The rig, its built-in name or its file.

        Returns
        -------
        Realism
            What ``realism="hardware"`` stands for.
        """
        table = load_rig(rig).hardware
        return cls(
            encoder_counts=table.encoder_counts,
            estimated_rates=True,
            delay_steps=table.delay_steps,
            arm_limit=table.arm_limit,
            variation=TRIAL_VARIATION,
            spring=TRIAL_SPRING,
        )

    def effects(self, period: float) -> Effects:
        """What the kernels take."""
        encoder_step = 2 * math.pi / self.encoder_counts if self.encoder_counts else 0.0
        sensors = encoder_step, self.estimated_rates, self.angle_noise, self.rate_noise
        return Effects(*sensors, self.dead_zone, self.pushes * period, self.push_size, self.delay_steps, period)

    def inside_stops(self, starts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scenarios' starts, with the arm's range of ±π/2 shrunk to two thirds of the way to the stops if need be."""
        return starts * [min(1, (self.arm_limit or math.inf) * (2 / 3) / (math.pi / 2)), 1, 1, 1]

    def plant(self, rig: Rig, step_limit: float = ACCURATE) -> Plant:
        """The rig's own, with enough sub-steps for the lightest and most damped rig that can be drawn."""
        low, high = 1 - self.variation, 1 + self.variation
        stiffest = Plant.scaled(rig, Factors(low, low, low, low, high, high, low), self._springs(rig)[1])
        return Plant.of(rig)._replace(substeps=stiffest.with_substeps(step_limit, rig.name).substeps)

    def draw(self, rig: Rig, rng: np.random.Generator, count: int) -> World:
        """The worlds of `count` episodes."""
        factors = Factors(*1 + self.variation * rng.uniform(-1, 1, (len(Factors._fields), count)))
        plant = Plant.scaled(rig, factors, rng.uniform(*self._springs(rig), count))
        coefficients = {name: value for name, value in plant._asdict().items() if name in World._fields}
        return World(**coefficients, seed=rng.integers(2**24, size=count))  # exact in float32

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
