"""Training one network by conjugate gradients, compiled, in float32."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifiers.bais.member import COS, SIN, SINH_LIMIT, TANH, Member
from classifiers.common.conjugate import advance, begin, converged
from classifiers.common.losses import cross_entropy, logistic_squares
from classifiers.common.tiles import WIDTH, Tiles
from neuro import symbolic
from neuro.compiled.jit import helper, inline, kernel
from neuro.compiled.lanes import Lanes, exceeds, load, store, zeros
from neuro.compiled.traced import on_lanes

Floats = NDArray[np.float32]
PATIENCE = 10  # iterations without a lower validation loss
_tanh = on_lanes(symbolic.tanh)
_sin = on_lanes(symbolic.sin)
_cos = on_lanes(symbolic.cos)
_half_exp = on_lanes(lambda x: 0.5 * symbolic.exp(symbolic.clip(x, SINH_LIMIT)))


class TrainingSet(NamedTuple):
    activations: NDArray[np.int64]
    softmax: bool  # with cross-entropy; else logistic outputs with squared error
    decay: float  # the loss is (Σ rows' losses + decay · |weights|² / 2) / rows


def untrained(activations: NDArray[np.int64], decay: float, data: Tiles, rng: np.random.Generator) -> Member:
    n_sources, n_classes, n_hidden = data.inputs.shape[1], data.targets.shape[1], len(activations)
    hidden = rng.standard_normal((n_hidden, n_sources), np.float32) / math.sqrt(n_sources)
    output = 0.3 * rng.standard_normal((n_classes, n_hidden + 1), np.float32) / math.sqrt(n_hidden)
    return Member(activations, hidden, output, decay)


def train(member: Member, data: Tiles, passes: int, softmax: bool, validation: Tiles | None = None) -> Member:
    """Go on from `member`'s weights, for at most `passes` over the data. With `validation`, stop early on it."""
    weights = np.concatenate([member.hidden_weights.ravel(), member.output_weights.ravel()])
    problem = TrainingSet(member.activations, softmax, float(member.decay))
    _train(problem, data, validation or data._replace(n_rows=0), passes, weights)
    hidden, output = np.split(weights, [member.hidden_weights.size])
    shaped = hidden.reshape(member.hidden_weights.shape), output.reshape(member.output_weights.shape)
    return Member(member.activations, *shaped, member.decay)


@inline
def _activate(activation: int, x: Lanes) -> tuple[Lanes, Lanes]:
    """The value and its derivative."""
    if activation == TANH:
        value = _tanh(x)
        return value, 1.0 - value * value
    if activation == COS or activation == SIN:  # noqa: SIM109 - `in` would allocate
        sin, cos = _sin(x), _cos(x)
        return (sin, cos) if activation == SIN else (cos, -sin)
    rising = _half_exp(x)
    falling = 0.25 / rising
    return rising - falling, (rising + falling) * exceeds(SINH_LIMIT, abs(x))


@kernel
def loss_and_gradient(problem: TrainingSet, data: Tiles, weights: Floats, gradient: Floats) -> float:
    """`weights` holds the hidden matrix and then the output matrix. An empty `gradient` is not computed."""
    n_hidden, n_classes = len(problem.activations), data.targets.shape[1]
    n_sources, n_rows = data.inputs.shape[1:]
    split = n_hidden * n_sources
    first, second = weights[:split].reshape((n_hidden, n_sources)), weights[split:].reshape((n_classes, n_hidden + 1))
    part = np.empty(len(weights), np.float32)  # one tile's gradient
    by_first, by_second = part[:split].reshape(first.shape), part[split:].reshape(second.shape)
    hidden, slopes = np.empty((n_hidden + 1, n_rows), np.float32), np.empty((n_hidden, n_rows), np.float32)
    outputs, spare = np.empty((n_classes, n_rows), np.float32), np.empty((2, WIDTH), np.float32)
    zero, loss = zeros(hidden, WIDTH), 0.0
    for i in range(len(gradient)):
        gradient[i] = problem.decay * weights[i] if i < split or (i - split) % (n_hidden + 1) < n_hidden else 0
        loss += 0.5 * gradient[i] * weights[i]  # only the output biases are free: through its bias, sinh would escape
    for tile in range(len(data.inputs)):
        inputs, targets = data.inputs[tile], data.targets[tile]
        np.dot(first, inputs, slopes)
        for column in range(0, n_rows, WIDTH):
            store(hidden, n_hidden, column, zero + 1.0)
            for neuron in range(n_hidden):
                value, slope = _activate(problem.activations[neuron], load(slopes, neuron, column, zero))
                store(hidden, neuron, column, value)
                store(slopes, neuron, column, slope)
        np.dot(second, hidden, outputs)
        loss += cross_entropy(outputs, targets, spare) if problem.softmax else logistic_squares(outputs, targets)
        if len(gradient):
            np.dot(outputs, hidden.T, by_second)
            np.dot(second.T, outputs, hidden)
            for neuron in range(n_hidden):
                for column in range(0, n_rows, WIDTH):
                    delta = load(slopes, neuron, column, zero) * load(hidden, neuron, column, zero)
                    store(slopes, neuron, column, delta)
            np.dot(slopes, inputs.T, by_first)
            for i in range(len(gradient)):
                gradient[i] += part[i]
    for i in range(len(gradient)):
        gradient[i] /= data.n_rows
    return loss / data.n_rows


@helper
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _train(problem: TrainingSet, data: Tiles, validation: Tiles, passes: int, result: Floats) -> None:
    weights, gradient = result.copy(), np.empty(len(result), np.float32)
    descent, lowest, waited = begin(weights), math.inf, 0
    for _ in range(passes):
        if advance(descent, weights, loss_and_gradient(problem, data, weights, gradient), gradient):
            held_out = loss_and_gradient(problem, validation, descent.best, gradient[:0]) if validation.n_rows else 0.0
            waited += 1
            if held_out <= lowest:
                lowest, waited = held_out, 0
                _copy(descent.best, result)
        if converged(descent) or waited >= PATIENCE:
            return
