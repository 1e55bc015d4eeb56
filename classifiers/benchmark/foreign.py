"""Other libraries' classifiers, by their import paths. Importing runs code, so a path comes from the command line."""

import copy
import hashlib
import inspect
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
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


_LIKE = "like sklearn.naive_bayes:GaussianNB"


def import_estimator(path: str) -> Any:
    """MODULE:NAME is a class that needs no arguments, or an estimator that the module has set up."""
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:  # the module is anyone's code
        raise InputError(
            f"cannot import {path!r:.100} ({type(error).__name__}: {error}); give MODULE:NAME, {_LIKE}, of a module "
            "that is installed or on PYTHONPATH"
        ) from None
    if not all(callable(getattr(found, name, None)) for name in ("fit", "predict")):  # so nothing else is called
        raise InputError(f"{path} has no fit and predict; give a classifier, {_LIKE}")
    try:
        model = found() if isinstance(found, type) else found
        estimator = clone(model) if isinstance(model, BaseEstimator) else Foreign(model)
        classifies = is_classifier(estimator)
    except Exception as error:
        raise InputError(
            f"{path} cannot be made as it stands ({error}); set it up in a module of your own, and give MODULE:VARIABLE"
        ) from None
    if not classifies:
        raise InputError(f"{path} is not a classifier; give one, {_LIKE}")
    return estimator


def import_digest(path: str) -> str:
    """Of the module that is named, and those that define the estimator and its parts, so that an edit reruns jobs."""
    estimator, digest = import_estimator(path), hashlib.sha256()
    parts = [part for part in (estimator, *estimator.get_params().values()) if hasattr(part, "fit")]
    for name in sorted({path.partition(":")[0], *(kind.__module__ for part in parts for kind in type(part).__mro__)}):
        digest.update(str(getattr(sys.modules.get(name.partition(".")[0]), "__version__", "")).encode())
        with suppress(KeyError, AttributeError, TypeError, OSError):  # a built-in or zipped module has no file
            digest.update(Path(str(sys.modules[name].__file__)).read_bytes())
    return digest.hexdigest()[:24]
