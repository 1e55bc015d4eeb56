"""Finding the windows that no rig explains: a hand, a knock or an end stop."""

import numpy as np
from numpy.typing import NDArray

from rip_env.identification.logs import Floats
from rip_env.identification.windows import Windows

OUTLIER = 4.0  # times the usual error
FLOOR = 2e-4  # rad: less error than this is as good as none


def usual_error(windows: Windows, errors: Floats, trusted: NDArray[np.bool_]) -> Floats:
    """For each window, the median RMS error of the livelier trusted windows of its log.

    Driven windows are set against one another, since a quiet ring-down would make each of them look like a knock.
    """
    rms, motion, usual = windows.rms(errors), windows.motion(), np.empty(windows.count)
    groups = 2 * windows.owner + windows.driven()
    for number in np.unique(groups):
        mine = groups == number
        pool = mine & trusted if (mine & trusted).any() else mine
        if number % 2 == 0 and 2 * mine.sum() < (windows.owner == number // 2).sum():  # a hand, before the motor starts
            pool = windows.owner == number // 2
        usual[mine] = np.median(rms[pool & (motion >= 0.3 * np.quantile(motion[pool], 0.9))])
    return np.maximum(usual, FLOOR)


def outliers(windows: Windows, errors: Floats, usual: Floats) -> NDArray[np.bool_]:
    """A hand at the start is often gentle for a while, so a start that is mostly disturbed goes as a whole."""
    marked = windows.rms(errors) > np.maximum(OUTLIER * usual, 0.01 * windows.motion())
    for number in np.unique(windows.owner):
        mine = np.flatnonzero(windows.owner == number)
        mostly = marked[mine] & (np.cumsum(marked[mine]) >= 0.5 * np.arange(1, len(mine) + 1))
        if mostly.any():
            marked[mine[: np.flatnonzero(mostly)[-1] + 2]] = True
    return marked


def touching(windows: Windows, times: list[Floats]) -> NDArray[np.bool_]:
    """The windows that hold any of their own log's sorted `times`."""
    spans = zip(windows.owner, windows.time[:, [0, -1]], strict=True)
    return np.array([np.ptp(np.searchsorted(times[owner], span)) > 0 for owner, span in spans])


def describe(windows: Windows, marked: NDArray[np.bool_]) -> list[str]:
    notes = []
    for number, log in enumerate(windows.logs):
        mine = windows.owner == number
        time, edges = windows.time[mine], np.flatnonzero(np.diff(np.r_[0, marked[mine], 0])).reshape(-1, 2)
        if spans := [f"{time[first, 0]:.1f}–{time[stop - 1, -1]:.1f} s" for first, stop in edges]:
            listed = ", ".join(spans[:5]) + (f" and {len(spans) - 5} more stretches" if len(spans) > 5 else "")
            notes.append(f"{log.source}: left out {listed}, which the equations do not explain (a hand, or a knock?).")
    return notes
