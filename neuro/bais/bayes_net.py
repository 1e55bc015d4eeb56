"""A Bayesian network over vectors of small integers."""

from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuro.bais.k2 import Sample, climb


@dataclass(frozen=True)
class BayesNet:
    data: NDArray[np.int64]  # (rows, genes), each from 0 to values − 1
    values: int
    edges: NDArray[np.bool_]  # (parent, child)

    @classmethod
    def learn(cls, data: NDArray[np.int64], values: int, max_parents: int) -> Self:
        data = np.array(data, np.int64)
        if data.min() < 0 or data.max() >= values:  # the kernels check no bounds
            raise ValueError(f"a gene is out of range 0 to {values - 1}")
        edges = np.zeros((data.shape[1],) * 2, bool)
        climb(Sample.of(data, values, max_parents), max_parents, edges)
        return cls(data, values, edges)

    def sample(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """In ancestral order, from the posterior means under K2's prior: (N_jk + 1) / (N_j + r)."""
        parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(self.edges.T)}
        samples = np.zeros((count, len(parents)), np.int64)
        for child in TopologicalSorter(parents).static_order():
            given = parents[child]
            place = self.values ** np.arange(len(given))
            counts = np.ones((self.values ** len(given), self.values))
            np.add.at(counts, (self.data[:, given] @ place, self.data[:, child]), 1)
            cumulative = counts.cumsum(axis=1)[samples[:, given] @ place]
            samples[:, child] = (rng.random((count, 1)) * cumulative[:, -1:] >= cumulative).sum(axis=1)
        return samples
