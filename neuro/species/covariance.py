"""Difference-based mutation with many donors: a species' memory of the differences that selection favoured.

A child is the mean plus a random mix of the memory's rows, D. Its covariance is thus DᵀD, and the rates at which D
fades and learns are those of CMA-ES (Hansen, arXiv:1604.00772).
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
HASTE = 3.0  # on CMA-ES's rate, since a structure does not last long
_FASTEST = 0.3
_WIDEST = 1e6  # a gene's spread; a cost with no minimum would take it to infinity


@dataclass(frozen=True)
class Differences:
    rows: Array  # (rows, genes). Where genes move independently, the one row has their spreads
    path: Array  # (genes,): the mean's recent moves, added up
    independent: bool

    @classmethod
    def of(cls, rows: Array, independent: bool) -> Self:
        return cls(_shortened(rows, independent), np.zeros(rows.shape[1]), independent)

    @property
    def variances(self) -> Array:
        return np.sum(self.rows**2, axis=0)

    @property
    def usual_spread(self) -> float:
        """Of one gene, where those before it are held still."""
        return float(np.median(np.abs(self.rows if self.independent else np.diag(self.rows))))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        if self.independent:
            return rng.standard_normal((count, len(self.path))) * self.rows
        return rng.standard_normal((count, len(self.rows))) @ self.rows

    def learn(self, ranked: Array) -> tuple[Self, Array]:
        """From the children's differences, the best first. Also gives the move of the mean."""
        n, selected = len(self.path), ranked[: len(ranked) // 2]
        weights = math.log((len(ranked) + 1) / 2) - np.log(np.arange(1, len(selected) + 1))
        weights /= weights.sum()
        donors = 1 / np.sum(weights**2)  # the effective number, μ_eff
        move = weights @ selected
        path_rate = (4 + donors / n) / (n + 4 + 2 * donors / n)
        path = (1 - path_rate) * self.path + math.sqrt(path_rate * (2 - path_rate) * donors) * move
        from_path = 2 / ((n + 1.3) ** 2 + donors)
        from_donors = min(HASTE * 2 * (donors - 1.75 + 1 / donors) / ((n + 2) ** 2 + donors), _FASTEST)
        kept = math.sqrt(1 - from_path - from_donors) * self.rows
        rows = np.vstack([kept, np.sqrt(from_donors * weights)[:, None] * selected, math.sqrt(from_path) * path])
        return replace(self, rows=_shortened(rows, self.independent).clip(-_WIDEST, _WIDEST), path=path), move

    def scaled(self, factor: float) -> Self:
        return replace(self, rows=factor * self.rows)

    def with_genes(self, count: int, spread: float) -> Self:
        new = np.pad(spread * np.eye(count), ((0, 0), (len(self.path), 0)))
        rows = np.vstack([np.pad(self.rows, ((0, 0), (0, count))), new])
        return replace(self, rows=_shortened(rows, self.independent), path=np.pad(self.path, (0, count)))

    def following(self, gene: int) -> Array:
        """How far each gene moves, on average, where this one moves by 1."""
        column, alone = self.rows[:, gene], (np.arange(len(self.path)) == gene).astype(float)
        return alone if self.independent or not column.any() else column @ self.rows / (column @ column)

    def without(self, gene: int, kept: list[int]) -> Self:
        """The differences that leave `gene` still, over the `kept` genes."""
        rows = (self.rows - np.outer(self.rows[:, gene], self.following(gene)))[:, kept]
        return replace(self, rows=_shortened(rows, self.independent), path=self.path[kept])


def _shortened(rows: Array, independent: bool) -> Array:
    """Fewer rows with the same DᵀD, or with the same diagonal of it."""
    if independent:
        return np.linalg.norm(rows, axis=0, keepdims=True)
    return np.asarray(np.linalg.qr(rows, "r"))
