"""The odd part ½ (f(x) − f(x̄)) of a network f with one output, where the mirror image x̄ negates some inputs."""

import dataclasses
from collections.abc import Collection, Sequence

from neuro.network.graph import Network, Node

ODD, EVEN, MIXED = 1, 2, 3  # what the mirror does to a value: it negates it, keeps it, or neither
_Links = Sequence[tuple[int, float]]
_NamedLinks = list[tuple[str, float]]
_LINEAR = ("linear", "negate")
_ODD_ACTIVATIONS, _EVEN_ACTIVATIONS = (*_LINEAR, "tanh", "sin"), ("abs", "square", "gauss", "cos")


def parities(network: Network, negated: Collection[int]) -> list[int]:
    """Of every value, or 0 where it is always 0."""
    found = [ODD if value in negated else EVEN for value in range(network.n_inputs + 1)] + [0] * len(network.nodes)
    while True:  # a loop may carry a change round again
        before = list(found)
        for target, node in network.numbered:
            parity = 0
            for source, _ in node.links:
                parity |= found[source]
            if node.activation not in _ODD_ACTIVATIONS:
                parity = EVEN if parity == ODD and node.activation in _EVEN_ACTIVATIONS else parity | EVEN
            found[target] |= parity
        if found == before:
            return found


def without_cancelled(network: Network, negated: Collection[int]) -> Network:
    """Without the links whose even share reaches the output only through linear nodes, since the mirror cancels it."""
    kinds, nodes = parities(network, negated), dict(network.numbered)
    whole = network.feeding(value for value, node in nodes.items() if node.activation not in _LINEAR)
    for value in nodes.keys() - whole:
        links = tuple(link for link in nodes[value].links if kinds[link[0]] != EVEN)
        nodes[value] = dataclasses.replace(nodes[value], links=links)
    return Network(network.n_inputs, tuple(nodes.values()), network.outputs).without_unread()


def unmirrored(network: Network, negated: Collection[int], names: Sequence[str]) -> tuple[Network, list[str]]:
    """A plain network that gives the odd part of one from `ending_in_a_sum`, and its nodes' names.

    A node that is neither odd nor even gets a twin for the mirror image. The two share the sums of their even and
    odd links.
    """
    kinds, (output,) = parities(network, negated), network.outputs
    keys = [*map(str, range(network.n_inputs + 1)), *names]

    def plain(links: _Links) -> _NamedLinks:
        return [(keys[source], weight) for source, weight in links]

    def image(links: _Links) -> _NamedLinks:
        return [(keys[s] + "_mirror" * (kinds[s] == MIXED), -w if kinds[s] == ODD else w) for s, w in links]

    nodes: dict[str, tuple[Node, _NamedLinks]] = {}
    for value, node in network.numbered:
        name = keys[value]
        if value == output:
            odd = [link for link in node.links if kinds[link[0]] == ODD]
            halves = [(source, weight / 2) for source, weight in node.links if kinds[source] == MIXED]
            nodes[name] = node, plain(odd + halves) + [(twin, -weight) for twin, weight in image(halves)]
        elif kinds[value] != MIXED:
            nodes[name] = node, plain(node.links)
        else:
            rest = list(node.links)
            own: _NamedLinks = []
            twin: _NamedLinks = []
            for kind, key, sign in ((EVEN, f"{name}_even", 1.0), (ODD, f"{name}_odd", -1.0)):
                if len(shared := [link for link in rest if kinds[link[0]] == kind]) > 1:
                    nodes[key] = Node("linear", ()), plain(shared)
                    rest = [link for link in rest if kinds[link[0]] != kind]
                    own.append((key, 1.0))
                    twin.append((key, sign))
            nodes[name] = node, own + plain(rest)
            nodes[f"{name}_mirror"] = node, twin + image(rest)
    numbers = {key: number for number, key in enumerate([*keys[: network.n_inputs + 1], *nodes])}
    renumbered = (
        dataclasses.replace(node, links=tuple((numbers[key], weight) for key, weight in links))
        for node, links in nodes.values()
    )
    return Network(network.n_inputs, tuple(renumbered), (numbers[keys[output]],)), list(nodes)


def ending_in_a_sum(network: Network, factor: float) -> Network:
    """Its one output times `factor`, given by a linear node without memory that no node reads."""
    nodes, (output,) = dict(network.numbered), network.outputs
    last = nodes[output]
    if last != Node("linear", last.links) or any(source == output for source, _, _ in network.links):
        return Network(network.n_inputs, (*network.nodes, Node("linear", ((output, factor),))), (network.n_values,))
    nodes[output] = Node("linear", tuple((source, factor * weight) for source, weight in last.links))
    return Network(network.n_inputs, tuple(nodes.values()), network.outputs)
