"""BAIS behind the ask/tell protocol."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.bais.bayes_net import BayesNet
from neuro.errors import InputError
from neuro.io.config import CHECKED, Count, Natural, Share
from neuro.search.vectors import VectorOptimizer


def suppress(behaviour: NDArray[Any], threshold: float, floor: int) -> NDArray[np.bool_]:
    """Which rows stay, of rows sorted best first. Distance is the share of entries that differ.

    If fewer than `floor` are left, the best of the suppressed come back, exact copies last.
    """
    if not threshold:
        return np.ones(len(behaviour), bool)
    kept, copy = np.zeros(len(behaviour), bool), np.zeros(len(behaviour), bool)
    for row, antibody in enumerate(behaviour):
        distances = (behaviour[:row] != antibody).mean(axis=1)
        kept[row], copy[row] = not (distances[kept[:row]] < threshold).any(), (distances == 0).any()
    suppressed = np.flatnonzero(~kept)
    kept[suppressed[np.argsort(copy[suppressed], kind="stable")][: max(floor - kept.sum(), 0)]] = True
    return kept


MAX_VALUES = 16


@dataclass(frozen=True, config=CHECKED)
class BAISConfig:
    """The settings of `BAIS`.

    The defaults are the paper's, except for `floor` and `cap`, which the paper lacks.

    Parameters
    ----------
    population : int, default=50
        The number of antibodies at the start.
    floor : int, default=1
        The fewest antibodies that suppression leaves. Unchecked, it can leave just one on an easy problem.
    cap : int, default=100
        The most antibodies that survive a generation. Unchecked, thousands can on a hard problem.
    selected : float, default=0.7
        The best share of the population, from which the Bayesian network is learned.
    sampled : float, default=0.5
        The antibodies drawn from that network in a generation, as a share of the population.
    newcomers : float, default=0.05
        The random antibodies added in a generation, as a share of the population.
    max_parents : int, default=2
        The most parents that a gene has in the network, up to 4. With 0 the network has no edges.
    threshold : float, default=0.1
        Of two antibodies whose behaviours differ in less than this share of entries, the worse is suppressed. With 0
        none is.
    """

    population: Count = 50
    floor: Count = 1
    cap: Count = 100
    selected: Annotated[Share, Field(gt=0)] = 0.7
    sampled: Annotated[Share, Field(gt=0)] = 0.5
    newcomers: Share = 0.05
    max_parents: Annotated[Natural, Field(le=4)] = 2
    threshold: Share = 0.1

    def __post_init__(self) -> None:
        if self.floor > self.cap:
            raise ValueError(f"the floor, {self.floor}, is above the cap, {self.cap}")


class BAIS(VectorOptimizer):
    """The Bayesian artificial immune system, which minimises over vectors of small integers (antibodies).

    Each generation learns a Bayesian network from the best antibodies and samples new ones from it. Of two antibodies
    that behave alike the worse is removed, so the population stays diverse and its size varies.

    Parameters
    ----------
    length : int
        The number of genes.
    odds : sequence of float, default=(0.5, 0.5)
        The relative odds of each value in a random antibody. A gene runs from 0 to ``len(odds) - 1``, and has 2 to 16
        values.
    config : BAISConfig, default=None
        The settings. None is ``BAISConfig()``.
    seed : int or numpy.random.SeedSequence, default=None
        The same seed gives the same run. None gives a different one each time.
    include : array-like of shape (length,), default=None
        An antibody that the first population must hold.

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
    >>> from neuro.bais import BAIS
    >>> optimizer, target = BAIS(5, odds=(1, 1, 1), seed=0), [2, 0, 1, 1, 2]
    >>> loop = Loop(optimizer, lambda genes: Evaluation((genes != target).sum(axis=1)))
    >>> loop.run(500, stop=lambda loop: 0 in optimizer.costs).optimizer.population[0].tolist()
    [2, 0, 1, 1, 2]
    """

    def __init__(
        self,
        length: int,
        odds: Sequence[float] = (0.5, 0.5),
        config: BAISConfig | None = None,
        seed: int | np.random.SeedSequence | None = None,
        include: ArrayLike | None = None,
    ) -> None:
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
