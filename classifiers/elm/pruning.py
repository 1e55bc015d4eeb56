"""Choosing which neurons to keep: by a GA, or by multiresponse sparse regression (Similä and Tikka, ICANN 2005)."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg

from classifiers.common.history import History
from classifiers.elm.press import LeaveOneOut, Readout
from neuro import Evaluation, Loop
from neuro.compiled.threads import Threads
from neuro.ga import GA, GAConfig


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


GENERATIONS = 300
WINDOW, TOLERANCE = 50, 1e-5  # stop once the best cost falls by less than this a generation, on average


Masks = NDArray[np.bool_]
_SIZES, _SPARE = 12, 1.25  # the sizes that are tried along the ranking; and the GA's choice, over the best of them
_POPULATION, _FLIPS = 20, 3  # of a GA that starts from that one
_WORK = 4e8  # its generations × population × rows × neurons²


def prune_by_ga(errors: LeaveOneOut, size: int, alpha: float, rng: np.random.Generator) -> tuple[Masks, pd.DataFrame]:
    """The paper's: from random masks, minimise α · error rate + (1 − α) · share kept."""

    def costs(masks: Masks) -> NDArray[np.float64]:
        return alpha * errors(masks)[0] + (1 - alpha) * masks.mean(axis=1)

    return _evolve(GA(size, seed=int(rng.integers(2**63))), costs, GENERATIONS)


def prune_from_ranking(
    errors: LeaveOneOut, readout: Readout, alpha: float, rng: np.random.Generator, effort: float = 1.0
) -> tuple[Masks, pd.DataFrame]:
    """Minimise α · PRESS / 2 + (1 − α) · share kept. The GA starts from the best size along `by_elimination`."""
    order = by_elimination(readout.gram, readout.moments)

    def expanded(bits: Masks) -> Masks:
        masks = np.zeros((len(bits), len(order)), bool)
        masks[:, order[: bits.shape[1]]] = bits
        return masks

    def costs(bits: Masks) -> NDArray[np.float64]:
        return alpha * errors(expanded(bits))[1] / 2 + (1 - alpha) * bits.sum(axis=1) / len(order)

    size, least = 1, np.inf
    for tried in np.unique(np.geomspace(1, len(order), _SIZES).round().astype(int)):
        if (cost := costs(np.ones((1, tried), bool))[0]) < least:
            size, least = tried, cost
        elif tried > 2 * size + readout.moments.shape[1]:
            break
    length = min(math.ceil(_SPARE * size) + _FLIPS, len(order))
    optimizer = GA(length, GAConfig(_POPULATION), int(rng.integers(2**63)))
    optimizer.population[:] = np.arange(length) < size
    optimizer.population[1:] ^= rng.random((_POPULATION - 1, length)) < min(_FLIPS / length, 0.5)
    generations = int(effort * _WORK / (_POPULATION * errors.n_rows * size**2))
    bits, history = _evolve(optimizer, costs, min(max(generations, 1), round(effort * WINDOW) + 1))
    return expanded(bits[None])[0], history


def by_elimination(gram: NDArray[np.float64], moments: NDArray[np.float64]) -> NDArray[np.intp]:
    """The neurons, most needed first. Each time, the one goes that the refitted others miss least."""
    inverse, gone = linalg.inv(gram), list[int]()
    weights, diagonal, removed = inverse @ moments, inverse.diagonal().copy(), np.zeros_like(inverse)
    for count in range(len(gram)):
        missed = np.einsum("ij,ij->i", weights, weights) / np.maximum(diagonal, 1e-300)
        missed[gone] = np.inf
        gone.append(neuron := int(missed.argmin()))
        # The inverse for those that are left is inverse − removedᵀ · removed.
        row = inverse[neuron] - removed[:count, neuron] @ removed[:count]
        removed[count] = row / math.sqrt(row[neuron])
        weights -= np.outer(row / row[neuron], weights[neuron])
        diagonal -= removed[count] ** 2
        diagonal[gone] = 1
    return np.array(gone[::-1])


def _evolve(
    optimizer: GA, costs: Callable[[Masks], NDArray[np.float64]], generations: int
) -> tuple[Masks, pd.DataFrame]:
    known: dict[bytes, float] = {}  # masks repeat
    history = History()

    def objective(bits: NDArray[np.int64]) -> Evaluation:
        masks = bits.astype(bool)
        keys = [mask.tobytes() for mask in masks]
        new = {key: row for row, key in enumerate(keys) if key not in known}
        masks = masks[list(new.values())]
        known.update(zip(new, np.where(masks.any(axis=1), costs(masks), np.inf).tolist(), strict=True))
        return Evaluation(np.array([known[key] for key in keys]))

    def stalled(_: object) -> bool:
        best = [row[2] for row in history.rows[-WINDOW - 1 :]]
        return len(best) > WINDOW and best[0] - best[-1] < WINDOW * TOLERANCE

    Loop(optimizer, objective).run(generations, stop=stalled, callbacks=[history])
    return optimizer.population[0].astype(bool), history.to_pandas()


def prune_by_rank(readout: Readout, threads: Threads) -> tuple[NDArray[np.bool_], pd.DataFrame]:
    """OP-ELM: the prefix of the ranking with the lowest PRESS."""
    order = rank(readout.gram, readout.moments)
    sizes = np.arange(1, len(order) + 1)
    masks = np.argsort(order) < sizes[:, None]
    press = LeaveOneOut(readout, threads)(masks)[1]
    return masks[press.argmin()], pd.DataFrame({"neurons": sizes, "added": order, "press": press})
