"""Networks near their rest, as linear systems."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.network.activations import LEAKY, NAMES
from neuro.network.graph import VALUE_LIMIT, Networks

Array = NDArray[np.float64]
CORNERED = ("relu", "abs", "step")  # at a sum of 0
_TOLERANCE, _SETTLING, _NEWTON = 1e-10, 30, 30  # the last two count steps

# Each activation's value and slope. A corner has the mean of its two slopes.
_FUNCTIONS: dict[str, Callable[[Array], tuple[Array, Array | float]]] = {
    "linear": lambda x: (x, 1.0),
    "step": lambda x: (np.heaviside(x, 0), 0.0),
    "sin": lambda x: (np.sin(np.pi * x), np.pi * np.cos(np.pi * x)),
    "gauss": lambda x: (np.exp(-x * x / 2), -x * np.exp(-x * x / 2)),
    "tanh": lambda x: (np.tanh(x), 1 - np.tanh(x) ** 2),
    "logistic": lambda x: ((1 + np.tanh(x / 2)) / 2, (1 - np.tanh(x / 2) ** 2) / 4),
    "negate": lambda x: (-x, -1.0),
    "abs": lambda x: (np.abs(x), np.sign(x)),
    "relu": lambda x: (np.maximum(x, 0), np.heaviside(x, 0.5)),
    "cos": lambda x: (np.cos(np.pi * x), -np.pi * np.sin(np.pi * x)),
    "square": lambda x: (x * x, 2 * x),
}


class Linearization(NamedTuple):
    """Each array's first axis is the network. Slopes are on the memory's last values, and then on the signals."""

    memory: NDArray[np.int64]  # the values that the next step reads
    values: Array  # (values,) at rest
    slopes: Array  # (values, memory + signals)
    cornered: NDArray[np.bool_]  # (values,) whether it rests on a corner that the signals move it across
    rests: NDArray[np.bool_]  # whether a rest was found


def linearize(networks: Networks, inputs: Array, slopes: Array) -> Linearization:
    """Networks of one structure, under steady `inputs` whose `slopes` (inputs, signals) on some signals are given."""
    stepper = _Stepper(networks, inputs, slopes)
    memory = stepper.memory
    last = np.zeros((networks.size, len(memory)))
    if not stepper.has_loops:  # then a leaky node rests at its activation
        return stepper.step(last, jump=True)
    for _ in range(_SETTLING):  # so that Newton's method finds the rest that a run comes to
        last = stepper.step(last).values[:, memory]
    for _ in range(_NEWTON):
        if (result := stepper.step(last)).rests.all():
            break
        jacobian = np.eye(len(memory)) - result.slopes[:, memory, : len(memory)]
        change = np.linalg.pinv(jacobian) @ (result.values[:, memory] - last)[..., None]
        last = (last + change[..., 0]).clip(-VALUE_LIMIT, VALUE_LIMIT)
    return result


class _Stepper:
    """One step of the evaluator, with its derivatives carried along."""

    def __init__(self, networks: Networks, inputs: Array, slopes: Array) -> None:
        nodes, size = int(networks.first_node[1]), networks.size
        self._first, self._inputs, self._slopes = networks.n_inputs + 1, inputs, slopes
        self._activations, self._bounds = (
            networks.activation[:nodes].tolist(),
            networks.first_link[: nodes + 1].tolist(),
        )
        self._sources = networks.source[: self._bounds[-1]].astype(np.int64)
        self._weights = networks.weight.reshape(size, -1)
        backward = self._sources >= self._first + np.repeat(np.arange(nodes), np.diff(self._bounds))
        self.memory = np.unique(self._sources[backward])
        self.has_loops = backward.sum() > sum(activation >= LEAKY for activation in self._activations)

    def step(self, last: Array, jump: bool = False) -> Linearization:
        size, remembered = last.shape
        # Column 0 has the values, and the others their slopes.
        table = np.zeros((size, self._first + len(self._activations), 1 + remembered + self._slopes.shape[1]))
        table[:, : self._first, 0] = [*self._inputs, 1.0]
        table[:, : self._first - 1, 1 + remembered :] = self._slopes
        table[:, self.memory, 0] = last
        table[:, self.memory, 1 + np.arange(remembered)] = 1.0
        cornered = np.zeros(table.shape[:2], bool)
        for node, code in enumerate(self._activations):
            (leaky, activation), row = divmod(code, LEAKY), self._first + node
            links = slice(self._bounds[node] + leaky, self._bounds[node + 1])
            total = (self._weights[:, None, links] @ table[:, self._sources[links]])[:, 0]
            if NAMES[activation] in CORNERED:
                cornered[:, row] = (total[:, 0] == 0) & total.any(axis=1)
            value, slope = _FUNCTIONS[NAMES[activation]](total[:, 0])
            total *= (slope * (np.abs(value) < VALUE_LIMIT))[:, None]
            total[:, 0] = value.clip(-VALUE_LIMIT, VALUE_LIMIT)
            if leaky:
                moving = slice(1 if jump else 0, None)
                total[:, moving] += (1 - self._weights[:, [self._bounds[node]]]) * (table[:, row] - total)[:, moving]
            table[:, row] = total
        rests = (np.abs(table[:, self.memory, 0] - last).max(axis=1, initial=0) < _TOLERANCE) | jump
        return Linearization(self.memory, table[..., 0], table[..., 1:], cornered, rests)
