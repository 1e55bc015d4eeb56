"""From genomes to networks that can run."""

import math

import numpy as np
from numba import intp
from numpy.typing import NDArray

from neuro.compiled.jit import helper, inline, kernel
from neuro.neat.genome import CHANGE, NODES, NOW, PREVIOUS, Genome, Genomes, link_ends, row
from neuro.network import Networks
from neuro.network.activations import LEAKY, LINEAR

_UNSEEN, _OPEN = -1, -2


def pack(genomes: Genomes) -> Networks:
    """Turn genomes into networks that can run.

    Disabled links, and nodes that reach no output, are left out.

    Parameters
    ----------
    genomes : Genomes
        Such as those from `NEAT.ask`, or `NEAT.population`.

    Returns
    -------
    Networks
        One network for each genome, in the same order. Its ``network(index)`` gives one of them, and its ``n_links``,
        of shape (n_genomes,), their sizes.
    """
    n_hidden, n_links = genomes.counts.sum(axis=0)
    n_nodes = n_hidden + len(genomes) * genomes.n_outputs
    n_delayed = np.count_nonzero(genomes.links["reads"])  # each may need a delay node, and a link to it and from it
    n_nodes, n_links = n_nodes + n_delayed, n_links + n_hidden + 2 * n_delayed
    networks = Networks(
        genomes.n_inputs,
        np.zeros(len(genomes) + 1, np.uint32),
        np.zeros(n_nodes, np.uint8),
        np.zeros(n_nodes + 1, np.uint32),
        np.zeros(n_links, np.uint32),
        np.zeros(n_links),
        np.zeros((len(genomes), genomes.n_outputs), np.uint32),
    )
    _pack(genomes.arrays, networks)
    return networks


@helper
def _incoming(genome: Genome, ends: NDArray[np.int64]) -> NDArray[np.int64]:
    """Linked lists of enabled links by target, oldest first: each link's next, then each node's first."""
    chain = np.empty(len(ends) + genome.n_fixed + genome.counts[NODES], np.int64)
    for i in range(len(chain)):
        chain[i] = -1
    for link in range(len(ends) - 1, -1, -1):
        if genome.links[link]["enabled"]:
            head = len(ends) + ends[link, 1]
            chain[link], chain[head] = chain[head], link
    return chain


@helper
def _order(genome: Genome, ends: NDArray[np.int64], chain: NDArray[np.int64]) -> tuple[NDArray[np.int64], int]:
    """Depth first from the outputs, a node after its sources: only a link that closes a cycle points back.

    Returns each node's value number with each value's node (2, nodes), and the number of values.
    """
    n_nodes = genome.n_fixed + genome.counts[NODES]
    table = np.empty((2, n_nodes), np.int64)
    stack = np.empty((2, n_nodes), np.int64)  # a node, and its next link to follow
    for node in range(n_nodes):
        table[0, node] = node if node < genome.n_sources else _UNSEEN
    count = genome.n_sources
    for output in range(genome.n_sources, genome.n_fixed):
        depth, visit = 0, output
        while True:
            if table[0, visit] == _UNSEEN:
                table[0, visit] = _OPEN
                stack[0, depth], stack[1, depth] = visit, chain[len(ends) + visit]
                depth += 1
            if depth == 0:
                break
            node, link = stack[0, depth - 1], stack[1, depth - 1]
            if link >= 0:
                visit, stack[1, depth - 1] = ends[link, 0], chain[link]
            else:
                table[0, node], table[1, count] = count, node
                count += 1
                depth -= 1
    return table, count


@inline
def _append(networks: Networks, n_links: int, source: int, weight: float) -> int:
    networks.source[n_links], networks.weight[n_links] = source, weight
    return n_links + 1


@kernel
def _pack(genomes: Genome, networks: Networks) -> None:
    n_nodes = n_links = intp(0)
    for index in range(len(genomes.counts)):
        genome = row(genomes, index)
        ends = link_ends(genome)
        chain = _incoming(genome, ends)
        table, n_values = _order(genome, ends, chain)
        n_delays = 0
        for value in range(genome.n_sources, n_values):
            node, activation, waits = table[1, value], LINEAR, False
            if node >= genome.n_fixed:
                gene = genome.nodes[node - genome.n_fixed]
                activation = gene["activation"]
                if gene["log_time_constant"]:
                    activation += LEAKY
                    n_links = _append(networks, n_links, value, math.exp(-gene["log_time_constant"]))
            link = chain[len(ends) + node]
            while link >= 0:
                if genome.links[link]["reads"] != PREVIOUS:
                    n_links = _append(networks, n_links, table[0, ends[link, 0]], genome.links[link]["weight"])
                waits |= genome.links[link]["reads"] != NOW
                link = chain[link]
            if waits:
                n_links = _append(networks, n_links, n_values + n_delays, 1.0)
                table[1, n_delays] = node  # an entry that has been used
                n_delays += 1
            networks.activation[n_nodes], networks.first_link[n_nodes + 1] = activation, n_links
            n_nodes += 1
        for delay in range(n_delays):
            link = chain[len(ends) + table[1, delay]]
            while link >= 0:
                reads, weight = genome.links[link]["reads"], genome.links[link]["weight"]
                if reads != NOW:
                    n_links = _append(
                        networks, n_links, table[0, ends[link, 0]], -weight if reads == CHANGE else weight
                    )
                link = chain[link]
            networks.activation[n_nodes], networks.first_link[n_nodes + 1] = LINEAR, n_links
            n_nodes += 1
        networks.first_node[index + 1] = n_nodes
        for output in range(genome.n_sources, genome.n_fixed):
            networks.outputs[index, output - genome.n_sources] = table[0, output]
