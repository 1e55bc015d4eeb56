"""The hidden neurons of an ELM, which are drawn and never trained."""

import numpy as np
from numpy.typing import NDArray

from classifiers.columns.encoder import FEWEST_CELLS

Layer = tuple[NDArray[np.float64], NDArray[np.float64]]  # the weights (inputs, neurons) and the biases
_SAMPLE = 256  # rows
_FEW_COLUMNS, _STEEPNESS = 4, 2.0  # of a narrow neuron


def random_layer(X: NDArray[np.float64], size: int, rng: np.random.Generator) -> Layer:
    """Scaled by fan-in, so that a neuron's input has a variance of about 1 and tanh does not saturate."""
    fan_in = np.einsum("ij,ij", X, X) / len(X) or 1.0
    return rng.standard_normal((X.shape[1], size)) / np.sqrt(fan_in), rng.standard_normal(size)


def contrast_layer(X: NDArray[np.float64], y: NDArray[np.intp], size: int, rng: np.random.Generator) -> Layer:
    """Most neurons look along the line between the means of random samples of two classes.

    A random direction among many columns holds almost nothing about the class. Three in five neurons are narrow: they
    keep a few columns of that line and are steep, so that they can follow a threshold. One in five stays random.
    """
    weights, biases = random_layer(X, size, rng)
    members = [np.flatnonzero(y == label) for label in np.flatnonzero(np.bincount(y) >= FEWEST_CELLS)]
    if len(members) < 2:
        return weights, biases
    probe = X[rng.integers(len(X), size=_SAMPLE)]
    for neuron in np.flatnonzero(np.arange(size) % 5 != 4):
        first, second = (_mean_of_some(X, members[label], rng) for label in rng.permutation(len(members))[:2])
        line, is_narrow = first - second, neuron % 5 != 0
        if is_narrow:
            ranked = np.argsort(-(line**2) / rng.exponential(size=len(line)))
            line[ranked[rng.integers(_FEW_COLUMNS) + 1 :]] = 0
        along = probe @ line
        if (spread := along.std()) > 1e-9:
            weights[:, neuron] = line / spread
            if is_narrow:  # it turns somewhere among the rows
                weights[:, neuron] *= _STEEPNESS
                biases[neuron] = 0.3 * biases[neuron] - _STEEPNESS * rng.choice(along) / spread
    return weights, biases


def _mean_of_some(X: NDArray[np.float64], rows: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.float64]:
    count = int(FEWEST_CELLS * (_SAMPLE / FEWEST_CELLS) ** rng.random())
    return X[rng.choice(rows, min(count, len(rows)), replace=False)].mean(axis=0)
