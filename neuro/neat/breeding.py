"""A generation's children: selection, crossover and one mutation each."""

import numpy as np
from numba import intp
from numpy.random import Generator
from numpy.typing import NDArray

from neuro.compiled.jit import in_place_kernel, inline, kernel, outlined
from neuro.neat import mutation
from neuro.neat.genome import LINKS, Genome, Scratch, copy, prune, row
from neuro.neat.mutation import mutate_by_difference
from neuro.neat.operators import Operators, pick, uniform


@inline
def cross(fitter: Genome, other: Genome, child: Genome, rng: Generator) -> None:
    """Matching genes come from either parent, the rest from the fitter."""
    copy(fitter, child)
    match, last = 0, other.counts[LINKS] - 1
    for i in range(child.counts[LINKS]):
        link = child.links[i]
        while match < last and other.links[match]["id"] < link["id"]:  # both lists rise
            match += 1
        if other.links[match]["id"] == link["id"] and uniform(rng) < 0.5:
            # The ends stay the fitter's: a changed activation renames a node but not its links.
            link["weight"], link["enabled"] = other.links[match]["weight"], other.links[match]["enabled"]


_DRAWS = 20  # a mutation with nothing to act on is drawn again, this often at most


@outlined
def _mutate(
    child: Genome,
    parents: Genome,
    current: int,
    counter: NDArray[np.int64],
    operators: Operators,
    rng: Generator,
    scratch: Scratch,
) -> bool:
    draw, odds = uniform(rng), operators.cumulative_odds
    if draw < odds[0]:
        return mutation.add_connection(child, counter, operators, rng, scratch)
    if draw < odds[1]:
        return mutation.change_activation(child, counter, operators, rng)
    if draw < odds[2]:
        removed = mutation.remove_connection(child, rng)
        if removed:
            prune(child, scratch)  # no other mutation can leave a node dangling
        return removed
    if draw < odds[3]:
        return mutation.merge_connections(child, rng)
    if draw < odds[4]:
        return mutation.add_node(child, counter, operators, rng)
    if draw < odds[5]:
        return mutation.mutate_weights(child, operators, rng)
    return mutate_by_difference(child, parents, current, operators, rng)


@kernel
def breed(
    parents: Genome,
    children: Genome,
    counter: NDArray[np.int64],
    operators: Operators,
    rng: Generator,
    scratch: Scratch,
) -> int:
    """Fill `children` from `parents`, which are sorted best first. Returns how many were kept."""
    return _breed(parents, children, counter, operators, rng, scratch)  # an in-place kernel would never release `rng`


@outlined
def _breed(
    parents: Genome,
    children: Genome,
    counter: NDArray[np.int64],
    operators: Operators,
    rng: Generator,
    scratch: Scratch,
) -> int:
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
            if _mutate(child, parents, current, counter, operators, rng, scratch):
                break
        if child.counts[LINKS] <= operators.max_connections:
            kept += 1
    return kept


@in_place_kernel
def gather(parents: Genome, children: Genome, chosen: NDArray[np.int64], target: Genome) -> None:
    """Copy the `chosen` rows of parents and children, counted as one list, into `target`."""
    size = len(parents.counts)
    for i in range(len(chosen)):
        copy(row(parents, chosen[i]) if chosen[i] < size else row(children, chosen[i] - size), row(target, i))
