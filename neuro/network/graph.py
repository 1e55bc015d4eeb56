"""Networks ready to run, and their one evaluator.

A network's values are numbered: the inputs, a bias of 1, then its nodes in the order in which they
are computed. Values are overwritten in place, so a link from an earlier value acts within the step, and
a link from the node itself or a later one (a backward link) reads the previous step.
"""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.compiled.elementary import clip
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, fill, load, store
from neuro.network.activations import NAMES, activate
from neuro.support.config import CHECKED, Count, Finite, Natural

VALUE_LIMIT = 1e3  # on every node, so that loops cannot overflow


@dataclass(frozen=True, config=CHECKED)
class Node:
    activation: str
    links: tuple[tuple[Natural, Finite], ...]  # (source value, weight)

    def __post_init__(self) -> None:
        if self.activation not in NAMES:
            raise ValueError(f"unknown activation {self.activation!r}; choose from {', '.join(NAMES)}")


@dataclass(frozen=True, config=CHECKED)
class Network:
    """One network. It is checked when made, since the evaluator checks no bounds."""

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
        numbered = enumerate(self.nodes, start=self.n_inputs + 1)
        return [(source, target, weight) for target, node in numbered for source, weight in node.links]


class Networks(NamedTuple):
    """Many networks over the same inputs, packed for compiled code like a sparse matrix."""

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
        links = [link for node in nodes for link in node.links]
        return cls(
            networks[0].n_inputs,
            np.cumsum([0, *(len(network.nodes) for network in networks)], dtype=np.uint32),
            np.array([NAMES.index(node.activation) for node in nodes], np.uint8),
            np.cumsum([0, *(len(node.links) for node in nodes)], dtype=np.uint32),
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

    @classmethod
    def variants(cls, network: Network, weights: NDArray[np.float64]) -> Self:
        """One topology with each row of `weights` (networks, links)."""
        one, copies = cls.of([network]), len(weights)
        return cls(
            one.n_inputs,
            np.arange(copies + 1, dtype=np.uint32) * np.uint32(len(network.nodes)),
            np.tile(one.activation, copies),
            np.cumsum(np.append(0, np.tile(np.diff(one.first_link), copies)), dtype=np.uint32),
            np.tile(one.source, copies),
            weights.reshape(copies * len(one.source)),
            np.tile(one.outputs, (copies, 1)),
        )

    def network(self, index: int) -> Network:
        nodes = []
        for node in range(self.first_node[index], self.first_node[index + 1]):
            links = slice(self.first_link[node], self.first_link[node + 1])
            pairs = zip(self.source[links].tolist(), self.weight[links].tolist(), strict=True)
            nodes.append(Node(NAMES[self.activation[node]], tuple(pairs)))
        return Network(self.n_inputs, tuple(nodes), tuple(self.outputs[index].tolist()))


@inline
def _weight(weights: NDArray[Any], link: int, template: Lanes) -> Lanes:
    if weights.ndim == 2:
        return load(weights, link, 0, template)
    return fill(template, weights[link])


@inline
def propagate(networks: Networks, index: int, values: NDArray[Any], column: int, template: Lanes) -> None:
    """One step of one network, on the lanes of `values` (values, lanes) that start at `column`.

    `template` gives only the width and precision of the lanes.
    """
    row = networks.n_inputs
    store(values, row, column, fill(template, 1.0))
    for node in range(networks.first_node[index], networks.first_node[index + 1]):
        total = fill(template, 0.0)
        for link in range(networks.first_link[node], networks.first_link[node + 1]):
            total += _weight(networks.weight, link, template) * load(values, networks.source[link], column, template)
        row += 1
        store(values, row, column, clip(activate(networks.activation[node], total), VALUE_LIMIT))
