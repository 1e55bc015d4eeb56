"""Clonal selection, the plain artificial immune system that BAIS is compared with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.vectors import VectorOptimizer

__all__ = ["Clonal"]

_RATES = 0.1, 0.5  # of mutation for each gene, in clones of the best antibody and of the worst


class Clonal(VectorOptimizer):
    """Each antibody has `clones` mutated copies, and the best of each family lives on."""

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
