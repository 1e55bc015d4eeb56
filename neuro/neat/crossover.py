"""Crossover by innovation number."""

from numpy.random import Generator

from neuro.compiled.jit import inline
from neuro.neat.genome import LINKS, Genome, copy
from neuro.neat.operators import uniform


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
