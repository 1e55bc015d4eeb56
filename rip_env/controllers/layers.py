"""Building a controller's network from the layers of a policy that was trained elsewhere."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from neuro.network import Network, Node
from rip_env.controllers.neural import Input
from rip_env.simulation.observations import SCALED_RANGES, SIGNALS

Sums = np.ndarray  # (units, values so far): each unit is a weighted sum of the network's values, the bias among them


class Layers:
    """Linear steps are folded into the next layer's weights, so only a nonlinear unit becomes a node."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.inputs, self._nodes = tuple(inputs), list[Node]()
        self._bias = len(inputs)
        self._sums = np.eye(len(inputs), len(inputs) + 1)

    @classmethod
    def observing(cls, observation: str) -> "Layers":
        """Starting from what the environment shows."""
        layers = cls([Input(signal, 1.0) for signal in SIGNALS[observation]])
        if observation == "scaled":
            layers.linear(np.diag(1 / SCALED_RANGES), 0.0)
            layers.clip(1.0)
        return layers

    def linear(self, weights: ArrayLike, biases: ArrayLike) -> None:
        self._sums = np.asarray(weights, np.float64) @ self._sums
        self._sums[:, self._bias] += np.asarray(biases, np.float64)

    def activate(self, activation: str) -> None:
        self._sums = self._add_nodes(activation, self._sums)

    def clip(self, limits: ArrayLike) -> None:
        """x − relu(x − limit) + relu(−x − limit), for one limit or one for each unit."""
        sums = self._sums
        edge = np.broadcast_to(limits, len(sums))[:, None] * (np.arange(sums.shape[1]) == self._bias)
        above, below = np.split(self._add_nodes("relu", np.vstack([sums - edge, -sums - edge])), 2)
        self._sums = np.pad(sums, ((0, 0), (0, 2 * len(sums)))) - above + below

    def network(self) -> Network:
        """With the one unit that is left as its output."""
        self.activate("linear")
        return Network(len(self.inputs), tuple(self._nodes), (self._sums.shape[1] - 1,))

    def feeding(self, network: Network) -> Network:
        """With the units as the inputs of `network`."""
        self.activate("linear")
        first = self._sums.shape[1] - network.n_inputs

        def moved(value: int) -> int:
            return self._bias if value == network.n_inputs else first + value - (value > network.n_inputs)

        nodes = (
            Node(node.activation, tuple((moved(source), weight) for source, weight in node.links), node.time_constant)
            for node in network.nodes
        )
        return Network(len(self.inputs), (*self._nodes, *nodes), tuple(map(moved, network.outputs)))

    def _add_nodes(self, activation: str, sums: Sums) -> Sums:
        self._nodes += [Node(activation, tuple((i, w) for i, w in enumerate(row.tolist()) if w)) for row in sums]
        return np.eye(len(sums), sums.shape[1] + len(sums), sums.shape[1])
