"""Gradient boosting of oblivious trees, in which all nodes of one level make the same cut.

Each level takes the best of a few random cuts. scikit-learn's boosting would take several times a whole search's time.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from classifiers.columns.encoder import FEWEST_CELLS
from classifiers.common.losses import cross_entropy
from classifiers.common.rows import Rows
from classifiers.common.tiles import WIDTH
from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, aligned, load, store, total, width, zeros

Floats = NDArray[np.float32]
_FEWEST_ROWS = 3  # in a leaf that says anything
_CUTS = 48  # of a column
_RIDGE = 2.0  # added to a leaf's curvature
_ROW_SHARE = 0.7  # that each tree learns from
_LANES = 4  # of outputs, where there are several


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
            steps = steps[(steps >= FEWEST_CELLS) & (steps <= len(X) - FEWEST_CELLS)]
            positions.append(steps[np.linspace(0, len(steps) - 1, min(len(steps), _CUTS)).round().astype(int)])
        counts, position = np.array([len(each) for each in positions]), np.concatenate(positions)
        owner = np.repeat(np.arange(len(values), dtype=np.int32), counts)
        threshold = (values[owner, position - 1] + values[owner, position]) / 2
        return cls(order.astype(np.uint32), np.cumsum([0, *counts[counts > 0]]), owner, position, threshold)


class _Table(NamedTuple):
    targets: Floats  # (classes, rows): each row's weight under its class. The rows are padded to whole vectors
    weights: Floats
    is_drawn: NDArray[np.bool_]  # twice as long as the rows. Each tree takes a random stretch of it


def fit_trees(rows: Rows, cuts: Cuts, count: int, depth: int, rate: float, rng: np.random.Generator) -> TreeMember:
    biases = np.log(rows.shares + 1e-6, dtype=np.float32)
    depth, outputs = depth if len(cuts.position) else 0, 1 if rows.n_classes == 2 else rows.n_classes
    chosen, leaves = np.zeros((count, depth), np.int64), np.zeros((count, 2**depth, outputs), np.float32)
    targets = np.pad(rows.weights * rows.targets.T, [(0, 0), (0, -len(rows.y) % WIDTH)]).astype(np.float32, order="C")
    table = _Table(targets, rows.weights.clip(1e-30).astype(np.float32), rng.random(2 * len(rows.y)) < _ROW_SHARE)
    tries = min(max(len(cuts.first) // 2, 6), 48)
    _boost(cuts, table, biases[:, None].repeat(targets.shape[1], axis=1), rate, tries, rng, chosen, leaves)
    return TreeMember(cuts.column[chosen], cuts.threshold[chosen], leaves, biases)


@helper
def _derivatives(logits: Floats, table: _Table, is_drawn: NDArray[np.bool_], outputs: int, slopes: Floats) -> None:
    """Fill `slopes` with each row's Newton terms: y − p for each output, and from the middle on each p (1 − p)."""
    errors = logits.copy()
    cross_entropy(errors, table.targets, np.empty((2, WIDTH), np.float32))
    for k in range(outputs):
        label = len(logits) - outputs + k
        for row in range(len(slopes)):
            expected = errors[label, row] + table.targets[label, row]  # weight · p
            slopes[row, k] = -errors[label, row] * is_drawn[row]
            slopes[row, slopes.shape[1] // 2 + k] = expected * (1 - expected / table.weights[row]) * is_drawn[row]


@inline
def _add_lanes(members: NDArray[np.uint32], leaf: NDArray[np.uint8], slopes: Floats, sums: Floats, zero: Lanes) -> None:
    for k in range(0, slopes.shape[1], width(zero)):
        for place in range(len(sums)):
            store(sums, place, k, zero)
        for row in members:
            store(sums, leaf[row], k, load(sums, leaf[row], k, zero) + load(slopes, row, k, zero))


@helper
def _add_up(members: NDArray[np.uint32], leaf: NDArray[np.uint8], slopes: Floats, sums: Floats) -> None:
    if slopes.shape[1] == 2:
        _add_lanes(members, leaf, slopes, sums, zeros(sums, 2))
    else:
        _add_lanes(members, leaf, slopes, sums, zeros(sums, 8))


@inline
def _gain_lanes(part: Floats, whole: Floats, zero: Lanes) -> float:
    middle, gain = part.shape[1] // 2, zero
    for k in range(0, middle, width(zero)):
        for place in range(len(part)):
            slope, curvature = load(part, place, k, zero), load(part, place, middle + k, zero)
            other_slope = load(whole, place, k, zero) - slope
            other_curvature = load(whole, place, middle + k, zero) - curvature
            gain += slope * slope / (curvature + _RIDGE) + other_slope * other_slope / (other_curvature + _RIDGE)
    return total(gain)


@helper
def _gain(part: Floats, whole: Floats) -> float:
    """Σ gradient² / (curvature + ridge), over both sides of a cut in every leaf."""
    if part.shape[1] == 2:
        return _gain_lanes(part, whole, zeros(part, 1))
    return _gain_lanes(part, whole, zeros(part, _LANES))


@kernel
def _boost(
    cuts: Cuts,
    table: _Table,
    logits: Floats,
    rate: float,
    tries: int,
    rng: np.random.Generator,
    chosen: NDArray[np.int64],
    leaves: Floats,
) -> None:
    """Fill `chosen` (trees, depth) with the numbers of cuts, and `leaves` with their values."""
    (_, n_leaves, outputs), n_rows = leaves.shape, len(table.weights)
    middle, everyone = 1 if outputs == 1 else outputs + -outputs % _LANES, np.arange(n_rows, dtype=np.uint32)
    slopes = aligned(n_rows, 2 * middle, np.float32)
    slopes.fill(0)
    whole, part = aligned(n_leaves, 2 * middle, np.float32), aligned(n_leaves, 2 * middle, np.float32)
    for tree in range(len(chosen)):
        is_drawn = table.is_drawn[int(rng.random() * n_rows) :]
        _derivatives(logits, table, is_drawn, outputs, slopes)
        leaf = np.zeros(n_rows, np.uint8)
        for level in range(chosen.shape[1]):
            _add_up(everyone, leaf, slopes, whole[: 1 << level])
            best = -1.0
            for _ in range(tries):
                owner = int(rng.random() * (len(cuts.first) - 1))
                cut = cuts.first[owner] + int(rng.random() * (cuts.first[owner + 1] - cuts.first[owner]))
                order, position = cuts.order[cuts.column[cut]], cuts.position[cut]
                fewer = order[:position] if 2 * position < n_rows else order[position:]
                _add_up(fewer, leaf, slopes, part[: 1 << level])
                gain = _gain(part[: 1 << level], whole)
                if gain > best:
                    best, chosen[tree, level] = gain, cut
            for row in cuts.order[cuts.column[chosen[tree, level]], cuts.position[chosen[tree, level]] :]:
                leaf[row] += 1 << level
        _add_up(everyone, leaf, slopes, whole)
        counts = np.zeros(n_leaves, np.int64)
        for row in range(n_rows):
            counts[leaf[row]] += is_drawn[row]
        for k in range(outputs):
            for place in range(n_leaves):
                if counts[place] >= _FEWEST_ROWS:
                    leaves[tree, place, k] = rate * whole[place, k] / (whole[place, middle + k] + _RIDGE)
            for row in range(n_rows):
                logits[len(logits) - outputs + k, row] += leaves[tree, leaf[row], k]
