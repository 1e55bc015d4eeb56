"""The K2 score of a Bayesian network, and hill climbing on it. `edges[i, j]` is true where i is a parent of j."""

import math

import numpy as np
from numpy.typing import NDArray

from neuro.jit import helper, kernel


@kernel
def family_score(data: NDArray[np.int64], values: int, edges: NDArray[np.bool_], child: int) -> float:
    """Σ over the parents' configurations j of log[(r − 1)! / (N_j + r − 1)! · Π_k N_jk!], with r = `values`."""
    configuration, size = np.zeros(len(data), np.int64), 1
    for parent in range(len(edges)):
        if edges[parent, child]:
            for row in range(len(data)):
                configuration[row] += size * data[row, parent]
            size *= values
    counts = np.zeros(size * values, np.int64)
    for row in range(len(data)):
        counts[configuration[row] * values + data[row, child]] += 1
    score = 0.0
    for j in range(size):
        total = 0
        for k in range(j * values, (j + 1) * values):
            total += counts[k]
            score += math.lgamma(counts[k] + 1.0)
        score += math.lgamma(float(values)) - math.lgamma(float(total + values))
    return score


@helper
def _leads_to(edges: NDArray[np.bool_], start: int, goal: int) -> bool:
    """By a path other than the edge start → goal itself."""
    seen, stack = np.zeros(len(edges), np.int64), np.zeros(len(edges) + 1, np.int64)
    stack[0], depth = start, 1
    while depth:
        depth -= 1
        node = stack[depth]
        for child in range(len(edges)):
            if edges[node, child] and not seen[child] and not (node == start and child == goal):
                seen[child], stack[depth] = 1, child
                depth += 1
    return seen[goal] == 1


@helper
def _update_gains(
    data: NDArray[np.int64], values: int, edges: NDArray[np.bool_], child: int, room: bool, gains: NDArray[np.float64]
) -> None:
    """What toggling each edge into `child` would add to the score. Without `room`, none can be added."""
    now = family_score(data, values, edges, child)
    for parent in range(len(edges)):
        gains[parent, child] = -np.inf
        if parent != child and (room or edges[parent, child]):
            edges[parent, child] = not edges[parent, child]
            gains[parent, child] = family_score(data, values, edges, child) - now
            edges[parent, child] = not edges[parent, child]


@kernel
def climb(data: NDArray[np.int64], values: int, max_parents: int, edges: NDArray[np.bool_]) -> None:
    """From empty `edges`, make the best addition, deletion or reversal until none raises the score."""
    n = len(edges)
    gains, parents = np.zeros(n * n).reshape((n, n)), np.zeros(n, np.int64)
    for child in range(n):
        _update_gains(data, values, edges, child, max_parents > 0, gains)
    while True:
        best, a, b, reverse = 1e-9, -1, -1, False
        for i in range(n):
            for j in range(n):
                if gains[i, j] > best and (edges[i, j] or not (edges[j, i] or _leads_to(edges, j, i))):
                    best, a, b, reverse = gains[i, j], i, j, False
                if edges[i, j] and gains[i, j] + gains[j, i] > best and not _leads_to(edges, i, j):
                    best, a, b, reverse = gains[i, j] + gains[j, i], i, j, True
        if a < 0:
            return
        for move in range(2 if reverse else 1):
            parent, child = (b, a) if move else (a, b)
            edges[parent, child] = not edges[parent, child]
            parents[child] += 1 if edges[parent, child] else -1
            _update_gains(data, values, edges, child, parents[child] < max_parents, gains)
