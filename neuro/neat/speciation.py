"""Speciation, fitness sharing and survival."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from neuro.compiled.jit import in_place_kernel, inline
from neuro.neat.config import NEATConfig
from neuro.neat.genome import LINKS, NODES, Genome, Genomes, row


@inline
def _last_id(genome: Genome) -> int:
    last = genome.links[genome.counts[LINKS] - 1]["id"]
    return max(last, genome.nodes[genome.counts[NODES] - 1]["id"]) if genome.counts[NODES] else last


@inline
def _count_above(genes: NDArray[Any], count: int, gene_id: int) -> int:
    above = 0
    while above < count and genes[count - 1 - above]["id"] > gene_id:
        above += 1
    return above


@inline
def _distance(a: Genome, b: Genome, coefficients: tuple[float, float, float]) -> float:
    """δ = c1·E/n + c2·D/n + c3·mean|Δw|, over links and hidden nodes."""
    i = j = links = nodes = 0
    gap = 0.0
    while i < a.counts[LINKS] and j < b.counts[LINKS]:
        left, right = a.links[i]["id"], b.links[j]["id"]
        if left == right:
            links += 1
            gap += abs(a.links[i]["weight"] - b.links[j]["weight"])
        i, j = i + (left <= right), j + (right <= left)
    i = j = 0
    while i < a.counts[NODES] and j < b.counts[NODES]:
        left, right = a.nodes[i]["id"], b.nodes[j]["id"]
        nodes += left == right
        i, j = i + (left <= right), j + (right <= left)
    newer, horizon = (a, _last_id(b)) if _last_id(a) > _last_id(b) else (b, _last_id(a))
    excess = _count_above(newer.links, newer.counts[LINKS], horizon)
    excess += _count_above(newer.nodes, newer.counts[NODES], horizon)
    size_a, size_b = a.counts[NODES] + a.counts[LINKS], b.counts[NODES] + b.counts[LINKS]
    disjoint = size_a + size_b - 2 * (links + nodes) - excess
    c1, c2, c3 = coefficients
    return (c1 * excess + c2 * disjoint) / max(size_a, size_b) + c3 * gap / max(links, 1)


@in_place_kernel
def fill_distances(
    genomes: Genome,
    first: NDArray[np.int64],
    second: NDArray[np.int64],
    coefficients: tuple[float, float, float],
    distances: NDArray[np.float64],
) -> None:
    """Of each pair of rows."""
    for i in range(len(first)):
        distances[i] = _distance(row(genomes, first[i]), row(genomes, second[i]), coefficients)


def speciate(genomes: Genomes, config: NEATConfig, rng: Generator) -> NDArray[np.int64]:
    """Each genome's species: that of the first representative within the median distance."""
    size, arrays = len(genomes), genomes.arrays
    coefficients = config.excess, config.disjoint, config.weight_difference
    shuffled = rng.permutation(size)  # so that pairs and representatives are chosen at random
    sample = np.empty(size - 1)  # not all pairs, so that the time is linear in the size
    fill_distances(arrays, shuffled[:-1], shuffled[1:], coefficients, sample)
    sample.sort()
    species = np.empty(size, np.int64)
    _assign(arrays, shuffled, sample[len(sample) // 2], coefficients, species)
    return species


@in_place_kernel
def _assign(
    genomes: Genome,
    order: NDArray[np.int64],
    threshold: float,
    coefficients: tuple[float, float, float],
    species: NDArray[np.int64],
) -> None:
    """The species' representatives overwrite the start of `order`, which has been passed by then."""
    count = 0
    for place in range(len(order)):
        index = order[place]
        genome, match = row(genomes, index), 0
        while match < count and _distance(genome, row(genomes, order[match]), coefficients) > threshold:
            match += 1
        if match == count:
            order[count] = index
            count += 1
        species[index] = match


def survivors(species: NDArray[np.int64], places: int, pressure: float) -> NDArray[np.int64]:
    """Which `places` rows live on, of genomes sorted best first.

    Fitness comes from rank, since a cost has no natural zero. A species' shared fitness adds up to its
    members' mean fitness. Places go out in proportion to that, best members first, by the
    highest-averages (D'Hondt) rule, which needs no rounding and gives no species more than it can fill.
    """
    size = len(species)
    members = np.bincount(species)
    fitness = np.bincount(species, (1 - np.arange(size) / size) ** pressure)
    by_species = species.argsort(kind="stable")
    place_in_species = np.empty(size)
    place_in_species[by_species] = np.arange(1, size + 1) - (members.cumsum() - members).repeat(members)
    quotients = fitness[species] / members[species] / place_in_species
    quotients[0] = np.inf  # the champion
    return np.sort((-quotients).argsort(kind="stable")[:places])
