"""Multiresponse sparse regression (Similä and Tikka, ICANN 2005): LARS for several outputs."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg


def rank(gram: NDArray[np.float64], moments: NDArray[np.float64]) -> NDArray[np.intp]:
    """The columns of H in the order in which they enter the fit to T, from HᵀH and HᵀT."""
    norms = np.sqrt(gram.diagonal())
    gram, correlation = gram / np.outer(norms, norms), moments / norms[:, None]  # with the residual
    order = [int(np.linalg.norm(correlation, axis=1).argmax())]
    while len(order) < len(gram):
        # A step of γ towards the active columns' least-squares fit takes γ · change off the correlations.
        change = gram[:, order] @ linalg.cho_solve(linalg.cho_factor(gram[np.ix_(order, order)]), correlation[order])
        level = np.square(correlation[order[-1]]).sum()
        # A column enters where |correlation − γ · change|² = (1 − γ)² · level, that is a·γ² − 2b·γ + c = 0.
        a, b, c = ((u * v).sum(axis=1) - level for u, v in [(change,) * 2, (change, correlation), (correlation,) * 2])
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = np.nan_to_num(c / (b - np.sqrt(np.maximum(b * b - a * c, 0))), nan=1.0).clip(0, 1)
        steps[order] = np.inf
        order.append(int(steps.argmin()))
        correlation = correlation - steps[order[-1]] * change
    return np.array(order)
