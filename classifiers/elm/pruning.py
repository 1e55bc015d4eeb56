"""Choosing which neurons to keep: by a GA, or by multiresponse sparse regression (Similä and Tikka, ICANN 2005)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg

from classifiers.common.history import History
from classifiers.elm.press import LeaveOneOut, Readout
from neuro import Evaluation, Loop
from neuro.compiled.threads import Threads
from neuro.ga import GA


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


def prune_by_ga(
    errors: LeaveOneOut, size: int, alpha: float, squared: bool, rng: np.random.Generator
) -> tuple[NDArray[np.bool_], pd.DataFrame]:
    """Minimise α · error + (1 − α) · share kept, where the error is PRESS if `squared`, else the error rate."""
    known: dict[bytes, float] = {}  # masks repeat

    def objective(bits: NDArray[np.int64]) -> Evaluation:
        masks = bits.astype(bool)
        keys = [mask.tobytes() for mask in masks]
        new = {key: row for row, key in enumerate(keys) if key not in known}
        masks = masks[list(new.values())]
        rate, press = errors(masks)
        costs = alpha * (press / 2 if squared else rate) + (1 - alpha) * masks.mean(axis=1)
        known.update(zip(new, np.where(masks.any(axis=1), costs, np.inf).tolist(), strict=True))
        return Evaluation(np.array([known[key] for key in keys]))

    optimizer, history = GA(size, seed=int(rng.integers(2**63))), History()

    def stalled(_: object) -> bool:
        best = [row[2] for row in history.rows[-WINDOW - 1 :]]
        return len(best) > WINDOW and best[0] - best[-1] < WINDOW * TOLERANCE

    Loop(optimizer, objective).run(GENERATIONS, stop=stalled, callbacks=[history])
    return optimizer.population[0].astype(bool), history.to_pandas()


def prune_by_rank(readout: Readout, threads: Threads) -> tuple[NDArray[np.bool_], pd.DataFrame]:
    """OP-ELM: the prefix of the ranking with the lowest PRESS."""
    order = rank(readout.gram, readout.moments)
    sizes = np.arange(1, len(order) + 1)
    masks = np.argsort(order) < sizes[:, None]
    press = LeaveOneOut(readout, threads)(masks)[1]
    return masks[press.argmin()], pd.DataFrame({"neurons": sizes, "added": order, "press": press})
