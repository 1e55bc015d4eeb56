"""Models that have `fit` and `predict`, and may lack the rest of scikit-learn's contract."""

import copy
import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from neuro.errors import InputError


class Foreign(ClassifierMixin, BaseEstimator):
    """It fits a copy of `model`."""

    def __init__(self, model: Any, random_state: Any = None) -> None:
        self.model = model
        self.random_state = random_state

    def __sklearn_clone__(self) -> "Foreign":
        return type(self)(self.model, self.random_state)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep=False)

    def fit(self, X: NDArray[np.float64], y: NDArray[np.intp]) -> Self:
        self.model_, self.classes_ = copy.deepcopy(self.model), np.unique(y)
        if type(self.model).__module__.startswith("catboost"):  # it would print, write files and take every core
            given = self.model.get_params()
            unset = {"thread_count": 1, "allow_writing_files": False}
            unset |= {} if given.keys() & {"verbose", "silent", "logging_level"} else {"verbose": False}
            unset |= {} if given.keys() & {"random_seed", "random_state"} else {"random_seed": self.random_state}
            self.model_.set_params(**unset | given)
        self.model_.fit(X, y)
        return self

    def predict(self, X: NDArray[np.float64]) -> NDArray[np.intp]:
        predicted = np.ravel(self.model_.predict(X))
        if len(predicted) != len(X) or not np.isin(predicted, self.classes_).all():
            raise ValueError("its predict does not give one of the classes for each row")
        return predicted.astype(np.intp)

    @available_if(lambda self: inspect.isroutine(getattr(self.model, "predict_proba", None)))
    def predict_proba(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(self.model_.predict_proba(X), float)


def catboost() -> Foreign:
    """With its own defaults."""
    try:
        from catboost import CatBoostClassifier
    except ImportError:
        raise InputError("the method catboost needs that library; install it with pip install catboost") from None
    return Foreign(CatBoostClassifier())
