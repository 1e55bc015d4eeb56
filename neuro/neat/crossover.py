"""Crossover by innovation number."""

from numpy.random import Generator

from neuro.jit import inline
from neuro.neat.genome import LINKS, Genome, copy, find
from neuro.neat.operators import uniform


@inline
def cross(fitter: Genome, other: Genome, child: Genome, rng: Generator) -> None:
    """Matching genes come from either parent, the rest from the fitter."""
    copy(fitter, child)
    for i in range(child.counts[LINKS]):
        link = child.links[i]
        match = find(other.links, other.counts[LINKS], link["id"])
        if match >= 0 and uniform(rng) < 0.5:
            # The ends stay the fitter's: a changed activation renames a node but not its links.
            link["weight"], link["enabled"] = other.links[match]["weight"], other.links[match]["enabled"]
