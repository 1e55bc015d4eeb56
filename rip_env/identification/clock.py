"""A log's time stamps: their overflows, their order, their unit and their jitter."""

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.identification.options import SECONDS

LONGEST_PERIOD, SHORTEST_PERIOD = 0.051, 1e-6  # s


def unwrapped(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """A counter of 16 or 32 bits, as it would have gone on had it not overflowed. Gaps stay NaN."""
    given = ~np.isnan(counts)
    values, counts = counts[given], counts.copy()
    for size in (2**16, 2**32):
        steps = np.abs(np.diff(values))
        if not (values % 1).any() and np.ptp(values) < size and (steps > 0.9 * size).any():
            counts[given] = np.unwrap(values, period=size) - size * (values[0] > 0.75 * size)
    return counts


def runs(stamps: NDArray[np.float64]) -> list[NDArray[np.intp]]:
    """The rows of each run, in the order of writing or, if that is newest first, reversed.

    Jitter swaps neighbours. A longer step back is a clock that restarted.
    """
    timed = np.flatnonzero(~np.isnan(stamps))
    steps = np.diff(stamps[timed])
    if (steps <= 0).all():
        return [np.arange(len(stamps))[::-1]]
    return np.split(np.arange(len(stamps)), timed[1:][steps < -10 * np.median(steps[steps > 0])])


def in_order(stamps: NDArray[np.float64], rows: NDArray[np.intp], last: bool) -> NDArray[np.intp]:
    """`rows` by rising time, with the first or the last of those that share a stamp."""
    rows = rows[np.argsort(stamps[rows], kind="stable")]
    rises = np.diff(stamps[rows]) > 0
    return rows[np.r_[rises, True] if last else np.r_[True, rises]] if len(rows) else rows


def time_unit(source: str, column: str, stamps: NDArray[np.float64], given: str | None) -> str:
    """The largest unit in which the rate is one that a rig can be fitted at."""
    step = float(np.median(np.diff(stamps)))
    possible = [unit for unit, size in SECONDS.items() if SHORTEST_PERIOD <= step * size <= LONGEST_PERIOD]
    if possible and (given is None or given in possible):
        return given or possible[0]
    cure = f"it looks like --time-unit {possible[0]}" if possible else "check --time"
    raise InputError(
        f"{source}: column {column!r:.60} rises by {step:.3g} {given or 'units'} a sample, "
        f"which is not a rate between 20 Hz and 1 MHz; {cure}"
    )


def steady_time(time: NDArray[np.float64], angles: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Even times, if the motion is smoother by them: then the samples were even, and only their stamps were late."""
    index = np.arange(len(time))
    period, first = np.polyfit(index, time, 1)
    even = first + period * index
    if not 1e-3 * period < np.abs(time - even).max() < max(3 * period, 0.02):
        return None

    def roughness(t: NDArray[np.float64]) -> float:
        share = (t[1:-1] - t[:-2]) / (t[2:] - t[:-2])
        return float(np.mean((angles[:, 1:-1] - (1 - share) * angles[:, :-2] - share * angles[:, 2:]) ** 2))

    return even if roughness(even) < 0.9 * roughness(time) else None
