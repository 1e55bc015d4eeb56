"""The links that a node could have, so that one compiled loop serves a species while its links come and go."""

import dataclasses
import functools

import numpy as np

from neuro.network.graph import Network, Networks, Topology


@functools.lru_cache(256)
def possible_sources(topology: Topology, reserved: frozenset[int], has_loops: bool) -> dict[int, list[int]]:
    """Give those of each node, which include the ones that it has.

    The `reserved` inputs are for rules of adaptation: a node reads them alone, or none of them. An exponential is a
    gain, and reads only what has been integrated. Only with `has_loops` may a new link point backward.
    """
    last = max(topology.outputs)
    gates = {node.gate for node in topology.nodes if node.gate is not None and node.gate > topology.n_inputs}
    integrators = {value for value, node in topology.numbered if node.integrates}
    found = {}
    for value, node in topology.numbered:
        if reserved.intersection(node.sources):
            possible = set(reserved)
        elif node.activation == "exp" and value in gates:
            possible = {topology.n_inputs, *(each for each in integrators if each < value)}
        else:
            stop = topology.n_inputs if value > last else last + 1 if has_loops else value
            possible = set(range(stop)) - reserved - gates
        found[value] = sorted(possible.union(node.sources))
    return found


def with_spare_links(networks: Networks, reserved: frozenset[int] = frozenset()) -> Networks:
    """Give networks of one topology a weight of 0 on every link that they might yet gain or have lost."""
    full, places = _with_every_link(networks.topology, reserved)
    weights = np.zeros((networks.size, len(full.weight)))
    weights[:, places] = networks.weight.reshape(networks.size, -1)
    return full.variants(weights)


@functools.lru_cache(64)
def _with_every_link(topology: Topology, reserved: frozenset[int]) -> tuple[Networks, list[int]]:
    """Also give the place of each of its own weights there. It has backward links only if `topology` has one."""
    last = max(topology.outputs)
    has_loops = any(value <= source <= last for value, node in topology.numbered for source in node.sources)
    possible = possible_sources(topology, reserved, has_loops)
    nodes = []
    places: list[int] = []
    count = 0
    for node, sources in zip(topology.nodes, possible.values(), strict=True):
        nodes.append(dataclasses.replace(node.blank, links=tuple((source, 0.0) for source in sources)))
        places += range(count, count + node.n_leading)
        count += node.n_leading
        places += [count + sources.index(source) for source in node.sources]
        count += len(sources)
    return Networks.of([Network(topology.n_inputs, tuple(nodes), topology.outputs)]), places
