"""How far the gain, the delay and the phase may change before a loop goes unstable."""

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.rig import Rig
from rip_env.simulation.linear_loop import Gains, OpenLoop, Sensed

_EDGE = 1 - 1e-9  # a pole at 1, such as that of an arm that drifts, is not stable
_GAINS = np.geomspace(0.01, 100, 401)  # that are tried, with 1 in the middle
_PARTS = 2**23  # of the interval in which a boundary is sought


class Margins(NamedTuple):
    stable: bool
    largest_pole: float  # its size, in z
    least_gain: float  # with the next, the stable factors on the drive's gain that are nearest to 1; NaN if none is
    most_gain: float
    delay: float  # s; this and the next are 0 for a loop that is unstable
    phase: float  # degrees

    def describe(self) -> str:
        gains = f"from {self.least_gain:.2f} to {self.most_gain:.2f} times the drive's gain"
        if self.stable:
            return (
                f"Margins at upright: stable {gains}, and with {1000 * self.delay:.1f} ms of added delay; "
                f"phase margin {self.phase:.0f} degrees"
            )
        cure = "No other gain of the drive is stable" if math.isnan(self.least_gain) else f"It would be stable {gains}"
        return f"Margins at upright: none. The loop is UNSTABLE, with a pole of size {self.largest_pole:.3f}. {cure}"


def loop_of(rig: Rig, gains: Gains, added_delay: float = 0.0) -> OpenLoop:
    return OpenLoop.of(Sensed.of(rig, gains.rate_filter, added_delay), gains.system)


def margins_of(rig: Rig, gains: Gains) -> Margins:
    loop = loop_of(rig, gains)
    largest = _largest_poles(loop).item()
    if largest >= _EDGE:
        return Margins(False, largest, *_stable_gains(loop), 0.0, 0.0)
    return Margins(True, largest, *_stable_gains(loop), _delay_margin(rig, gains), _phase_margin(loop))


def _largest_poles(loop: OpenLoop, gain: float | NDArray[np.float64] = 1.0) -> NDArray[np.float64]:
    return np.abs(np.linalg.eigvals(loop.closed(gain))).max(axis=1)


def _boundary(excess: Callable[[float], NDArray[np.float64]], first: float, second: float) -> float:
    """Where the excess, whose sign differs at these two, is 0. To import SciPy's solvers would slow every run."""
    step, is_above = (second - first) / _PARTS, excess(first).item() > 0
    parts = bisect.bisect(range(_PARTS), False, key=lambda part: (excess(first + part * step).item() > 0) != is_above)
    return float(first + (parts - 0.5) * step)


def _stable_gains(loop: OpenLoop) -> tuple[float, float]:
    stable = _largest_poles(loop, _GAINS) < _EDGE
    if not stable.any():
        return math.nan, math.nan
    nearest = min(np.flatnonzero(stable), key=lambda place: abs(math.log(_GAINS[place])))

    def edge(direction: int, beyond: float) -> float:
        unstable = np.flatnonzero(~stable[nearest::direction])
        if not len(unstable):
            return beyond
        place = nearest + direction * unstable[0]
        return _boundary(lambda gain: _largest_poles(loop, gain) - _EDGE, _GAINS[place - direction], _GAINS[place])

    return edge(-1, 0.0), edge(1, math.inf)


def _delay_margin(rig: Rig, gains: Gains) -> float:
    """The rig is sampled anew for each delay, so a fraction of a period is exact. Some delay topples any loop."""

    def excess(delay: float) -> NDArray[np.float64]:
        return _largest_poles(loop_of(rig, gains, delay)) - _EDGE

    delay = 0.0
    while excess(longer := 1.05 * delay + rig.period / 8) < 0:
        delay = longer
    return _boundary(excess, delay, longer)


def crossovers(loop: OpenLoop) -> NDArray[np.float64]:
    """The frequencies, in rad a period, at which |L| = 1."""

    def excess(frequency: float | NDArray[np.float64]) -> NDArray[np.float64]:
        return np.abs(loop.response(np.exp(1j * np.atleast_1d(frequency)))) - 1

    grid = np.geomspace(1e-5, np.pi, 800)
    above = excess(grid) > 0
    return np.array([_boundary(excess, grid[i], grid[i + 1]) for i in np.flatnonzero(above[:-1] != above[1:])])


def _phase_margin(loop: OpenLoop) -> float:
    """The least turn, as a lag or a lead, that takes L to −1."""
    return float(np.abs(np.angle(-loop.response(np.exp(1j * crossovers(loop))), deg=True)).min(initial=math.inf))
