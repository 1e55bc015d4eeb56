"""The three extreme learning machines."""

import numbers
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from classifiers.columns.encoder import MAX_CELLS
from classifiers.common.base import OneNetwork, check_cells
from classifiers.common.calibration import Calibration, fit_sharpness
from classifiers.common.rows import Rows, stratified_folds, stratified_sample
from classifiers.elm.layers import Layer, contrast_layer, random_layer
from classifiers.elm.press import LeaveOneOut, Readout
from classifiers.elm.pruning import prune_by_ga, prune_by_rank, prune_from_ranking
from neuro.compiled.threads import Threads
from neuro.errors import InputError
from neuro.network import Network, Node

Pruned = tuple[NDArray[np.bool_], Any]  # which neurons are kept, and the history of their choice
_CALIBRATION_ROWS, _FOLDS, _ROWS_A_NEURON = 2000, 3, 25
_MOST_EXPORTED = 1_000_000
_PAPER_SIZE, _POOL, _JUDGED_ROWS = 40, 300, 3000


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
    n_hidden: int | None

    def __init__(self, n_hidden: int = 40, *, random_state: Any = None, class_weight: Any = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state
        self.class_weight = class_weight

    def _size(self, n_rows: int) -> int:
        """Before pruning."""
        return check_scalar(self.n_hidden, "n_hidden", Integral, min_val=1, max_val=self._most_hidden)

    def _layer(self, rows: Rows, rng: np.random.Generator) -> Layer:
        return random_layer(rows.X, self._size(len(rows.y)), rng)

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads, effort: float) -> Pruned:
        return np.ones(len(readout.gram), bool), None

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        check_cells(len(rows.y), self._size(len(rows.y)), "neurons")
        self.hidden_weights_, self.hidden_biases_, readout, self.kept_, history = self._network(rows, rng, threads)
        self.output_weights_ = readout.weights(self.kept_)
        if history is not None:
            self.history_ = history
        if self._preset == "default" and len(rows.y) < _ROWS_A_NEURON * max(self.n_hidden_, _PAPER_SIZE):
            self.calibration_ = Calibration.fit(*self._out_of_fold(rows, rng, threads))
            return
        sample = rng.permutation(len(rows.y))[:_CALIBRATION_ROWS]
        outputs, part = readout.left_out(self.kept_, sample), rows.take(sample)
        sharpened = Calibration(fit_sharpness(outputs, part), 0.0, rows.shares)  # which changes no prediction
        self.calibration_ = Calibration.fit(outputs, part) if self._preset == "default" else sharpened

    def _network(self, rows: Rows, rng: np.random.Generator, threads: Threads, effort: float = 1.0) -> tuple[Any, ...]:
        """The kept neurons' weights and biases, the readout of all, which were kept, and the pruning's history."""
        weights, biases = self._layer(rows, rng)
        readout = Readout(np.tanh(rows.X @ weights + biases), rows.targets, rows.weights)
        kept, history = self._prune(readout, rng, threads, effort)
        return weights[:, kept], biases[kept], readout, kept, history

    def _out_of_fold(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> tuple[NDArray[np.float64], Rows]:
        """On few rows the neurons are aimed and chosen so closely that even leave-one-out outputs are too good."""
        rows = rows.take(stratified_sample(rows.y, None, rng))
        outputs = np.empty((len(rows.y), rows.n_classes))
        for held in stratified_folds(len(rows.y), _FOLDS):
            weights, biases, readout, kept, _ = self._network(rows.take(~held), rng, threads, effort=0.0)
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
        if np.count_nonzero(self.hidden_weights_) > _MOST_EXPORTED:
            raise InputError(f"the model has over {_MOST_EXPORTED:,} weights, which is the limit for an export")
        layer, first = np.vstack([self.hidden_weights_, self.hidden_biases_]), len(self.hidden_weights_) + 1
        hidden = [Node("tanh", tuple(link for link in enumerate(weights) if link[1])) for weights in layer.T.tolist()]
        outputs = [Node("linear", tuple(enumerate(weights, first))) for weights in self.output_weights_.T.tolist()]
        return Network(first - 1, (*hidden, *outputs), tuple(range(first + len(hidden), first + len(hidden + outputs))))

    def _linked_inputs(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.hidden_weights_.any(axis=1))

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

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads, effort: float) -> Pruned:
        return prune_by_rank(readout, threads)


class GAPELMClassifier(ELMClassifier):
    """An extreme learning machine whose neurons are pruned by a genetic algorithm (GAP-ELM).

    The search minimises `alpha` · leave-one-out error + (1 − `alpha`) · share of neurons kept.

    Parameters
    ----------
    n_hidden : int, default=None
        The number of neurons before pruning, up to 1,000. None is 40 under "paper". Under "default" it is a pool of
        300, of which the data decide how many are kept.
    alpha : float, default=0.99
        The weight of the error, from 0 to 1. A lower one keeps fewer neurons.
    preset : {"default", "paper"}, default="default"
        Under "paper" the neurons' weights are random, and the error is the misclassification rate. Under "default" most
        neurons look along a line between two classes, the readout has a ridge, and the error is half the mean square.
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
    >>> model.n_hidden_ < len(model.kept_)
    True
    """

    _stored = (*ELMClassifier._stored, "history_")
    _most_hidden = 1_000

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        alpha: float = 0.99,
        preset: str = "default",
        n_jobs: int | None = None,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state
        self.class_weight = class_weight
        self.alpha = alpha
        self.preset = preset
        self.n_jobs = n_jobs

    def _size(self, n_rows: int) -> int:
        if self.n_hidden is not None:
            return super()._size(n_rows)
        return _PAPER_SIZE if self._preset == "paper" else min(_POOL, max(MAX_CELLS // (4 * n_rows), _PAPER_SIZE))

    def _layer(self, rows: Rows, rng: np.random.Generator) -> Layer:
        if self._preset == "paper":
            return super()._layer(rows, rng)
        return contrast_layer(rows.X, rows.y, self._size(len(rows.y)), rng)

    def _prune(self, readout: Readout, rng: np.random.Generator, threads: Threads, effort: float) -> Pruned:
        if not isinstance(self.alpha, numbers.Real) or not 0 <= float(self.alpha) <= 1:
            raise ValueError(f"alpha is {self.alpha!r}; give a number from 0 to 1, such as 0.99")
        if self._preset == "paper":
            return prune_by_ga(LeaveOneOut(readout, threads), len(readout.gram), float(self.alpha), rng)
        judged = rng.permutation(len(readout.hidden))[:_JUDGED_ROWS]
        readout.add_best_ridge(judged)
        return prune_from_ranking(LeaveOneOut(readout, threads, judged), readout, float(self.alpha), rng, effort)
