"""One topology as a list of genes, so that a vector of numbers is a network. Values are numbered as in `Network`."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuro.neat.genome import LONGEST_MEMORY
from neuro.network import Network, Networks, Node
from neuro.network.graph import Topology

TIME = -1  # as a gene's source: the gene is ln τ of its target, which is leaky
Gene = tuple[int, int]  # source and target


@dataclass(frozen=True)
class Structure:
    n_inputs: int
    activations: tuple[str, ...]  # of the nodes
    outputs: tuple[int, ...]
    genes: tuple[Gene, ...]  # in the order of their birth
    gates: tuple[Gene, ...] = ()  # links that have no weight
    integrators: tuple[int, ...] = ()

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
        gates = tuple((node.gate, target) for target, node in network.numbered if node.gate is not None)
        integrators = tuple(target for target, node in network.numbered if node.integrates)
        structure = cls(network.n_inputs, activations, network.outputs, tuple(values), gates, integrators)
        return structure, np.array(list(values.values()))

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
        return len(self.genes) - len(self.leaky) + len(self.gates)

    @functools.cached_property
    def topology(self) -> Topology:
        return self._packed[0].topology

    def is_weight(self, gene: Gene) -> bool:
        """Neither a time constant nor the link from a delay node, which stays 1."""
        return TIME < gene[0] <= max(self.outputs)

    def network(self, vector: NDArray[np.float64]) -> Network:
        return self.networks(vector[None]).network(0)

    def networks(self, vectors: NDArray[np.float64]) -> Networks:
        template, order, times = self._packed
        weights = np.column_stack([vectors, np.ones(len(vectors))])[:, order]
        weights[:, times] = np.exp(-weights[:, times].clip(0.01, LONGEST_MEMORY))
        return template.variants(weights)

    @functools.cached_property
    def _packed(self) -> tuple[Networks, list[int], NDArray[np.bool_]]:
        """A template, the gene of each packed weight, and which are rates. A gate's 1 comes after the last gene."""
        gates = {target: source for source, target in self.gates}
        numbers = {gene: number for number, gene in enumerate(self.genes)}
        nodes, order = [], []
        for node, name in zip(self.nodes, self.activations, strict=True):
            sources = sorted(source for source, target in self.genes if target == node and source != TIME)
            links = tuple((source, 0.0) for source in sources)
            is_leaky = node in self.leaky
            nodes.append(Node(name, links, 2.0 if is_leaky else 1.0, gates.get(node), node in self.integrators))
            order += [numbers[TIME, node]] if is_leaky else []
            order += [len(self.genes)] if node in gates else []
            order += [numbers[source, node] for source in sources]
        times = np.isin(order, [numbers[TIME, node] for node in self.leaky])
        return Networks.of([Network(self.n_inputs, tuple(nodes), self.outputs)]), order, times

    def with_genes(self, genes: Iterable[Gene]) -> Self:
        return dataclasses.replace(self, genes=(*self.genes, *genes))

    def with_gate(self, source: int, target: int) -> Self:
        return dataclasses.replace(self, gates=(*self.gates, (source, target)))

    def with_node(self, place: int, activation: str, integrates: bool = False) -> Self:
        """With an unconnected node as value `place`."""
        moved = self._renumbered({value: value + (value >= place) for value in range(TIME, self.nodes.stop)})
        at = place - self.nodes.start
        activations = (*self.activations[:at], activation, *self.activations[at:])
        integrators = (*moved.integrators, place) if integrates else moved.integrators
        return dataclasses.replace(moved, activations=activations, integrators=integrators)

    def without(self, *indices: int) -> tuple[Self, list[int]]:
        """Without those genes, and the nodes that they cut off from the inputs or the outputs. Also the genes kept.

        A hidden product goes with either of its factors. An output does without its gate, and so does a node whose gate
        is an exponential, which is 1 once it has no links.
        """
        gone = set(indices)
        links = [gene for number, gene in enumerate(self.genes) if number not in gone and gene[0] != TIME]
        fed = _reached(range(self.nodes.start), links)
        gains = {node for node, name in zip(self.nodes, self.activations, strict=True) if name == "exp"}
        products = [(gate, target) for gate, target in self.gates if gate not in gains and target not in self.outputs]
        while dead := {target for gate, target in products if gate not in fed and target in fed}:
            links = [link for link in links if link[1] not in dead]
            fed = _reached(range(self.nodes.start), links)
        backwards = [(target, source) for source, target in (*links, *self.gates) if source in fed]
        useful = fed & _reached(self.outputs, backwards)
        nodes = [node for node in self.nodes if node in self.outputs or node in useful]
        numbers = {value: number for number, value in enumerate([TIME, *range(self.nodes.start), *nodes], TIME)}
        kept = [i for i, (s, t) in enumerate(self.genes) if i not in gone and s in numbers and t in numbers]
        activations = tuple(self.activations[node - self.nodes.start] for node in nodes)
        left = dataclasses.replace(self, activations=activations, genes=tuple(self.genes[i] for i in kept))
        return left._renumbered(numbers), kept

    def _renumbered(self, numbers: Mapping[int, int]) -> Self:
        """A gate or an integrator that has no number is dropped."""
        return dataclasses.replace(
            self,
            outputs=tuple(numbers[node] for node in self.outputs),
            genes=tuple((numbers[source], numbers[target]) for source, target in self.genes),
            gates=tuple((numbers[s], numbers[t]) for s, t in self.gates if s in numbers and t in numbers),
            integrators=tuple(numbers[node] for node in self.integrators if node in numbers),
        )


def _reached(first: Iterable[int], links: list[Gene]) -> set[int]:
    reached = set(first)
    while new := {target for source, target in links if source in reached} - reached:
        reached |= new
    return reached
