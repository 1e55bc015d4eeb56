"""What a user can say about a log. Each field is the command-line option of the same name."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Finite, Natural, parse
from rip_env.physics.rig import Rig

Sign = Literal["normal", "reversed"]
Counts = Annotated[Finite, Field(ge=16, le=1e9)]
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True, config=CHECKED)
class LogOptions:
    """A convention that is None is worked out from the data."""

    time: str = "time"
    volts: str | None = None  # the column of commands, in any unit; "volts" or "command" if None
    command: str | None = None  # the same
    arm: str = "arm"
    pendulum: str = "pendulum"
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    angle_unit: Literal["rad", "deg", "counts"] | None = None
    counts: Counts | None = None  # a turn; the start rig's if None
    pendulum_counts: Annotated[Finite, Field(ge=6, le=1e9)] | None = None  # 2π serves for radians
    volts_scale: Annotated[Finite, Field(ge=1e-9, le=1e6)] | None = None  # the command in one unit of the column
    arm_sign: Sign | None = None
    pendulum_sign: Sign | None = None
    pendulum_zero: Literal["upright", "hanging"] | Finite | None = None  # or the reading at upright
    skip: Annotated[Finite, Field(ge=0)] = 0.0  # s, from the start of each log
    encoding: str = "utf-8"
    sheet: str | None = None
    header_row: Natural | None = None
    decimal: str | None = None


def command_flag(rig: Rig) -> str:
    return "--volts" if rig.motor.kind == "voltage" else "--command"


def check_options(options: Mapping[str, Any]) -> LogOptions:
    """Messages name an option as its flag, as all others about a log do."""
    try:
        given = parse(LogOptions, dict(options), "identify")
    except InputError as error:
        flagged = re.sub(r"(?m)^identify: '(\w+)\S*'", lambda key: "--" + key[1].replace("_", "-"), str(error))
        raise InputError(flagged) from None
    if None not in (given.volts, given.command) and given.volts != given.command:
        raise InputError("--volts and --command are the same option, and name different columns; give one")
    return given
