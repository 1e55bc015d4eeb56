"""Clonal selection, the plain artificial immune system that BAIS is compared with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.search.vectors import VectorOptimizer

__all__ = ["Clonal"]

_RATES = 0.1, 0.5  # of mutation for each gene, in clones of the best antibody and of the worst


class Clonal(VectorOptimizer):
    """Clonal selection, which minimises over vectors of small integers (antibodies).

    Each antibody has mutated copies, and the best of each family lives on. The worse an antibody, the more its copies
    are mutated.

    Parameters
    ----------
    length : int
        The number of genes.
    odds : sequence of float, default=(0.5, 0.5)
        The relative odds of each value in a random antibody. A gene runs from 0 to ``len(odds) - 1``.
    population : int, default=50
        The number of antibodies.
    clones : int, default=2
        The copies of each antibody in a generation.
    seed : int or numpy.random.SeedSequence, default=None
        The same seed gives the same run. None gives a different one each time.

    Attributes
    ----------
    population : ndarray of int of shape (n_survivors, length)
        The survivors, best first once they have costs.
    costs : ndarray of shape (n_survivors,)
        The survivors' costs in rising order. It is empty until they are evaluated.
    behaviours, payloads : ndarray of shape (n_survivors, ...)
        The survivors' rows of their `Evaluation`. Where it had none, these are the genes and zeros.

    Examples
    --------
    >>> from neuro import Evaluation, Loop
    >>> from neuro.clonal import Clonal
    >>> optimizer, target = Clonal(5, odds=(1, 1, 1), seed=0), [2, 0, 1, 1, 2]
    >>> loop = Loop(optimizer, lambda genes: Evaluation((genes != target).sum(axis=1))).run(20)
    >>> optimizer.population[0].tolist()
    [2, 0, 1, 1, 2]
    """

    def __init__(
        self,
        length: int,
        odds: Sequence[float] = (0.5, 0.5),
        population: int = 50,
        clones: int = 2,
        seed: int | np.random.SeedSequence | None = None,
    ) -> None:
        self._odds, self._clones = np.divide(odds, sum(odds)), clones
        rng = np.random.default_rng(seed)
        super().__init__(rng.choice(len(odds), (population, length), p=self._odds), rng)

    def _offspring(self) -> NDArray[np.int64]:
        clones = np.tile(self.population, (self._clones, 1))
        rates = np.tile(np.linspace(*_RATES, len(self.population)), self._clones)[:, None]
        fresh = self._rng.choice(len(self._odds), clones.shape, p=self._odds)
        return np.where(self._rng.random(clones.shape) < rates, fresh, clones)

    def _survive(self, order: NDArray[np.int64], behaviours: NDArray[Any], n_parents: int) -> NDArray[np.bool_]:
        kept = np.zeros(len(order), bool)
        kept[np.unique(order % n_parents, return_index=True)[1]] = True
        return kept
