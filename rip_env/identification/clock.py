"""A log's time stamps: their order, their unit and their jitter."""

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.support.tables.table import Table
from rip_env.identification.options import SECONDS

LONGEST_PERIOD, SHORTEST_PERIOD = 0.051, 1e-6  # s


def in_order(
    table: Table, column: str, stamps: NDArray[np.float64], rows: NDArray[np.intp], last: bool
) -> NDArray[np.intp]:
    """`rows` by rising time, with the first or the last of those that share a stamp."""
    if len(rows) < 2:
        return rows
    if np.all(np.diff(stamps[rows]) <= 0):
        rows = rows[::-1]
    steps = np.diff(stamps[rows])
    # Jitter swaps neighbours. A longer step back is a clock that restarted or overflowed.
    if (steps > 0).any() and (back := steps < -10 * np.median(steps[steps > 0])).any():
        marked = np.isin(np.arange(len(stamps)), rows[1:][back])
        raise InputError(
            f"{table.describe(column, marked)}, so time runs backwards; put each run in a file of its own, "
            "with its rows in order"
        )
    rows = rows[np.argsort(stamps[rows], kind="stable")]
    rises = np.diff(stamps[rows]) > 0
    return rows[np.r_[rises, True] if last else np.r_[True, rises]]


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
