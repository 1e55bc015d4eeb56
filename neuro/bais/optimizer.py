"""BAIS behind the ask/tell protocol."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.bais.bayes_net import BayesNet
from neuro.bais.suppression import suppress
from neuro.errors import InputError
from neuro.support.config import CHECKED, Count, Natural, Share
from neuro.vectors import VectorOptimizer

MAX_VALUES = 16


@dataclass(frozen=True, config=CHECKED)
class BAISConfig:
    """The defaults are the paper's, but for the floor and the cap, which it lacks."""

    population: Count = 50  # at the start
    floor: Count = 1  # suppression alone can leave one antibody on an easy problem,
    cap: Count = 100  # and let thousands live on a hard one
    selected: Annotated[Share, Field(gt=0)] = 0.7  # the best share, from which the model is learned
    sampled: Annotated[Share, Field(gt=0)] = 0.5  # of the population's size, as is the next
    newcomers: Share = 0.05
    max_parents: Annotated[Natural, Field(le=4)] = 2  # 0 is a model with no edges
    threshold: Share = 0.1  # 0 suppresses nothing

    def __post_init__(self) -> None:
        if self.floor > self.cap:
            raise ValueError(f"the floor, {self.floor}, is above the cap, {self.cap}")


class BAIS(VectorOptimizer):
    """Minimises over vectors of `length` small integers. `odds` are each value's in a random antibody."""

    def __init__(
        self,
        length: int,
        odds: Sequence[float] = (0.5, 0.5),
        config: BAISConfig | None = None,
        seed: int | np.random.SeedSequence | None = None,
        include: ArrayLike | None = None,
    ) -> None:
        """`include` is one antibody that the first population must hold."""
        if length < 1 or not 2 <= len(odds) <= MAX_VALUES:
            raise InputError(f"BAIS needs a length of at least 1, and odds for 2 to {MAX_VALUES} values")
        self.config, self._odds = config or BAISConfig(), np.divide(odds, sum(odds))
        rng = np.random.default_rng(seed)
        super().__init__(rng.choice(len(odds), (self.config.population, length), p=self._odds), rng)
        if include is not None:
            self.population[0] = include

    def _shares(self, size: int) -> tuple[int, int]:
        return math.ceil(self.config.sampled * size), math.ceil(self.config.newcomers * size)

    def _offspring(self) -> NDArray[np.int64]:
        n_sampled, n_new = self._shares(len(self.population))
        return np.vstack([self._sample(n_sampled), self._random(n_new)])

    def _sample(self, count: int) -> NDArray[np.int64]:
        best = self.population[: math.ceil(self.config.selected * len(self.population))]
        return BayesNet.learn(best, len(self._odds), self.config.max_parents).sample(count, self._rng)

    def _random(self, count: int) -> NDArray[np.int64]:
        return self._rng.choice(len(self._odds), (count, self.population.shape[1]), p=self._odds)

    def _survive(self, order: NDArray[np.int64], behaviours: NDArray[Any], n_parents: int) -> NDArray[np.bool_]:
        kept = order >= n_parents + self._shares(n_parents)[0]  # newcomers arrive after suppression
        kept[~kept] = suppress(behaviours[order[~kept]], self.config.threshold, self.config.floor)
        return kept & (kept.cumsum() <= self.config.cap)
