"""The three extreme learning machines."""

import numbers
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from classifiers.common.base import OneNetwork, check_cells
from classifiers.common.calibration import Calibration, fit_sharpness
from classifiers.common.rows import Rows, stratified_folds, stratified_sample
from classifiers.elm.press import LeaveOneOut, Readout
from classifiers.elm.pruning import prune_by_ga, prune_by_rank
from neuro.compiled.threads import Threads
from neuro.errors import InputError
from neuro.network import Network, Node

Layer = tuple[NDArray[np.float64], NDArray[np.float64]]


def random_layer(X: NDArray[np.float64], size: int, rng: np.random.Generator) -> Layer:
    """Scaled by fan-in, so that a neuron's input has a variance of about 1 and tanh does not saturate."""
    fan_in = np.einsum("ij,ij", X, X) / len(X) or 1.0
    return rng.standard_normal((X.shape[1], size)) / np.sqrt(fan_in), rng.standard_normal(size)


def contrast_layer(X: NDArray[np.float64], y: NDArray[np.intp], size: int, rng: np.random.Generator) -> Layer:
    """Each neuron looks along the line between the means of random samples of two classes.

    A random direction among many columns holds almost nothing about the class.
    """
    weights, biases = random_layer(X, size, rng)
    members = [np.flatnonzero(y == c) for c in np.unique(y)]
    if len(members) < 2:
        return weights, biases
    probe = X[rng.integers(len(X), size=256)]
    for neuron in range(size):
        count = int(256 ** rng.random())
        first, second = (X[rng.choice(members[c], count)].mean(axis=0) for c in rng.choice(len(members), 2, False))
        spread = (probe @ (first - second)).std()
        if spread > 1e-9:
            weights[:, neuron] = (first - second) / spread
    return weights, biases


Pruned = tuple[NDArray[np.bool_], Any]  # which neurons are kept, and the history of their choice
_CALIBRATION_ROWS, _FOLDS, _ROWS_A_NEURON = 2000, 3, 25
_MOST_EXPORTED = 1_000_000


class ELMClassifier(OneNetwork):
    """An extreme learning machine (ELM): tanh neurons with random, fixed weights, and a least-squares readout.

    It keeps every neuron. Its probabilities are a softmax of its outputs, whose sharpness is fitted to its
    leave-one-out outputs.

    Parameters
    ----------
    n_hidden : int, default=40
        The number of neurons, up to 5,000.
    random_state : int or RandomState instance, default=None
        Pass an int to get the same model from every fit.
    class_weight : dict or "balanced", default=None
        How much the rows of each label count. Under "balanced" every class counts alike.

    Attributes
    ----------
    n_hidden_ : int
        The number of neurons kept.
    kept_ : ndarray of bool of shape (n_hidden,)
        Which neurons were kept.
    hidden_weights_ : ndarray of shape (n_inputs, n_hidden_)
        The weights from the scaled inputs to the kept neurons.
    hidden_biases_ : ndarray of shape (n_hidden_,)
        The kept neurons' biases.
    output_weights_ : ndarray of shape (n_hidden_, n_classes)
        The weights from the kept neurons to the outputs.
    classes_ : ndarray of shape (n_classes,)
        The labels, in rising order.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that were all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from classifiers import ELMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = ELMClassifier(n_hidden=20, random_state=0).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.8, 3.0, 5.8, 2.2]]).tolist()
    [0, 2]
    >>> model.describe()
    '20 of 20 tanh neurons kept'
    """

    _stored: tuple[str, ...] = ("kept_", "hidden_weights_", "hidden_biases_", "output_weights_", "calibration_")
    _most_hidden = 5_000

    def __init__(self, n_hidden: int = 40, *, random_state: Any = None, class_weight: Any = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state
        self.class_weight = class_weight

    def _layer(self, X: NDArray[np.float64], y: NDArray[np.intp], rng: np.random.Generator) -> Layer:
        return random_layer(X, self.n_hidden, rng)

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads) -> Pruned:
        return np.ones(self.n_hidden, bool), None

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        check_scalar(self.n_hidden, "n_hidden", Integral, min_val=1, max_val=self._most_hidden)
        check_cells(len(rows.y), self.n_hidden, "neurons")
        self.hidden_weights_, self.hidden_biases_, readout, self.kept_, history = self._network(rows, rng, threads)
        self.output_weights_ = readout.weights(self.kept_)
        if history is not None:
            self.history_ = history
        if self._preset == "default" and len(rows.y) < _ROWS_A_NEURON * self.n_hidden:
            self.calibration_ = Calibration.fit(*self._out_of_fold(rows, rng, threads))
            return
        sample = rng.permutation(len(rows.y))[:_CALIBRATION_ROWS]
        outputs, part = readout.left_out(self.kept_, sample), rows.take(sample)
        sharpened = Calibration(fit_sharpness(outputs, part), 0.0, rows.shares)  # which changes no prediction
        self.calibration_ = Calibration.fit(outputs, part) if self._preset == "default" else sharpened

    def _network(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> tuple[Any, ...]:
        """The kept neurons' weights and biases, the readout of all, which were kept, and the pruning's history."""
        weights, biases = self._layer(rows.X, rows.y, rng)
        readout = Readout(np.tanh(rows.X @ weights + biases), rows.targets, rows.weights)
        kept, history = self._prune(readout, rng, threads)
        return weights[:, kept], biases[kept], readout, kept, history

    def _out_of_fold(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> tuple[NDArray[np.float64], Rows]:
        """On few rows the neurons are aimed and chosen so closely that even leave-one-out outputs are too good."""
        rows = rows.take(stratified_sample(rows.y, None, rng))
        outputs = np.empty((len(rows.y), rows.n_classes))
        for held in stratified_folds(len(rows.y), _FOLDS):
            weights, biases, readout, kept, _ = self._network(rows.take(~held), rng, threads)
            outputs[held] = np.tanh(rows.X[held] @ weights + biases) @ readout.weights(kept)
        return outputs, rows

    @property
    def sharpness_(self) -> float:
        return self.calibration_.sharpness

    @property
    def n_hidden_(self) -> int:
        return int(self.kept_.sum())

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        outputs = np.tanh(X @ self.hidden_weights_ + self.hidden_biases_) @ self.output_weights_
        return self.calibration_(outputs)

    def _as_network(self) -> Network:
        if self.hidden_weights_.size > _MOST_EXPORTED:
            raise InputError(f"the model has over {_MOST_EXPORTED:,} weights, which is the limit for an export")
        layer, first = np.vstack([self.hidden_weights_, self.hidden_biases_]), len(self.hidden_weights_) + 1
        hidden = [Node("tanh", tuple(enumerate(weights))) for weights in layer.T.tolist()]
        outputs = [Node("linear", tuple(enumerate(weights, first))) for weights in self.output_weights_.T.tolist()]
        return Network(first - 1, (*hidden, *outputs), tuple(range(first + len(hidden), first + len(hidden + outputs))))

    def _describe(self) -> str:
        return f"{self.n_hidden_} of {len(self.kept_)} tanh neurons kept"

    def _plot(self, ax: Any, inputs: list[str], classes: list[str]) -> Any:
        from classifiers.elm.picture import plot_elm

        return plot_elm(self.kept_, self.output_weights_, getattr(self, "history_", None), self._describe(), ax)


class OPELMClassifier(ELMClassifier):
    """An optimally pruned extreme learning machine (OP-ELM).

    It ranks the neurons by multiresponse sparse regression, and keeps as many of the first as give the lowest PRESS,
    the mean squared leave-one-out error.

    Parameters
    ----------
    n_hidden : int, default=40
        The number of neurons before pruning, up to 1,000.
    random_state : int or RandomState instance, default=None
        Pass an int to get the same model from every fit.
    class_weight : dict or "balanced", default=None
        How much the rows of each label count. Under "balanced" every class counts alike.

    Attributes
    ----------
    n_hidden_ : int
        The number of neurons kept.
    kept_ : ndarray of bool of shape (n_hidden,)
        Which neurons were kept.
    hidden_weights_ : ndarray of shape (n_inputs, n_hidden_)
        The weights from the scaled inputs to the kept neurons.
    hidden_biases_ : ndarray of shape (n_hidden_,)
        The kept neurons' biases.
    output_weights_ : ndarray of shape (n_hidden_, n_classes)
        The weights from the kept neurons to the outputs.
    history_ : DataFrame
        A row for each number of neurons. The columns are neurons, added (the neuron that came last) and press.
    classes_ : ndarray of shape (n_classes,)
        The labels, in rising order.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that were all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from classifiers import OPELMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = OPELMClassifier(random_state=0).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.8, 3.0, 5.8, 2.2]]).tolist()
    [0, 2]
    >>> model.n_hidden_ < 40
    True
    """

    _stored = (*ELMClassifier._stored, "history_")
    _most_hidden = 1_000

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads) -> Pruned:
        return prune_by_rank(readout, threads)


class GAPELMClassifier(ELMClassifier):
    """An extreme learning machine whose neurons are pruned by a genetic algorithm (GAP-ELM).

    The search minimises `alpha` · leave-one-out error + (1 − `alpha`) · share of neurons kept.

    Parameters
    ----------
    n_hidden : int, default=40
        The number of neurons before pruning, up to 1,000.
    alpha : float, default=0.99
        The weight of the error, from 0 to 1. A lower one keeps fewer neurons.
    preset : {"default", "paper"}, default="default"
        Under "paper" the neurons' weights are random, and the error is the misclassification rate. Under "default" each
        neuron looks along a line between two classes, and the error is half the mean squared error.
    n_jobs : int, default=None
        The number of threads: None is one, and -1 is all cores. It changes the speed, never the model.
    random_state : int or RandomState instance, default=None
        Pass an int to get the same model from every fit.
    class_weight : dict or "balanced", default=None
        How much the rows of each label count. Under "balanced" every class counts alike.

    Attributes
    ----------
    n_hidden_ : int
        The number of neurons kept.
    kept_ : ndarray of bool of shape (n_hidden,)
        Which neurons were kept.
    hidden_weights_ : ndarray of shape (n_inputs, n_hidden_)
        The weights from the scaled inputs to the kept neurons.
    hidden_biases_ : ndarray of shape (n_hidden_,)
        The kept neurons' biases.
    output_weights_ : ndarray of shape (n_hidden_, n_classes)
        The weights from the kept neurons to the outputs.
    history_ : DataFrame
        A row for each generation. The columns are generation, evaluations, best_cost, median_cost and population. The
        costs guided the search, so they are optimistic and are no test score.
    classes_ : ndarray of shape (n_classes,)
        The labels, in rising order.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that were all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from classifiers import GAPELMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GAPELMClassifier(random_state=0).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.8, 3.0, 5.8, 2.2]]).tolist()
    [0, 2]
    >>> model.n_hidden_ < 40
    True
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
        class_weight: Any = None,
    ) -> None:
        super().__init__(n_hidden, random_state=random_state, class_weight=class_weight)
        self.alpha = alpha
        self.preset = preset
        self.n_jobs = n_jobs

    def _layer(self, X: NDArray[np.float64], y: NDArray[np.intp], rng: np.random.Generator) -> Layer:
        return super()._layer(X, y, rng) if self._preset == "paper" else contrast_layer(X, y, self.n_hidden, rng)

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads) -> Pruned:
        if not isinstance(self.alpha, numbers.Real) or not 0 <= float(self.alpha) <= 1:
            raise ValueError(f"alpha is {self.alpha!r}; give a number from 0 to 1, such as 0.99")
        errors = LeaveOneOut(readout, threads)
        return prune_by_ga(errors, self.n_hidden, float(self.alpha), self._preset == "default", rng)
