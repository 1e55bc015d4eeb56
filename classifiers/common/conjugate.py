"""Polak–Ribière conjugate gradients, for compiled code.

The caller owns the loop: it evaluates the loss and its gradient at `weights`, and `advance` moves them to the next
point to try. Numba could not cache a kernel that took the loss as an argument.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import helper

LOSS, SLOPE, STEP, TRIALS = range(4)


class Descent(NamedTuple):
    best: NDArray[np.float32]  # the last point accepted
    gradient: NDArray[np.float32]  # there
    direction: NDArray[np.float32]
    line: NDArray[np.float64]  # the loss and slope at `best`; the step now tried, and how many were


@helper
def begin(weights: NDArray[np.float32]) -> Descent:
    size, line = len(weights), np.zeros(4)
    line[LOSS] = math.inf
    return Descent(weights.copy(), np.zeros(size, np.float32), np.zeros(size, np.float32), line)


@helper
def converged(descent: Descent) -> bool:
    """No step along this line lowers the loss in float32."""
    return descent.line[TRIALS] >= 8


@helper
def advance(descent: Descent, weights: NDArray[np.float32], loss: float, gradient: NDArray[np.float32]) -> bool:
    """Whether the point just evaluated was accepted as `descent.best`."""
    best, previous, direction, line = descent
    slope = square = overlap = old_square = 0.0
    for i in range(len(weights)):
        slope += gradient[i] * direction[i]
        square += gradient[i] * gradient[i]
        overlap += gradient[i] * previous[i]
        old_square += previous[i] * previous[i]
    first, step = line[LOSS] == math.inf, line[STEP]
    lower = loss < line[LOSS] + 1e-4 * step * line[SLOPE]  # Armijo; false for NaN
    accepted = lower and (first or abs(slope) <= -0.4 * line[SLOPE] or line[TRIALS] >= 2)
    if accepted:
        beta = 0.0 if first else max((square - overlap) / old_square, 0.0)
        if not beta * slope < 0.9 * square:  # the new direction would not lead down
            beta = 0.0
        new_slope = beta * slope - square - 1e-30
        line[STEP] = 1 / (1 + math.sqrt(square)) if first else step * min(line[SLOPE] / new_slope, 4.0)
        line[LOSS], line[SLOPE], line[TRIALS] = loss, new_slope, 0
        for i in range(len(weights)):
            best[i], previous[i] = weights[i], gradient[i]
            direction[i] = beta * direction[i] - gradient[i]
    else:
        secant = line[SLOPE] / (line[SLOPE] - slope) if slope > line[SLOPE] else math.inf  # to a slope of 0
        line[STEP] *= max(min(secant, 5.0), 0.1) if lower else max(secant, 0.05) if secant < 0.5 else 0.3
        line[TRIALS] += 1
    for i in range(len(weights)):
        weights[i] = best[i] + line[STEP] * direction[i]
    return accepted
