"""Radial members: a neuron is centred on each of some training rows, and a ridge read-out is solved in closed form.

The distance that its genes ask for is learned from the rows that it is fitted to.
"""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import linalg

from classifiers.bais.ramps import PIECES, Ramps
from classifiers.common.rows import Rows
from neuro.compiled.jit import kernel
from neuro.compiled.lanes import load, store, zeros

Floats = NDArray[np.float32]
# A neuron gives exp(−Σ|d|), exp(−√Σd²) or exp(−Σd²), for the differences d between the mapped row and its centre.
MANHATTAN, EUCLIDEAN, GAUSSIAN = range(3)
SHAPE_NAMES = ("manhattan", "euclidean", "gaussian")
_BLOCK, _WIDTH = 512, 64  # rows and lanes at a time


class Projection(NamedTuple):
    """A linear map from the first columns of the extended inputs."""

    shape: int
    scales: Floats  # (inputs,), or (inputs, outputs) where it mixes them

    def __call__(self, X: NDArray[np.floating], dtype: DTypeLike = np.float32) -> Floats:
        X = X[:, : len(self.scales)].astype(dtype)
        return np.ascontiguousarray(X @ self.scales if self.scales.ndim == 2 else X * self.scales)

    def reaching(self, rows: Rows, reach: float) -> "Projection":
        """Scaled so that a neuron's width is this share of the mean distance between rows."""
        probe = self(rows.X[:: max(len(rows.X) // 100, 1)])
        spread = float(distances(self.shape, probe, probe).mean()) * reach or 1.0
        return self._replace(scales=self.scales / np.float32(np.sqrt(spread) if self.shape == GAUSSIAN else spread))


@dataclass(frozen=True, eq=False)
class RadialMember:
    """A network with one hidden layer of radial neurons. The last column of `output_weights` holds the biases."""

    shape: int
    scales: Floats  # the metric's
    hidden_weights: Floats  # (neurons, mapped inputs): the centres
    output_weights: Floats  # (classes, neurons + 1)
    decay: float  # the ridge

    @property
    def size(self) -> int:
        return self.hidden_weights.size + self.output_weights.size

    @property
    def neurons(self) -> dict[str, int]:
        """How many there are of each activation."""
        return {"radial": len(self.hidden_weights)}

    @property
    def n_inputs(self) -> int:
        return len(self.scales)

    def logits(self, X: NDArray[np.floating]) -> NDArray[np.floating]:
        """(rows, classes), from the first `n_inputs` of the scaled columns and their ramps."""
        points, weights = Projection(self.shape, self.scales)(X), self.output_weights.astype(X.dtype)
        blocks = (
            activate(self.shape, points[at : at + _BLOCK], self.hidden_weights) for at in range(0, len(X), _BLOCK)
        )
        return np.vstack([hidden @ weights[:, :-1].T for hidden in blocks]) + weights[:, -1]

    def sharpened(self, factor: float) -> "RadialMember":
        return replace(self, output_weights=self.output_weights * np.float32(factor))

    def __repr__(self) -> str:
        shape = SHAPE_NAMES[self.shape]
        return f"RadialMember({self.neurons}, {shape}, inputs={self.n_inputs}, decay={self.decay:g})"


def fit_radial(rows: Rows, metric: Projection, reach: float, ridge: float) -> RadialMember:
    metric = metric.reaching(rows, reach)
    centres = metric(rows.X)
    gram = activate(metric.shape, centres, centres)
    gram[np.diag_indices_from(gram)] += ridge / rows.weights
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve(factor, (rows.targets - rows.shares).astype(np.float32), check_finite=False)
    return RadialMember(*metric, centres, np.column_stack([weights.T, rows.shares]).astype(np.float32), ridge)


def activate(shape: int, points: Floats, centres: Floats) -> Floats:
    """(points, centres)."""
    values = distances(shape, points, centres)
    np.minimum(values, 25, out=values)  # or products of the smallest would be subnormal, and slow
    return np.exp(np.negative(values, out=values), out=values)


def distances(shape: int, points: Floats, centres: Floats) -> Floats:
    if centres.shape[1] != points.shape[1]:  # the kernel checks no bounds
        raise ValueError("a radial member's centres do not match its inputs")
    columns, sums = (
        np.zeros((centres.shape[1], len(centres) + _WIDTH), np.float32),
        np.empty((len(points), len(centres)), np.float32),
    )
    columns[:, : len(centres)] = centres.T
    _sum_differences(points, columns, shape != MANHATTAN, sums)
    return np.sqrt(sums, out=sums) if shape == EUCLIDEAN else sums


@kernel
def _sum_differences(points: Floats, columns: Floats, squared: bool, sums: Floats) -> None:
    zero, spare, count = zeros(columns, _WIDTH), np.empty((1, _WIDTH), np.float32), sums.shape[1]
    for first in range(0, count, _WIDTH):
        for row in range(len(points)):
            total = zero
            if squared:
                for column in range(len(columns)):
                    difference = load(columns, column, first, zero) - points[row, column]
                    total += difference * difference
            else:
                for column in range(len(columns)):
                    total += abs(load(columns, column, first, zero) - points[row, column])
            if first + _WIDTH <= count:
                store(sums, row, first, total)
            else:
                store(spare, 0, 0, total)
                for lane in range(count - first):
                    sums[row, first + lane] = spare[0, lane]


SHAPES = (MANHATTAN, MANHATTAN, EUCLIDEAN, EUCLIDEAN, GAUSSIAN)  # by gene
ON_RANKS = (False, True, False, True, False)
PLAIN, BY_COLUMN, BY_COLUMN_STRONGLY, BY_GRADIENT, BY_DIRECTION = range(5)  # how the columns are weighted
_MOST_MIXED = 300  # columns; a wider table's are only scaled
_GRADIENT_ROWS = 600


class Metrics:
    """`rows` have the scaled columns and then their ramps, and are in an order in which any stride is a fair sample."""

    def __init__(self, rows: Rows, ramps: Ramps) -> None:
        self._rows, self._ramps, self._width = rows, ramps, rows.X.shape[1] - len(ramps.column)

    def __call__(self, distance: int, weighting: int) -> Projection:
        if weighting == BY_DIRECTION and self._width <= _MOST_MIXED and not ON_RANKS[distance]:
            return Projection(SHAPES[distance], self._directions.astype(np.float32))
        if weighting == PLAIN:
            scales = np.ones(self._width)
        elif weighting in (BY_COLUMN, BY_COLUMN_STRONGLY):
            scales = self._relevance ** (0.25 if weighting == BY_COLUMN else 0.5)
        else:
            scales = self._sensitivity ** (1.0 if weighting == BY_GRADIENT else 1.5)
        scales = scales / (scales.max() or 1)
        if not ON_RANKS[distance] or not len(self._ramps.column) or self._width > _MOST_MIXED:
            return Projection(SHAPES[distance], scales.astype(np.float32))
        # A column's ramps add up to its rank, which takes its place.
        ranks, ramped = np.eye(self._rows.X.shape[1], self._width), self._ramps.column
        ranks[ramped, ramped], ranks[self._width + np.arange(len(ramped)), ramped] = 0, 3 / PIECES
        return Projection(SHAPES[distance], (ranks * scales).astype(np.float32))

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
        member = fit_radial(rows, Projection(EUCLIDEAN, scales.astype(np.float32)), 2.0, 0.1)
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
