"""Networks of one topology as a control law."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuro.network import Network, Networks
from neuro.network.graph import Topology
from neuro.network.step import step_to_output
from neuro.symbolic import Memory, Real
from rip_env.controllers.wiring import Wiring
from rip_env.physics.dynamics import State
from rip_env.simulation.linear_loop import ControlLaw
from rip_env.simulation.rates import weight_at

HUGE_WEIGHT = 1e9  # beyond it a network gets the worst cost


@dataclass(frozen=True)
class NetworkRule:
    wiring: Wiring
    topology: Topology

    def step(self, parameters: Sequence[Real], memory: Memory, seen: State, target: Real) -> Real:
        inputs = self.wiring.inputs(memory, seen, target)
        output = step_to_output(self.topology, parameters, memory, inputs, self.wiring.negated)
        return self.wiring.command(memory, output)


@dataclass(frozen=True)
class NetworkLaw(ControlLaw):
    wiring: Wiring
    scales: NDArray[np.float64]  # each input over its signal
    networks: Networks

    @property
    def rule(self) -> NetworkRule:
        return NetworkRule(self.wiring, self.networks.topology)

    @functools.cached_property
    def weights(self) -> NDArray[np.float64]:
        """Of all the links, on the signals."""
        factors = np.append(self.scales, 1.0)[np.minimum(self.networks.source, len(self.scales))]
        with np.errstate(over="ignore"):
            return factors * self.networks.weight

    @property
    def parameters(self) -> NDArray[np.float64]:
        return self.weights.reshape(self.networks.size, -1)

    @property
    def unusable(self) -> NDArray[np.bool_]:
        networks, unusable = self.networks, np.zeros(self.networks.size, bool)
        if not (safe := np.abs(networks.weight) <= HUGE_WEIGHT).all():
            bounds = networks.first_link[networks.first_node]
            unusable[np.searchsorted(bounds, np.flatnonzero(~safe), "right") - 1] = True
        return unusable

    @property
    def cancels_dead_zone(self) -> bool:
        return bool(self.wiring.dead_zone)

    @property
    def rate_filter(self) -> float:
        return self.wiring.rate_filter or weight_at(self.wiring.period)

    @property
    def has_slow_memory(self) -> bool:
        return any(node.is_leaky for node in self.networks.topology.nodes)

    @property
    def learned_fields(self) -> list[str]:
        topology = self.networks.topology
        names = topology.node_names(["total"])
        return [names[value - topology.n_inputs - 1] for value in self.slow_nodes]

    @property
    def slow_nodes(self) -> list[int]:
        """The integrators that read only signals of learning, and so stand still in balance."""
        learning, nodes = self.wiring.learning_inputs, self.networks.topology.numbered
        return [value for value, node in nodes if node.integrates and node.sources and learning >= {*node.sources}]

    def with_networks(self, networks: Networks) -> Self:
        return replace(self, networks=networks)

    def with_network(self, network: Network) -> Self:
        return self.with_networks(Networks.of([network]))

    def for_ideal_drive(self) -> Self:
        return replace(self, wiring=self.wiring._replace(dead_zone=0.0))

    def on_given_rates(self) -> Self:
        return replace(self, wiring=self.wiring._replace(rate_filter=0.0))
