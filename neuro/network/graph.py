"""Networks: one that is checked, its topology, and many that are packed for compiled code.

A network's values are numbered: the inputs, a bias of 1, then its nodes in the order in which they
are computed. Values are overwritten in place, so a link from an earlier value acts within the step, and
a link from the node itself or a later one (a backward link) reads the previous step.

A node that comes after every output can act only on the next step. Such a *delay node* is how a link reads the
previous step without closing a cycle: it sums the delayed links of one target, which reads it with a weight of 1.

A *product node* multiplies its activation by another value, its *gate*. That is usually a node too, and the result is
then the product of two sums. The gate counts as a link with a weight of 1.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.io.config import CHECKED, Count, Finite, Natural
from neuro.io.files import PathLike
from neuro.network.activations import GATED, INTEGRATES, LEAKY, NAMES


@dataclass(frozen=True, config=CHECKED)
class Node:
    activation: str
    links: tuple[tuple[Natural, Finite], ...]  # (source value, weight)
    time_constant: Annotated[Finite, Field(ge=1)] = 1.0  # τ, in steps: value += (activation(Σ) − value) / τ
    gate: Natural | None = None
    integrates: bool = False  # value += activation(Σ) / τ, so that it forgets nothing

    def __post_init__(self) -> None:
        if self.activation not in NAMES:
            raise ValueError(f"unknown activation {self.activation!r}; choose from {', '.join(NAMES)}")
        if self.integrates and self.time_constant == 1:
            raise ValueError("a node that integrates needs a time_constant above 1")

    @property
    def gate_links(self) -> tuple[tuple[int, float], ...]:
        return () if self.gate is None else ((self.gate, 1.0),)

    @property
    def code(self) -> int:
        """Its packed activation."""
        flags = GATED * (self.gate is not None) + INTEGRATES * self.integrates + LEAKY * (self.time_constant > 1)
        return NAMES.index(self.activation) + flags

    def renumbered(self, numbers: Mapping[int, int] | Sequence[int]) -> Self:
        links = tuple((numbers[source], weight) for source, weight in self.links)
        return dataclasses.replace(self, links=links, gate=None if self.gate is None else numbers[self.gate])


@dataclass(frozen=True, config=CHECKED)
class Network:
    """One network. It is checked when made, since the interpreter checks no bounds."""

    n_inputs: Count
    nodes: tuple[Node, ...]
    outputs: Annotated[tuple[Natural, ...], Field(min_length=1)]

    def __post_init__(self) -> None:
        last = self.n_values - 1
        for source, target, _ in self.links:
            if source > last:
                raise ValueError(f"a link into value {target} has source {source}, out of range 0 to {last}")
        for output in self.outputs:
            if not self.n_inputs < output <= last:
                raise ValueError(f"output {output} is out of range: it is not the number of a node")

    @property
    def n_values(self) -> int:
        return self.n_inputs + 1 + len(self.nodes)

    @property
    def links(self) -> list[tuple[int, int, float]]:
        """(source, target, weight) of every link. It is backward where source ≥ target."""
        return [
            (source, target, weight)
            for target, node in self.numbered
            for source, weight in node.gate_links + node.links
        ]

    @property
    def numbered(self) -> list[tuple[int, Node]]:
        """Each node, after the number of its value."""
        return list(enumerate(self.nodes, start=self.n_inputs + 1))

    @property
    def output_gate(self) -> int | None:
        """That of the first output."""
        return dict(self.numbered)[self.outputs[0]].gate

    @property
    def integrators(self) -> list[int]:
        return [value for value, node in self.numbered if node.integrates]

    @property
    def remembers(self) -> bool:
        leaks = any(node.time_constant > 1 for node in self.nodes)
        return leaks or any(source >= target for source, target, _ in self.links)

    @property
    def topology(self) -> "Topology":
        return Networks.of([self]).topology

    def feeding(self, values: Iterable[int]) -> set[int]:
        """These values, and all that they depend on."""
        reached, links = set(values), self.links
        while new := {source for source, target, _ in links if target in reached} - reached:
            reached |= new
        return reached

    def without_unread(self) -> Self:
        """Without the nodes that no output depends on."""
        kept = sorted(self.feeding(self.outputs) | set(range(self.n_inputs + 1)))
        numbers = {value: number for number, value in enumerate(kept)}
        nodes = (node.renumbered(numbers) for value, node in self.numbered if value in numbers)
        return type(self)(self.n_inputs, tuple(nodes), tuple(numbers[value] for value in self.outputs))

    def reading(self, places: Sequence[int], n_inputs: int) -> Self:
        """As a network of `n_inputs`, among which its own inputs have these places."""
        numbers = [*places, *range(n_inputs, n_inputs + 1 + len(self.nodes))]
        nodes = (node.renumbered(numbers) for node in self.nodes)
        return type(self)(n_inputs, tuple(nodes), tuple(numbers[value] for value in self.outputs))

    def equations(self, digits: int = 6) -> str:
        """As a page of text, with the inputs x0, x1, … and the outputs y0, y1, …, to so many significant digits."""
        from neuro.network.equations import network_page

        return network_page(self, None, None, digits)

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """As C or Python, by the path's ending."""
        from neuro.network.code import Code

        code = Code(path)
        code.add_network(self)
        code.write("neuro.network/network", overwrite, network=self)

    def without_memory(self) -> Self:
        """As it acts in its first step, but with no leaky node's contribution."""
        nodes = (
            dataclasses.replace(node, links=tuple(link for link in node.links if link[0] < target))
            if node.time_constant == 1 and (node.gate or 0) < target
            else Node("linear", ())
            for target, node in self.numbered
        )
        return type(self)(self.n_inputs, tuple(nodes), self.outputs)

    def with_constants(self, values: Mapping[int, float]) -> Self:
        """With these nodes held at these values."""
        nodes = (Node("linear", ((self.n_inputs, values[n]),)) if n in values else node for n, node in self.numbered)
        return type(self)(self.n_inputs, tuple(nodes), self.outputs)


class Unit(NamedTuple):
    """A node without its numbers."""

    activation: str
    is_leaky: bool  # whether it has a time constant
    sources: tuple[int, ...]
    gate: int | None = None
    integrates: bool = False

    @classmethod
    def unpacked(cls, code: int, sources: Sequence[int]) -> Self:
        is_leaky, is_gated = bool(code & LEAKY), bool(code & GATED)
        gate = sources[is_leaky] if is_gated else None
        return cls(NAMES[code % GATED], is_leaky, tuple(sources[is_leaky + is_gated :]), gate, bool(code & INTEGRATES))

    @property
    def n_leading(self) -> int:
        """The packed links that come before its sum's."""
        return self.is_leaky + (self.gate is not None)

    @property
    def blank(self) -> Node:
        return self.weighted([0.5] * self.n_leading + [0.0] * len(self.sources))

    def weighted(self, packed_weights: Sequence[float]) -> Node:
        links = tuple(zip(self.sources, packed_weights[self.n_leading :], strict=True))
        return Node(self.activation, links, 1 / packed_weights[0] if self.is_leaky else 1.0, self.gate, self.integrates)


class Topology(NamedTuple):
    """A network without its numbers."""

    n_inputs: int
    nodes: tuple[Unit, ...]
    outputs: tuple[int, ...]

    @property
    def numbered(self) -> list[tuple[int, Unit]]:
        return list(enumerate(self.nodes, start=self.n_inputs + 1))

    def node_names(self, outputs: Sequence[str]) -> list[str]:
        """h1, h2 and so on for the hidden nodes."""
        given, hidden = dict(zip(self.outputs, outputs, strict=True)), itertools.count(1)
        return [given.get(value) or f"h{next(hidden)}" for value, _ in self.numbered]


class Networks(NamedTuple):
    """Many networks over the same inputs, packed for compiled code like a sparse matrix.

    A leaky node has LEAKY added to its activation, and an extra first link, from itself, whose weight is 1/τ.
    A product node has GATED added, and its next link is from its gate.
    """

    n_inputs: int
    first_node: NDArray[np.uint32]  # (networks + 1,)
    activation: NDArray[np.uint8]  # (nodes,)
    first_link: NDArray[np.uint32]  # (nodes + 1,)
    source: NDArray[np.uint32]  # (links,)
    weight: NDArray[np.floating[Any]]  # (links,), or (links, lanes) where networks are fused
    outputs: NDArray[np.uint32]  # (networks, outputs)

    @classmethod
    def of(cls, networks: Sequence[Network]) -> Self:
        nodes = [node for network in networks for node in network.nodes]
        incoming = [
            ((value, 1 / node.time_constant),) * (node.time_constant > 1) + node.gate_links + node.links
            for network in networks
            for value, node in network.numbered
        ]
        links = [link for each in incoming for link in each]
        return cls(
            networks[0].n_inputs,
            np.cumsum([0, *(len(network.nodes) for network in networks)], dtype=np.uint32),
            np.array([node.code for node in nodes], np.uint8),
            np.cumsum([0, *map(len, incoming)], dtype=np.uint32),
            np.array([source for source, _ in links], np.uint32),
            np.array([weight for _, weight in links], np.float64),
            np.array([network.outputs for network in networks], np.uint32),
        )

    @property
    def size(self) -> int:
        return len(self.outputs)

    @property
    def n_values(self) -> int:
        """Values that the largest network needs."""
        return self.n_inputs + 1 + int((self.first_node[1:] - self.first_node[:-1]).max(initial=0))

    @property
    def n_links(self) -> NDArray[np.uint32]:
        bounds = self.first_link[self.first_node]
        return bounds[1:] - bounds[:-1]

    @property
    def topology(self) -> Topology:
        """That of the first network."""
        codes = self.activation[: self.first_node[1]].tolist()
        bounds = self.first_link[: len(codes) + 1].tolist()
        sources = self.source[: bounds[-1]].tolist()
        nodes = (
            Unit.unpacked(code, sources[first:stop])
            for code, (first, stop) in zip(codes, itertools.pairwise(bounds), strict=True)
        )
        return Topology(self.n_inputs, tuple(nodes), tuple(self.outputs[0].tolist()))

    def variants(self, weights: NDArray[np.float64]) -> Self:
        """This one network's topology with each row of `weights` (networks, links)."""
        copies = np.arange(len(weights) + 1, dtype=np.uint32)
        first_links = self.first_link[:-1] + copies[:, None] * np.uint32(len(self.source))
        return type(self)(
            self.n_inputs,
            copies * np.uint32(len(self.activation)),
            self.activation[None].repeat(len(weights), 0).ravel(),
            first_links.ravel()[: len(weights) * len(self.activation) + 1],
            self.source[None].repeat(len(weights), 0).ravel(),
            weights.ravel(),
            self.outputs.repeat(len(weights), 0),
        )

    def network(self, index: int) -> Network:
        nodes = []
        for node in range(self.first_node[index], self.first_node[index + 1]):
            links = slice(self.first_link[node], self.first_link[node + 1])
            unit = Unit.unpacked(int(self.activation[node]), self.source[links].tolist())
            nodes.append(unit.weighted(self.weight[links].tolist()))
        return Network(self.n_inputs, tuple(nodes), tuple(self.outputs[index].tolist()))
