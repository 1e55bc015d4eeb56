"""How far a real rig may be from its file: the range from which each error is drawn."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from neuro.io.config import CHECKED, Finite
from rip_env.physics.drives import NonNegative
from rip_env.physics.plant import Factors, Plant
from rip_env.physics.rig import DEFAULT_PERIOD, Rig

FACTORS = (*Factors._fields, "gain")  # the other errors are added


def _in_order(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError(f"it is {list(pair)}; give the lowest value first")
    return pair


_Factor = Annotated[Finite, Field(ge=0.01, le=100)]
_Signed = Annotated[Finite, Field(ge=-5, le=5)]
Scales = Annotated[tuple[_Factor, _Factor], AfterValidator(_in_order)] | None
Sizes = Annotated[tuple[NonNegative, NonNegative], AfterValidator(_in_order)] | None
Offsets = Annotated[tuple[_Signed, _Signed], AfterValidator(_in_order)] | None


@dataclass(frozen=True, config=CHECKED)
class Ranges:
    """The lowest and highest value of each error, which is drawn uniformly for each episode."""

    arm_inertia: Scales = None
    mass: Scales = None
    center_of_mass: Scales = None
    pendulum_inertia: Scales = None
    arm_damping: Sizes = None
    pendulum_damping: Sizes = None
    resistance: Scales = None
    gain: Scales = None
    delay: Offsets = None  # s; the whole delay is never below 0
    dead_zone: Sizes = None  # in the drive's unit
    friction: Sizes = None  # N·m, of the arm
    spring: Sizes = None  # N·m/rad
    zero_error: Offsets = None  # rad
    backlash: Offsets = None  # rad; the whole play is never below 0
    tilt: Offsets = None  # rad of the base

    @classmethod
    def of(cls, rig: Rig, width: float) -> Self:
        """The uncertainty "wide" at a width of 1, and "typical" at ½. Torques are in units of m g l."""
        plant, step = Plant.of(rig), min(rig.period, DEFAULT_PERIOD)
        torque, play = plant.G * width, 0.5 * rig.hardware.backlash * width
        return cls(
            **dict.fromkeys(Factors._fields, (1 - 0.2 * width, 1 + 0.2 * width)),
            gain=(1 - 0.3 * width, 1 + 0.3 * width),
            delay=(-step * width, 2 * step * width),
            dead_zone=(0, 0.2 * torque / plant.torque_per_unit),
            friction=(0, 0.13 * torque),
            spring=(0, 0.13 * torque),
            zero_error=(-0.035 * width, 0.035 * width),
            backlash=(-play, play) if play else None,
        )

    def given(self) -> dict[str, tuple[float, float]]:
        return {name: pair for name, pair in vars(self).items() if pair}


def none(name: str) -> float:
    """The value at which there is no error."""
    return float(name in FACTORS)
