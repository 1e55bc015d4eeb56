"""Combining the members' answers, and how much they differ."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def majority(votes: NDArray[Any], n_classes: int) -> NDArray[np.float64]:
    """Each class's share (rows, classes) of the class numbers in `votes` (members, rows), best member first.

    A tie goes to the class of the best member among those tied.
    """
    n_members, n_rows = votes.shape
    cells = votes + n_classes * np.arange(n_rows)
    first_voter = np.zeros(n_rows * n_classes)
    for rank in reversed(range(n_members)):
        first_voter[cells[rank]] = 1e-6 * (n_members - rank)
    counts = (np.bincount(cells.ravel(), minlength=len(first_voter)) + first_voter).reshape(n_rows, n_classes)
    return counts / counts.sum(axis=1, keepdims=True)


def disagreement(right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """(members, members): the share of rows that exactly one of two gets right, from `right` (members, rows)."""
    return np.array([(right != member).mean(axis=1) for member in right])
