"""Drawing the fixed hidden layer. Each function returns weights (inputs, neurons) and biases (neurons,)."""

import numpy as np
from numpy.typing import NDArray

Layer = tuple[NDArray[np.float64], NDArray[np.float64]]


def random_layer(X: NDArray[np.float64], size: int, rng: np.random.Generator) -> Layer:
    """Scaled by fan-in, so that a neuron's input has a variance of about 1 and tanh does not saturate."""
    fan_in = np.einsum("ij,ij", X, X) / len(X) or 1.0
    return rng.standard_normal((X.shape[1], size)) / np.sqrt(fan_in), rng.standard_normal(size)


def contrast_layer(X: NDArray[np.float64], y: NDArray[np.intp], size: int, rng: np.random.Generator) -> Layer:
    """Each neuron looks along the line between the means of random samples of two classes.

    A random direction among many columns holds almost nothing about the class.
    """
    weights, biases = random_layer(X, size, rng)
    members = [np.flatnonzero(y == c) for c in np.unique(y)]
    if len(members) < 2:
        return weights, biases
    probe = X[rng.integers(len(X), size=256)]
    for neuron in range(size):
        count = int(256 ** rng.random())
        first, second = (X[rng.choice(members[c], count)].mean(axis=0) for c in rng.choice(len(members), 2, False))
        spread = (probe @ (first - second)).std()
        if spread > 1e-9:
            weights[:, neuron] = (first - second) / spread
    return weights, biases
