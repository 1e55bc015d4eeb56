"""Which columns show more of the class than noise would."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.special import chdtrc, xlogy
from scipy.stats import false_discovery_control

from classifiers.common.rows import Rows

FALSE_SHARE = 0.2  # of the columns that pass, so many may be noise (Benjamini and Hochberg, 1995)
_RARE = 0.02  # of the rows
_MOST_CROSSED, _CROSSED_CLASSES = 600, 8  # pairs of columns are tested up to so many columns, for the largest classes
_BINS = 4


def telling_columns(rows: Rows) -> NDArray[np.intp]:
    """Those that tell the classes apart alone, beside the others or times another. All, if none clearly does."""
    tests = [2 * _trend(rows), 6 * _binned(rows)]  # Bonferroni's factors, whose reciprocals add up to 1
    if rows.X.shape[1] <= _MOST_CROSSED:
        tests += [6 * each for each in _jointly(rows)]
    chances = false_discovery_control(np.min(tests, axis=0).clip(0, 1))
    return np.flatnonzero((chances <= FALSE_SHARE) | (chances.min() > 0.01))


def without_rare_noise(rows: Rows) -> NDArray[np.intp]:
    """All columns but those of rare categories that show nothing. A postcode can make hundreds of them."""
    differing = np.count_nonzero(np.median(rows.X, axis=0) - rows.X, axis=0)
    rare = differing < _RARE * len(rows.y)
    if rare.any():
        rare[rare] = false_discovery_control(_binned(rows._replace(X=rows.X[:, rare]))) > FALSE_SHARE
    return np.flatnonzero(~rare | rare.all())


def _counts(rows: Rows) -> NDArray[np.float64]:
    """The weights, scaled to add up to Kish's effective number of rows."""
    return rows.weights * rows.weights.sum() / (rows.weights**2).sum()


def _trend(rows: Rows) -> NDArray[np.float64]:
    """Each column's p-value, for classes that differ in their means."""
    counts = _counts(rows)
    centred = rows.X - counts @ rows.X / counts.sum()
    between = ((rows.targets.T * counts) @ centred) ** 2 / (rows.shares[:, None] + 1e-12)
    return chdtrc(rows.n_classes - 1, between.sum(axis=0) / (counts @ centred**2 + 1e-12))


def _binned(rows: Rows) -> NDArray[np.float64]:
    """The same for a G-test of the column's quartiles against the classes. A commonest value has a bin of its own."""
    counts, chances = _counts(rows), np.ones(rows.X.shape[1])
    for number, column in enumerate(rows.X.T):
        edges = np.quantile(column, np.arange(1, _BINS) / _BINS)
        bins = edges.searchsorted(column, "left") + edges.searchsorted(column, "right")
        table = np.bincount(bins * rows.n_classes + rows.y, counts, 2 * _BINS * rows.n_classes)
        table = table.reshape(-1, rows.n_classes)
        expected = np.outer(table.sum(axis=1), rows.shares) + 1e-300
        if freedom := (np.count_nonzero(table.any(axis=1)) - 1) * (rows.n_classes - 1):
            chances[number] = chdtrc(freedom, max(2 * xlogy(table, table / expected).sum(), 0))
    return chances


def _jointly(rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each column's p-values: in a ridge regression on all, and for its best product with any in what that leaves."""
    weights, classes = rows.weights[:, None], np.argsort(-rows.shares)[: min(rows.n_classes - 1, _CROSSED_CLASSES)]
    X = rows.X - np.average(rows.X, 0, rows.weights)
    targets = (rows.targets - rows.shares)[:, classes]
    solver = linalg.solve(X.T @ (weights * X) + np.eye(X.shape[1]), (weights * X).T, assume_a="pos")
    slopes, leverage = solver @ targets, np.einsum("ij,ji->i", X, solver)
    residuals = (targets - X @ slopes) / np.maximum(1 - leverage, 1e-3)[:, None] ** 0.5
    wald = slopes**2 / (solver**2 @ residuals**2 + 1e-12)
    products = np.zeros(X.shape[1])
    for each in (weights * residuals).T:
        moved = X * each[:, None]
        products = np.maximum(products, ((moved.T @ X) ** 2 / ((moved**2).T @ X**2 + 1e-12)).max(axis=1))
    return len(classes) * chdtrc(1, wald.max(axis=1)), len(classes) * X.shape[1] * chdtrc(1, products)
