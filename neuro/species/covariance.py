"""The covariance of a search's samples, and CMA-ES's update of it. Equations are Hansen's (arXiv:1604.00772).

It is kept as a factor: C = DᵀD. A sample is then the mean plus a random mix of D's rows, which are differences that
selection favoured, and a gene is added or removed without a decomposition that could fail.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
_WIDEST = 1e6  # a gene's spread; a cost with no minimum would take it to infinity


@dataclass(frozen=True)
class Rates:
    weights: Array  # of the better half of the samples, the best first
    mu_eff: float  # the number of samples that those weights are worth
    c_c: float  # how fast the path fades
    c1: float  # of the rank-one update, from the path
    c_mu: float  # of the rank-μ update, from the selected samples

    @classmethod
    def of(cls, n: int, samples: int) -> Self:
        """Give the default rates for `n` dimensions."""
        weights = math.log((samples + 1) / 2) - np.log(np.arange(1, samples // 2 + 1))  # eq. 49
        weights /= weights.sum()
        mu_eff = 1 / np.sum(weights**2)  # eq. 8
        c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # eq. 56
        c1 = 2 / ((n + 1.3) ** 2 + mu_eff)  # eq. 57
        c_mu = min(1 - c1, 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))  # eq. 58
        return cls(weights, mu_eff, c_c, c1, c_mu)


@dataclass(frozen=True)
class Covariance:
    rows: Array  # D: (rows, genes). Where genes move independently, the one row has their spreads
    path: Array  # p_c: (genes,), the mean's recent moves added up
    independent: bool

    @classmethod
    def of(cls, rows: Array, independent: bool) -> Self:
        return cls(_shortened(rows, independent), np.zeros(rows.shape[1]), independent)

    @property
    def variances(self) -> Array:
        return np.sum(self.rows**2, axis=0)

    @property
    def usual_spread(self) -> float:
        """The median spread of a gene, where those before it are held still."""
        return float(np.median(np.abs(self.rows if self.independent else np.diag(self.rows))))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        if self.independent:
            return rng.standard_normal((count, len(self.path))) * self.rows
        return rng.standard_normal((count, len(self.rows))) @ self.rows

    def updated(self, ranked: Array, rates: Rates) -> tuple[Self, Array]:
        """Learn from the samples' moves, the best first. Return the new covariance and the move of the mean."""
        selected = ranked[: len(rates.weights)]
        move = rates.weights @ selected  # eq. 41
        path = (1 - rates.c_c) * self.path + math.sqrt(rates.c_c * (2 - rates.c_c) * rates.mu_eff) * move  # eq. 45
        # Stacking factors adds their covariances, so these are the three terms of eq. 47.
        kept = math.sqrt(max(1 - rates.c1 - rates.c_mu, 0.0)) * self.rows
        rank_mu = np.sqrt(rates.c_mu * rates.weights)[:, None] * selected
        rank_one = math.sqrt(rates.c1) * path
        rows = _shortened(np.vstack([kept, rank_mu, rank_one]), self.independent)
        return replace(self, rows=rows.clip(-_WIDEST, _WIDEST), path=path), move

    def scaled(self, factor: float) -> Self:
        return replace(self, rows=factor * self.rows)

    def with_genes(self, count: int, spread: float) -> Self:
        new = np.pad(spread * np.eye(count), ((0, 0), (len(self.path), 0)))
        rows = np.vstack([np.pad(self.rows, ((0, 0), (0, count))), new])
        return replace(self, rows=_shortened(rows, self.independent), path=np.pad(self.path, (0, count)))

    def following(self, gene: int) -> Array:
        """Give how far each gene moves, on average, where this one moves by 1."""
        column = self.rows[:, gene]
        if self.independent or not column.any():
            return (np.arange(len(self.path)) == gene).astype(float)
        return column @ self.rows / (column @ column)

    def without(self, gene: int, kept: list[int]) -> Self:
        """Give the covariance of the `kept` genes, where `gene` is held still."""
        rows = (self.rows - np.outer(self.rows[:, gene], self.following(gene)))[:, kept]
        return replace(self, rows=_shortened(rows, self.independent), path=self.path[kept])


def _shortened(rows: Array, independent: bool) -> Array:
    """Give fewer rows with the same DᵀD, or with the same diagonal of it."""
    if independent:
        return np.linalg.norm(rows, axis=0, keepdims=True)
    return np.asarray(np.linalg.qr(rows, "r"))
