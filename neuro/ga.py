"""The binary genetic algorithm that GAP-ELM prunes with."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Count, Share
from neuro.search.vectors import VectorOptimizer

__all__ = ["GA", "GAConfig"]


@dataclass(frozen=True, config=CHECKED)
class GAConfig:
    """The settings of `GA`.

    Parameters
    ----------
    population : int, default=50
        The number of genomes, at least 2.
    elite : float, default=0.1
        The share of the population that lives on unchanged. It is always at least one genome.
    crossover : float, default=0.8
        The share of each generation that comes by crossover. What this and `elite` leave comes by mutation.
    """

    population: Annotated[Count, Field(ge=2)] = 50
    elite: Share = 0.1
    crossover: Share = 0.8

    def __post_init__(self) -> None:
        if self.elite + self.crossover > 1:
            raise ValueError("elite and crossover add up to more than the whole population")


class GA(VectorOptimizer):
    """A genetic algorithm that minimises over vectors of bits.

    Parents are drawn by roulette on their ranks, and children come by uniform crossover or by bit flips. Only the elite
    outlive a generation.

    Parameters
    ----------
    length : int
        The number of bits.
    config : GAConfig, default=None
        The settings. None is ``GAConfig()``.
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
    >>> from neuro.ga import GA
    >>> target = [1, 0, 1, 1, 0, 0, 1, 0]
    >>> loop = Loop(GA(8, seed=0), lambda bits: Evaluation((bits != target).sum(axis=1))).run(20)
    >>> loop.optimizer.population[0].tolist()
    [1, 0, 1, 1, 0, 0, 1, 0]
    """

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
