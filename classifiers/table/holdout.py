"""How well a model does on rows that it was not fitted to, and which columns it relies on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance

from classifiers.common.rows import originals, stratified_sample
from classifiers.table.dataset import Dataset
from classifiers.table.metrics import ACCURACY, Answers, Labels, Metric, all_scores, answer, baseline
from classifiers.table.model import TableModel
from classifiers.table.splits import Split, check_split, splits
from neuro.errors import InputError

SHARE = 0.25
MOST_SHUFFLED = 300  # columns
_REPEATS = 5
_SHUFFLED_CELLS, _FEWEST_ROWS = 20_000, 200  # rows × columns, since each cell costs a prediction for each shuffle


def held_out_rows(labels: np.ndarray, seed: int) -> np.ndarray:
    """A mask of a quarter of each class. Two rows of each stay in training, so a tiny class is never held out."""
    rng, held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        if len(rows) > 2:
            held[rows[: int(SHARE * len(rows) + 0.5)]] = True
    return held


def _held_out_with_copies(dataset: Dataset, seed: int) -> np.ndarray:
    distinct, places = np.unique(originals(dataset.features), return_inverse=True)
    return held_out_rows(dataset.labels[distinct], seed)[places]


def choose_split(dataset: Dataset, metric: Metric, seed: int) -> Split | None:
    """One for which the metric is defined, or None if the table is too small to test on."""
    if dataset.test_rows or dataset.groups is not None or dataset.order is not None:
        split = next(splits(dataset, 1, SHARE, False, seed))
    elif (held := _held_out_with_copies(dataset, seed)).any():
        split = np.flatnonzero(~held), np.flatnonzero(held)
    elif metric is ACCURACY:
        return None
    else:
        raise InputError(
            f"{dataset.source}: {metric.title} is undefined, because no class has the three rows that it takes to "
            "hold one out; add rows, or give --test"
        )
    check_split(dataset, split, metric, dataset.source)
    return split


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`model` was fitted to the split's training rows."""

    dataset: Dataset
    model: TableModel
    split: Split
    metric: Metric
    seed: int

    @cached_property
    def truth(self) -> Labels:
        return self.dataset.labels[self.split[1]]

    @cached_property
    def answers(self) -> Answers:
        return answer(self.model.estimator, self._matrix, len(self.dataset.classes))

    @property
    def counts(self) -> np.ndarray:
        """Of the test rows, by (true, predicted) class."""
        counts = np.zeros((len(self.dataset.classes),) * 2, int)
        np.add.at(counts, (self.truth, self.answers.predicted), 1)
        return counts

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By each metric's column, the "model" and the "baseline". NaN is undefined."""
        training, classes = self.dataset.labels[self.split[0]], self.dataset.classes
        both = {"model": self.answers, "baseline": baseline(training, len(self.truth), len(classes))}
        return pd.DataFrame({k: all_scores(training, self.truth, a, classes) for k, a in both.items()}, dtype=float)

    @cached_property
    def importance(self) -> pd.DataFrame | None:
        """The "mean" and "sd" of how much worse the metric is with a column shuffled, largest first."""
        features = self.model.encoder.features
        if len(features) > MOST_SHUFFLED:
            return None
        most = max(_SHUFFLED_CELLS // len(features), _FEWEST_ROWS, 2 * len(self.dataset.classes))
        rows = np.sort(stratified_sample(self.truth, most, np.random.default_rng(self.seed)))
        owners = np.repeat(np.arange(len(features)), [feature.width for feature in features])

        # What is shuffled is the row that each cell comes from, so the inputs of one column move together.
        def score(estimator: object, sources: np.ndarray, truth: Labels) -> float:
            matrix = np.take_along_axis(self._matrix, sources[:, owners], axis=0)
            return self.metric.sign * (self.metric(truth, answer(estimator, matrix, len(self.dataset.classes))) or 0)

        sources = np.repeat(rows[:, None], len(features), axis=1)
        found = permutation_importance(
            self.model.estimator, sources, self.truth[rows], scoring=score, n_repeats=_REPEATS, random_state=self.seed
        )
        table = pd.DataFrame({"mean": found.importances_mean, "sd": found.importances_std}, [f.name for f in features])
        return table.sort_values("mean", ascending=False, kind="stable")

    @cached_property
    def _matrix(self) -> np.ndarray:
        return self.model.encoder.transform(self.dataset.features.iloc[self.split[1]])
