"""The three drives. A command is in the drive's unit: volts, amperes, or the arm's acceleration."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, TypeAdapter
from pydantic.dataclasses import dataclass

from neuro.io.config import CHECKED, Finite, choose

# The limits are far from any real rig. They keep products within float32.
Positive = Annotated[Finite, Field(gt=0, le=1e5)]
NonNegative = Annotated[Finite, Field(ge=0, le=1e5)]
Efficiency = Annotated[Finite, Field(gt=0, le=1)]
Counts = Annotated[Finite, Field(ge=1, le=1e9)]  # a turn; a gearbox makes it fractional


@dataclass(frozen=True, config=CHECKED)
class Motor:
    """A DC motor that is given a voltage."""

    resistance: Positive  # Ω
    torque_constant: Positive  # N·m/A
    back_emf_constant: NonNegative  # V·s/rad
    max_voltage: Positive  # V
    gear_ratio: Positive = 1.0
    efficiency: Efficiency = 1.0
    kind: Literal["voltage"] = "voltage"

    quantity: ClassVar[str] = "voltage"
    unit: ClassVar[str] = "V"

    @property
    def limit(self) -> float:
        return self.max_voltage


@dataclass(frozen=True, config=CHECKED)
class CurrentMotor:
    """A motor whose driver holds the current that it is given."""

    torque_constant: Positive  # N·m/A
    max_current: Positive  # A
    gear_ratio: Positive = 1.0
    efficiency: Efficiency = 1.0
    kind: Literal["current"] = "current"

    quantity: ClassVar[str] = "current"
    unit: ClassVar[str] = "A"

    @property
    def limit(self) -> float:
        return self.max_current


@dataclass(frozen=True, config=CHECKED)
class Stepper:
    """A motor that gives the arm the acceleration that it is asked for, as long as it has the torque."""

    max_acceleration: Positive  # rad/s² of the arm
    max_speed: Positive  # rad/s
    steps: Counts  # in a turn of the arm
    kind: Literal["stepper"] = "stepper"
    max_torque: Positive | None = None  # N·m at the arm; None is a motor that never stalls

    quantity: ClassVar[str] = "acceleration"
    unit: ClassVar[str] = "rad/s²"

    @property
    def limit(self) -> float:
        return self.max_acceleration


Drive = Motor | CurrentMotor | Stepper
DRIVES: dict[str, Any] = {"voltage": Motor, "current": CurrentMotor, "stepper": Stepper}
_KEYS = {kind: [field.name for field in dataclasses.fields(drive)] for kind, drive in DRIVES.items()}


def read_drive(table: object) -> Drive:
    """The drive that a `[motor]` table's `kind` names. A key of another drive is refused."""
    if not isinstance(table, Mapping):
        return table if isinstance(table, Drive) else TypeAdapter(Motor).validate_python(table)
    kind = choose("motor.kind", table.get("kind", "voltage"), DRIVES)
    for key in table:
        if key not in _KEYS[kind] and (owners := [f'"{other}"' for other in _KEYS if key in _KEYS[other]]):
            raise ValueError(
                f"motor.{key} does not belong to a {kind} drive, whose keys are {', '.join(_KEYS[kind])}. "
                f"Remove it, or set kind = {' or '.join(owners)}"
            )
    return TypeAdapter(DRIVES[kind]).validate_python({**table, "kind": kind})
