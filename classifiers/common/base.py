"""What the five estimators share: scikit-learn's contract and input scaling."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from classifiers.common.rows import Rows, row_weights
from classifiers.common.scaling import Scaling
from neuro.compiled.threads import MAX_THREADS, Threads
from neuro.support.config import choose

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BLAS = ThreadpoolController()
# For `check_estimator`. scikit-learn declares the same of its forests.
EXPECTED_FAILED_CHECKS = dict.fromkeys(
    ("check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"),
    "a weight is not equivalent to repeating a row, because the search draws its samples and folds by rows",
)

MAX_CELLS = 200_000_000  # rows × columns, or rows × classes or neurons
MAX_CLASSES = 1_000


def check_cells(rows: int, columns: int, what: str) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{rows:,} rows × {columns:,} {what} is over the limit of {MAX_CELLS:,}; use fewer of either")


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass learns from scaled inputs and class numbers in `_learn`, and predicts in `_probabilities`."""

    _stored: tuple[str, ...] = ()  # learned attributes, besides those set here, that a model file holds

    class_weight: Any

    @property
    def _preset(self) -> str:
        """An estimator that has no presets is as in its paper."""
        return choose("preset", getattr(self, "preset", "paper"), ("default", "paper"))

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        raise NotImplementedError

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        raise NotImplementedError

    def _describe(self) -> str:
        raise NotImplementedError

    def _plot(self, ax: Any) -> Any:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from labelled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with none missing. The estimator scales them itself.
        y : array-like of shape (n_samples,)
            The labels, of 2 to 1,000 classes.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, on top of `class_weight`. Only their ratios matter, and a row of 0 is left out.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.__dict__.pop("scaling_", None)  # a fit that fails leaves no mixture of two models
        inputs, labels = validate_data(self, X, y, dtype=np.float64, accept_sparse="csr")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) == 1:
            raise ValueError(f"y has only one class, {self.classes_.tolist()[0]!r}; a classifier needs two or more")
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(f"y has {len(self.classes_):,} classes, over the limit of {MAX_CLASSES:,}")
        check_cells(len(codes), inputs.shape[1], "columns")
        check_cells(len(codes), len(self.classes_), "classes")
        weights = row_weights(self.classes_, codes, self.class_weight, sample_weight)
        counted = slice(None) if weights.all() else weights > 0
        inputs, codes, weights = _dense(inputs[counted]), codes[counted], weights[counted]
        scaling = Scaling.fit(inputs, compress_tails=self._preset == "default")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**32, size=4, dtype=np.uint32))
        n_threads = min(effective_n_jobs(getattr(self, "n_jobs", 1)), MAX_THREADS)
        # BLAS stays on one thread, so that a model does not depend on the cores.
        with _BLAS.limit(limits=1, user_api="blas"), Threads(n_threads) as threads:
            self._learn(Rows(scaling(inputs), codes, weights, len(self.classes_)), rng, threads)
        self.scaling_ = scaling
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with none missing. The estimator scales them itself.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of `classes_`, and each row adds up to 1.
        """
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, accept_sparse="csr", reset=False)
        batches = gen_batches(inputs.shape[0], 4096)
        return np.vstack([self._probabilities(self.scaling_(_dense(inputs[rows]))) for rows in batches])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the most probable class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with none missing. The estimator scales them itself.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def describe(self) -> str:
        """Say what was learned.

        Returns
        -------
        str
            One line on the size of the fitted model.
        """
        check_is_fitted(self)
        return self._describe()

    def plot(self, ax: Any = None) -> "Figure":
        """Draw what was learned, and how the search went.

        NEAT-DBM shows its network and its learning curve. BAIS shows its members' neurons, their disagreement, and its
        two stages. An ELM shows the neurons that it kept and, if it was pruned, how they were chosen.

        Parameters
        ----------
        ax : matplotlib Axes or array-like of Axes, default=None
            Where to draw: four axes for BAIS, one for the plain ELM, and two for the others. None makes a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        check_is_fitted(self)
        return self._plot(ax)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scaling_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class EvolvedClassifier(Classifier):
    """One whose parameters are a preset and the length of its search."""

    def __init__(
        self,
        *,
        preset: str = "default",
        generations: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.preset = preset
        self.generations = generations
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.class_weight = class_weight


def _dense(X: Any) -> NDArray[np.float64]:
    return X.toarray() if sparse.issparse(X) else X
