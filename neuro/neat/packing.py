"""From genomes to networks that can run."""

import math

import numpy as np
from numba import intp

from neuro.compiled.jit import in_place_kernel, inline, outlined
from neuro.neat.genome import CHANGE, GATE, LINKS, NODES, NOW, Genome, Genomes, Scratch, find_ends, row
from neuro.network import Networks
from neuro.network.activations import GATED, INTEGRATES, LEAKY, LINEAR

_UNSEEN, _OPEN = -1, -2
# Rows of the scratch marks: each node's value, each value's node, and a stack of nodes with their next links.
_VALUE, _NODE, _STACKED, _NEXT_LINK = range(4)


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
    _pack(genomes.arrays, networks, Scratch.for_rows_of(genomes.arrays))
    return networks


@outlined
def _link_incoming(genome: Genome, scratch: Scratch) -> None:
    """Make `chain` linked lists of enabled links by target, oldest first: each link's next, then each node's first."""
    chain = scratch.chain
    n_links = genome.counts[LINKS]
    for i in range(n_links + genome.n_fixed + genome.counts[NODES]):
        chain[i] = -1
    for link in range(n_links - 1, -1, -1):
        if genome.links[link]["enabled"]:
            head = n_links + scratch.ends[link, 1]
            chain[link] = chain[head]
            chain[head] = link


@outlined
def _order(genome: Genome, scratch: Scratch) -> int:
    """Depth first from the outputs, a node after its sources: only a link that closes a cycle points back.

    Returns the number of values.
    """
    ends, chain, table = scratch
    for node in range(genome.n_fixed + genome.counts[NODES]):
        table[_VALUE, node] = node if node < genome.n_sources else _UNSEEN
    count = genome.n_sources
    for output in range(genome.n_sources, genome.n_fixed):
        depth, visit = 0, output
        while True:
            if table[_VALUE, visit] == _UNSEEN:
                table[_VALUE, visit] = _OPEN
                table[_STACKED, depth] = visit
                table[_NEXT_LINK, depth] = chain[genome.counts[LINKS] + visit]
                depth += 1
            if depth == 0:
                break
            node = table[_STACKED, depth - 1]
            link = table[_NEXT_LINK, depth - 1]
            if link >= 0:
                visit = ends[link, 0]
                table[_NEXT_LINK, depth - 1] = chain[link]
            else:
                table[_VALUE, node] = count
                table[_NODE, count] = node
                count += 1
                depth -= 1
    return count


@inline
def _append(networks: Networks, n_links: int, source: int, weight: float) -> int:
    networks.source[n_links], networks.weight[n_links] = source, weight
    return n_links + 1


@in_place_kernel
def _pack(genomes: Genome, networks: Networks, scratch: Scratch) -> None:
    ends, chain, table = scratch
    n_nodes = n_links = intp(0)
    for index in range(len(genomes.counts)):
        genome = row(genomes, index)
        find_ends(genome, ends)
        _link_incoming(genome, scratch)
        n_values = _order(genome, scratch)
        n_delays = 0
        for value in range(genome.n_sources, n_values):
            node, activation, waits = table[_NODE, value], LINEAR, False
            if node >= genome.n_fixed:
                gene = genome.nodes[node - genome.n_fixed]
                activation = gene["activation"]
                if gene["log_time_constant"]:
                    activation += LEAKY + (INTEGRATES if gene["integrates"] else 0)
                    n_links = _append(networks, n_links, value, math.exp(-gene["log_time_constant"]))
            link = chain[genome.counts[LINKS] + node]
            while link >= 0 and genome.links[link]["reads"] != GATE:
                link = chain[link]
            if link >= 0:
                activation += GATED
                n_links = _append(networks, n_links, table[_VALUE, ends[link, 0]], 1.0)
            link = chain[genome.counts[LINKS] + node]
            while link >= 0:
                reads = genome.links[link]["reads"]
                if reads in (NOW, CHANGE):
                    n_links = _append(networks, n_links, table[_VALUE, ends[link, 0]], genome.links[link]["weight"])
                waits |= NOW < reads < GATE
                link = chain[link]
            if waits:
                n_links = _append(networks, n_links, n_values + n_delays, 1.0)
                table[_NODE, n_delays] = node  # an entry that has been used
                n_delays += 1
            networks.activation[n_nodes], networks.first_link[n_nodes + 1] = activation, n_links
            n_nodes += 1
        for delay in range(n_delays):
            link = chain[genome.counts[LINKS] + table[_NODE, delay]]
            while link >= 0:
                reads, weight = genome.links[link]["reads"], genome.links[link]["weight"]
                if NOW < reads < GATE:
                    n_links = _append(
                        networks, n_links, table[_VALUE, ends[link, 0]], -weight if reads == CHANGE else weight
                    )
                link = chain[link]
            networks.activation[n_nodes], networks.first_link[n_nodes + 1] = LINEAR, n_links
            n_nodes += 1
        networks.first_node[index + 1] = n_nodes
        for output in range(genome.n_sources, genome.n_fixed):
            networks.outputs[index, output - genome.n_sources] = table[_VALUE, output]
