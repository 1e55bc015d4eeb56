"""Stratified draws that work for a class of any size, which scikit-learn's splitters refuse."""

import numpy as np
from numpy.typing import NDArray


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
