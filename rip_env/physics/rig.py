"""A rig's physical parameters, and its file. SI units throughout."""

import dataclasses
import math
import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Count, Finite, Natural, parse
from neuro.io.files import read_toml
from neuro.io.text import printable
from rip_env.physics.drives import Counts, Drive, NonNegative, Positive, Stepper, read_drive

DEFAULT_RIG = "qube-servo-2"
DEFAULT_PERIOD = 0.01  # s, as in the NEAT-DBM paper
PERIODS = 0.001, 0.05  # s: the shortest and the longest
_BUILT_IN = resources.files("rip_env.physics") / "rigs"

MAX_DELAY_STEPS = 100
_TWO_TURNS = 12.6  # rad, as people round it
Length = Annotated[Finite, Field(gt=0, le=5)]  # m; the limit catches millimetres
Play = Annotated[Finite, Field(ge=0, le=0.2)]  # rad; the limit catches degrees
DelaySteps = Annotated[Natural, Field(le=MAX_DELAY_STEPS)]


Uncertainty = Literal["narrow", "typical", "wide", "any"]
ANY: Uncertainty = "any"  # nothing is known but the drive's limit, the sensors and the end stops


def _lower_case(name: object) -> object:
    return name.strip().lower() if isinstance(name, str) else name


def _check_period(seconds: float) -> float:
    if not PERIODS[0] <= seconds <= PERIODS[1]:
        raise ValueError(f"it is {seconds:g}; give the seconds between commands, from 0.001 to 0.05 (200 Hz is 0.005)")
    return seconds


def _one_line(name: str) -> str:
    return printable(name, one_line=True)[:200]


def check_arm_limit(limit: float | None, source: object, without: str = "leave the key out") -> None:
    """It is no part of `Rig`'s own checks, since a saved controller must open whatever its rig says."""
    if limit and limit > _TWO_TURNS:
        raise InputError(
            f"{source}: arm_limit is {limit:g}, which as radians puts the end stops {limit / math.tau:.3g} turns away. "
            f"If it is in degrees, write {math.radians(limit):.3g}. For a rig with no end stops, {without}"
        )


@dataclass(frozen=True, config=CHECKED)
class Arm:
    length: Length  # m, motor axis to pendulum pivot
    inertia_about_axis: Positive | None = None  # kg·m², without the pendulum; a stepper needs it for max_torque
    damping: NonNegative | None = None  # N·m·s/rad
    spring: NonNegative = 0.0  # N·m/rad, the encoder cable
    friction: NonNegative = 0.0  # N·m, dry


@dataclass(frozen=True, config=CHECKED)
class Pendulum:
    mass: Positive  # kg
    center_of_mass: Length  # m, from the pivot
    inertia_about_com: NonNegative  # kg·m²
    damping: NonNegative  # N·m·s/rad
    friction: NonNegative = 0.0  # N·m, dry


@dataclass(frozen=True, config=CHECKED)
class Hardware:
    """The period always holds. The rest is used only where realism is asked for, since the task itself is ideal."""

    encoder_counts: Count | None = None  # a turn, for both joints
    delay_steps: DelaySteps | None = 1  # None where `delay` is given
    arm_limit: Positive | None = None  # rad either side
    period: Annotated[Finite, AfterValidator(_check_period)] = DEFAULT_PERIOD
    delay: NonNegative | None = None  # s from reading the sensors to the command's effect
    arm_counts: Counts | None = None
    pendulum_counts: Counts | None = None
    dead_zone: NonNegative = 0.0  # taken off the size of every command, in its unit
    angle_noise: Annotated[Finite, Field(ge=0, le=0.1)] = 0.0  # rad: the standard deviation of each reading
    uncertainty: Annotated[Uncertainty, BeforeValidator(_lower_case)] = "wide"  # how well the file knows the rig
    backlash: Play = 0.0  # the whole play between the motor and the arm
    motor_share: Annotated[Finite, Field(ge=0.01, le=0.99)] = 0.3  # of the arm's inertia, on the motor's side of it

    def __post_init__(self) -> None:
        if self.delay is not None:
            if self.delay_steps != 1:  # which is the default
                _one_delay(vars(self))
            delay_in_periods(self.delay, self.period)
            object.__setattr__(self, "delay_steps", None)


def _one_delay(table: object) -> object:
    if isinstance(table, Mapping) and None not in (table.get("delay"), table.get("delay_steps")):
        raise ValueError("it has both delay and delay_steps; keep one")
    return table


def delay_in_periods(seconds: float, period: float) -> float:
    if (periods := round(seconds / period, 9)) > MAX_DELAY_STEPS:
        raise InputError(f"delay is {seconds:g}; give seconds, at most {MAX_DELAY_STEPS} periods of {period:g} s")
    return periods


@dataclass(frozen=True, config=CHECKED)
class Rig:
    """A pendulum's physical parameters, in SI units. It is usually read from a file by `load_rig`.

    Parameters
    ----------
    name : str
        Shown in tables and plots.
    arm : Arm
        Its ``length``, ``inertia_about_axis``, ``damping``, ``spring`` and ``friction``.
    pendulum : Pendulum
        Its ``mass``, ``center_of_mass``, ``inertia_about_com``, ``damping`` and ``friction``.
    motor : Motor, CurrentMotor or Stepper
        The drive: its ``kind``, its constants and its limit.
    hardware : Hardware, optional
        The control period, the encoders, their noise, the delay, the dead zone, the backlash, the end stops and the
        uncertainty.

    Attributes
    ----------
    period, delay : float
        Seconds between commands, and from reading the sensors to the command's effect.
    command_limit : float
        The largest command, in the drive's unit, which is ``motor.unit``.
    """

    name: Annotated[str, Field(max_length=200, coerce_numbers_to_str=True), AfterValidator(_one_line)]
    arm: Arm
    pendulum: Pendulum
    motor: Annotated[Drive, BeforeValidator(read_drive)]
    hardware: Annotated[Hardware, BeforeValidator(_one_delay)] = dataclasses.field(default_factory=Hardware)

    def __post_init__(self) -> None:
        motor, dead_zone = self.motor, self.hardware.dead_zone
        if isinstance(motor, Stepper):
            for key in ("dead_zone", "backlash"):
                if getattr(self.hardware, key):
                    raise ValueError(f"'hardware.{key}' does not belong to a stepper drive; remove it")
            if motor.max_torque and self.arm.inertia_about_axis is None:
                raise ValueError("'arm.inertia_about_axis' is missing; add it, since motor.max_torque has to turn it")
        elif missing := [f"'arm.{key}'" for key in ("inertia_about_axis", "damping") if getattr(self.arm, key) is None]:
            raise ValueError(f"{' and '.join(missing)} is missing; add it, since only a stepper's arm does without")
        if dead_zone >= self.command_limit:
            raise ValueError(
                f"'hardware.dead_zone' is {dead_zone:g} and motor.max_{motor.quantity} is {self.command_limit:g}, "
                f"so the arm cannot move; give the dead zone in {motor.unit}"
            )

    @property
    def period(self) -> float:
        """Seconds between commands."""
        return self.hardware.period

    @property
    def delay(self) -> float:
        """Seconds from reading the sensors to the command's effect."""
        table = self.hardware
        return (table.delay_steps or 0) * self.period if table.delay is None else table.delay

    @property
    def is_unknown(self) -> bool:
        """Whether its arm, its pendulum and its motor's constants are only stand-ins."""
        return self.hardware.uncertainty == ANY

    @property
    def command_limit(self) -> float:
        """The largest command that the drive takes."""
        return self.motor.limit


RigLike = Rig | str | os.PathLike[str]


def built_in_rigs() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _BUILT_IN.iterdir())


def load_rig(rig: RigLike = DEFAULT_RIG) -> Rig:
    """Read a rig.

    Parameters
    ----------
    rig : str, path or Rig, default "qube-servo-2"
        A built-in rig's name, or the path of a TOML file. A `Rig` is returned as it is.

    Returns
    -------
    Rig
        The checked parameters.

    Raises
    ------
    InputError
        If the file is missing, or a key in it is unknown or out of range.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.load_rig("srv02").pendulum.mass
    0.127
    """
    if isinstance(rig, Rig):
        return rig
    if isinstance(rig, str) and rig.lower() in built_in_rigs():
        with resources.as_file(_BUILT_IN / f"{rig.lower()}.toml") as path:
            return load_rig(path)
    if not isinstance(rig, str | os.PathLike) or not os.path.exists(rig):  # noqa: PTH110 (never raises)
        given = rig if isinstance(rig, str | os.PathLike) else f"{rig!r:.60}"
        raise InputError(f"{given}: no such rig; give a TOML file's path or one of {', '.join(built_in_rigs())}")
    loaded = parse(Rig, {"name": Path(rig).stem} | read_toml(rig), rig)
    check_arm_limit(loaded.hardware.arm_limit, rig)
    return loaded
