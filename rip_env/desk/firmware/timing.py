"""What happens when in a period: the time of a step, the delay of a command, and a stepper's ticks."""

import math
from typing import NamedTuple, Self

from neuro.errors import InputError
from rip_env.desk.firmware.boards import Board
from rip_env.desk.firmware.pins import Pins
from rip_env.export.program import Footprint
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import Rig

# Seconds on a 16 MHz AVR.
USUAL_CONTROLLER = 1.3e-3  # the step of a `default` one for a fitted rig, with its guard
_OWN, _ANALOG = 0.55e-3, 0.12e-3  # the supervisor's, and a conversion's
_I2C, _MULTIPLEXER = 0.28e-3, 0.12e-3  # on any board
_USUAL_LAG = 0.006  # s that a sensor's filter and a drive may add to a fitted delay
_WHOLE = 0.75  # a delay of this share of a period is a period, within what every controller's trials allow
_LONGEST_TICK, _LONGEST_WAIT = 100, 5  # µs: of the stepper's timer, and of a pulse that its interrupt waits out


def step_seconds(footprint: Footprint | None, pins: Pins, board: Board) -> float:
    """With no footprint, that of the controller that a logger is there to make."""
    seconds = board.slowness * (_OWN + (footprint.seconds if footprint else USUAL_CONTROLLER))
    for joint in pins.joints.values():
        seconds += {"as5600": _I2C, "analog": _ANALOG * board.slowness}.get(joint.sensor, 0)
        seconds += _MULTIPLEXER * (joint.channel is not None)
    return seconds


def command_delay(rig: Rig, busy: float, lag: float | None = None, cure: str = "") -> float:
    """Seconds from a reading to its command, so that with the rig's own `lag` the delay is the one that was judged."""
    if lag is None:
        is_fitted = rig.hardware.delay is not None  # `identify` writes no delay_steps
        lag = min(max(rig.delay - rig.period, 0), _USUAL_LAG) * is_fitted
    delay, stated = rig.delay - lag, f"the controller was judged with a delay of {1000 * rig.delay:.3g} ms"
    if delay > 1.25 * rig.period:
        raise InputError(
            f"{stated}, and this loop delays a command by one period of {1000 * rig.period:g} ms at most. Correct the "
            f"delay in the rig's file, and evolve again{cure.format(rig.delay - rig.period)}"
        )
    if delay < busy - (1 - _WHOLE) * rig.period:
        raise InputError(
            f"{stated}, and a step takes about {1000 * busy:.1f} ms. Leave the delay out of the rig's file, which "
            "makes it one period, and evolve again"
        )
    return rig.period if delay >= _WHOLE * rig.period else max(delay, 0.0)


class Ticks(NamedTuple):
    """A stepper's timer."""

    microseconds: int
    scale: float  # 65,536ths of a step a tick, for 1 rad/s
    wait: int  # µs that a pulse is waited out; 0 where it lasts a whole tick

    @classmethod
    def of(cls, rig: Rig, motor: Stepper, pins: Pins, board: Board) -> Self:
        per_radian, pulse = motor.steps / math.tau, math.ceil(1e6 * pins.motor.pulse - 1e-6)
        ticks_a_step = 1 if pulse <= _LONGEST_WAIT else 2
        shortest = max(board.shortest_tick, pulse)
        longest = math.floor(1e6 / (1.05 * motor.max_speed * per_radian * ticks_a_step))
        if longest < shortest:
            raise InputError(
                f"rig {rig.name}: at motor.max_speed the stepper takes {motor.max_speed * per_radian:,.0f} steps a "
                f"second, which is too many for the board with pulses of {pulse} µs. Lower it to "
                f"{1e6 / (1.06 * shortest * ticks_a_step * per_radian):.3g}, or use fewer microsteps"
            )
        microseconds = min(longest, max(_LONGEST_TICK, shortest))
        return cls(microseconds, 65_536 * per_radian * microseconds / 1e6, pulse if ticks_a_step == 1 else 0)
