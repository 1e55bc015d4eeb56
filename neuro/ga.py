"""The binary genetic algorithm that GAP-ELM prunes with."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.support.config import CHECKED, Count, Share
from neuro.vectors import VectorOptimizer

__all__ = ["GA", "GAConfig"]


@dataclass(frozen=True, config=CHECKED)
class GAConfig:
    population: Annotated[Count, Field(ge=2)] = 50
    elite: Share = 0.1  # at least one genome
    crossover: Share = 0.8  # the rest of each generation comes by mutation

    def __post_init__(self) -> None:
        if self.elite + self.crossover > 1:
            raise ValueError("elite and crossover add up to more than the whole population")


class GA(VectorOptimizer):
    """Minimises over `length` bits, by uniform crossover and bit flips. Only the elite outlive a generation."""

    def __init__(
        self, length: int, config: GAConfig | None = None, seed: int | np.random.SeedSequence | None = None
    ) -> None:
        if length < 1:
            raise InputError(f"the length is {length}; give at least 1 bit")
        self.config = config or GAConfig()
        size, rng = self.config.population, np.random.default_rng(seed)
        self._n_elite = min(max(round(self.config.elite * size), 1), size - 1)
        super().__init__(rng.integers(0, 2, (size, length)), rng)

    def _roulette(self, count: int) -> NDArray[np.int64]:
        """Slices go by 1/√rank, since a cost has no natural zero."""
        slices = (1.0 + np.searchsorted(self.costs, self.costs)) ** -0.5
        return self._rng.choice(self.population, count, p=slices / slices.sum())

    def _offspring(self) -> NDArray[np.int64]:
        size, length = self.population.shape
        n_crossed = min(round(self.config.crossover * size), size - self._n_elite)
        n_mutated = size - self._n_elite - n_crossed
        crossed = np.where(self._rng.random((n_crossed, length)) < 0.5, *(self._roulette(n_crossed) for _ in range(2)))
        flips = self._rng.random((n_mutated, length)) < 1 / length
        flips[np.arange(n_mutated), self._rng.integers(length, size=n_mutated)] = True  # at least one
        return np.vstack([crossed, self._roulette(n_mutated) ^ flips])

    def _survive(self, order: NDArray[np.int64], behaviours: NDArray[Any], n_parents: int) -> NDArray[np.bool_]:
        return (order < self._n_elite) | (order >= n_parents)
