"""The odd part ½ (f(x) − f(x̄)) of a network f with one output, where the mirror image x̄ negates some inputs."""

import dataclasses
from collections.abc import Collection

from neuro.network.activations import symmetry
from neuro.network.graph import Network, Node, Topology

ODD, EVEN, MIXED = 1, 2, 3  # what the mirror does to a value: it negates it, keeps it, or neither


def parities(network: Topology, negated: Collection[int]) -> list[int]:
    """Of every value, or 0 where it is always 0."""
    found = [ODD if value in negated else EVEN for value in range(network.n_inputs + 1)] + [0] * len(network.nodes)
    while True:  # a loop may carry a change round again
        before = list(found)
        for target, node in network.numbered:
            parity = 0
            for source in node.sources:
                parity |= found[source]
            if symmetry(node.activation) not in ("linear", "odd"):
                parity = EVEN if parity == ODD and symmetry(node.activation) == "even" else parity | EVEN
            found[target] |= parity if node.gate is None else _of_product(parity, found[node.gate])
        if found == before:
            return found


def _of_product(a: int, b: int) -> int:
    is_odd = (a & ODD and b & EVEN) or (a & EVEN and b & ODD)
    return ODD * bool(is_odd) + EVEN * bool(a & b)


def without_cancelled(network: Network, negated: Collection[int]) -> Network:
    """Without the links whose even share reaches the output only through linear nodes, since the mirror cancels it."""
    kinds, nodes = parities(network.topology, negated), dict(network.numbered)
    gates = {value: node.gate for value, node in nodes.items() if node.gate is not None}
    curved = [value for value, node in nodes.items() if symmetry(node.activation) != "linear" or node.integrates]
    whole = network.feeding([*curved, *gates.values(), *(value for value in gates if kinds[gates[value]] != EVEN)])
    for value in nodes.keys() - whole:
        links = tuple(link for link in nodes[value].links if kinds[link[0]] != EVEN)
        nodes[value] = dataclasses.replace(nodes[value], links=links)
    return Network(network.n_inputs, tuple(nodes.values()), network.outputs).without_unread()


def ending_in_a_sum(network: Network, factor: float) -> Network:
    """Its one output times `factor`, given by a linear node without memory that no node reads. It may have a gate."""
    nodes, (output,) = dict(network.numbered), network.outputs
    last = nodes[output]
    if last != Node("linear", last.links, gate=last.gate) or any(source == output for source, _, _ in network.links):
        return Network(network.n_inputs, (*network.nodes, Node("linear", ((output, factor),))), (network.n_values,))
    nodes[output] = dataclasses.replace(last, links=tuple((source, factor * weight) for source, weight in last.links))
    return Network(network.n_inputs, tuple(nodes.values()), network.outputs)
