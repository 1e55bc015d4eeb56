"""From genomes to networks that can run."""

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import helper, kernel
from neuro.neat.genome import NODES, Genome, Genomes, link_ends, row
from neuro.network import Networks
from neuro.network.activations import LINEAR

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


@kernel
def _pack(genomes: Genome, networks: Networks) -> None:
    n_nodes = n_links = 0
    for index in range(len(genomes.counts)):
        genome = row(genomes, index)
        ends = link_ends(genome)
        chain = _incoming(genome, ends)
        table, n_values = _order(genome, ends, chain)
        for value in range(genome.n_sources, n_values):
            node = table[1, value]
            link = chain[len(ends) + node]
            while link >= 0:
                networks.source[n_links] = table[0, ends[link, 0]]
                networks.weight[n_links] = genome.links[link]["weight"]
                n_links += 1
                link = chain[link]
            hidden = node - genome.n_fixed
            networks.activation[n_nodes] = genome.nodes[hidden]["activation"] if hidden >= 0 else LINEAR
            n_nodes += 1
            networks.first_link[n_nodes] = n_links
        networks.first_node[index + 1] = n_nodes
        for output in range(genome.n_sources, genome.n_fixed):
            networks.outputs[index, output - genome.n_sources] = table[0, output]
