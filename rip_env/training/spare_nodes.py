"""The structure that NEAT-DBM's leader gains before it is polished.

Selection seldom keeps a node long enough to tune its many weights, and CMA-ES can. All that is added is within the
connection limit, and is nearly silent at first, so that the network behaves much as before.
"""

import dataclasses
import itertools

import numpy as np

from neuro.network import Network, Node
from rip_env.controllers.wiring import SIGNALS
from rip_env.training.config import TrainingConfig

_QUIET_WEIGHT = 0.05
_MEMORY_WEIGHT = 0.3
_TIME_CONSTANTS = (1.0, 0.2, 0.05, 3.0)  # s, at first


def with_spare_nodes(network: Network, config: TrainingConfig, period: float, rng: np.random.Generator) -> Network:
    """Leaky nodes that read the signals of balancing, and then plain ones that read every input and the leaky nodes."""
    sources, output = range(network.n_inputs + 1), network.outputs[0]
    limit = config.neat.connection_limit(len(sources))
    remembers, room = config.neat.recurrent, limit - len(network.links)
    balancing = [i for i, name in enumerate(config.inputs) if SIGNALS[name][1] == "when_up"] or list(sources[:-1])
    new: list[Node] = []
    for seconds in itertools.islice(itertools.cycle(_TIME_CONSTANTS), config.memory_nodes * remembers):
        links = tuple((source, _MEMORY_WEIGHT * rng.normal()) for source in balancing)
        new.append(Node("linear", links, max(seconds / period, 1.5)))
    leaky = range(output, output + len(new))
    for value in range(leaky.stop, leaky.stop + config.spare_nodes):
        silent = tuple((source, 0.0) for source in (*leaky, *[value] * (config.spare_loops and remembers)))
        new.append(Node(config.neat.activations[0], tuple(enumerate(rng.normal(size=len(sources)).tolist())) + silent))
    new = new[: int(np.sum(np.cumsum([len(node.links) + 1 for node in new]) <= room))]
    weights = [_MEMORY_WEIGHT if node.time_constant > 1 else _QUIET_WEIGHT * rng.normal() for node in new]
    nodes = [_linked(node, [(s + len(new) * (s >= output), w) for s, w in node.links]) for node in network.nodes]
    at = output - len(sources)
    nodes[at : at + 1] = *new, _linked(nodes[at], [*nodes[at].links, *enumerate(weights, start=output)])
    wider = Network(network.n_inputs, tuple(nodes), (output + len(new),))
    return _with_delayed_links(wider, limit) if config.spare_delays and remembers else wider


def _with_delayed_links(network: Network, most_links: int) -> Network:
    """The output, and then the nodes before it, also read the previous step of each input that they read."""
    nodes, first, output = list(network.nodes), network.n_inputs + 1, network.outputs[0]
    for index in range(output - first, -1, -1):
        sources = {source for source, _ in nodes[index].links}
        delay = next((source for source in sources if source > output), first + len(nodes))
        old = nodes[delay - first].links if delay in sources else ()
        links = [(source, 0.0) for source in sorted(sources - set(dict(old))) if source < network.n_inputs]
        if links and sum(len(node.links) for node in nodes) + len(links) < most_links:
            if delay not in sources:
                nodes[index] = _linked(nodes[index], [*nodes[index].links, (delay, 1.0)])
            nodes[delay - first : delay - first + 1] = [Node("linear", (*old, *links))]
    return Network(network.n_inputs, tuple(nodes), network.outputs)


def _linked(node: Node, links: list[tuple[int, float]]) -> Node:
    return dataclasses.replace(node, links=tuple(links))
