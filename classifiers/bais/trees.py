"""Tree members: gradient boosting of oblivious trees, in which all nodes of one level make the same cut.

Each level takes the best of a few random cuts. scikit-learn's boosting would take several times a whole search's time.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from classifiers.common.rows import Rows
from neuro.compiled.jit import helper, kernel

Floats = NDArray[np.float32]
FEWEST_ROWS = 3  # on either side of a cut, and in a leaf that says anything
_CUTS = 48  # of a column
_RIDGE = 2.0  # added to a leaf's curvature
_ROW_SHARE = 0.7  # that each tree learns from


@dataclass(frozen=True, eq=False)
class TreeMember:
    """Bit k of a row's leaf says whether it is above the tree's cut k. With two classes, only the second has leaves."""

    columns: NDArray[np.int32]  # (trees, depth)
    thresholds: Floats  # (trees, depth)
    leaves: Floats  # (trees, 2 ** depth, classes or 1)
    biases: Floats  # (classes,)

    @property
    def neurons(self) -> dict[str, int]:
        """Each cut is a step neuron."""
        return {"step": self.columns.size}

    @property
    def size(self) -> int:
        return self.thresholds.size + self.leaves.size

    def logits(self, X: NDArray[np.floating]) -> NDArray[np.floating]:
        """(rows, classes), from the scaled columns."""
        (trees, depth), outputs = self.columns.shape, np.tile(self.biases.astype(X.dtype), (len(X), 1))
        leaves = self.leaves.reshape(trees << depth, -1)
        for block in gen_batches(len(X), 256):
            values, places = X[block].T.astype(np.float32, order="C"), np.arange(trees)[:, None] << depth
            for level in range(depth):
                places = places + ((values[self.columns[:, level]] > self.thresholds[:, level, None]) << level)
            outputs[block, -leaves.shape[1] :] += leaves.take(places, axis=0).sum(axis=0, dtype=X.dtype)
        return outputs

    def sharpened(self, factor: float) -> Self:
        return replace(self, leaves=self.leaves * np.float32(factor), biases=self.biases * np.float32(factor))

    def __repr__(self) -> str:
        return f"TreeMember(trees={len(self.columns)}, depth={self.columns.shape[1]})"


class Cuts(NamedTuple):
    """The cuts to choose from. The rows order[column, :position] are below one, and the others above it."""

    order: NDArray[np.uint32]  # (columns, rows)
    first: NDArray[np.int64]  # of the cuts of each column that has any, and then their number
    column: NDArray[np.int32]
    position: NDArray[np.int64]
    threshold: Floats

    @classmethod
    def of(cls, X: NDArray[np.float64]) -> Self:
        values = X.T.astype(np.float32, order="C")
        order = np.argsort(values, axis=1, kind="stable")
        values, positions = np.take_along_axis(values, order, axis=1), []
        for column in values:
            steps = np.flatnonzero(np.diff(column) > 1e-5 * (1 + np.abs(column[1:]))) + 1
            steps = steps[(steps >= FEWEST_ROWS) & (steps <= len(X) - FEWEST_ROWS)]
            positions.append(steps[np.linspace(0, len(steps) - 1, min(len(steps), _CUTS)).round().astype(int)])
        counts, position = np.array([len(each) for each in positions]), np.concatenate(positions)
        owner = np.repeat(np.arange(len(values), dtype=np.int32), counts)
        threshold = (values[owner, position - 1] + values[owner, position]) / 2
        return cls(order.astype(np.uint32), np.cumsum([0, *counts[counts > 0]]), owner, position, threshold)


def fit_trees(rows: Rows, cuts: Cuts, count: int, depth: int, rate: float, rng: np.random.Generator) -> TreeMember:
    biases = np.log(rows.shares + 1e-6, dtype=np.float32)
    depth, width = depth if len(cuts.position) else 0, 1 if rows.n_classes == 2 else rows.n_classes
    chosen, leaves = np.zeros((count, depth), np.int64), np.zeros((count, 2**depth, width), np.float32)
    tries = min(max(len(cuts.first) // 2, 6), 48)
    _boost(cuts, rows.y, rows.weights, np.tile(biases, (len(rows.y), 1)), rate, tries, rng, chosen, leaves)
    return TreeMember(cuts.column[chosen], cuts.threshold[chosen], leaves, biases)


@helper
def _derivatives(
    logits: Floats, y: NDArray[np.intp], weights: NDArray[np.float64], rng: np.random.Generator, slopes: Floats
) -> None:
    """Fill `slopes` with each row's Newton terms: y − p for each output, and then each p (1 − p)."""
    classes, width = logits.shape[1], slopes.shape[1] // 2
    odds = np.empty(classes)
    for row in range(len(y)):
        if rng.random() > _ROW_SHARE:
            for k in range(2 * width):
                slopes[row, k] = 0
            continue
        total, largest = 0.0, logits[row, 0]
        for c in range(classes):
            largest = max(largest, logits[row, c])
        for c in range(classes):
            odds[c] = math.exp(logits[row, c] - largest)
            total += odds[c]
        for k in range(width):
            chance = odds[classes - width + k] / total
            slopes[row, k] = weights[row] * ((y[row] == classes - width + k) - chance)
            slopes[row, width + k] = weights[row] * chance * (1 - chance)


@helper
def _add_up(members: NDArray[np.uint32], leaf: NDArray[np.uint8], slopes: Floats, sums: Floats) -> None:
    for place in range(len(sums)):
        for k in range(sums.shape[1]):
            sums[place, k] = 0
    if slopes.shape[1] == 2:  # two classes, for which the loop over k would take twice as long
        for row in members:
            sums[leaf[row], 0] += slopes[row, 0]
            sums[leaf[row], 1] += slopes[row, 1]
        return
    for row in members:
        for k in range(slopes.shape[1]):
            sums[leaf[row], k] += slopes[row, k]


@helper
def _gain(part: Floats, whole: Floats) -> float:
    """Σ gradient² / (curvature + ridge), over both sides of a cut in every leaf."""
    width, gain = part.shape[1] // 2, 0.0
    for place in range(len(part)):
        for k in range(width):
            slope, curvature = part[place, k], part[place, width + k]
            gain += slope * slope / (curvature + _RIDGE)
            gain += (whole[place, k] - slope) ** 2 / (whole[place, width + k] - curvature + _RIDGE)
    return gain


@kernel
def _boost(
    cuts: Cuts,
    y: NDArray[np.intp],
    weights: NDArray[np.float64],
    logits: Floats,
    rate: float,
    tries: int,
    rng: np.random.Generator,
    chosen: NDArray[np.int64],
    leaves: Floats,
) -> None:
    """Fill `chosen` (trees, depth) with the numbers of cuts, and `leaves` with their values."""
    (_, n_leaves, width), n_rows, everyone = leaves.shape, len(y), cuts.order[0]
    slopes = np.empty((n_rows, 2 * width), np.float32)
    whole, part = np.empty((n_leaves, 2 * width), np.float32), np.empty((n_leaves, 2 * width), np.float32)
    for tree in range(len(chosen)):
        _derivatives(logits, y, weights, rng, slopes)
        leaf = np.zeros(n_rows, np.uint8)
        for level in range(chosen.shape[1]):
            _add_up(everyone, leaf, slopes, whole[: 1 << level])
            best = -1.0
            for _ in range(tries):
                owner = int(rng.random() * (len(cuts.first) - 1))
                cut = cuts.first[owner] + int(rng.random() * (cuts.first[owner + 1] - cuts.first[owner]))
                order, position = cuts.order[cuts.column[cut]], cuts.position[cut]
                _add_up(
                    order[:position] if 2 * position < n_rows else order[position:], leaf, slopes, part[: 1 << level]
                )
                gain = _gain(part[: 1 << level], whole)
                if gain > best:
                    best, chosen[tree, level] = gain, cut
            for row in cuts.order[cuts.column[chosen[tree, level]], cuts.position[chosen[tree, level]] :]:
                leaf[row] += 1 << level
        _add_up(everyone, leaf, slopes, whole)
        counts = np.zeros(n_leaves, np.int64)
        for row in range(n_rows):
            counts[leaf[row]] += slopes[row, width] > 0
        for place in range(n_leaves):
            for k in range(width if counts[place] >= FEWEST_ROWS else 0):
                leaves[tree, place, k] = rate * whole[place, k] / (whole[place, width + k] + _RIDGE)
        for row in range(n_rows):
            for k in range(width):
                logits[row, logits.shape[1] - width + k] += leaves[tree, leaf[row], k]
