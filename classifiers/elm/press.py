"""Leave-one-out errors of a least-squares fit on any subset of neurons, without refitting.

The leave-one-out residual is the full fit's residual over 1 − z_ii, with z the hat matrix. For the Gram matrix
L·Lᵀ and a row's neuron values h, z_ii = |L⁻¹h|², so no n × n matrix is needed.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from classifiers.common.tiles import WIDTH, tile
from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import exceeds, fill, load, maximum, store, total, zeros
from neuro.compiled.threads import Threads

RIDGE = 1e-8  # a row; it keeps the Gram matrix positive definite
_RIDGES = 10 ** np.arange(-3, 3.1, 0.5)
_CACHED = 50_000  # entries of Cholesky factors in use at once


class Readout:
    """Least-squares fits from `hidden` (rows, neurons) to one-hot `targets` (rows, classes).

    Each row of both is multiplied by the square root of its weight, and `hidden` is changed in place.
    """

    def __init__(self, hidden: NDArray[np.float64], targets: NDArray[np.bool_], weights: Any = 1.0) -> None:
        self._roots = np.broadcast_to(np.sqrt(weights), len(hidden))[:, None]
        hidden *= self._roots
        self.hidden, self.targets = hidden, targets * self._roots
        self.gram = hidden.T @ hidden + RIDGE * len(hidden) * np.eye(hidden.shape[1])
        self.moments = hidden.T @ self.targets

    def add_best_ridge(self, rows: NDArray[np.intp]) -> None:
        """That under which these rows have the least PRESS. One eigendecomposition serves them all."""
        values, vectors = linalg.eigh(self.gram, driver="evd")
        turned, moments, targets = self.hidden[rows] @ vectors, vectors.T @ self.moments, self.targets[rows]
        inverses = 1 / (values[:, None] + _RIDGES)
        growths = 1 / np.maximum(1 - turned**2 @ inverses, 1e-6)
        press = [
            np.square((targets - turned @ (inverse[:, None] * moments)) * growth[:, None]).sum()
            for inverse, growth in zip(inverses.T, growths.T, strict=True)
        ]
        self.gram += _RIDGES[np.argmin(press)] * np.eye(len(self.gram))

    def weights(self, kept: NDArray[np.bool_]) -> NDArray[np.float64]:
        """(kept neurons, classes)."""
        return linalg.cho_solve(linalg.cho_factor(self.gram[np.ix_(kept, kept)]), self.moments[kept])

    def left_out(self, kept: NDArray[np.bool_], rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """Each of these rows' outputs, from a fit to all the other rows."""
        hidden, targets = self.hidden[np.ix_(rows, kept)], self.targets[rows]
        whitened = linalg.solve_triangular(np.linalg.cholesky(self.gram[np.ix_(kept, kept)]), hidden.T, lower=True)
        growth = 1 / np.maximum(1 - (whitened**2).sum(axis=0), 1e-6)
        return (targets - (targets - hidden @ self.weights(kept)) * growth[:, None]) / self._roots[rows]


class LeaveOneOut:
    def __init__(self, readout: Readout, threads: Threads, rows: NDArray[np.intp] | slice = slice(None)) -> None:
        """The errors are those of `rows`, each under a fit to all other rows."""
        self._readout, self._threads = readout, threads
        self._tiles = [tile(part[rows], np.float64, WIDTH) for part in (readout.hidden, readout.targets)]
        self.n_rows = len(readout.targets[rows])

    def __call__(self, masks: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each row of `masks`: the share misclassified, and PRESS, the mean summed squared residual."""
        masks, sums, readout = np.array(masks, bool, order="C"), np.zeros((len(masks), 2)), self._readout
        (hidden, targets), batch = self._tiles, max(_CACHED // readout.gram.size, 1)

        def work(first: int, stop: int) -> None:
            for start in range(first, stop, batch):
                part = slice(start, min(start + batch, stop))
                _leave_one_out(readout.gram, readout.moments, hidden, targets, masks[part], sums[part])

        self._threads.split(work, len(masks))
        right, squares = sums.T / self.n_rows
        return 1 - right, squares


@helper
def _factorise(gram: NDArray[Any], moments: NDArray[Any], kept: NDArray[Any], k: int, factor: NDArray[Any]) -> None:
    """Rows 0 to k of `factor` become L, with its diagonal inverted, and the next become (L⁻¹ · moments)ᵀ."""
    for i in range(k + moments.shape[1]):
        for j in range(min(i + 1, k)):
            rest = gram[kept[i], kept[j]] if i < k else moments[kept[j], i - k]
            for m in range(j):
                rest -= factor[i, m] * factor[j, m]
            factor[i, j] = 1 / math.sqrt(rest) if i == j else rest * factor[j, j]


@inline
def _tile_sums(
    hidden: NDArray[Any], targets: NDArray[Any], kept: NDArray[Any], k: int, factor: NDArray[Any], z: NDArray[Any]
) -> tuple[float, float]:
    """The rows that are classified rightly, and their squared residuals."""
    zero = zeros(z, WIDTH)
    leverage = zero
    for i in range(k):
        value = load(hidden, kept[i], 0, zero)
        for j in range(i):
            value -= factor[i, j] * load(z, j, 0, zero)
        value *= factor[i, i]
        store(z, i, 0, value)
        leverage += value * value
    growth = 1.0 / maximum(1.0 - leverage, 1e-12)
    squares, true_output, best_other, real = zero, zero, fill(zero, -1e300), zero
    for c in range(len(targets)):
        target = residual = load(targets, c, 0, zero)
        for j in range(k):
            residual -= factor[k + c, j] * load(z, j, 0, zero)
        residual *= growth
        squares += residual * residual
        true_output += exceeds(target, 0.0) * (target - residual)
        best_other = maximum(target - residual - 1e300 * exceeds(target, 0.0), best_other)
        real += target * target
    return total(real * exceeds(true_output, best_other)), total(squares)


@kernel
def _leave_one_out(
    gram: NDArray[np.float64],
    moments: NDArray[np.float64],
    hidden: NDArray[np.float64],
    targets: NDArray[np.float64],
    masks: NDArray[np.bool_],
    sums: NDArray[np.float64],
) -> None:
    q, count = len(gram), len(masks)
    kept, sizes = np.empty((count, q), np.uint32), np.zeros(count, np.intp)
    factors, z = np.empty((count, q + moments.shape[1], q)), np.empty((q, WIDTH))
    for index in range(count):
        for neuron in range(q):
            if masks[index, neuron]:
                kept[index, sizes[index]] = neuron
                sizes[index] += 1
        _factorise(gram, moments, kept[index], sizes[index], factors[index])
    for t in range(len(hidden)):  # outermost, so that a tile comes from memory once for all the masks
        for index in range(count):
            right, squares = _tile_sums(hidden[t], targets[t], kept[index], sizes[index], factors[index], z)
            sums[index, 0] += right
            sums[index, 1] += squares
