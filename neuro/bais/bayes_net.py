"""A Bayesian network, learned by hill climbing on its K2 score. `edges[i, j]` is true where i is a parent of j."""

import math
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import helper, inline, kernel

Integers = NDArray[np.int64]


class Examples(NamedTuple):
    """The rows that are learned from, with room to count them."""

    genes: Integers  # (genes, rows), each from 0 to values − 1
    values: int
    log_factorials: NDArray[np.float64]
    cells: Integers  # each row's place in `counts`
    counts: Integers  # N_jk

    @classmethod
    def of(cls, data: Integers, values: int, max_parents: int) -> Self:
        log_factorials = np.array([math.lgamma(n + 1) for n in range(len(data) + values)])
        room = np.zeros(len(data), np.int64), np.zeros(values ** (max_parents + 1), np.int64)
        return cls(np.ascontiguousarray(data.T, np.int64), values, log_factorials, *room)


@inline
def family_score(sample: Examples, child: int, parents: Integers) -> float:
    """Σ over the parents' configurations j of log[(r − 1)! / (N_j + r − 1)! · Π_k N_jk!], with r = `values`."""
    genes, values, log_factorials, cells, counts = sample
    for row in range(len(cells)):
        cells[row] = genes[child, row]
    size = values
    for parent in parents:
        for row in range(len(cells)):
            cells[row] += size * genes[parent, row]
        size *= values
    for cell in range(size):
        counts[cell] = 0
    for cell in cells:
        counts[cell] += 1
    score = 0.0
    for first in range(0, size, values):
        total = 0
        for cell in range(first, first + values):
            total += counts[cell]
            score += log_factorials[counts[cell]]
        score += log_factorials[values - 1] - log_factorials[total + values - 1]
    return score


@inline
def _toggle(parents: Integers, parent: int, result: Integers) -> int:
    """Copy `parents` to `result`, without `parent` if it is there and else with it. Returns how many that makes."""
    count = 0
    for other in parents:
        if other != parent:
            result[count] = other
            count += 1
    if count < len(parents):
        return count
    result[count] = parent
    return count + 1


@inline
def _leads_to(parents: Integers, degrees: Integers, start: int, goal: int, seen: Integers, stack: Integers) -> bool:
    """By a path other than the edge start → goal itself. The search goes up from `goal`, since parents are few."""
    for node in range(len(seen)):
        seen[node] = 0
    stack[0], depth = goal, 1
    while depth and not seen[start]:
        depth -= 1
        node = stack[depth]
        for parent in parents[node, : degrees[node]]:
            if not seen[parent] and not (parent == start and node == goal):
                seen[parent], stack[depth] = 1, parent
                depth += 1
    return seen[start] == 1


@helper
def _update_gains(
    sample: Examples, child: int, parents: Integers, max_parents: int, gains: NDArray[np.float64]
) -> None:
    """What toggling each edge into `child` would add to the score."""
    now, changed = family_score(sample, child, parents), np.zeros(max_parents + 1, np.int64)
    for parent in range(len(gains)):
        count = _toggle(parents, parent, changed)
        allowed = parent != child and count <= max_parents
        gains[parent, child] = family_score(sample, child, changed[:count]) - now if allowed else -np.inf


@kernel
def climb(sample: Examples, max_parents: int, edges: NDArray[np.bool_]) -> None:
    """From empty `edges`, make the best addition, deletion or reversal until none raises the score."""
    n = len(edges)
    gains, degrees = np.zeros(n * n).reshape((n, n)), np.zeros(n, np.int64)
    parents = np.zeros(n * (max_parents + 1), np.int64).reshape((n, max_parents + 1))
    seen, stack = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for child in range(n):
        _update_gains(sample, child, parents[child, :0], max_parents, gains)
    while True:
        best, a, b, reverse = 1e-9, -1, -1, False
        for i in range(n):
            for j in range(n):
                gain = gains[i, j]
                if not edges[i, j]:
                    if gain > best and not edges[j, i] and not _leads_to(parents, degrees, j, i, seen, stack):
                        best, a, b, reverse = gain, i, j, False
                    continue
                if gain > best:
                    best, a, b, reverse = gain, i, j, False
                if gain + gains[j, i] > best and not _leads_to(parents, degrees, i, j, seen, stack):
                    best, a, b, reverse = gain + gains[j, i], i, j, True
        if a < 0:
            return
        for move in range(2 if reverse else 1):
            parent, child = (b, a) if move else (a, b)
            edges[parent, child] = not edges[parent, child]
            degrees[child] = _toggle(parents[child, : degrees[child]], parent, parents[child])
            _update_gains(sample, child, parents[child, : degrees[child]], max_parents, gains)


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
        climb(Examples.of(data, values, max_parents), max_parents, edges)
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
