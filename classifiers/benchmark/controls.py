"""The estimators that only the experiments need: ours with one part changed, and the papers' rivals."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold

from classifiers.bais.estimator import BAISClassifier, EnsembleSettings, StageSettings
from classifiers.common.rows import Rows, stratified_sample
from classifiers.common.tiles import Tiles
from classifiers.elm.estimators import ELMClassifier, GAPELMClassifier, Pruned
from classifiers.elm.press import Readout
from classifiers.neat import estimator as neat
from classifiers.neat.estimator import NEATClassifier
from classifiers.neat.evaluation import FORWARD_WIDTH, trained
from neuro.bais import BAIS, BAISConfig
from neuro.clonal import Clonal
from neuro.compiled.threads import Threads
from neuro.neat.config import with_dbm
from neuro.network import Network, Networks, Node
from neuro.search.vectors import VectorOptimizer

HIDDEN_SIZES = (5, 10, 20, 40, 80)
_LAYER, _PASSES = ("tanh", "relu") * 3, 300


class PaperNEAT(NEATClassifier):
    """With this mean of F, or with None no DBM."""

    def __init__(self, mean: float | None, random_state: Any = None) -> None:
        super().__init__(preset="paper", random_state=random_state)
        self.mean = mean

    def _settings(self) -> neat.NetworkSettings:
        settings = super()._settings()
        return dataclasses.replace(settings, neat=with_dbm(settings.neat, self.mean))


class BOAEnsemble(BAISClassifier):
    """The Bayesian optimisation algorithm: a large population, with no suppression and no newcomers."""

    def _settings(self) -> EnsembleSettings:
        stage = StageSettings(
            BAISConfig(population=200, cap=200, selected=0.5, newcomers=0, threshold=0), generations=100
        )
        return dataclasses.replace(super()._settings(), networks=stage, selection=stage)


class ClonalEnsemble(BOAEnsemble):
    """Clonal selection, for as many generations as BOA."""

    def _optimizer(
        self, stage: StageSettings, length: int, odds: Sequence[float], seed: int, include: Any
    ) -> VectorOptimizer:
        optimizer = Clonal(length, odds, seed=seed)
        if include is not None:
            optimizer.population[0] = include
        return optimizer


class _RandomSearch(BAIS):
    def _sample(self, count: int) -> NDArray[np.int64]:
        return self._random(count)


class RandomSearchEnsemble(BAISClassifier):
    """BAIS with random antibodies in place of the Bayesian network's samples."""

    def _optimizer(
        self, stage: StageSettings, length: int, odds: Sequence[float], seed: int, include: Any
    ) -> VectorOptimizer:
        return _RandomSearch(length, odds, stage.config, seed, include)


class UnsearchedEnsemble(BAISClassifier):
    """Fifteen random architectures, all of which vote."""

    def _settings(self) -> EnsembleSettings:
        networks, everyone = (StageSettings(BAISConfig(population=size), generations=0) for size in (15, 1))
        return dataclasses.replace(super()._settings(), networks=networks, selection=everyone)


class UnsearchedNetwork(NEATClassifier):
    """In place of the search, one layer of nodes is trained from random weights, for about as long."""

    def _grow(
        self, rows: Rows, n_outputs: int, settings: neat.NetworkSettings, rng: np.random.Generator, threads: Threads
    ) -> tuple[Network, Rows]:
        sample = rows.take(stratified_sample(rows.y, settings.search_rows, rng))
        data, first = Tiles.of_rows(sample, FORWARD_WIDTH), rows.X.shape[1] + 1
        last = first + len(_LAYER)
        shapes = [*((activation, first) for activation in _LAYER), *[("linear", last)] * n_outputs]

        def attempt() -> tuple[Networks, float]:
            nodes = [Node(kind, tuple(enumerate(rng.normal(0, 0.5 / n**0.5, n).tolist()))) for kind, n in shapes]
            start = Network(first - 1, tuple(nodes), tuple(range(last, last + n_outputs)))
            return trained(Networks.of([start]), data, settings.decay, _PASSES)

        passes = settings.neat.population * settings.generations * settings.passes
        attempts = [attempt() for _ in range(max(passes // _PASSES, 1))]
        return min(attempts, key=lambda each: each[1])[0].network(0), sample


class UnsearchedELM(GAPELMClassifier):
    """The best size along the ranking of the neurons, with no generation of the GA after its first."""

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads, effort: float) -> Pruned:
        return super()._prune(readout, rng, threads, effort=0.0)


class SizedELM(ClassifierMixin, BaseEstimator):
    """An ELM of any kind, with the number of neurons that 10-fold cross-validation chooses for the plain one."""

    def __init__(self, estimator: Any, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: NDArray[np.float64], y: NDArray[np.intp]) -> Self:
        folds = KFold(10, shuffle=True, random_state=self.random_state)
        plain = ELMClassifier(random_state=self.random_state)
        size = GridSearchCV(plain, {"n_hidden": HIDDEN_SIZES}, cv=folds, refit=False).fit(X, y).best_params_
        self.estimator_ = clone(self.estimator).set_params(random_state=self.random_state, **size).fit(X, y)
        self.classes_ = self.estimator_.classes_
        return self

    def predict_proba(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.estimator_.predict_proba(X)

    def predict(self, X: NDArray[np.float64]) -> NDArray[np.intp]:
        return self.estimator_.predict(X)


class RBFNetwork(ClassifierMixin, BaseEstimator):
    """Gaussians at k-means centres, as wide as the mean distance from rows to centres, and a linear readout."""

    def __init__(self, n_hidden: int = 40, random_state: Any = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state

    def fit(self, X: NDArray[np.float64], y: NDArray[np.intp]) -> Self:
        self.centres_ = KMeans(min(self.n_hidden, len(X)), random_state=self.random_state).fit(X)
        self.width_ = float(self.centres_.transform(X).mean()) or 1.0
        self.readout_ = RidgeClassifier(1e-8 * len(X)).fit(self._hidden(X), y)
        self.classes_ = self.readout_.classes_
        return self

    def decision_function(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.readout_.decision_function(self._hidden(X))

    def predict(self, X: NDArray[np.float64]) -> NDArray[np.intp]:
        return self.readout_.predict(self._hidden(X))

    def _hidden(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.exp(-((self.centres_.transform(X) / self.width_) ** 2))
