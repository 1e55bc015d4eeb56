"""A classifier by its import path. Importing runs code, so a path comes from the command line alone."""

import hashlib
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier

from classifiers.benchmark.foreign import Foreign
from neuro.errors import InputError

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
