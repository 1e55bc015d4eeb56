"""A rig's physical parameters, and its file. SI units throughout."""

import dataclasses
import os
from importlib import resources
from pathlib import Path
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.support.config import CHECKED, Count, Finite, Natural, parse
from neuro.support.files import read_toml

DEFAULT_RIG = "qube-servo-2"
DEFAULT_PERIOD = 0.01  # s, as in the NEAT-DBM paper
_BUILT_IN = resources.files("rip_env.physics") / "rigs"

# The limits are far from any real rig. They catch millimetres, and keep products within float32.
Length = Annotated[Finite, Field(gt=0, le=5)]
Positive = Annotated[Finite, Field(gt=0, le=1e5)]
NonNegative = Annotated[Finite, Field(ge=0, le=1e5)]


@dataclass(frozen=True, config=CHECKED)
class Arm:
    length: Length  # m, motor axis to pendulum pivot
    inertia_about_axis: Positive  # kg·m², without the pendulum
    damping: NonNegative  # N·m·s/rad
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
class Motor:
    resistance: Positive  # Ω
    torque_constant: Positive  # N·m/A
    back_emf_constant: NonNegative  # V·s/rad
    max_voltage: Positive  # V
    gear_ratio: Positive = 1.0
    efficiency: Annotated[Finite, Field(gt=0, le=1)] = 1.0


@dataclass(frozen=True, config=CHECKED)
class Hardware:
    """Used only where realism is asked for. The task itself has ideal sensors and no end stops."""

    encoder_counts: Count | None = None  # a turn
    delay_steps: Annotated[Natural, Field(le=100)] = 1
    arm_limit: Positive | None = None  # rad either side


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
    motor : Motor
        The drive's constants and its limit.
    hardware : Hardware, optional
        The encoders, the delay and the end stops.
    """

    name: Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]
    arm: Arm
    pendulum: Pendulum
    motor: Motor
    hardware: Hardware = dataclasses.field(default_factory=Hardware)

    @property
    def period(self) -> float:
        """Seconds between commands."""
        return DEFAULT_PERIOD

    @property
    def command_limit(self) -> float:
        """The largest command that the drive takes."""
        return self.motor.max_voltage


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
        raise InputError(f"{rig}: no such rig; give a TOML file's path or one of {', '.join(built_in_rigs())}")
    return parse(Rig, {"name": Path(rig).stem} | read_toml(rig), rig)
