"""The `default` preset's judge: out-of-fold log loss, of layered and of radial networks."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from classifiers.bais.judges import FINAL_PASSES, NEURON_GENES, Candidate, present
from classifiers.bais.member import Member
from classifiers.bais.metrics import Metrics
from classifiers.bais.radial import RadialMember, fit_radial
from classifiers.bais.ramps import Ramps
from classifiers.bais.trainer import train, untrained
from classifiers.common.calibration import Calibration, fit_sharpness
from classifiers.common.rows import Rows
from classifiers.common.splits import stratified_folds, stratified_sample
from classifiers.common.tiles import Tiles

# The genes after the neurons'. Each has five values, and the last three matter only to a radial network.
DECAY, INPUTS, KIND, DISTANCE, WEIGHTING, REACH = range(NEURON_GENES, NEURON_GENES + 6)
DECAYS = (0.03, 0.1, 0.3, 1.0, 3.0)
RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0)
SEES_RAMPS = (False, False, True, True, True)
IS_RADIAL = (False, False, True, True, True)
REACHES = (0.15, 0.4, 0.9, 2.0, 5.0)
FOLDS, PASSES = 3, 60
SEARCH_ROWS = 3_000  # the most that are searched on; the layered members then train on all
SEARCH_CENTRES, MOST_CENTRES = 800, 4096
MOST_RADIAL_WORK = 3 * MOST_CENTRES**3  # the pool's radial members × their centres³
EACH_KIND = 4  # the pool has at least so many
FLOOR = 0.05  # added to a probability, so that no one row outweighs the rest
SMALL_ENSEMBLE = 30.0  # a cost of this / (members · rows): on few rows, a few members look best by luck


class Recipe(NamedTuple):
    """Of a radial member."""

    genes: tuple[int, ...]  # of its distance, weighting, reach and decay
    sharpness: float


class Fold(NamedTuple):
    tiles: dict[int, Tiles]  # for a layered network, by its number of inputs
    centres: Rows
    metrics: Metrics
    held: NDArray[np.bool_]


class CrossValidatedJudge:
    """A neuron's gene stands for several neurons."""

    n_genes = REACH + 1

    def __init__(self, rows: Rows, rng: np.random.Generator) -> None:
        self.ramps, count = Ramps.fit(rows.X), len(rows.y)
        self._rows = rows._replace(X=self.ramps.extend(rows.X))
        self._widths = rows.X.shape[1], self._rows.X.shape[1]
        self._neurons_a_gene = min(max(round(math.sqrt(count * rows.n_classes) / 40), 2), 16)
        self._tiles = functools.cache(lambda width: _tiles(self._rows, width))
        self._radial = functools.cache(self._judge_radial)  # it draws nothing, and antibodies repeat
        self._sample = self._rows.take(stratified_sample(rows.y, SEARCH_ROWS, rng))
        self._points, self._metrics = self._sample.X.astype(np.float32), Metrics(self._sample, self.ramps)
        self._folds = []
        for held in stratified_folds(len(self._sample.y), FOLDS):
            part = self._sample.take(~held)
            # Where a radial member will see only some of the rows, it is judged on as small a share.
            most = max(min(SEARCH_CENTRES, len(part.y) * MOST_CENTRES // count), 200)
            centres = part.take(stratified_sample(part.y, most, rng))
            tiles = {width: _tiles(part, width) for width in self._widths}
            self._folds.append(Fold(tiles, centres, Metrics(part, self.ramps), held))

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate:
        if IS_RADIAL[genes[KIND]]:
            return self._radial(tuple(genes[[DISTANCE, WEIGHTING, REACH, DECAY]].tolist()))
        activations = present(genes[:NEURON_GENES]).repeat(self._neurons_a_gene)
        width = self._widths[SEES_RAMPS[genes[INPUTS]]]
        start = untrained(activations, DECAYS[genes[DECAY]], self._folds[0].tiles[width], rng)
        members = [train(start, fold.tiles[width], PASSES, softmax=True) for fold in self._folds]
        return self._candidate(members[-1], self._out_of_fold(members))

    def _judge_radial(self, genes: tuple[int, ...]) -> Candidate:
        outputs = self._out_of_fold([_radial(genes, fold.centres, fold.metrics) for fold in self._folds])
        sharpness = fit_sharpness(outputs, self._sample)
        return self._candidate(Recipe(genes, sharpness), np.float32(sharpness) * outputs)

    def _out_of_fold(self, members: Sequence[Member | RadialMember]) -> NDArray[np.float32]:
        outputs = np.empty((len(self._points), self._rows.n_classes), np.float32)
        for member, fold in zip(members, self._folds, strict=True):
            outputs[fold.held] = member.logits(self._points[fold.held])
        return outputs

    def _candidate(self, member: Member | Recipe, logits: NDArray[np.float32]) -> Candidate:
        probabilities, y = softmax(logits, axis=1), self._sample.y
        votes = probabilities[np.arange(len(y)), y]  # the probability given to the true class
        return Candidate(member, self._log_loss(votes), probabilities.argmax(axis=1) == y, votes, probabilities)

    def _log_loss(self, chances: NDArray[np.floating]) -> float:
        return float(-np.log((chances + FLOOR) / (1 + FLOOR)) @ self._sample.weights / len(chances))

    def pool(self, survivors: list[Candidate], everyone: list[Candidate]) -> list[Candidate]:
        """The best of each kind join the survivors, because members of unlike kinds mend each other's errors."""
        ranked = sorted(everyone, key=lambda candidate: candidate.cost)
        most_radial = max(MOST_RADIAL_WORK // min(len(self._rows.y), MOST_CENTRES) ** 3, 1)
        pool, alive = [], set(map(id, survivors))
        for kind, most in ((Member, len(ranked)), (Recipe, most_radial)):
            own = {id(each): each for each in ranked if isinstance(each.member, kind)}.values()
            pool += [each for rank, each in enumerate(own) if rank < EACH_KIND or id(each) in alive][:most]
        return sorted(pool, key=lambda candidate: candidate.cost)

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        return self._log_loss(votes.mean(axis=0)) + SMALL_ENSEMBLE / votes.size

    def finish(self, candidate: Candidate, rng: np.random.Generator) -> Member | RadialMember:
        member = candidate.member
        if isinstance(member, Member):
            return train(member, self._tiles(member.n_inputs), FINAL_PASSES, softmax=True)
        centres = self._rows.take(stratified_sample(self._rows.y, MOST_CENTRES, rng))
        return _radial(member.genes, centres, self._metrics).sharpened(member.sharpness)

    def calibration(self, chosen: list[Candidate]) -> Calibration:
        mean = np.mean([candidate.probabilities for candidate in chosen], axis=0, dtype=np.float64)  # type: ignore[arg-type]
        return Calibration.fit(np.log(mean + 1e-30), self._sample, doubt=10.0)


def _tiles(rows: Rows, width: int) -> Tiles:
    return Tiles.of_rows(rows._replace(X=rows.X[:, :width]))


def _radial(genes: tuple[int, ...], centres: Rows, metrics: Metrics) -> RadialMember:
    distance, weighting, reach, decay = genes
    return fit_radial(centres, metrics(distance, weighting), REACHES[reach], RIDGES[decay])
