"""The `default` preset's judge: out-of-fold log loss, of members of several kinds."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from scipy.stats import entropy

from classifiers.bais.fourier import FourierMember
from classifiers.bais.judges import FINAL_PASSES, NEURON_GENES, Candidate, present
from classifiers.bais.kinds import RATES, AnyMember, Lesson, Recipe
from classifiers.bais.member import Member
from classifiers.bais.radial import Metrics, RadialMember
from classifiers.bais.ramps import Ramps
from classifiers.bais.trainer import train, untrained
from classifiers.columns.encoder import FEWEST_CELLS
from classifiers.common.calibration import Calibration, fit_sharpness
from classifiers.common.rows import Rows, stratified_folds, stratified_sample
from classifiers.common.tiles import Tiles
from classifiers.common.trees import Cuts, TreeMember

# The genes after the neurons'. Each has five values, and the last three do not matter to a layered network.
DECAY, INPUTS, KIND, DISTANCE, WEIGHTING, REACH = range(NEURON_GENES, NEURON_GENES + 6)
DECAYS = (0.03, 0.1, 0.3, 1.0, 3.0)
SEES_RAMPS = (False, False, True, True, True)
KINDS = (Member, Member, FourierMember, FourierMember, TreeMember)
KINDS_WITH_ROWS = (Member, Member, RadialMember, RadialMember, RadialMember)
FOLDS, PASSES = 3, 60
SEARCH_ROWS = 3_000  # the most that are searched on; the members then train on all
SEARCH_CENTRES, MOST_CENTRES = 800, 4096
MOST_RADIAL_WORK = 3 * MOST_CENTRES**3  # the pool's radial members × their centres³
FINAL_CARE = 2  # times the trees or the frequencies that a member was judged with
SMALL_TABLE = 100_000  # cells, with the ramps; on a larger one, more members of each kind would take too long
EACH_KIND = 4  # the pool has at least so many
FLOOR = 0.05  # added to a probability, so that no one row outweighs the rest
SMALL_ENSEMBLE = 30.0  # a cost of this / (members · rows): on few rows, a few members look best by luck


class Fold(NamedTuple):
    tiles: dict[int, Tiles]  # for a layered network, by its number of inputs
    lesson: Lesson
    held: NDArray[np.bool_]


class CrossValidatedJudge:
    """A neuron's gene stands for several neurons."""

    n_genes = REACH + 1

    def __init__(self, rows: Rows, rng: np.random.Generator, keep_rows: bool) -> None:
        self.ramps, count = Ramps.fit(rows.X, 0 if keep_rows else FEWEST_CELLS), len(rows.y)
        self._kinds = KINDS_WITH_ROWS if keep_rows else KINDS
        self._seed = 0 if keep_rows else int(rng.integers(2**63))  # a radial member draws nothing
        # With a rare class every loss is smaller, and so are the luck in it and the probabilities that matter.
        self._balance = 1.0 if keep_rows else min(entropy(rows.shares, base=2), 1.0)
        self._rows = rows._replace(X=self.ramps.extend(rows.X))
        self._widths = rows.X.shape[1], self._rows.X.shape[1]
        self._neurons_a_gene = min(max(round(math.sqrt(count * rows.n_classes) / 40), 2), 16)
        self._tiles = functools.cache(lambda width: _tiles(self._rows, width))
        self._judged = functools.cache(self._judge)  # antibodies repeat
        self._cuts = functools.cache(lambda: Cuts.of(rows.X))
        self._sample = self._rows.take(stratified_sample(rows.y, SEARCH_ROWS, rng))
        self._points, self._metrics = self._sample.X.astype(np.float32), Metrics(self._sample, self.ramps)
        self._folds = []
        for held in stratified_folds(len(self._sample.y), FOLDS):
            part = self._sample.take(~held)
            # Where a radial member will see only some of the rows, it is judged on as small a share.
            most = max(min(SEARCH_CENTRES, len(part.y) * MOST_CENTRES // count), 200) if keep_rows else SEARCH_CENTRES
            centres = part.take(stratified_sample(part.y, most, rng))
            lesson = Lesson(part, centres, Metrics(part, self.ramps), Cuts.of(part.X[:, : self._widths[0]]))
            self._folds.append(Fold({width: _tiles(part, width) for width in self._widths}, lesson, held))

    def network(self, genes: NDArray[np.int64], rng: np.random.Generator) -> Candidate:
        kind = self._kinds[genes[KIND]]
        if kind is TreeMember:
            return self._judged(Recipe(kind, 0, 0, int(genes[REACH]), RATES.index(RATES[genes[DECAY]])))
        if kind is not Member:
            return self._judged(Recipe(kind, *genes[[DISTANCE, WEIGHTING, REACH, DECAY]].tolist()))
        activations = present(genes[:NEURON_GENES]).repeat(self._neurons_a_gene)
        width = self._widths[SEES_RAMPS[genes[INPUTS]]]
        start = untrained(activations, DECAYS[genes[DECAY]], self._folds[0].tiles[width], rng)
        members = [train(start, fold.tiles[width], PASSES, softmax=True) for fold in self._folds]
        return self._candidate(members[-1], self._out_of_fold(members), calibrated=self._kinds is KINDS)

    def _judge(self, recipe: Recipe) -> Candidate:
        members = [recipe.fit(fold.lesson, self._seed) for fold in self._folds]
        return self._candidate(recipe, self._out_of_fold(members), calibrated=True)

    def _out_of_fold(self, members: Sequence[AnyMember]) -> NDArray[np.float32]:
        outputs = np.empty((len(self._points), self._rows.n_classes), np.float32)
        for member, fold in zip(members, self._folds, strict=True):
            outputs[fold.held] = member.logits(self._points[fold.held])
        return outputs

    def _candidate(self, member: Member | Recipe, logits: NDArray[np.float32], calibrated: bool) -> Candidate:
        sharpness = fit_sharpness(logits, self._sample) if calibrated else 1.0
        probabilities, y = softmax(np.float32(sharpness) * logits, axis=1), self._sample.y
        votes = probabilities[np.arange(len(y)), y]  # the probability given to the true class
        return Candidate(
            member, self._log_loss(votes), probabilities.argmax(axis=1) == y, votes, probabilities, sharpness
        )

    def _log_loss(self, chances: NDArray[np.floating]) -> float:
        floor = FLOOR * self._balance
        return float(-np.log((chances + floor) / (1 + floor)) @ self._sample.weights / len(chances))

    def pool(self, survivors: list[Candidate], everyone: list[Candidate]) -> list[Candidate]:
        """The best of each kind join the survivors, because members of unlike kinds mend each other's errors."""
        ranked = sorted(everyone, key=lambda candidate: candidate.cost)
        most_radial = max(MOST_RADIAL_WORK // min(len(self._rows.y), MOST_CENTRES) ** 3, 1)
        limits = {Member: len(ranked), RadialMember: most_radial}
        most = len(ranked) if self._rows.X.size <= SMALL_TABLE else EACH_KIND
        pool, alive = [], {each.member for each in survivors}
        for kind in dict.fromkeys(self._kinds):
            own = {each.member: each for each in ranked if _kind(each) is kind}.values()  # a recipe counts once
            kept = [each for rank, each in enumerate(own) if rank < EACH_KIND or each.member in alive]
            pool += kept[: limits.get(kind, most)]
        return sorted(pool, key=lambda candidate: candidate.cost)

    def ensemble(self, votes: NDArray[np.floating]) -> float:
        return self._log_loss(votes.mean(axis=0)) + SMALL_ENSEMBLE * self._balance / votes.size

    def finish(self, candidate: Candidate, rng: np.random.Generator) -> AnyMember:
        member = candidate.member
        if isinstance(member, Member):
            return train(member, self._tiles(member.n_inputs), FINAL_PASSES, softmax=True).sharpened(
                candidate.sharpness
            )
        centres = self._rows
        if member.kind is RadialMember:
            centres = centres.take(stratified_sample(centres.y, MOST_CENTRES, rng))
        lesson = Lesson(self._rows, centres, self._metrics, self._cuts())
        return member.fit(lesson, self._seed, FINAL_CARE).sharpened(candidate.sharpness)

    def calibration(self, chosen: list[Candidate]) -> Calibration:
        mean = np.mean([candidate.probabilities for candidate in chosen], axis=0, dtype=np.float64)  # type: ignore[arg-type]
        return Calibration.fit(np.log(mean + 1e-30), self._sample, doubt=10.0)


def _tiles(rows: Rows, width: int) -> Tiles:
    return Tiles.of_rows(rows._replace(X=rows.X[:, :width]))


def _kind(candidate: Candidate) -> type:
    return Member if isinstance(candidate.member, Member) else candidate.member.kind
