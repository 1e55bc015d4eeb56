"""A species that has one structure at a time. Its mean and its spread are kept by gene, and so outlive each change."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuro.io.config import parse
from neuro.neat.config import NEATConfig
from neuro.network import Network, Networks
from neuro.network.spare import possible_sources
from neuro.species.covariance import Covariance, Rates
from neuro.species.growth import Growing
from neuro.species.structure import TIME, Gene, Structure

Array = NDArray[np.float64]
FIRST_SPREAD = 0.2
MOST_LINKED = 400  # genes; with more, a full covariance would cost more than the problem
_C_MU_FACTOR = 3.0  # on CMA-ES's rank-μ rate, since a structure does not last long
_LARGEST_C_MU = 0.3
_LOOP_SPREAD = 0.3  # the share for a backward link, since a loop runs away at a gain of 1
_MOST_FOLLOWING = 2.0  # times a pruned gene's move; the covariance says little about so far a leap
_NEW_SPREAD = 1.4  # a new link's, over the usual one


@dataclass(frozen=True)
class Species:
    structure: Structure
    mean: Array
    covariance: Covariance
    births: NDArray[np.int64]  # each gene's, as the species' age

    @classmethod
    def of(cls, founder: Network, config: NEATConfig, spread: float = FIRST_SPREAD) -> Self:
        structure, mean = Structure.of(founder)
        spreads = spread * np.array([_share_of_spread(structure, gene) for gene in structure.genes])
        if len(mean) > MOST_LINKED:
            covariance = Covariance.of(spreads[None], independent=True)
        else:
            covariance = Covariance.of(_with_changes(structure, spreads, config.time_scale), independent=False)
        return cls(structure, mean, covariance, np.full(len(mean), -(2**31)))

    @property
    def network(self) -> Network:
        return self.structure.network(self.mean)

    def children(self, moves: Array) -> Networks:
        return self.structure.networks(self.mean + moves)

    def selected(self, ranked: Array, longest_memory: float = math.inf, haste: float = 1.0) -> Self:
        """`haste` is a factor on how fast the covariance learns."""
        rates = Rates.of(len(self.mean), len(ranked))
        rates = replace(rates, c1=haste * rates.c1, c_mu=haste * min(_C_MU_FACTOR * rates.c_mu, _LARGEST_C_MU))
        covariance, move = self.covariance.updated(ranked, rates)
        ceilings = [math.log(longest_memory) if source == TIME else math.inf for source, _ in self.structure.genes]
        return replace(self, mean=np.minimum(self.mean + move, ceilings), covariance=covariance)

    def with_links(
        self, count: int, config: NEATConfig, reserved: frozenset[int], age: int, rng: np.random.Generator
    ) -> Self:
        """New links have a weight of 0, so the network behaves as before."""
        structure = self.structure
        possible = possible_sources(structure.topology, reserved, config.recurrent and config.node_loop > 0)
        genes: set[Gene] = set()
        for target in rng.choice(structure.nodes, 8 * count).tolist():
            source = int(rng.choice(possible[target]))
            if len(genes) < count and (source, target) not in structure.genes:
                genes.add((source, target))
        return self.grown(Growing(structure.with_genes(sorted(genes)), np.pad(self.mean, (0, len(genes)))), age)

    def grown(self, growing: Growing, age: int) -> Self:
        count = len(growing.vector) - len(self.mean)
        covariance = self.covariance.with_genes(count, _NEW_SPREAD * self.covariance.usual_spread)
        return type(self)(*growing, covariance, np.append(self.births, np.full(count, age)))

    def removals(self, genes: Sequence[int]) -> Array:
        """For each of these, the move that takes its weight to 0 while the other genes make up for it."""
        ratios = np.array([self.covariance.following(gene) for gene in genes])
        return -self.mean[list(genes), None] * ratios.clip(-_MOST_FOLLOWING, _MOST_FOLLOWING)

    def without(self, gene: int) -> tuple[Self, list[int]]:
        """Also gives the genes that are kept."""
        structure, kept = self.structure.without(gene)
        mean = (self.mean + self.removals([gene])[0])[kept]
        return type(self)(structure, mean, self.covariance.without(gene, kept), self.births[kept]), kept

    def state(self) -> dict[str, Any]:
        return vars(self.covariance) | {"structure": self.structure, "mean": self.mean, "births": self.births}

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Self:
        structure = parse(Structure, state["structure"], "a species")
        rows, path, mean, births = (state[key] for key in ("rows", "path", "mean", "births"))
        shapes = {rows.shape[1:], path.shape, mean.shape, births.shape}
        if shapes != {(len(structure.genes),)} or not all(np.isfinite(each).all() for each in (rows, path, mean)):
            raise ValueError("a species does not have one finite number for each gene")
        if sorted(Structure.of(structure.network(mean))[0].genes) != sorted(structure.genes):
            raise ValueError("a species has an index out of range")
        return cls(structure, mean, Covariance(rows, path, bool(state["independent"])), births)


def _share_of_spread(structure: Structure, gene: Gene) -> float:
    source, target = gene
    if source < target:
        return 1.0
    return _LOOP_SPREAD if structure.is_weight(gene) else 0.0


def _with_changes(structure: Structure, spreads: Array, time_scale: float) -> Array:
    """Give the first rows. A delayed link moves against its plain twin, which weighs the change between them."""
    rows, numbers = np.diag(spreads), {gene: number for number, gene in enumerate(structure.genes)}
    readers = {source: target for source, target in structure.genes if source > max(structure.outputs)}
    for (source, target), number in numbers.items():
        if (twin := numbers.get((source, readers.get(target, TIME)))) is not None:
            rows[number, [number, twin]] = -time_scale * spreads[number], time_scale * spreads[number]
    return rows
