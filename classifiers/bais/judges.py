"""How members vote and how much they differ, what a preset's judge of them must do, and the paper's judge."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from classifiers.bais.kinds import AnyMember
from classifiers.bais.member import ABSENT, TANH, Member
from classifiers.bais.ramps import Ramps
from classifiers.bais.trainer import train, untrained
from classifiers.common.calibration import Calibration
from classifiers.common.rows import Rows, stratified_places
from classifiers.common.tiles import Tiles


def majority(votes: NDArray[Any], n_classes: int) -> NDArray[np.float64]:
    """Each class's share (rows, classes) of the class numbers in `votes` (members, rows), best member first.

    A tie goes to the class of the best member among those tied.
    """
    n_members, n_rows = votes.shape
    cells = votes + n_classes * np.arange(n_rows)
    first_voter = np.zeros(n_rows * n_classes)
    for rank in reversed(range(n_members)):
        first_voter[cells[rank]] = 1e-6 * (n_members - rank)
    counts = (np.bincount(cells.ravel(), minlength=len(first_voter)) + first_voter).reshape(n_rows, n_classes)
    return counts / counts.sum(axis=1, keepdims=True)


def disagreement(right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """(members, members): the share of rows that exactly one of two gets right, from `right` (members, rows)."""
    return np.array([(right != member).mean(axis=1) for member in right])


NEURON_GENES = 10
FINAL_PASSES = 200  # over the data, each with its gradient


class Candidate(NamedTuple):
    member: Any  # what `finish` needs
    cost: float
    right: NDArray[np.bool_]  # for each row that suppression looks at
    votes: NDArray[np.floating]  # what it says of the rows that ensembles are scored on
    probabilities: NDArray[np.floating] | None = None  # out of fold
    sharpness: float = 1.0  # the factor on its outputs that gives those


class Judge(Protocol):
    n_genes: int
    ramps: Ramps

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate: ...

    def pool(self, survivors: list[Candidate], everyone: list[Candidate]) -> list[Candidate]:
        """Those that the ensemble is chosen from, best first."""

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        """The cost of the members with these stacked votes, who come best first."""

    def finish(self, candidate: Candidate, rng: np.random.Generator) -> AnyMember: ...

    def calibration(self, chosen: list[Candidate]) -> Calibration: ...


def present(genes: NDArray[np.int64]) -> NDArray[np.int64]:
    """At least one neuron is."""
    return genes[genes != ABSENT] if genes.any() else np.array([TANH])


class PaperJudge:
    """Training, validation and selection parts of 40 : 10 : 25, and accuracy as fitness."""

    n_genes = NEURON_GENES

    def __init__(self, rows: Rows, rng: np.random.Generator) -> None:
        self.ramps = Ramps.none()
        self._decay = 0.01 if rows.weights.std() > 0.2 else 0.0  # a network that fits every row would ignore weights
        part = np.digitize(stratified_places(rows.y, rng), [40 / 75, 50 / 75])
        training, validation, selection = (rows.take(part == i if (part == i).any() else part == 0) for i in range(3))
        self._training, self._validation = Tiles.of_rows(training), Tiles.of_rows(validation)
        self._fitness, self._selection = (each._replace(X=each.X.astype(np.float32)) for each in (training, selection))

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate:
        member = untrained(present(genes), self._decay, self._training, rng)
        member = train(member, self._training, FINAL_PASSES, softmax=False, validation=self._validation)
        right = member.logits(self._fitness.X).argmax(axis=1) == self._fitness.y
        cost = 1 - np.average(right, weights=self._fitness.weights)
        return Candidate(member, cost, right, member.logits(self._selection.X).argmax(axis=1))

    def pool(self, survivors: list[Candidate], everyone: list[Candidate]) -> list[Candidate]:
        return survivors

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        rows = self._selection
        return float(np.average(majority(votes, rows.n_classes).argmax(axis=1) != rows.y, weights=rows.weights))

    def finish(self, candidate: Candidate, rng: np.random.Generator) -> Member:
        return candidate.member

    def calibration(self, chosen: list[Candidate]) -> Calibration:
        return Calibration(1.0, 0.0, self._selection.shares)
