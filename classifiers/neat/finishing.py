"""From the champion to the network that is pruned. Cross-validation chooses its structure and its weight decay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from classifiers.common.calibration import Calibration
from classifiers.common.rows import Rows, stratified_folds
from classifiers.common.tiles import Tiles
from classifiers.neat.evaluation import FORWARD_WIDTH, logits, trained
from classifiers.neat.teacher import Teacher
from neuro.compiled.threads import Threads
from neuro.network import Network, Networks, Node
from neuro.species.structure import Structure

DECAYS = (30.0, 10.0, 3.0, 1.0, 0.3, 0.05)
_FOLDS, _PASSES, _FINAL_PASSES = 4, 150, 300
_FEWEST_ROWS, _FARTHEST = 1_200, 0.3  # for the pruning; and the share of the way to another row
_HINGES = ((1.0, 0.7), (-1.0, 0.3))  # the side on which each rises, and the quantile at which it bends
_MOST_HINGE_LINKS = 1_000
_STEEPNESS = 5.0  # of a step, for each standard deviation
_CLEAR_GAIN = 0.5  # standard errors of the out-of-fold loss, by which hidden nodes must beat none


class Validated(NamedTuple):
    network: Network
    decay: float
    copies: list[Networks]  # as each fold trained it
    outputs: NDArray[np.float64]  # out of fold
    losses: NDArray[np.float64]  # of each row, weighted


class Finished(NamedTuple):
    network: Network
    X: NDArray[np.float64]  # rows, real and made up
    targets: NDArray[np.float64]  # their probabilities, times their weights
    calibration: Calibration  # for a network that gives those probabilities


def finish(
    grown: Network, rows: Rows, sample: Rows, n_folds: int, rng: np.random.Generator, threads: Threads
) -> Finished:
    """The grown network with hinges, or a linear one if that is no worse and the trees add nothing.

    `sample` is from `stratified_sample`.
    """
    folds = stratified_folds(len(sample.y), _FOLDS)[:n_folds]
    candidates = _linear(grown), with_hinges(grown, sample.X)
    plain, rich = (_cross_validate(each, sample, folds, rng, threads) for each in candidates)
    gains = plain.losses - rich.losses
    chosen = rich if gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(len(gains)) else plain
    calibration = Calibration.fit(chosen.outputs, sample.take(np.any(folds, axis=0)), doubt=10.0)
    teacher = Teacher.of(sample, folds, softmax(calibration.sharpness * chosen.outputs, axis=1), rng)

    def on_all_rows(validated: Validated) -> Networks:
        # On a large table the search's weights are further along than a fold's, and have had no room to overfit.
        start = validated.copies[0] if n_folds == _FOLDS else Networks.of([validated.network])
        return trained(start, Tiles.of_rows(rows, FORWARD_WIDTH), validated.decay, _FINAL_PASSES)[0]

    final = on_all_rows(chosen)
    X, weights = _with_made_up_rows(sample, rng)
    voters = [final, final, *chosen.copies] if n_folds > 1 else [final]
    own = np.mean([softmax(calibration.sharpness * logits(each, X), axis=1) for each in voters], axis=0)
    pupil = on_all_rows(rich) if teacher.share and chosen is plain else final
    steps = [("tanh", column, _STEEPNESS, threshold) for column, threshold in teacher.main_cuts(sample.X)]
    targets = teacher.mixed_with(own, X) * weights[:, None]
    return Finished(_with_nodes(pupil.network(0), steps), X, targets, Calibration(1.0, calibration.blend, rows.shares))


def _linear(like: Network) -> Network:
    first, count = like.n_inputs + 1, len(like.outputs)
    output = Node("linear", tuple((source, 0.0) for source in range(first)))
    return Network(like.n_inputs, (output,) * count, tuple(range(first, first + count)))


def _with_made_up_rows(rows: Rows, rng: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each lies a little way from one row towards another, so that the pruned network is also right between them."""
    count = max(_FEWEST_ROWS - len(rows.y), 0)
    near, far = np.arange(count) % len(rows.y), rng.integers(len(rows.y), size=count)
    made_up = rows.X[near] + rng.uniform(0, _FARTHEST, (count, 1)) * (rows.X[far] - rows.X[near])
    return np.vstack([rows.X, made_up]), np.append(rows.weights, rows.weights[near])


def with_hinges(network: Network, X: NDArray[np.float64]) -> Network:
    """With two silent relu nodes for each column of amounts. A node of one input is cheap to keep and easy to read."""
    amounts = [number for number, column in enumerate(X.T) if len(np.unique(column)) > 2]
    if len(amounts) * len(_HINGES) * (2 + len(network.outputs)) > _MOST_HINGE_LINKS:
        return network
    hinges = [("relu", column, side, np.quantile(X[:, column], share)) for column in amounts for side, share in _HINGES]
    return _with_nodes(network, hinges)


def _with_nodes(network: Network, nodes: Sequence[tuple[str, int, float, float]]) -> Network:
    """Each is an activation of slope · (column − threshold), with weights of 0 to the outputs."""
    structure, vector = Structure.of(network)
    weights, bias = vector.tolist(), network.n_inputs
    for activation, column, slope, threshold in nodes:
        node = min(structure.outputs)
        structure = structure.with_node(node, activation)
        structure = structure.with_genes([(column, node), (bias, node), *((node, o) for o in structure.outputs)])
        weights += [slope, -slope * threshold, *[0.0] * len(structure.outputs)]
    return structure.network(np.array(weights))


def _cross_validate(
    network: Network, rows: Rows, folds: list[NDArray[np.bool_]], rng: np.random.Generator, threads: Threads
) -> Validated:
    """With its best decay. Each fold starts from random weights, since the network's own have seen every row."""
    packed = Networks.of([network])
    sizes = np.diff(packed.first_link)
    start = 0.5 * rng.standard_normal(sizes.sum()) / np.sqrt(np.repeat(sizes, sizes))
    training = [Tiles.of_rows(rows.take(~held), FORWARD_WIDTH) for held in folds]
    judged = np.any(folds, axis=0)

    def out_of_fold(decay: float) -> Validated:
        outputs = np.empty((len(rows.y), rows.n_classes))
        copies = [trained(packed._replace(weight=start), data, decay, _PASSES)[0] for data in training]
        for held, fitted in zip(folds, copies, strict=True):
            outputs[held] = logits(fitted, rows.X[held])
        losses = -log_softmax(outputs[judged], axis=1)[rows.targets[judged]] * rows.weights[judged]
        return Validated(network, decay, copies, outputs[judged], losses)

    return min(threads.map(out_of_fold, DECAYS), key=lambda each: each.losses.sum())
