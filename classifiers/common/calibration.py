"""Probabilities that can be believed: a model's outputs, adjusted on rows that it was not fitted to."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax

from classifiers.common.rows import Rows

_SHARPNESS = np.log(0.02), np.log(50)


class Calibration(NamedTuple):
    """p = (1 − blend) · softmax(sharpness · outputs) + blend · shares. A model that knows nothing gives the shares."""

    sharpness: float
    blend: float
    shares: NDArray[np.float64]

    @classmethod
    def fit(cls, outputs: NDArray[np.floating], rows: Rows, doubt: float = 0.0) -> Self:
        """`doubt` holds the sharpness near 1, for outputs that are log-probabilities already."""
        targets, shares = _smoothed(rows), rows.shares

        def loss(values: NDArray[np.float64]) -> float:
            chances = cls(np.exp(values[0]), values[1], shares)(outputs)
            return (doubt * values[0] ** 2 - (targets * np.log(chances + 1e-300)).sum()) / len(targets)

        start, least = np.log(fit_sharpness(outputs, rows)), 1 / (len(targets) + 2)
        found = minimize(loss, [start, 2 * least], method="L-BFGS-B", bounds=[_SHARPNESS, (least, 1)], tol=1e-6).x
        return cls(float(np.exp(found[0])), float(found[1]), shares)

    def __call__(self, outputs: NDArray[np.floating]) -> NDArray[np.float64]:
        return (1 - self.blend) * softmax(
            self.sharpness * outputs.astype(np.float64), axis=1
        ) + self.blend * self.shares


def fit_sharpness(outputs: NDArray[np.floating], rows: Rows) -> float:
    """The factor under which the softmax of the outputs fits best."""
    targets = _smoothed(rows)
    below = np.ascontiguousarray((outputs - outputs.max(axis=1, keepdims=True)).T)  # a row for each class is quicker
    weights, earned = targets.sum(axis=1), (targets.T * below).sum()

    def loss(logarithm: float) -> float:
        sharpness = math.exp(logarithm)
        return weights @ np.log(np.exp(sharpness * below).sum(axis=0)) - sharpness * earned

    return float(np.exp(minimize_scalar(loss, bounds=_SHARPNESS, method="bounded", options={"xatol": 0.02}).x))


def _smoothed(rows: Rows) -> NDArray[np.float64]:
    """Weighted targets. Smoothing keeps the sharpness finite where every row is right, as in Platt scaling."""
    return rows.weights[:, None] * (len(rows.y) * rows.targets + 1 / rows.n_classes) / (len(rows.y) + 1)
