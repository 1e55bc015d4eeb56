"""How a preset trains and scores one network, scores an ensemble, and makes the final members."""

import functools
import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from classifiers.bais.member import ABSENT, TANH, Member
from classifiers.bais.ramps import Ramps
from classifiers.bais.trainer import train, untrained
from classifiers.bais.voting import majority
from classifiers.common.splits import stratified_places, stratified_sample
from classifiers.common.tiles import Tiles

NEURON_GENES = 10
DECAYS = (0.03, 0.1, 0.3, 1.0, 3.0)  # by the default preset's eleventh gene
FOLDS = 3
SEARCH_ROWS = 3_000  # the most that the default preset searches on; its members then train on all
PASSES, FINAL_PASSES = 60, 200  # over the data, each with its gradient
SEES_RAMPS = (False, False, True, True, True)  # by its twelfth
FLOOR = 0.05  # added to a probability, so that no one row outweighs the rest
SMALL_ENSEMBLE = 20.0  # a cost of this / (members · rows): on few rows, a few members look best by luck


class Candidate(NamedTuple):
    member: Member
    cost: float
    right: NDArray[np.bool_]  # for each row that suppression looks at
    votes: NDArray[np.floating]  # what it says of the rows that ensembles are scored on


class Judge(Protocol):
    n_genes: int
    ramps: Ramps

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate: ...

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        """The cost of the members with these stacked votes, who come best first."""

    def finish(self, member: Member) -> Member: ...


def _present(genes: NDArray[np.int64]) -> NDArray[np.int64]:
    """At least one neuron is."""
    return genes[genes != ABSENT] if genes.any() else np.array([TANH])


class PaperJudge:
    """Training, validation and selection parts of 40 : 10 : 25, and accuracy as fitness."""

    n_genes = NEURON_GENES

    def __init__(self, X: NDArray[np.float64], y: NDArray[np.intp], n_classes: int, rng: np.random.Generator) -> None:
        self.ramps = Ramps.none()
        part = np.digitize(stratified_places(y, rng), [40 / 75, 50 / 75])
        training, validation, selection = (part == i if (part == i).any() else part == 0 for i in range(3))
        self._training, self._validation = (Tiles.of(X[rows], y[rows], n_classes) for rows in (training, validation))
        self._fitness_rows, self._selection_rows = ((X[r].astype(np.float32), y[r]) for r in (training, selection))
        self._n_classes = n_classes

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate:
        member = untrained(_present(genes), 0.0, self._training, rng)
        member = train(member, self._training, FINAL_PASSES, softmax=False, validation=self._validation)
        right = member.logits(self._fitness_rows[0]).argmax(axis=1) == self._fitness_rows[1]
        return Candidate(member, 1 - right.mean(), right, member.logits(self._selection_rows[0]).argmax(axis=1))

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        return float((majority(votes, self._n_classes).argmax(axis=1) != self._selection_rows[1]).mean())

    def finish(self, member: Member) -> Member:
        return member


class CrossValidatedJudge:
    """Out-of-fold log loss as fitness. A gene stands for several neurons, and two more set the decay and the inputs."""

    n_genes = NEURON_GENES + 2

    def __init__(self, X: NDArray[np.float64], y: NDArray[np.intp], n_classes: int, rng: np.random.Generator) -> None:
        self.ramps = Ramps.fit(X)
        extended = self.ramps.extend(X)
        self._widths = X.shape[1], extended.shape[1]
        self._neurons_a_gene = min(max(round(math.sqrt(len(y) * n_classes) / 40), 2), 16)
        self._tiles = functools.cache(lambda width: Tiles.of(extended[:, :width], y, n_classes))
        sample = stratified_sample(y, SEARCH_ROWS, rng)
        self._folds = []
        for fold in range(min(FOLDS, len(y))):
            held = np.arange(len(sample)) % FOLDS == fold
            rows = sample[~held]
            training = {width: Tiles.of(extended[rows, :width], y[rows], n_classes) for width in self._widths}
            self._folds.append((training, extended[sample[held]].astype(np.float32), y[sample[held]]))

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate:
        activations = _present(genes[:NEURON_GENES]).repeat(self._neurons_a_gene)
        decay, width = DECAYS[genes[-2]], self._widths[SEES_RAMPS[genes[-1]]]
        start = untrained(activations, decay, self._folds[0][0][width], rng)
        right, chances = [], []
        for training, X, y in self._folds:
            member = train(start, training[width], PASSES, softmax=True)
            probabilities = softmax(member.logits(X), axis=1)
            right.append(probabilities.argmax(axis=1) == y)
            chances.append(probabilities[np.arange(len(y)), y])
        votes = np.concatenate(chances)  # the probability given to the true class
        return Candidate(member, _log_loss(votes), np.concatenate(right), votes)

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        return _log_loss(votes.mean(axis=0)) + SMALL_ENSEMBLE / votes.size

    def finish(self, member: Member) -> Member:
        return train(member, self._tiles(member.n_inputs), FINAL_PASSES, softmax=True)


def _log_loss(chances: NDArray[np.floating]) -> float:
    return float(-np.log((chances + FLOOR) / (1 + FLOOR)).mean())
