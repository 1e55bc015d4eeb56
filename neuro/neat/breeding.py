"""A generation's children: selection, crossover and one mutation each."""

import numpy as np
from numba import intp
from numpy.random import Generator
from numpy.typing import NDArray

from neuro.compiled.jit import borrowed, helper, kernel
from neuro.neat import mutation
from neuro.neat.crossover import cross
from neuro.neat.dbm import mutate_by_difference
from neuro.neat.genome import LINKS, Genome, borrow, copy, prune, row
from neuro.neat.operators import Operators, pick, uniform

_DRAWS = 20  # a mutation with nothing to act on is drawn again, this often at most


@helper
def _mutate(
    child: Genome, parents: Genome, current: int, counter: NDArray[np.int64], operators: Operators, rng: Generator
) -> bool:
    draw, odds = uniform(rng), operators.cumulative_odds
    if draw < odds[0]:
        return mutation.add_connection(child, counter, operators, rng)
    if draw < odds[1]:
        return mutation.change_activation(child, counter, operators, rng)
    if draw < odds[2]:
        removed = mutation.remove_connection(child, rng)
        if removed:
            prune(child)  # no other mutation can leave a node dangling
        return removed
    if draw < odds[3]:
        return mutation.merge_connections(child, rng)
    if draw < odds[4]:
        return mutation.add_node(child, counter, operators, rng)
    if draw < odds[5]:
        return mutation.mutate_weights(child, operators, rng)
    return mutate_by_difference(child, parents, current, operators, rng)


@kernel
def breed(parents: Genome, children: Genome, counter: NDArray[np.int64], operators: Operators, rng: Generator) -> int:
    """Fill `children` from `parents`, which are sorted best first. Returns how many were kept."""
    parents, counter = borrow(parents), borrowed(counter)
    size = len(parents.counts)
    kept = intp(0)
    for current in range(size):
        child = row(children, kept)
        if uniform(rng) < operators.crossover:
            mate = min(pick(rng, size), pick(rng, size))  # a tournament of 2
            cross(row(parents, min(current, mate)), row(parents, max(current, mate)), child, rng)
        else:
            copy(row(parents, current), child)
        for _ in range(_DRAWS):
            if _mutate(child, parents, current, counter, operators, rng):
                break
        if child.counts[LINKS] <= operators.max_connections:
            kept += 1
    return int(kept)


@kernel
def gather(parents: Genome, children: Genome, chosen: NDArray[np.int64], target: Genome) -> None:
    """Copy the `chosen` rows of parents and children, counted as one list, into `target`."""
    size = len(parents.counts)
    for i in range(len(chosen)):
        copy(row(parents, chosen[i]) if chosen[i] < size else row(children, chosen[i] - size), row(target, i))
