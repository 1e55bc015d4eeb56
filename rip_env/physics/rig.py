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
    name: Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]
    arm: Arm
    pendulum: Pendulum
    motor: Motor
    hardware: Hardware = dataclasses.field(default_factory=Hardware)


RigLike = Rig | str | os.PathLike[str]


def built_in_rigs() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _BUILT_IN.iterdir())


def load_rig(rig: RigLike = DEFAULT_RIG) -> Rig:
    """A built-in rig by name, or the rig in a TOML file. A `Rig` is returned as it is."""
    if isinstance(rig, Rig):
        return rig
    if isinstance(rig, str) and rig.lower() in built_in_rigs():
        with resources.as_file(_BUILT_IN / f"{rig.lower()}.toml") as path:
            return load_rig(path)
    if not isinstance(rig, str | os.PathLike) or not os.path.exists(rig):  # noqa: PTH110 (never raises)
        raise InputError(f"{rig}: no such rig; give a TOML file's path or one of {', '.join(built_in_rigs())}")
    return parse(Rig, {"name": Path(rig).stem} | read_toml(rig), rig)
