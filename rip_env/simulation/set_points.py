"""Set-points of the arm that move: a user's function of time, and random steps and sines."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import FunctionError
from neuro.io.callables import call_for_numbers
from neuro.symbolic import Real, clip, floor, noise, sin
from neuro.symbolic.symbols import Symbol
from rip_env.simulation.scenarios import MAX_START

TargetFunction = Callable[[float], Any]  # from seconds to rad
_HOLD = 2.0, 4.0  # s between steps
_FREQUENCY = 0.1, 0.5  # Hz
_AMPLITUDE = 0.5, 1.0
_MIXING, _HOLDING, _TURNING, _SIZING, _SIDING, _FIRST_LEVEL = range(1, 7)  # counters of random numbers


def set_points(function: TargetFunction, steps: Iterable[float], period: float) -> NDArray[np.float64]:
    """Call it with one time after another, since it may well have an `if` or `math.sin`."""
    times = [round(step * period, 9) for step in steps]
    angles = np.array([call_for_numbers("target", function, [time], (), finite=True) for time in times])
    if (farthest := np.abs(angles).max()) > MAX_START:
        raise FunctionError(
            f"the target function gave {farthest:g}; give the arm's angle in rad, within ±{MAX_START:g}"
        )
    return angles


def steps_and_sines(seed: Symbol, seconds: Real) -> Real:
    """Within ±1. A third of the seeds give steps, a third a sine, and the rest a blend of both."""

    def drawn(counter: Real, low: float, high: float) -> Real:
        return low + (high - low) * noise.uniform(seed, counter)

    level = drawn(_FIRST_LEVEL + floor(seconds / drawn(_HOLDING, *_HOLD)), -1.0, 1.0)
    side = 2.0 * floor(drawn(_SIDING, 0.0, 2.0)) - 1.0
    sine = side * drawn(_SIZING, *_AMPLITUDE) * sin(math.tau * drawn(_TURNING, *_FREQUENCY) * seconds)
    share = 0.5 + clip(drawn(_MIXING, -1.5, 1.5), 0.5)
    return (1.0 - share) * level + share * sine
