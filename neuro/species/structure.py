"""One topology as a list of genes, so that a vector of numbers is a network. Values are numbered as in `Network`."""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuro.neat.genome import LONGEST_MEMORY
from neuro.network import Network, Networks, Node

TIME = -1  # as a gene's source: the gene is ln τ of its target, which is leaky
Gene = tuple[int, int]  # source and target


@dataclass(frozen=True)
class Structure:
    n_inputs: int
    activations: tuple[str, ...]  # of the nodes
    outputs: tuple[int, ...]
    genes: tuple[Gene, ...]  # in the order of their birth

    @classmethod
    def of(cls, network: Network) -> tuple[Self, NDArray[np.float64]]:
        """A network's structure, and its vector. Parallel links become one."""
        values: dict[Gene, float] = {}
        for target, node in enumerate(network.nodes, start=network.n_inputs + 1):
            if node.time_constant > 1:
                values[TIME, target] = np.log(node.time_constant)
            for source, weight in node.links:
                values[source, target] = values.get((source, target), 0.0) + weight
        activations = tuple(node.activation for node in network.nodes)
        return cls(network.n_inputs, activations, network.outputs, tuple(values)), np.array(list(values.values()))

    @property
    def nodes(self) -> range:
        return range(self.n_inputs + 1, self.n_inputs + 1 + len(self.activations))

    @functools.cached_property
    def fan_in(self) -> Counter[int]:
        """Each node's number of links."""
        return Counter(target for source, target in self.genes if source != TIME)

    @functools.cached_property
    def leaky(self) -> list[int]:
        return [target for source, target in self.genes if source == TIME]

    @property
    def n_links(self) -> int:
        return len(self.genes) - len(self.leaky)

    def is_weight(self, gene: Gene) -> bool:
        """Neither a time constant nor the link from a delay node, which stays 1."""
        return TIME < gene[0] <= max(self.outputs)

    def network(self, vector: NDArray[np.float64]) -> Network:
        return self.networks(vector[None]).network(0)

    def networks(self, vectors: NDArray[np.float64]) -> Networks:
        template, order, times = self._packed
        weights = vectors[:, order]
        weights[:, times] = np.exp(-weights[:, times].clip(0.01, LONGEST_MEMORY))
        return template.variants(weights)

    @functools.cached_property
    def _packed(self) -> tuple[Networks, list[int], NDArray[np.bool_]]:
        order = sorted(range(len(self.genes)), key=lambda index: self.genes[index][::-1])
        genes, leaky = [self.genes[index] for index in order], self.leaky
        nodes = tuple(
            Node(name, tuple((s, 0.0) for s, t in genes if t == node and s != TIME), 2.0 if node in leaky else 1.0)
            for node, name in zip(self.nodes, self.activations, strict=True)
        )
        times = np.array([source == TIME for source, _ in genes], bool)
        return Networks.of([Network(self.n_inputs, nodes, self.outputs)]), order, times

    def with_genes(self, genes: Iterable[Gene]) -> Self:
        return type(self)(self.n_inputs, self.activations, self.outputs, (*self.genes, *genes))

    def with_node(self, place: int, activation: str) -> Self:
        """With an unconnected node as value `place`."""

        def moved(value: int) -> int:
            return value + 1 if value >= place else value

        at = place - self.nodes.start
        activations = (*self.activations[:at], activation, *self.activations[at:])
        genes = tuple((moved(source), moved(target)) for source, target in self.genes)
        return type(self)(self.n_inputs, activations, tuple(map(moved, self.outputs)), genes)

    def without(self, *indices: int) -> tuple[Self, list[int]]:
        """Without those genes, and the nodes that they cut off from the inputs or the outputs. Also the genes kept."""
        gone = set(indices)
        links = [gene for number, gene in enumerate(self.genes) if number not in gone and gene[0] != TIME]
        fed = _reached(range(self.nodes.start), links)
        useful = fed & _reached(self.outputs, [(target, source) for source, target in links])
        nodes = [node for node in self.nodes if node in self.outputs or node in useful]
        numbers = {value: number for number, value in enumerate([TIME, *range(self.nodes.start), *nodes], TIME)}
        kept = [i for i, (s, t) in enumerate(self.genes) if i not in gone and s in numbers and t in numbers]
        genes = tuple((numbers[self.genes[i][0]], numbers[self.genes[i][1]]) for i in kept)
        activations = tuple(self.activations[node - self.nodes.start] for node in nodes)
        return type(self)(self.n_inputs, activations, tuple(numbers[node] for node in self.outputs), genes), kept


def _reached(first: Iterable[int], links: list[Gene]) -> set[int]:
    reached = set(first)
    while new := {target for source, target in links if source in reached} - reached:
        reached |= new
    return reached
