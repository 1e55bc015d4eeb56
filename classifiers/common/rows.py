"""Labelled, weighted rows, and stratified draws from them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight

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


_TRACE = 1e-9  # the weight that keeps a class in a model, where all its rows have none


class Rows(NamedTuple):
    X: NDArray[np.float64]  # scaled
    y: NDArray[np.intp]  # class numbers
    weights: NDArray[np.float64]  # above 0, with a mean of 1 over the whole table
    n_classes: int

    def take(self, rows: Any) -> "Rows":
        return Rows(self.X[rows], self.y[rows], self.weights[rows], self.n_classes)

    def merged(self) -> "Rows":
        """With each row and its copies as one row of their total weight, so that no split can part them."""
        weights = np.bincount(originals(pd.DataFrame(self.X, copy=False), self.y), self.weights, len(self.y))
        return self if weights.all() else self._replace(weights=weights / weights[weights > 0].mean()).take(weights > 0)

    def with_columns(self, columns: NDArray[np.intp]) -> "Rows":
        """`columns` are in rising order."""
        return self if len(columns) == self.X.shape[1] else self._replace(X=self.X.take(columns, axis=1))

    @property
    def targets(self) -> NDArray[np.bool_]:
        return self.y[:, None] == np.arange(self.n_classes)

    @property
    def shares(self) -> NDArray[np.float64]:
        """Of the classes, by weight."""
        return np.bincount(self.y, self.weights, self.n_classes) / self.weights.sum()


def row_weights(
    classes: NDArray[Any], y: NDArray[np.intp], class_weight: Any, sample_weight: ArrayLike | None
) -> NDArray[np.float64]:
    """Their product, with a mean of 1 over the rows that have any."""
    weights = np.ones(len(y))
    if sample_weight is not None:
        given = np.atleast_1d(np.asarray(sample_weight))
        given = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if given.shape not in ((len(y),), (1,) * np.isscalar(sample_weight)):
            raise ValueError(f"sample_weight has shape {given.shape}; give one weight for each of the {len(y):,} rows")
        weights = weights * given
    if isinstance(class_weight, str) and class_weight == "balanced":
        weights /= np.maximum(np.bincount(y, weights), _TRACE)[y]
    elif isinstance(class_weight, dict):
        weights *= compute_class_weight(class_weight, classes=classes, y=classes[y])[y]
    elif class_weight is not None:
        raise ValueError(f'class_weight is {class_weight!r:.60}; give "balanced", or a dict from label to weight')
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise ValueError("every sample weight and class weight must be finite and not negative, and not all zero")
    weights /= weights.max()
    weights /= weights[weights > 0].mean()
    firsts = np.unique(y, return_index=True)[1]
    weights[firsts[np.bincount(y, weights) == 0]] = _TRACE
    return weights
