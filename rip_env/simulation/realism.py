"""The ways in which a simulation can be made more like a real rig."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.support.config import CHECKED, Count, Finite, parse
from rip_env.physics.drives import Counts, NonNegative, Stepper
from rip_env.physics.plant import ACCURATE, Factors, Plant
from rip_env.physics.rig import ArmLimit, DelaySteps, Rig, RigLike, delay_in_periods, load_rig
from rip_env.simulation.rates import weight_at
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
    delay : float, optional
        Seconds from a command to the drive, in place of `delay_steps`. It may be any fraction of a period.
    arm_counts, pendulum_counts : float, optional
        One joint's steps a turn, in place of `encoder_counts`.
    zero_error : float, default 0
        The pendulum's reading is off by an angle that is drawn for each episode, within ± this many rad.
    gain_error : float, default 0
        The drive's gain is redrawn for each episode, within ± this share.
    jitter : float, default 0
        Each tick of the loop is early or late by up to this many seconds, which is at most half a period.

    Notes
    -----
    A stepper follows its command exactly, so it gets no dead zone, spring or error of gain.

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
    delay_steps: DelaySteps = 0
    dead_zone: NonNegative = 0.0
    arm_limit: ArmLimit | None = None
    pushes: _Small = 0.0
    push_size: _Small = 2.0
    variation: Annotated[Finite, Field(ge=0, le=0.9)] = 0.0
    spring: NonNegative = 0.0
    delay: NonNegative | None = None
    arm_counts: Counts | None = None
    pendulum_counts: Counts | None = None
    zero_error: Annotated[Finite, Field(ge=0, le=0.5)] = 0.0
    gain_error: Annotated[Finite, Field(ge=0, le=0.9)] = 0.0
    jitter: NonNegative = 0.0

    def __post_init__(self) -> None:
        if self.delay is not None and self.delay_steps:
            raise ValueError("it has both delay and delay_steps; keep one")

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
        rig = load_rig(rig)
        table, steps = rig.hardware, rig.motor.steps if isinstance(rig.motor, Stepper) else None
        return cls(
            encoder_counts=table.encoder_counts,
            arm_counts=table.arm_counts or (None if table.encoder_counts else steps),
            pendulum_counts=table.pendulum_counts,
            estimated_rates=True,
            delay_steps=table.delay_steps or 0,
            delay=table.delay,
            dead_zone=table.dead_zone,
            arm_limit=table.arm_limit,
            variation=TRIAL_VARIATION,
            spring=TRIAL_SPRING,
        )

    def effects(self, rig: Rig, step_limit: float = ACCURATE) -> Effects:
        """What the kernels take. Only an accurate simulation splits a period where the command changes."""
        period, delay = rig.period, self._delay(rig)
        if self.jitter > period / 2:
            raise InputError(f"realism: jitter is {self.jitter:g}; give seconds, up to half the period of {period:g}")
        arm, pendulum = (
            counts or self.encoder_counts or math.inf for counts in (self.arm_counts, self.pendulum_counts)
        )
        return Effects(
            encoder_steps=(2 * math.pi / arm, 2 * math.pi / pendulum),
            rate_filter=weight_at(period) if self.estimated_rates else 0.0,
            angle_noise=self.angle_noise,
            rate_noise=self.rate_noise,
            push_odds=self.pushes * period,
            push_size=self.push_size,
            jitter=self.jitter,
            delay_steps=math.ceil(delay),
            split=delay % 1 > 0 and step_limit <= ACCURATE,
            period=period,
        )

    def inside_stops(self, starts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scenarios' starts, with the arm's range of ±π/2 shrunk to two thirds of the way to the stops if need be."""
        return starts * [min(1, (self.arm_limit or math.inf) * (2 / 3) / (math.pi / 2)), 1, 1, 1]

    def plant(self, rig: Rig, step_limit: float = ACCURATE) -> Plant:
        """The rig's own, with enough sub-steps for the lightest and most damped rig that can be drawn."""
        low, high = 1 - self.variation, 1 + self.variation
        stiffest = Plant.scaled(rig, Factors(low, low, low, low, high, high, low), self._springs(rig)[1])
        return Plant.of(rig)._replace(substeps=stiffest.with_substeps(step_limit, rig).substeps)

    def draw(self, rig: Rig, rng: np.random.Generator, count: int) -> World:
        """The worlds of `count` episodes."""
        factors = Factors(*1 + self.variation * rng.uniform(-1, 1, (len(Factors._fields), count)))
        plant = Plant.scaled(rig, factors, rng.uniform(*self._springs(rig), count))
        seed = rng.integers(2**24, size=count)  # exact in float32
        # An option that is off draws nothing, so that it leaves a seed's other draws as they are.
        zero, gain = (size and size * rng.uniform(-1, 1, count) for size in (self.zero_error, self.gain_error))
        drawn = plant._asdict() | {"dead_zone": 0.0, "delay": self._delay(rig), "zero_error": zero, "seed": seed}
        if not isinstance(rig.motor, Stepper):
            drawn |= {"dead_zone": self.dead_zone, "torque_per_unit": (1 + gain) * plant.torque_per_unit}
        return World(*(np.full(count, drawn[name], float) for name in World._fields))

    def _delay(self, rig: Rig) -> float:
        return self.delay_steps if self.delay is None else delay_in_periods(self.delay, rig.period)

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
