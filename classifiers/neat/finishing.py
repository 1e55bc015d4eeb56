"""The champion's last training. Cross-validation chooses its weight decay, and calibrates its probabilities."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from classifiers.common.calibration import Calibration
from classifiers.common.rows import Rows
from classifiers.common.splits import stratified_folds
from classifiers.common.tiles import Tiles, tile
from classifiers.neat.evaluation import FORWARD_WIDTH, compute_logits, descend
from neuro.compiled.threads import Threads
from neuro.network import Network, Networks

DECAYS = (30.0, 10.0, 3.0, 1.0, 0.3, 0.05)
_FOLDS, _PASSES = 4, 150


def logits(networks: Networks, X: NDArray[np.float64]) -> NDArray[np.float64]:
    """(rows, classes), of the first network."""
    inputs = tile(X, np.float64, width=FORWARD_WIDTH)
    outputs = np.empty((len(inputs), networks.outputs.shape[1], inputs.shape[2]))
    networks = networks._replace(weight=networks.weight.astype(np.float64))
    compute_logits(networks, inputs, np.empty((networks.n_values, inputs.shape[2])), outputs)
    return np.hstack(list(outputs)).T[: len(X)]


def cross_validate(
    network: Network, rows: Rows, n_folds: int, rng: np.random.Generator, threads: Threads
) -> tuple[float, Calibration]:
    """The best decay for this structure, and its calibration. `rows` are in the order of `stratified_sample`.

    Each fold starts from random weights, since the champion's own have seen every row.
    """
    packed, folds = Networks.of([network]), stratified_folds(len(rows.y), _FOLDS)[:n_folds]
    sizes = np.diff(packed.first_link)
    start = (0.5 * rng.standard_normal(sizes.sum()) / np.sqrt(np.repeat(sizes, sizes))).astype(np.float32)
    training = [Tiles.of_rows(rows.take(~held), FORWARD_WIDTH) for held in folds]
    judged = np.any(folds, axis=0)

    def out_of_fold(decay: float) -> NDArray[np.float64]:
        outputs = np.empty((len(rows.y), rows.n_classes))
        for held, data in zip(folds, training, strict=True):
            fitted = packed._replace(weight=start.copy())
            descend(fitted, 0, data, decay, _PASSES)
            outputs[held] = logits(fitted, rows.X[held])
        return outputs[judged]

    tried, held_out = threads.map(out_of_fold, DECAYS), rows.take(np.flatnonzero(judged))
    best = int(np.argmin([-log_softmax(outputs, axis=1)[held_out.targets] @ held_out.weights for outputs in tried]))
    return DECAYS[best], Calibration.fit(tried[best], held_out, doubt=10.0)._replace(shares=rows.shares)
