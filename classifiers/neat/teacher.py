"""Boosted trees as a second teacher of the network that is pruned. They find the thresholds that a search misses."""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from classifiers.common.calibration import fit_sharpness
from classifiers.common.rows import Rows
from classifiers.common.trees import Cuts, TreeMember, fit_trees

Array = NDArray[np.float64]
_TREES, _DEPTH, _RATE = 200, 4, 0.1
_SHARES = 0.0, 0.25, 0.5, 0.75
_MOST_CUTS, _APART = 12, 0.3  # and how far two on one column must lie, in standard deviations


class Teacher(NamedTuple):
    trees: list[TreeMember]  # of all the rows, and then of each fold
    sharpness: float
    share: float  # of the probabilities that are taught. The rest are the network's own

    @classmethod
    def of(cls, rows: Rows, folds: list[NDArray[np.bool_]], own: Array, rng: np.random.Generator) -> Self:
        """`own` are the network's probabilities out of fold. The share is that with which the mixture does best."""

        def fitted(part: Rows) -> TreeMember:
            return fit_trees(part, Cuts.of(part.X), _TREES, _DEPTH, _RATE, rng)

        copies, outputs = [fitted(rows.take(~held)) for held in folds], np.empty((len(rows.y), rows.n_classes))
        for held, trees in zip(folds, copies, strict=True):
            outputs[held] = trees.logits(rows.X[held])
        is_judged = np.any(folds, axis=0)
        judged, outputs = rows.take(is_judged), outputs[is_judged]
        sharpness = fit_sharpness(outputs, judged)
        theirs, ours = softmax(sharpness * outputs, axis=1)[judged.targets], own[judged.targets]
        share = max(_SHARES, key=lambda share: judged.weights @ np.log(share * theirs + (1 - share) * ours + 1e-3))
        return cls([fitted(rows), *copies] if share else [], sharpness, share)

    def mixed_with(self, own: Array, X: Array) -> Array:
        if not self.share:
            return own
        chances = [softmax(self.sharpness * trees.logits(X), axis=1) for trees in self.trees]
        return self.share * np.mean([chances[0], *chances], axis=0) + (1 - self.share) * own

    def main_cuts(self, X: Array) -> list[tuple[int, float]]:
        """The columns of amounts and the thresholds that move the trees' outputs most."""
        if not self.share:
            return []
        trees, effects = self.trees[0], Counter[tuple[int, float]]()
        for columns, thresholds, leaves in zip(trees.columns, trees.thresholds, trees.leaves, strict=True):
            bits = 1 << np.arange(len(columns))
            counts = np.bincount((X[:, columns] > thresholds) @ bits, minlength=len(leaves))
            for column, threshold, bit in zip(columns.tolist(), thresholds.tolist(), bits, strict=True):
                effects[column, threshold] += counts @ np.square(leaves - leaves[np.arange(len(leaves)) ^ bit]).sum(
                    axis=1
                )
        amounts = {column for column in np.unique(trees.columns).tolist() if len(np.unique(X[:, column])) > 2}
        cuts: list[tuple[int, float]] = []
        for (column, threshold), _ in effects.most_common():
            is_new = all(column != other or abs(threshold - place) >= _APART for other, place in cuts)
            if column in amounts and is_new and len(cuts) < _MOST_CUTS:
                cuts.append((column, threshold))
        return cuts
