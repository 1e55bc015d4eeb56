"""The nodes that NEAT-DBM's leader gains before it is polished."""

import numpy as np

from neuro.neat import NEATConfig
from neuro.network import Network, Node

_QUIET_WEIGHT = 0.05  # from a spare node, so that the network behaves much as before


def with_spare_nodes(network: Network, count: int, config: NEATConfig, rng: np.random.Generator) -> Network:
    """Up to `count` more nodes within the connection limit, wired as the add-node mutation does beside a link.

    Selection seldom keeps a node long enough to tune its many weights, and CMA-ES can. The output is the last node.
    """
    n_sources, output = network.n_inputs + 1, network.outputs[0]
    count = min(count, (config.max_connections - len(network.links)) // (n_sources + 1))
    *hidden, last = (
        Node(node.activation, tuple((source + count * (source == output), weight) for source, weight in node.links))
        for node in network.nodes
    )
    spare = [Node(config.activations[0], tuple(enumerate(rng.normal(size=n_sources).tolist()))) for _ in range(count)]
    links = tuple(enumerate((_QUIET_WEIGHT * rng.normal(size=count)).tolist(), start=output))
    return Network(network.n_inputs, (*hidden, *spare, Node(last.activation, last.links + links)), (output + count,))
