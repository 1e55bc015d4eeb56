"""Pruning a grown network, with refits that keep its answers.

The refits aim at the grown network's probabilities and not at the labels, so they have no noise to learn (Piironen and
Vehtari, Statistics and Computing 27, 2017). The links go in the order of Hassibi and Stork's optimal brain surgeon.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.special import softmax, xlogy

from classifiers.common.tiles import Tiles
from classifiers.neat.evaluation import FORWARD_WIDTH, trained
from neuro.network import Network, Networks
from neuro.species.structure import Structure

Array = NDArray[np.float64]
# In nats a row. A link counts for more in a small network, where each one is read.
_SIZE_PRICE, _LINK_PRICE = 0.021, 3e-5
_RUINOUS = 0.25  # likewise, a divergence
_SHARE = 0.08  # of the links, that go between two refits
_PASSES, _LAST_PASSES = 60, 300
_DECAY = 2e-5  # a row
_CURVATURE_ROWS, _MOST_COUPLED = 1500, 700  # with more links, each is judged by itself


def prune(
    network: Network, X: Array, targets: Array, most_links: float, rng: np.random.Generator, is_firm: bool = True
) -> Network:
    """The network on the way down that has the least sum of its mean divergence from `targets` and its size's price.

    A limit that is not firm gives way before the network is ruined.
    """
    data, mass = Tiles.of_targets(X, targets, FORWARD_WIDTH), targets.sum(axis=1, keepdims=True)
    entropy = -xlogy(targets, targets / mass).sum() / len(X)
    sample = rng.permutation(len(X))[:_CURVATURE_ROWS]
    network = _refitted(network, data, _LAST_PASSES)[0]
    best, least = network, math.inf
    for smaller, loss in _ever_smaller(network, data, X[sample], mass[sample], most_links, rng):
        links = len(smaller.links)
        cost = loss - entropy + _SIZE_PRICE * math.log(links + 1) + _LINK_PRICE * links
        if links > most_links and not is_firm:
            best = smaller
            if loss - entropy > _RUINOUS:
                break
        if links <= most_links and cost <= least:
            best, least = smaller, cost
        if loss - entropy > least:
            break
    return _refitted(best, data, _LAST_PASSES)[0]


def _ever_smaller(
    network: Network, data: Tiles, X: Array, mass: Array, most_links: float, rng: np.random.Generator
) -> Iterator[tuple[Network, float]]:
    while True:
        network, loss = _refitted(network, data, _PASSES)
        yield network, loss
        structure, weights = Structure.of(network)
        if not len(weights):
            return
        count = math.ceil(_SHARE * len(weights))
        if len(weights) > most_links:  # so that a network of just that size is among them
            count = min(count, int(len(weights) - most_links))
        gone, weights = _surgery(weights, _gradients(structure, weights, X, rng) * np.sqrt(mass / len(X)), count)
        structure, kept = structure.without(*gone)
        network = structure.network(weights[kept])


def _refitted(network: Network, data: Tiles, passes: int) -> tuple[Network, float]:
    packed, loss = trained(Networks.of([network]), data, _DECAY * data.n_rows, passes)
    return packed.network(0), loss


def _gradients(structure: Structure, weights: Array, X: Array, rng: np.random.Generator) -> Array:
    """G (rows, links), such that GᵀG estimates the Gauss–Newton matrix of the summed cross-entropy."""
    sources, targets = np.array(structure.genes).T
    first, outputs = structure.nodes.start, list(structure.outputs)
    incoming = np.zeros((len(structure.nodes), structure.nodes.stop))
    incoming[targets - first, sources] = weights
    values, slopes = np.zeros((structure.nodes.stop, len(X))), np.ones((len(incoming), len(X)))
    values[: first - 1], values[first - 1] = X.T, 1
    for node, activation in enumerate(structure.activations):
        total = incoming[node] @ values
        if activation == "tanh":
            total = np.tanh(total)
            slopes[node] = 1 - total**2
        elif activation == "relu":
            total = total.clip(0)
            slopes[node] = total > 0
        values[first + node] = total
    deltas = np.zeros_like(slopes)
    deltas[np.subtract(outputs, first)] = _probe(values[outputs], rng)
    for node in reversed(range(len(deltas))):
        deltas[node] = slopes[node] * (deltas[node] + incoming[node + 1 :, first + node] @ deltas[node + 1 :])
    return (deltas[targets - first] * values[sources]).T


def _probe(logits: Array, rng: np.random.Generator) -> Array:
    """For each row, a vector whose covariance is the softmax's curvature, diag p − p pᵀ."""
    if len(logits) == 1:
        return 0.5 / np.cosh(logits.clip(-60, 60) / 2)
    chances = softmax(logits, axis=0)
    drawn = np.sqrt(chances) * rng.choice([-1, 1], chances.shape)
    return drawn - chances * drawn.sum(axis=0)


def _surgery(weights: Array, gradients: Array, count: int) -> tuple[list[int], Array]:
    """The `count` links whose removal costs least, and the weights once the others have made up for them."""
    if len(weights) > _MOST_COUPLED:
        return np.argsort(weights**2 * ((gradients**2).sum(axis=0) + _DECAY))[:count].tolist(), weights
    inverse, gone = linalg.inv(gradients.T @ gradients + _DECAY * np.eye(len(weights))), list[int]()
    for _ in range(count):
        saliency = weights**2 / np.maximum(inverse.diagonal(), 1e-30)
        saliency[gone] = np.inf
        gone.append(link := int(saliency.argmin()))
        following = inverse[link] / inverse[link, link]
        weights = weights - weights[link] * following
        inverse -= np.outer(inverse[link], following)
    return gone, weights
