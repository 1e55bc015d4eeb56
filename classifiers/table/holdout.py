"""How well a method does on rows that it was not fitted to."""

from typing import Any

import numpy as np
from sklearn.base import clone

from classifiers.table.dataset import Dataset
from classifiers.table.model import TableModel

SHARE = 0.25


def held_out_rows(labels: np.ndarray, seed: int) -> np.ndarray:
    """A mask of a quarter of each class. Two rows of each stay in training, so a tiny class is never held out."""
    rng, held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        if len(rows) > 2:
            held[rows[: int(SHARE * len(rows) + 0.5)]] = True
    return held


def confusion_matrix(dataset: Dataset, estimator: Any, held: np.ndarray) -> np.ndarray:
    """Counts of the held-out rows by (true, predicted) class, after fitting a copy of `estimator` to the others."""
    model = TableModel.fit(dataset, clone(estimator), rows=~held)
    predicted = model.estimator.predict(model.encoder.transform(dataset.features[held]))
    counts = np.zeros((len(dataset.classes),) * 2, int)
    np.add.at(counts, (dataset.labels[held], predicted), 1)
    return counts
