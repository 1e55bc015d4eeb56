"""Piecewise-linear encoding of numeric inputs (Gorishniy et al., NeurIPS 2022).

A ramp between two quantiles lets a network respond to one stretch of a column, as a tree's split does.
"""

import itertools
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

PIECES = 4
_MOST_CELLS = 20_000_000  # of rows × ramps; larger tables do without


class Ramps(NamedTuple):
    column: NDArray[np.intp]
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.intp), np.empty(0), np.empty(0))

    @classmethod
    def fit(cls, X: NDArray[np.float64], skipped: int = 0) -> Self:
        """The outer knots lie so many rows short of a column's ends."""
        ramps, edge = [], min(skipped / len(X), 1 / PIECES)
        for column, values in enumerate(X.T):
            knots = np.unique(np.quantile(values, np.linspace(0, 1, PIECES + 1).clip(edge, 1 - edge), method="nearest"))
            if len(knots) > 2:
                ramps += [(column, low, high) for low, high in itertools.pairwise(knots)]
        if not 0 < len(ramps) * len(X) <= _MOST_CELLS:
            return cls.none()
        return cls(*map(np.array, zip(*ramps, strict=True)))

    def extend(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        """The columns, and then the ramps, each from −½ to ½."""
        return np.hstack([X, ((X[:, self.column] - self.low) / (self.high - self.low)).clip(0, 1) - 0.5])
