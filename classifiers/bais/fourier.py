"""Fourier members: sines and cosines of random frequencies, and a ridge read-out (Rahimi and Recht, NeurIPS 2007).

With many frequencies such a network approaches the radial one of the same distance, but it has no centres.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.utils import gen_batches

from classifiers.bais.radial import EUCLIDEAN, MANHATTAN, SHAPE_NAMES, Floats, Projection
from classifiers.common.rows import Rows
from neuro.symbolic import cos, sin
from neuro.symbolic.kernel import Kernel, Trace

_BLOCK = 2048  # rows at a time
_HIGHEST = 1e3  # frequency; the tails of their distributions would overflow float16


@dataclass(frozen=True, eq=False)
class FourierMember:
    """`output_weights` has the cosines' columns, then the sines', and last the biases."""

    shape: int
    scales: Floats  # the metric's
    frequencies: NDArray[np.float16]  # (neurons / 2, mapped inputs)
    output_weights: Floats  # (classes, neurons + 1)
    decay: float  # the ridge

    @property
    def neurons(self) -> dict[str, int]:
        """How many there are of each activation."""
        return {"fourier": 2 * len(self.frequencies)}

    @property
    def size(self) -> int:
        return self.frequencies.size + self.output_weights.size

    @property
    def n_inputs(self) -> int:
        return len(self.scales)

    def logits(self, X: NDArray[np.floating]) -> NDArray[np.floating]:
        """(rows, classes), from the first `n_inputs` of the scaled columns and their ramps."""
        points = Projection(self.shape, self.scales)(X, X.dtype)
        return _waves(points, self.frequencies) @ self.output_weights[:, :-1].T + self.output_weights[:, -1]

    def sharpened(self, factor: float) -> "FourierMember":
        return replace(self, output_weights=self.output_weights * np.float32(factor))

    def __repr__(self) -> str:
        shape = SHAPE_NAMES[self.shape]
        return f"FourierMember({self.neurons}, {shape}, inputs={self.n_inputs}, decay={self.decay:g})"


def draw_frequencies(shape: int, count: int, width: int, rng: np.random.Generator) -> NDArray[np.float16]:
    """From the Fourier transform of the shape's radial neuron."""
    if shape == MANHATTAN:
        drawn = rng.standard_cauchy((count, width))
    elif shape == EUCLIDEAN:
        drawn = rng.standard_normal((count, width)) / np.abs(rng.standard_normal((count, 1)))
    else:
        drawn = np.sqrt(2) * rng.standard_normal((count, width))
    return drawn.clip(-_HIGHEST, _HIGHEST).astype(np.float16)


def fit_fourier(rows: Rows, metric: Projection, ridge: float, count: int, rng: np.random.Generator) -> FourierMember:
    """With `count` frequencies. The ridge is as a radial member's."""
    points, targets = metric(rows.X), (rows.targets - rows.shares).astype(np.float32)
    frequencies = draw_frequencies(metric.shape, count, points.shape[1], rng)
    if len(points) < 2 * count:  # the same solution from the smaller system
        waves = _waves(points, frequencies)
        weights = waves.T @ _solve(waves @ waves.T, ridge * count / rows.weights, targets)
    else:
        gram, moments = np.zeros((2 * count,) * 2, np.float32), np.zeros((2 * count, rows.n_classes), np.float32)
        for block in gen_batches(len(points), _BLOCK):
            roots = np.sqrt(rows.weights[block, None], dtype=np.float32)
            waves = roots * _waves(points[block], frequencies)
            gram += waves.T @ waves
            moments += waves.T @ (roots * targets[block])
        weights = _solve(gram, ridge * count, moments)
    return FourierMember(*metric, frequencies, np.column_stack([weights.T, rows.shares]).astype(np.float32), ridge)


def _waves(points: NDArray[np.floating], frequencies: NDArray[np.float16]) -> NDArray[np.floating]:
    if points.dtype == np.float32:
        phases = points @ frequencies.T.astype(np.float32)
        return np.hstack([np.cos(phases), np.sin(phases)])
    kernel, count = _cos_and_sin(), len(frequencies)
    phases = points @ np.pad(frequencies, ((0, -count % kernel.lanes), (0, 0))).T.astype(np.float64)
    waves = np.empty((len(points), 2, phases.shape[1]))
    kernel.on(phases[:, None], waves).run()
    return waves[..., :count].reshape(len(points), -1)


@functools.cache
def _cos_and_sin() -> Kernel:
    """In float64, NumPy's take one number at a time, and would be most of a prediction's time."""
    trace = Trace(np.float64)
    return Kernel(trace, {0: cos(trace.row(0)), 1: sin(trace.row(0))}, lanes=16)


def _solve(gram: Floats, ridge: float | NDArray[np.float64], right: Floats) -> Floats:
    gram[np.diag_indices_from(gram)] += ridge + 5e-7 * np.trace(gram)  # or rounding could make it indefinite
    return linalg.cho_solve(linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), right, check_finite=False)
