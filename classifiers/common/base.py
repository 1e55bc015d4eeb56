"""What the five estimators share: scikit-learn's contract, and the preparation and scaling of the inputs."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_X_y, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from classifiers.columns.encoder import FEWEST_CELLS, MAX_CELLS
from classifiers.columns.preparation import Preparation, holds_numbers
from classifiers.common.calibration import Calibration
from classifiers.common.formula import Formula
from classifiers.common.rows import Rows, row_weights
from classifiers.common.scaling import Scaling
from neuro.compiled.threads import MAX_THREADS, Threads
from neuro.errors import InputWarning
from neuro.io.config import choose
from neuro.io.files import PathLike
from neuro.network import Network
from neuro.tables.table import as_frame

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BLAS = ThreadpoolController()
_NUMBERS = {"dtype": np.float64, "accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
# For `check_estimator`. scikit-learn declares the same of its forests.
EXPECTED_FAILED_CHECKS = dict.fromkeys(
    ("check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"),
    "a weight is not equivalent to repeating a row, because the search draws its samples and folds by rows",
)

MAX_CLASSES = 1_000


def check_cells(rows: int, columns: int, what: str) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{rows:,} rows × {columns:,} {what} is over the limit of {MAX_CELLS:,}; use fewer of either")


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass learns from scaled inputs and class numbers in `_learn`, and predicts in `_probabilities`."""

    _stored: tuple[str, ...] = ()  # learned attributes, besides those set here, that a model file holds
    _preparation: Preparation | None = None  # for a DataFrame that is not all numbers
    _may_hold_cells = False  # as a model does that release 0.3 or an earlier one saved

    class_weight: Any

    @property
    def _preset(self) -> str:
        """An estimator that has no presets is as in its paper."""
        return choose("preset", getattr(self, "preset", "paper"), ("default", "paper"))

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        raise NotImplementedError

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        raise NotImplementedError

    def _linked_inputs(self) -> ArrayLike:
        raise NotImplementedError

    def _describe(self) -> str:
        raise NotImplementedError

    def _plot(self, ax: Any, inputs: list[str], classes: list[str]) -> Any:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from labelled rows.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with NaN where one is missing. A DataFrame may also hold text, categories and dates.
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
        self.__dict__.pop("_may_hold_cells", None)
        prepared = None
        if (frame := as_frame(X)) is not None and frame.size:
            X, labels = frame, check_X_y(np.zeros((len(frame), 1)), y, estimator=self)[1]
            check_classification_targets(labels)
            prepared = Preparation.fit(frame, pd.factorize(labels)[0])
        if prepared:
            validate_data(self, X, y, skip_check_array=True)
            self._preparation, (inputs, labels) = prepared[0], check_X_y(prepared[1], y, estimator=self)
        else:
            self._preparation, (inputs, labels) = None, validate_data(self, X, y, **_NUMBERS)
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
        if scaling.is_idle.all() and len(codes) < 2 * FEWEST_CELLS and np.ptp(inputs, axis=0).any():
            why = f"a model holds no category or number from fewer than {FEWEST_CELLS} cells"
            warnings.warn(
                f"nothing can be learned from these {len(codes)} rows, since {why}", InputWarning, stacklevel=2
            )
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**32, size=4, dtype=np.uint32))
        n_threads = min(effective_n_jobs(getattr(self, "n_jobs", 1)), MAX_THREADS)
        # BLAS stays on one thread, so that a model does not depend on the cores.
        with _BLAS.limit(limits=1, user_api="blas"), Threads(n_threads) as threads:
            self._learn(Rows(scaling(inputs), codes, weights, len(self.classes_)).merged(), rng, threads)
        self.scaling_ = scaling
        used = self._used_inputs()
        self.scaling_ = scaling.reading_only(used)
        self._preparation = self._preparation and self._preparation.reading_only(set(used))
        return self

    def _used_inputs(self) -> list[int]:
        return np.intersect1d(self._linked_inputs(), np.flatnonzero(~self.scaling_.is_idle)).astype(int).tolist()

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Estimate the probability of each class.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with NaN where one is missing. A DataFrame may also hold text, categories and dates.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of `classes_`, and each row adds up to 1.
        """
        check_is_fitted(self)
        frame = as_frame(X)
        if self._preparation:
            frame = pd.DataFrame(np.array(_dense(X), object)).infer_objects() if frame is None else frame
            inputs = self._preparation.transform(validate_data(self, frame, skip_check_array=True, reset=False))
        else:
            inputs = validate_data(self, X if frame is None else _with_gaps_as_nan(frame), reset=False, **_NUMBERS)
        batches = gen_batches(inputs.shape[0], 4096)
        return np.vstack([self._probabilities(self.scaling_(_dense(inputs[rows]))) for rows in batches])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the most probable class.

        Parameters
        ----------
        X : {DataFrame, array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with NaN where one is missing. A DataFrame may also hold text, categories and dates.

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
        warning = "; it may hold rare categories and single cells, so fit it again before you share it"
        return self._describe() + warning * self._may_hold_cells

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
        return self._plot(ax, self._columns().encoder.input_names, [str(label) for label in self.classes_])

    def _columns(self) -> Preparation:
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return self._preparation or Preparation.of_numbers(names, self.scaling_.median)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "scaling_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class OneNetwork(Classifier):
    """A classifier whose model is a single network."""

    calibration_: Calibration

    def _as_network(self) -> Network:
        raise NotImplementedError

    def _linked_inputs(self) -> ArrayLike:
        return [source for source, _, _ in self._as_network().links]

    def _formula(self, preparation: Preparation | None = None, labels: Sequence[Any] = ()) -> Formula:
        check_is_fitted(self)
        used = self._used_inputs()
        columns, scaling = (preparation or self._columns()).reading_only(set(used)), self.scaling_.reading_only(used)
        return Formula(columns, scaling, self._as_network(), self.calibration_, labels or self.classes_.tolist())

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model, with the preparation of its columns, as code that needs no library.

        Parameters
        ----------
        path : path-like
            It ends in .h for C and C++, or in .py for Python. The file's opening comment says how to call it.
        overwrite : bool, default=False
            Whether to replace a file that is not an unedited export.
        """
        self._formula().export(path, overwrite)


def _with_gaps_as_nan(frame: pd.DataFrame) -> pd.DataFrame:
    objects = frame.loc[:, (frame.dtypes == np.dtype(object)).to_numpy()]
    is_numbers = objects.size and all(holds_numbers(column) for _, column in objects.items())
    return frame.mask(frame.isna(), np.nan) if is_numbers else frame


def _dense(X: Any) -> NDArray[np.float64]:
    return X.toarray() if sparse.issparse(X) else X
