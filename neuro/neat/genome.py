"""Genomes as rows of fixed-capacity arrays, and the edits that mutations are made of.

Node ids run: inputs, bias, outputs, then hidden nodes. Only hidden nodes are stored. They and the links
take their ids (innovation numbers) from one counter, and each list stays in rising order of id.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numba import intp
from numpy.lib.recfunctions import require_fields
from numpy.typing import NDArray

from neuro.compiled.jit import inline, outlined
from neuro.network.activations import NAMES

# A node whose ln τ is 0 has no memory.
NODE = np.dtype([("id", "<i8"), ("activation", "<i8"), ("log_time_constant", "<f8"), ("integrates", "<i8")])
LINK = np.dtype(
    [("id", "<i8"), ("source", "<i8"), ("target", "<i8"), ("weight", "<f8"), ("enabled", "<i4"), ("reads", "<i4")]
)
# What a link reads of its source: x[t], x[t−1] or x[t] − x[t−1]. A gate's link multiplies its target by x[t].
NOW, PREVIOUS, CHANGE, GATE = range(4)
LONGEST_MEMORY = 14.0  # ln τ; float32 loses the steps of a slower node
NODES, LINKS = 0, 1  # columns of `counts`


class Genome(NamedTuple):
    """Views of one row of `Genomes`; or, with a leading axis, of all of them."""

    n_sources: int  # inputs and bias
    n_fixed: int  # those and the outputs
    nodes: NDArray[Any]
    links: NDArray[Any]
    counts: NDArray[np.int64]


class Scratch(NamedTuple):
    """Working memory for one genome at a time."""

    ends: NDArray[np.int64]  # (links, 2)
    chain: NDArray[np.int64]  # (links + nodes,)
    marks: NDArray[np.int64]  # (4, nodes)

    @classmethod
    def for_rows_of(cls, genomes: Genome) -> Self:
        n_nodes = genomes.n_fixed + genomes.nodes.shape[1]
        n_links = genomes.links.shape[1]
        return cls(*(np.empty(shape, np.int64) for shape in ((n_links, 2), n_links + n_nodes, (4, n_nodes))))


@dataclass(frozen=True)
class Genomes:
    """A population or a batch of children, with one row of each array for each genome.

    It has a length, and a slice of it is a `Genomes` that shares its memory.

    Parameters
    ----------
    n_inputs : int
        The number of inputs, not counting the bias.
    n_outputs : int
        The number of outputs.
    nodes : structured ndarray of shape (n_genomes, node_capacity)
        The hidden nodes, with the fields ``id``, ``activation``, ``log_time_constant`` and ``integrates``.
    links : structured ndarray of shape (n_genomes, link_capacity)
        The links, with the fields ``id``, ``source``, ``target``, ``weight``, ``enabled`` and ``reads``.
    counts : ndarray of int of shape (n_genomes, 2)
        How many of each row's nodes, and of its links, are in use.
    """

    n_inputs: int
    n_outputs: int
    nodes: NDArray[Any]
    links: NDArray[Any]
    counts: NDArray[np.int64]

    @classmethod
    def minimal(
        cls, n_inputs: int, n_outputs: int, weights: NDArray[np.float64], changes: NDArray[np.float64] | None = None
    ) -> Self:
        """Make genomes in which every input and the bias is joined to every output.

        Parameters
        ----------
        n_inputs : int
            The number of inputs, not counting the bias.
        n_outputs : int
            The number of outputs.
        weights : ndarray of shape (n_genomes, (n_inputs + 1) * n_outputs)
            For each output in turn, the weights from the inputs and then from the bias.
        changes : ndarray of shape (n_genomes, n_inputs * n_outputs), optional
            Likewise, the weights of further links that read each input's change.

        Returns
        -------
        Genomes
            They have no hidden nodes.
        """
        size, n_links = weights.shape
        links = np.zeros((size, n_links), LINK)
        links["source"] = np.tile(np.arange(n_inputs + 1), n_outputs)
        links["target"] = np.repeat(n_inputs + 1 + np.arange(n_outputs), n_inputs + 1)
        links["weight"], links["enabled"] = weights, 1
        if changes is not None:
            twins = links[:, links["source"][0] < n_inputs]
            twins["weight"], twins["reads"] = changes, CHANGE
            links, n_links = np.ascontiguousarray(np.hstack([links, twins])), n_links + changes.shape[1]
        links["id"] = n_inputs + 1 + n_outputs + np.arange(n_links)
        return cls(n_inputs, n_outputs, np.zeros((size, 0), NODE), links, np.tile([0, n_links], (size, 1)))

    @classmethod
    def restored(cls, n_inputs: int, n_outputs: int, genes: Mapping[str, Any]) -> Self:
        """Make genomes from saved arrays. A field that these lack is 0, which means no memory.

        Parameters
        ----------
        n_inputs : int
            The number of inputs, not counting the bias.
        n_outputs : int
            The number of outputs.
        genes : mapping
            The arrays ``nodes``, ``links`` and ``counts``.

        Returns
        -------
        Genomes
            They have not been checked.
        """
        nodes, links = require_fields(genes["nodes"], NODE), require_fields(genes["links"], LINK)
        return cls(n_inputs, n_outputs, nodes, links, genes["counts"])

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.n_inputs, self.n_outputs, self.nodes[rows], self.links[rows], self.counts[rows])

    def blank(self, size: int) -> Self:
        """Make empty genomes, with room for the largest of these after any one mutation.

        Parameters
        ----------
        size : int
            The number of genomes.

        Returns
        -------
        Genomes
            They have no nodes or links in use.
        """
        nodes, links = self.counts[:, NODES].max() + 1, self.counts[:, LINKS].max() + self.n_inputs + self.n_outputs + 4
        arrays = np.zeros((size, nodes), NODE), np.zeros((size, links), LINK), np.zeros((size, 2), np.int64)
        return type(self)(self.n_inputs, self.n_outputs, *arrays)

    @property
    def arrays(self) -> Genome:
        """What kernels take."""
        n_sources = self.n_inputs + 1
        return Genome(n_sources, n_sources + self.n_outputs, self.nodes, self.links, self.counts)

    def check(self, next_id: int) -> None:
        """Check that the genomes are safe for compiled code, which checks no bounds.

        Parameters
        ----------
        next_id : int
            The next innovation number. Every id must be below it.

        Raises
        ------
        ValueError
            If an array has the wrong type or shape, or an index is out of range.
        """
        shapes = [(a.dtype, a.ndim, len(a), a.flags.c_contiguous) for a in (self.nodes, self.links, self.counts)]
        if shapes != [(kind, 2, len(self), True) for kind in (NODE, LINK, np.int64)] or self.counts.shape[1] != 2:
            raise ValueError("the genomes' arrays have the wrong type or shape")
        if (self.counts < [0, 1]).any() or (self.counts > [self.nodes.shape[1], self.links.shape[1]]).any():
            raise ValueError("a genome's size is out of range")
        n_sources, n_fixed = self.arrays[:2]
        for nodes, links, (n_nodes, n_links) in zip(self.nodes, self.links, self.counts, strict=True):
            nodes, links = nodes[:n_nodes], links[:n_links]
            ids = np.concatenate([np.arange(n_fixed), nodes["id"]])
            if not (
                (np.diff(ids, append=next_id) > 0).all()
                and (np.diff(links["id"], append=next_id) > 0).all()
                and np.isin(links["source"], ids).all()
                and np.isin(links["target"], ids[n_sources:]).all()
                and np.isin(nodes["activation"], range(len(NAMES))).all()
                and np.isin(links["reads"], (NOW, PREVIOUS, CHANGE, GATE)).all()
                and ((nodes["log_time_constant"] >= 0) & (nodes["log_time_constant"] <= LONGEST_MEMORY)).all()
            ):
                raise ValueError("a genome has an index out of range")


@inline
def row(genomes: Genome, index: int) -> Genome:
    """Its views count no references, so neither may its caller."""
    n_sources, n_fixed, nodes, links, counts = genomes
    return Genome(n_sources, n_fixed, nodes[index], links[index], counts[index])


@inline
def copy(source: Genome, target: Genome) -> None:
    target.counts[NODES], target.counts[LINKS] = source.counts[NODES], source.counts[LINKS]
    for i in range(source.counts[NODES]):
        target.nodes[i] = source.nodes[i]
    for i in range(source.counts[LINKS]):
        target.links[i] = source.links[i]


@inline
def find(genes: NDArray[Any], count: int, gene_id: int) -> int:
    """Where a gene is among the first `count`, or −1."""
    low, span = 0, count
    while span > 1:  # a bisection with no branch to mispredict
        half = span >> 1
        low += half * (genes[low + half]["id"] <= gene_id)
        span -= half
    return low if count and genes[low]["id"] == gene_id else -1


@outlined
def find_ends(genome: Genome, ends: NDArray[np.int64]) -> None:
    """Fill `ends` with each link's source and target, as positions among all nodes rather than ids."""
    for i in range(genome.counts[LINKS]):
        for side in range(2):
            node = genome.links[i]["target"] if side else genome.links[i]["source"]
            if node >= genome.n_fixed:
                node = genome.n_fixed + find(genome.nodes, genome.counts[NODES], node)
            ends[i, side] = node


@outlined
def _new_id(counter: NDArray[np.int64]) -> int:
    counter[0] += 1
    return counter[0] - 1


@outlined
def append_link(genome: Genome, counter: NDArray[np.int64], source: int, target: int, weight: float) -> None:
    link = genome.links[genome.counts[LINKS]]
    link["id"], link["source"], link["target"] = _new_id(counter), source, target
    link["weight"], link["enabled"], link["reads"] = weight, 1, NOW
    genome.counts[LINKS] += 1


@outlined
def append_node(
    genome: Genome, counter: NDArray[np.int64], activation: int, log_time_constant: float, integrates: int
) -> int:
    node = genome.nodes[genome.counts[NODES]]
    node["id"], node["activation"], node["log_time_constant"] = _new_id(counter), activation, log_time_constant
    node["integrates"] = integrates
    genome.counts[NODES] += 1
    return node["id"]


@outlined
def delete_link(genome: Genome, index: int) -> None:
    genome.counts[LINKS] -= 1
    for i in range(index, genome.counts[LINKS]):
        genome.links[i] = genome.links[i + 1]


@outlined
def delete_node(genome: Genome, index: int) -> None:
    genome.counts[NODES] -= 1
    for i in range(index, genome.counts[NODES]):
        genome.nodes[i] = genome.nodes[i + 1]


@outlined
def reach(
    genome: Genome, ends: NDArray[np.int64], first: int, stop: int, against: int, reached: NDArray[np.int64]
) -> None:
    """Mark each node that nodes `first` to `stop` lead to or, with `against=1`, that leads to them."""
    for node in range(genome.n_fixed + genome.counts[NODES]):
        reached[node] = first <= node < stop
    grown = True
    while grown:
        grown = False
        for i in range(genome.counts[LINKS]):
            if reached[ends[i, against]] and not reached[ends[i, 1 - against]]:
                reached[ends[i, 1 - against]] = 1
                grown = True


@outlined
def prune(genome: Genome, scratch: Scratch) -> None:
    """Remove dangling hidden nodes, which lie on no path from an input to an output, and their links."""
    ends = scratch.ends
    fed = scratch.marks[0]
    used = scratch.marks[1]
    zero = intp(0)  # not a literal, for which Numba would compile `reach` again
    find_ends(genome, ends)
    reach(genome, ends, zero, genome.n_fixed, zero, fed)
    reach(genome, ends, zero, genome.n_fixed, zero + 1, used)
    for i in range(genome.counts[LINKS] - 1, -1, -1):
        if not (fed[ends[i, 0]] and used[ends[i, 1]]):
            delete_link(genome, i)
    for node in range(genome.n_fixed + genome.counts[NODES] - 1, genome.n_fixed - 1, -1):
        if not (fed[node] and used[node]):
            delete_node(genome, node - genome.n_fixed)
