"""The three extreme learning machines."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from classifiers.common.base import Classifier
from classifiers.common.limits import check_cells, check_integer
from classifiers.common.tiles import one_hot
from classifiers.elm.layer import Layer, contrast_layer, random_layer
from classifiers.elm.press import LeaveOneOut, Readout
from classifiers.elm.pruning import prune_by_ga, prune_by_rank
from neuro.compiled.threads import Threads


class ELMClassifier(Classifier):
    """`n_hidden` tanh neurons with random, fixed weights, and output weights by least squares.

    Learned: `n_hidden_` and the mask `kept_`; for the kept neurons, `hidden_weights_` (inputs, neurons),
    `hidden_biases_` and `output_weights_` (neurons, classes).
    """

    _stored: tuple[str, ...] = ("kept_", "hidden_weights_", "hidden_biases_", "output_weights_", "sharpness_")
    _most_hidden = 5_000

    def __init__(self, n_hidden: int = 40, *, random_state: Any = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state

    def _layer(self, X: NDArray[np.float64], y: NDArray[np.intp], rng: np.random.Generator) -> Layer:
        return random_layer(X, self.n_hidden, rng)

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads) -> NDArray[np.bool_]:
        return np.ones(self.n_hidden, bool)

    def _learn(self, X: NDArray[np.float64], y: NDArray[np.intp], rng: np.random.Generator, threads: Threads) -> None:
        check_cells(len(X), check_integer("n_hidden", self.n_hidden, 1, self._most_hidden), "neurons")
        weights, biases = self._layer(X, y, rng)
        readout = Readout(np.tanh(X @ weights + biases), one_hot(y, len(self.classes_)))
        self.kept_ = kept = self._prune(readout, rng, threads)
        self.hidden_weights_, self.hidden_biases_ = weights[:, kept], biases[kept]
        self.output_weights_ = readout.weights(kept)
        sample = rng.permutation(len(y))[:2000]
        self.sharpness_ = _calibrate(readout.hidden[sample][:, kept] @ self.output_weights_, readout.targets[sample])

    @property
    def n_hidden_(self) -> int:
        return int(self.kept_.sum())

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        outputs = np.tanh(X @ self.hidden_weights_ + self.hidden_biases_) @ self.output_weights_
        return softmax(self.sharpness_ * outputs, axis=1)

    def _describe(self) -> str:
        return f"{self.n_hidden_} of {len(self.kept_)} tanh neurons kept"

    def _plot(self, ax: Any) -> Any:
        from classifiers.elm.picture import plot_elm

        return plot_elm(self.kept_, self.output_weights_, getattr(self, "history_", None), self._describe(), ax)


class OPELMClassifier(ELMClassifier):
    """Ranks an ELM's neurons by multiresponse sparse regression, and keeps the prefix with the lowest PRESS.

    Learned: as `ELMClassifier`, and `history_`, a row for each prefix.
    """

    _stored = (*ELMClassifier._stored, "history_")
    _most_hidden = 1_000

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads) -> NDArray[np.bool_]:
        kept, self.history_ = prune_by_rank(readout, threads)
        return kept


class GAPELMClassifier(ELMClassifier):
    """An ELM pruned by a GA, which minimises `alpha` · leave-one-out error + (1 − `alpha`) · share of neurons kept.

    Learned: as `ELMClassifier`, and `history_`, a row a generation. Its costs are optimistic: they are no test score.
    """

    _stored = (*ELMClassifier._stored, "history_")
    _most_hidden = 1_000

    def __init__(
        self,
        n_hidden: int = 40,
        *,
        alpha: float = 0.99,
        preset: str = "default",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_hidden, random_state=random_state)
        self.alpha = alpha
        self.preset = preset
        self.n_jobs = n_jobs

    def _layer(self, X: NDArray[np.float64], y: NDArray[np.intp], rng: np.random.Generator) -> Layer:
        return super()._layer(X, y, rng) if self._preset == "paper" else contrast_layer(X, y, self.n_hidden, rng)

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads) -> NDArray[np.bool_]:
        if not isinstance(self.alpha, numbers.Real) or not 0 <= float(self.alpha) <= 1:
            raise ValueError(f"alpha is {self.alpha!r}; give a number from 0 to 1, such as 0.99")
        errors = LeaveOneOut(readout, threads)
        kept, self.history_ = prune_by_ga(errors, self.n_hidden, float(self.alpha), self._preset == "default", rng)
        return kept


def _calibrate(outputs: NDArray[np.float64], targets: NDArray[np.bool_]) -> float:
    """The factor under which softmax of the outputs fits best. Smoothed targets keep it finite, as in Platt scaling."""
    smoothed = (len(targets) * targets + 1) / (len(targets) + targets.shape[1])

    def loss(factor: float) -> float:
        return -(smoothed * log_softmax(factor * outputs, axis=1)).sum()

    return float(minimize_scalar(loss, bounds=(0.1, 50), method="bounded", options={"xatol": 0.01}).x)
