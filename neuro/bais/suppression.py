"""Suppression: of two antibodies that behave alike, the less fit goes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def suppress(behaviour: NDArray[Any], threshold: float, floor: int) -> NDArray[np.bool_]:
    """Which rows stay, of rows sorted best first. Distance is the share of entries that differ.

    If fewer than `floor` are left, the best of the suppressed come back, exact copies last.
    """
    if not threshold:
        return np.ones(len(behaviour), bool)
    kept, copy = np.zeros(len(behaviour), bool), np.zeros(len(behaviour), bool)
    for row, antibody in enumerate(behaviour):
        distances = (behaviour[:row] != antibody).mean(axis=1)
        kept[row], copy[row] = not (distances[kept[:row]] < threshold).any(), (distances == 0).any()
    suppressed = np.flatnonzero(~kept)
    kept[suppressed[np.argsort(copy[suppressed], kind="stable")][: max(floor - kept.sum(), 0)]] = True
    return kept
