"""Evolved networks on tiles of rows: their outputs, their cross-entropy, and gradient descent on it.

Every row starts from values of 0 and makes one pass, so a backward link reads 0. A network for two classes may have one
output, which is then the second class's: the first's is 0.
"""

from typing import Any

import numpy as np
from numba import intp
from numpy.typing import NDArray

from classifiers.common.conjugate import LOSS, advance, begin, converged
from classifiers.common.losses import cross_entropy
from classifiers.common.tiles import WIDTH, Tiles, tile
from neuro.compiled.jit import inline, kernel
from neuro.compiled.lanes import Lanes, aligned, exceeds, load, store, total, zeros
from neuro.network import Networks
from neuro.network.activations import RELU, TANH
from neuro.network.interpreter import propagate

Floats = NDArray[np.float32]
DIFFERENTIABLE = ("tanh", "relu")  # whose slope follows from their value
FORWARD_WIDTH = 2 * WIDTH  # a node's sum is a chain, so more lanes hide its latency. Tiles are padded to this.


@inline
def _forward(networks: Networks, index: int, inputs: NDArray[Any], values: NDArray[Any], outputs: NDArray[Any]) -> None:
    zero, n_inputs = zeros(values, FORWARD_WIDTH), networks.n_inputs
    n_nodes = np.intp(networks.first_node[index + 1] - networks.first_node[index])
    n_outputs = networks.outputs.shape[1]
    for column in range(0, inputs.shape[1], FORWARD_WIDTH):
        for row in range(n_inputs):
            store(values, row, column, load(inputs, row, column, zero))
        for row in range(n_inputs + 1, n_inputs + 1 + n_nodes):
            store(values, row, column, zero)
        propagate(networks, index, values, column, zero)
        store(outputs, 0, column, zero)
        for c in range(n_outputs):
            store(outputs, len(outputs) - n_outputs + c, column, load(values, networks.outputs[index, c], column, zero))


@inline
def _products(deltas: Floats, row: Any, values: Floats, sources: NDArray[Any], zero: Lanes) -> tuple[float, ...]:
    """Σ delta · value for the first four sources, which share each load of the deltas. The last stands in for none."""
    last = len(sources) - 1
    i, j, k, m = sources[0], sources[min(1, last)], sources[min(2, last)], sources[min(3, last)]
    a = b = c = d = zero
    for column in range(0, values.shape[1], WIDTH):
        delta = load(deltas, row, column, zero)
        a += delta * load(values, i, column, zero)
        b += delta * load(values, j, column, zero)
        c += delta * load(values, k, column, zero)
        d += delta * load(values, m, column, zero)
    return total(a), total(b), total(c), total(d)


@inline
def _backward(networks: Networks, index: int, values: Floats, deltas: Floats, gradient: Floats) -> None:
    """Add to `gradient`, given the loss's derivatives by the output nodes in `deltas`, and 0 for the other nodes."""
    zero, n_sources = zeros(values, WIDTH), networks.n_inputs + 1
    first_node, n_rows = np.intp(networks.first_node[index]), values.shape[1]
    first_link = np.intp(networks.first_link[first_node])
    for node in range(np.intp(networks.first_node[index + 1]) - 1, first_node - 1, -1):
        row, activation = n_sources + node - first_node, networks.activation[node]
        if activation == TANH or activation == RELU:  # noqa: SIM109 - `in` would allocate
            for column in range(0, n_rows, WIDTH):
                value = load(values, row, column, zero)
                slope = 1.0 - value * value if activation == TANH else exceeds(value, 0.0)
                store(deltas, row, column, slope * load(deltas, row, column, zero))
        first, stop = np.intp(networks.first_link[node]), np.intp(networks.first_link[node + 1])
        for link in range(first, stop, 4):
            sums = _products(deltas, row, values, networks.source[link:stop], zero)
            for k in range(4 if link + 4 < stop else stop - link):
                gradient[link + k - first_link] += sums[k] * (networks.source[link + k] < row)
        for link in range(first, stop):
            source = networks.source[link]
            if n_sources <= source < row:
                for column in range(0, n_rows, WIDTH):
                    passed = networks.weight[link] * load(deltas, row, column, zero)
                    store(deltas, source, column, load(deltas, source, column, zero) + passed)


@kernel
def loss_and_gradient(networks: Networks, index: int, data: Tiles, decay: float, gradient: Floats) -> float:
    """(Σ rows' cross-entropy + decay · |weights|² / 2) / rows. An empty `gradient` is not computed."""
    first_node, stop_node = networks.first_node[index], networks.first_node[index + 1]
    weights = networks.weight[networks.first_link[first_node] : networks.first_link[stop_node]]
    n_sources, n_rows = data.inputs.shape[1:]
    n_values, dtype = n_sources + np.intp(stop_node - first_node), data.inputs.dtype
    values, deltas = aligned(n_values, n_rows, dtype), aligned(n_values, n_rows, dtype)
    outputs, spare = aligned(data.targets.shape[1], n_rows, dtype), np.empty((2, WIDTH), np.float32)
    zero, loss = zeros(values, WIDTH), 0.0
    silent = len(outputs) - networks.outputs.shape[1]
    for weight in weights:
        loss += 0.5 * decay * weight * weight
    for i in range(len(gradient)):
        gradient[i] = decay * weights[i]
    for part in range(len(data.inputs)):
        _forward(networks, index, data.inputs[part], values, outputs)
        loss += cross_entropy(outputs, data.targets[part], spare)
        if len(gradient):
            for column in range(0, n_rows, WIDTH):
                for row in range(n_sources, len(deltas)):
                    store(deltas, row, column, zero)
                for c in range(silent, len(outputs)):
                    store(deltas, networks.outputs[index, c - silent], column, load(outputs, c, column, zero))
            _backward(networks, index, values, deltas, gradient)
    for i in range(len(gradient)):
        gradient[i] /= data.n_rows
    return loss / data.n_rows


@kernel
def descend(networks: Networks, index: int, data: Tiles, decay: float, passes: int) -> float:
    """Improve one network's weights in place, and return its loss."""
    links = networks.first_link[networks.first_node[index]], networks.first_link[networks.first_node[index + 1]]
    weights = networks.weight[links[0] : links[1]]
    descent, gradient = begin(weights), np.empty(len(weights), np.float32)
    for _ in range(passes):
        advance(descent, weights, loss_and_gradient(networks, index, data, decay, gradient), gradient)
        if converged(descent):
            break
    for i in range(len(weights)):
        weights[i] = descent.best[i]
    return descent.line[LOSS]


@kernel
def compute_logits(
    networks: Networks, inputs: NDArray[np.float64], values: NDArray[np.float64], logits: NDArray[np.float64]
) -> None:
    """Fill `logits` (tiles, classes, rows) from the first network. `values` is (values, rows)."""
    for part in range(len(inputs)):
        _forward(networks, intp(0), inputs[part], values, logits[part])


def logits(networks: Networks, X: NDArray[np.float64]) -> NDArray[np.float64]:
    """(rows, classes), of the first network."""
    inputs = tile(X, np.float64, width=FORWARD_WIDTH)
    outputs = np.empty((len(inputs), max(networks.outputs.shape[1], 2), inputs.shape[2]))
    networks = networks._replace(weight=networks.weight.astype(np.float64))
    compute_logits(networks, inputs, np.empty((networks.n_values, inputs.shape[2])), outputs)
    return np.hstack(list(outputs)).T[: len(X)]


def trained(networks: Networks, data: Tiles, decay: float, passes: int) -> tuple[Networks, float]:
    """A copy of one network after gradient descent, and its mean cross-entropy without the decay."""
    copy = networks._replace(weight=networks.weight.astype(np.float32))
    descend(copy, 0, data, decay, passes)
    return copy, loss_and_gradient(copy, 0, data, 0.0, np.empty(0, np.float32))
