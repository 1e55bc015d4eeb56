"""Building a controller's network from the layers of a policy that was trained elsewhere."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from neuro.network import Network, Node
from neuro.network.activations import VALUE_LIMIT
from rip_env.controllers.neural import Input
from rip_env.controllers.wiring import COMMANDS
from rip_env.simulation.observations import SCALED_RANGES, SIGNALS

Sums = np.ndarray  # (units, values so far): each unit is a weighted sum of the network's values, the bias among them


class Layers:
    """Linear steps are folded into the next layer's weights, so only a nonlinear unit becomes a node."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.inputs, self._nodes = tuple(inputs), list[Node]()
        self._bias = len(inputs)
        self._sums = np.eye(len(inputs), len(inputs) + 1)

    @classmethod
    def observing(cls, observation: str, history: int | None = None) -> "Layers":
        """Starting from what the environment shows."""
        last_action = [COMMANDS[0]] if history else []
        layers = cls([Input(signal, 1.0) for signal in (*SIGNALS[observation], *last_action)])
        if observation == "scaled":
            layers.linear(np.diag(1 / np.append(SCALED_RANGES, [1] * len(last_action))), 0.0)
            layers.clip(1.0)
        layers.remember(history or 1)
        return layers

    @property
    def width(self) -> int:
        """The number of units."""
        return len(self._sums)

    def remember(self, length: int) -> None:
        """The units become their last `length` values, oldest first. A run begins as if its first had lasted."""
        if length == 1:
            return
        count, started = self._sums.shape
        self._nodes += [Node("linear", ((started + 1, 1.0),)), Node("linear", ((self._bias, 1.0),))]
        sums = np.pad(self._sums, ((0, 0), (0, 2)))
        # relu(x − M·started) − relu(−x − M·started) is x at the first step, and 0 after it.
        shut = 2 * VALUE_LIMIT * (np.arange(started + 2) == started)
        self._add_nodes("relu", np.vstack([sums - shut, -sums - shut]))
        rising, oldest = started + 2, started + 2 + 2 * count
        for value in range(oldest, oldest + (length - 1) * count):  # each reads a later node, and so its last step
            gate = rising + (value - oldest) % count
            self._nodes.append(Node("linear", ((value + count, 1.0), (gate, 1.0), (gate + count, -1.0))))
        self._add_nodes("linear", sums)
        self._sums = np.eye(length * count, oldest + length * count, oldest)

    def linear(self, weights: ArrayLike, biases: ArrayLike) -> None:
        self._sums = np.asarray(weights, np.float64) @ self._sums
        self._sums[:, self._bias] += np.asarray(biases, np.float64)

    def activate(self, activation: str) -> None:
        self._sums = self._add_nodes(activation, self._sums)

    def leaky_relu(self, slope: float) -> None:
        """slope · x + (1 − slope) · relu(x)."""
        rising = self._add_nodes("relu", self._sums)
        self._sums = slope * self._padded(self._sums, rising) + (1 - slope) * rising

    def elu(self, alpha: float) -> None:
        """relu(x) + alpha · (eʸ − 1), where y = x − relu(x) is the part of x below 0.

        A node's exp is bounded, so eʸ is (eʸᐟ⁴)⁴, which is right to 1e-7.
        """
        rising = self._add_nodes("relu", self._sums)
        power = self._add_nodes("exp", (self._padded(self._sums, rising) - rising) / 4)
        power = self._add_nodes("square", self._add_nodes("square", power))
        self._sums = self._padded(rising, power) + alpha * power
        self._sums[:, self._bias] -= alpha

    @staticmethod
    def _padded(sums: Sums, later: Sums) -> Sums:
        return np.pad(sums, ((0, 0), (0, later.shape[1] - sums.shape[1])))

    def clip(self, limits: ArrayLike) -> None:
        """x − relu(x − limit) + relu(−x − limit), for one limit or one for each unit."""
        sums = self._sums
        edge = np.broadcast_to(limits, len(sums))[:, None] * (np.arange(sums.shape[1]) == self._bias)
        above, below = np.split(self._add_nodes("relu", np.vstack([sums - edge, -sums - edge])), 2)
        self._sums = self._padded(sums, above) - above + below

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
