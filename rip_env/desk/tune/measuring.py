"""Finding the sensors' counts and the end stops, by asking for a hand."""

import math
from typing import NamedTuple

from neuro.errors import InputError
from neuro.io.console import ask, say
from rip_env.desk.tune.stations import Read

# Four times an encoder's usual lines, and an AS5600's.
_USUAL = tuple(4 * lines for lines in (100, 200, 256, 300, 360, 400, 500, 512, 600, 1000, 1024, 2000, 2048, 2500, 4096))
_BY_GRAVITY, _BY_EYE = 0.005, 0.015  # the share by which a turn may miss one of those
_FEWEST_COUNTS = 50
_NEAREST_STOP = 0.3  # rad
_OFF_CENTRE = 0.95  # of the way to a stop is kept, since the arm is centred by eye


class Measured(NamedTuple):
    arm_counts: float | None
    pendulum_counts: float | None
    arm_limit: float | None


def measured(read: Read, known: Measured, needs_counts: bool, needs_stops: bool) -> Measured:
    """What is `known`, with the rest filled in. Readings are in counts if the arm's are known or needed."""
    arm, pendulum, stop = known
    if needs_counts:
        pendulum = pendulum or _counts(read, 1, "Let the pendulum hang", "Turn it once, until it hangs again", 1.0)
        arm = _counts(read, 0, "Point the arm to one side", "Turn it by exactly half a turn", 0.5)
    if needs_stops and ask("Does the arm have end stops, or a cable that it could wind up? [Y/n]").lower()[:1] != "n":
        travel = _travel(read, 0, "Push the arm gently to one stop", "Push it to the other")
        stop = round(_OFF_CENTRE * 0.5 * travel * (math.tau / arm if arm else 1.0), 2)
        if stop < _NEAREST_STOP:
            raise InputError(f"the stops seem only {stop:g} rad from the centre; try again, or give --arm-limit")
        say(f"The arm may go {stop:g} rad either side: --arm-limit {stop:g}")
    return Measured(arm, pendulum, stop)


def _travel(read: Read, joint: int, first: str, second: str) -> float:
    ask(f"{first}, and press Enter.")
    start = read()[joint]
    ask(f"{second}, and press Enter.")
    return abs(read()[joint] - start)


def _counts(read: Read, joint: int, first: str, second: str, turns: float) -> float:
    name, flag = (("arm", "--counts"), ("pendulum", "--pendulum-counts"))[joint]
    counts = _travel(read, joint, first, second) / turns
    if counts < _FEWEST_COUNTS:
        raise InputError(
            f"the {name}'s sensor moved by only {counts * turns:g} counts; check its wires, or give {flag}"
        )
    nearest = min(_USUAL, key=lambda usual: abs(usual - counts))
    counts = nearest if abs(counts / nearest - 1) < (_BY_EYE, _BY_GRAVITY)[joint] else counts
    say(f"The {name}'s sensor has {counts:g} counts a turn: {flag} {counts:g}")
    return counts
