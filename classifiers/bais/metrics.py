"""The distances that a radial member's genes can ask for, learned from the rows that it is fitted to."""

import functools

import numpy as np
from numpy.typing import NDArray

from classifiers.bais.radial import EUCLIDEAN, GAUSSIAN, MANHATTAN, Metric, distances, fit_radial
from classifiers.bais.ramps import PIECES, Ramps
from classifiers.common.rows import Rows

SHAPES = (MANHATTAN, MANHATTAN, EUCLIDEAN, EUCLIDEAN, GAUSSIAN)  # by gene
ON_RANKS = (False, True, False, True, False)
PLAIN, BY_COLUMN, BY_COLUMN_STRONGLY, BY_GRADIENT, BY_DIRECTION = range(5)  # how the columns are weighted
_MOST_MIXED = 300  # columns; a wider table's are only scaled
_GRADIENT_ROWS = 600


class Metrics:
    """`rows` have the scaled columns and then their ramps, and are in an order in which any stride is a fair sample."""

    def __init__(self, rows: Rows, ramps: Ramps) -> None:
        self._rows, self._ramps, self._width = rows, ramps, rows.X.shape[1] - len(ramps.column)

    def __call__(self, distance: int, weighting: int) -> Metric:
        if weighting == BY_DIRECTION and self._width <= _MOST_MIXED and not ON_RANKS[distance]:
            return Metric(SHAPES[distance], self._directions.astype(np.float32))
        if weighting == PLAIN:
            scales = np.ones(self._width)
        elif weighting in (BY_COLUMN, BY_COLUMN_STRONGLY):
            scales = self._relevance ** (0.25 if weighting == BY_COLUMN else 0.5)
        else:
            scales = self._sensitivity ** (1.0 if weighting == BY_GRADIENT else 1.5)
        scales = scales / (scales.max() or 1)
        if not ON_RANKS[distance] or not len(self._ramps.column) or self._width > _MOST_MIXED:
            return Metric(SHAPES[distance], scales.astype(np.float32))
        # A column's ramps add up to its rank, which takes its place.
        ranks, ramped = np.eye(self._rows.X.shape[1], self._width), self._ramps.column
        ranks[ramped, ramped], ranks[self._width + np.arange(len(ramped)), ramped] = 0, 3 / PIECES
        return Metric(SHAPES[distance], (ranks * scales).astype(np.float32))

    @functools.cached_property
    def _relevance(self) -> NDArray[np.float64]:
        """The most of the classes' variance that a column, or one of its ramps, explains by itself."""
        X, weights = self._rows.X, self._rows.weights / self._rows.weights.sum()
        centred = X - weights @ X
        moments = (self._rows.targets * weights[:, None]).T @ centred
        explained = (moments**2 / (self._rows.shares[:, None] + 1e-12)).sum(axis=0) / (weights @ centred**2 + 1e-12)
        best = explained[: self._width]
        np.maximum.at(best, self._ramps.column, explained[self._width :])
        return best

    @functools.cached_property
    def _sensitivity(self) -> NDArray[np.float64]:
        """The RMS gradient of a radial network's outputs by each column."""
        if self._width <= _MOST_MIXED:
            return np.linalg.norm(self._directions, axis=1)
        return np.sqrt(sum((each**2).sum(axis=0) for each in self._gradients(np.ones(self._width))))

    @functools.cached_property
    def _directions(self) -> NDArray[np.float64]:
        """The square root of those gradients' mean outer product (Radhakrishnan et al., Science 383, 2024)."""
        scales = np.ones(self._width)
        for _ in range(2):
            values, vectors = np.linalg.eigh(sum(each.T @ each for each in self._gradients(scales)))
            scales = vectors * (values.clip(0) / (values.max() or 1) + 1e-3) ** 0.5 @ vectors.T
        return scales

    def _gradients(self, scales: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """For each class, its output's gradient at each row."""
        rows = self._rows.take(slice(None, None, -(-len(self._rows.y) // _GRADIENT_ROWS)))
        member = fit_radial(rows, Metric(EUCLIDEAN, scales.astype(np.float32)), 2.0, 0.1)
        points = member.hidden_weights
        apart = distances(EUCLIDEAN, points, points)
        slopes = np.where(apart > 1e-4, np.exp(-np.minimum(apart, 25)) / np.maximum(apart, 1e-4), 0)
        gradients = []
        for weights in member.output_weights[: 1 if rows.n_classes == 2 else 30, :-1]:
            mapped = slopes @ (weights[:, None] * points) - (slopes @ weights)[:, None] * points
            gradients.append(
                (mapped @ member.scales.T if scales.ndim == 2 else mapped * member.scales).astype(np.float64)
            )
        return gradients
