"""The lines that the firmware sends. rip_link.h and rip_supervisor.h are the other end."""

import itertools
import math
import re
from typing import NamedTuple, Self

from neuro.errors import InputError
from rip_env.evaluation.recorded import Expectation
from rip_env.physics.rig import Rig

BAUD = 500_000  # exact on a 16 MHz clock
COMMAND_UNITS = 10_000  # in the drive's limit
VERSION = 1
_LONGEST = 250  # bytes in a line
_LINE = re.compile(rb"([ -~]+)\*([0-9A-F]{4})\r?")
_SAMPLE = re.compile(r"(\d{1,10}),(-?\d{1,5}),(-?\d{1,10}),(-?\d{1,10})")


class Sample(NamedTuple):
    tick: int  # periods since the run began
    command: int
    arm: int  # counts from the centre
    pendulum: int  # counts from hanging


class Event(NamedTuple):
    kind: str  # rig, expected, waiting, ready, testing, found, late, ignored, braking, counts, stopped or fault
    text: str


class Announcement(NamedTuple):
    """What an idle board says of itself."""

    has_controller: bool
    period: float  # s
    command_limit: float
    arm_counts: float
    pendulum_counts: float
    farthest: float  # rad, for a target

    @property
    def text(self) -> str:
        numbers = " ".join(f"{number:.9g}" for number in self[1:])
        return f"{VERSION} {'controller' if self.has_controller else 'logger'} {numbers}"

    @classmethod
    def parse(cls, text: str) -> Self:
        version, _, rest = text.partition(" ")
        try:
            kind, *words = rest.split()
            period, limit, arm, pendulum, farthest = numbers = [float(word) for word in words]
        except ValueError:
            numbers = [math.nan]
        if version != str(VERSION) or not all(1e-9 < number < 1e10 for number in numbers):
            raise InputError(
                f"the board announces itself as {text!r:.80}, which this release cannot read; upgrade rip-neuro, or "
                "write the firmware again"
            )
        return cls(kind == "controller", period, limit, arm, pendulum, farthest)

    @property
    def expectation(self) -> Expectation | None:
        """As much as this line tells. None for the logger."""
        return Expectation(self.command_limit) if self.has_controller else None

    def row(self, sample: Sample) -> tuple[float, float, float, float]:
        """Time, the command and the angles, in the project's conventions."""
        arm, pendulum = sample.arm / self.arm_counts, sample.pendulum / self.pendulum_counts + 0.5
        command = self.command_limit * sample.command / COMMAND_UNITS
        return sample.tick * self.period, command, math.tau * arm, math.tau * pendulum


def expectation_text(expected: Expectation) -> str:
    return f"{expected.rms:.4g} {expected.stop:.6g} {expected.dead_zone:.6g} {expected.unit.replace('²', '^2')}"


def with_text(expected: Expectation, text: str) -> Expectation:
    try:
        rms, stop, dead_zone, unit = text.split()
        return Expectation(expected.limit, unit.replace("^2", "²"), float(dead_zone), float(stop), float(rms))
    except ValueError:
        return expected


def farthest_target(rig: Rig) -> float:
    return round(0.75 * (rig.hardware.arm_limit or 2 * math.tau), 2)


def checksum(text: bytes) -> int:
    """The sum of the running sums, and then the sum, each in one byte."""
    return sum(itertools.accumulate(text)) % 256 * 256 + sum(text) % 256


class Decoder:
    """From bytes, in pieces of any size, to samples and events."""

    def __init__(self) -> None:
        self.damaged, self._rest = 0, b""

    def feed(self, data: bytes) -> list[Sample | Event]:
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest = rest[: _LONGEST + 1]
        items = [_decode(line) for line in lines if line.strip()]
        self.damaged += items.count(None)
        return [item for item in items if item]


def _decode(line: bytes) -> Sample | Event | None:
    whole = len(line) <= _LONGEST and _LINE.fullmatch(line)
    if not whole or checksum(whole[1]) != int(whole[2], 16):
        return None
    if (text := whole[1].decode()).startswith("#"):
        kind, _, rest = text[1:].partition(" ")
        return Event(kind, rest)
    sample = _SAMPLE.fullmatch(text)
    return sample and Sample(*map(int, sample.groups()))
