"""Stratified draws that work for a class of any size, which scikit-learn's splitters refuse; and copied rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_CHANCE_TWINS = 1.0  # of a row, were the columns independent


def stratified_places(y: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.float64]:
    """Each row's random place within its class, from 0 up to 1. Every class has a row at 0."""
    places = np.empty(len(y))
    for label in np.unique(y):
        rows = rng.permutation(np.flatnonzero(y == label))
        places[rows] = np.arange(len(rows)) / len(rows)
    return places


def stratified_sample(y: NDArray[np.intp], most: int | None, rng: np.random.Generator) -> NDArray[np.intp]:
    """The numbers of at most so many rows, shuffled and then grouped by class."""
    sample = np.argsort(stratified_places(y, rng), kind="stable")[:most]
    return sample[np.argsort(y[sample], kind="stable")]


def stratified_folds(count: int, folds: int) -> list[NDArray[np.bool_]]:
    """A mask of each fold's rows, for rows in the order of `stratified_sample`."""
    return [np.arange(count) % folds == fold for fold in range(min(folds, count))]


def originals(features: pd.DataFrame, labels: NDArray[np.intp] | None = None) -> NDArray[np.intp]:
    """For each row, the number of the first row that it is a copy of, which may be its own.

    Where the columns take so few values that a row would have a twin by chance, as among the passengers of a ship by
    class and sex, equal rows are separate cases and none is a copy.
    """
    twins = float(len(features))
    for _, column in features.items():
        if (twins := twins * (column.value_counts(normalize=True, dropna=False) ** 2).sum()) < _CHANCE_TWINS:
            rows = features if labels is None else pd.concat([features, pd.Series(labels, features.index)], axis=1)
            digests = pd.util.hash_pandas_object(rows, index=False).to_numpy()
            _, first, places = np.unique(digests, return_index=True, return_inverse=True)
            return first[places]
    return np.arange(len(features))
