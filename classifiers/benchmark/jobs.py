"""One job: a method fitted to one split of one data set."""

import functools
import hashlib
import itertools
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from numpy.typing import NDArray
from pydantic import BaseModel
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

import classifiers
from classifiers.bais.estimator import BAISClassifier
from classifiers.benchmark.controls import RBFNetwork, SizedELM
from classifiers.benchmark.methods import estimator_of, origin
from classifiers.benchmark.protocols import Protocol
from classifiers.common.base import Classifier
from classifiers.elm.estimators import ELMClassifier
from classifiers.neat.estimator import NEATClassifier
from classifiers.table import Dataset, Encoder
from classifiers.table.metrics import Labels, all_scores, answer
from classifiers.table.splits import Rows, Split, check_split, digest, splits
from neuro.experiments.runner import check_count
from neuro.experiments.store import Job, Result, source_digest
from neuro.io.config import NonNegative, Share


def measure(model: Any) -> dict[str, float]:
    """`size` counts weights, a tree's nodes, or the numbers in the rows that are kept. `neurons` are hidden ones."""
    match model:
        case SizedELM():
            return measure(model.estimator_)
        case NEATClassifier():
            return {"size": model.n_connections_, "neurons": model.n_hidden_}
        case BAISClassifier():
            return {
                "size": sum(member.size for member in model.members_),
                "neurons": sum(sum(member.neurons.values()) for member in model.members_),
                "members": len(model.members_),
                "diversity": model.diversity_,
            }
        case ELMClassifier():
            weights = model.hidden_weights_, model.hidden_biases_, model.output_weights_
            return {"size": sum(part.size for part in weights), "neurons": model.n_hidden_}
        case RBFNetwork():
            centres = model.centres_.cluster_centers_
            return {"size": centres.size + measure(model.readout_)["size"], "neurons": len(centres)}
        case MLPClassifier():
            size = sum(part.size for part in model.coefs_ + model.intercepts_)
            return {"size": size, "neurons": sum(map(len, model.intercepts_[:-1]))}
        case DecisionTreeClassifier():
            return {"size": int(model.tree_.node_count)}
        case RandomForestClassifier():
            return {"size": sum(tree.tree_.node_count for tree in model.estimators_)}
        case HistGradientBoostingClassifier():  # scikit-learn has no public way to its trees
            return {"size": sum(len(tree.nodes) for trees in model._predictors for tree in trees)}
        case KNeighborsClassifier():
            return {"size": model.n_samples_fit_ * model.n_features_in_}
        case SVC():
            return {"size": model.support_vectors_.size + model.dual_coef_.size}
    linear = hasattr(model, "coef_") and hasattr(model, "intercept_")
    return {"size": int(np.size(model.coef_) + np.size(model.intercept_))} if linear else {}


class _Saved(BaseModel, strict=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True):
    accuracy: Share
    balanced_accuracy: Share | None
    f1: Share | None
    roc_auc: float | None  # rounding can take these two past their bounds
    log_loss: float | None
    fit_seconds: NonNegative
    size: int | None = None
    neurons: int | None = None
    members: int | None = None
    diversity: float | None = None
    rows: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray | None
    probabilities: bool


def plan(datasets: Mapping[str, Dataset], protocol: Protocol, seed: int) -> list[Job]:
    """Every split is checked, so that nothing is fitted for a benchmark that cannot be scored."""
    check_count(sum(protocol.runs_of(name, method) for name in datasets for method in protocol.methods))
    splitting = {"test_share": protocol.test_share, "folds": protocol.folds, "seed": seed, "balance": protocol.balance}
    code = {"scikit-learn": sklearn.__version__, "source": source_digest("classifiers")}
    origins, jobs = {method: origin(method) for method in protocol.methods}, []
    for name, data in datasets.items():
        Encoder.fit(data.features).check_size(len(data.labels), name)
        tested = []
        for run, rows in enumerate(splits_of(name, data, protocol, seed)):
            check_split(data, rows, protocol.metric, name if data.test_rows else f"{name}, run {run}")
            tested.append(digest(np.concatenate([rows[0], [-1], rows[1]])))
        shared = {"dataset": name, "data": _fingerprint(data), **splitting, **code}
        arguments = protocol.test_share, protocol.folds, seed, protocol.balance, protocol.most_runs(name)
        for method in protocol.methods:
            for run, key in enumerate(tested[: protocol.runs_of(name, method)]):
                work = functools.partial(score, data, method, run, *arguments)
                settings = {"method": method, "run": run, "split": key, **origins[method], **shared}
                jobs.append(Job(f"{method} on {name}, run {run}", settings, work, _Saved.model_validate))
    return jobs


def splits_of(name: str, data: Dataset, protocol: Protocol, seed: int) -> Iterator[Split]:
    return splits(data, protocol.most_runs(name), protocol.test_share, protocol.folds, seed)


def split(data: Dataset, run: int, test_share: float, folds: bool, seed: int, runs: int | None = None) -> Split:
    return next(itertools.islice(splits(data, runs or run + 1, test_share, folds, seed), run, None))


def prepare(features: pd.DataFrame, training: Rows, test: Rows) -> list[NDArray[np.float64]]:
    """Medians for gaps, standardised numbers and 0/1 columns for categories, all learned from the training rows."""
    encoder = Encoder.fit(features.iloc[training])
    parts = [encoder.transform(features.iloc[rows]) for rows in (training, test)]
    numeric = np.repeat([not item.categories for item in encoder.features], [item.width for item in encoder.features])
    if numeric.any():
        scaler = StandardScaler().fit(parts[0][:, numeric])
        for part in parts:
            part[:, numeric] = scaler.transform(part[:, numeric])
    return parts


def score(
    data: Dataset,
    method: str,
    run: int,
    test_share: float,
    folds: bool,
    seed: int,
    balance: bool = False,
    runs: int | None = None,
) -> Result:
    training, test = split(data, run, test_share, folds, seed, runs)
    (X, held_out), y = prepare(data.features, training, test), data.labels[training]
    model = clone(estimator_of(method))
    model.set_params(**dict.fromkeys(_unset(model, "random_state"), (seed * 100_003 + run) % 2**32))
    rows, weights = _balance(model, y) if balance else (slice(None), {})
    _load_kernels(getattr(model, "estimator", model).__class__)
    began = time.perf_counter()
    model.fit(X[rows], y[rows], **weights)
    seconds = time.perf_counter() - began
    answers = answer(model, held_out, len(data.classes))
    figures = all_scores(y, data.labels[test], answers, data.classes)
    return {**figures, "fit_seconds": seconds, **measure(model), "rows": test, **answers._asdict()}


def _unset(model: Any, parameter: str) -> list[str]:
    """The keys of that name, in the estimator and in those inside it, that have no value."""
    return [key for key, value in model.get_params().items() if key.split("__")[-1] == parameter and value is None]


def _balance(model: Any, y: Labels) -> tuple[Rows | slice, dict[str, Any]]:
    """The rows and the arguments to fit with. A model that takes no weights gets the smaller classes repeated."""
    if keys := [key for key in model.get_params() if key.split("__")[-1] == "class_weight"]:
        model.set_params(**dict.fromkeys(keys, "balanced"))
        return slice(None), {}
    if has_fit_parameter(model, "sample_weight"):
        return slice(None), {"sample_weight": compute_sample_weight("balanced", y)}
    return np.concatenate([np.resize(np.flatnonzero(y == label), np.bincount(y).max()) for label in np.unique(y)]), {}


@functools.cache
def _load_kernels(kind: Any) -> None:
    """A tiny fit, so that no fit time includes compiling."""
    if issubclass(kind, Classifier):
        model = next(base for base in kind.__mro__ if base.__name__ in classifiers.__all__)(random_state=0)
        model.set_params(**{"generations": 1} if "generations" in model.get_params() else {})
        model.fit(*load_iris(return_X_y=True))


def _fingerprint(data: Dataset) -> str:
    """Of the values as they were read, so another --target or an edited file is another data set."""
    digest = hashlib.sha256(repr((list(data.features), data.classes)).encode())
    for values in (pd.util.hash_pandas_object(data.features, index=False).to_numpy(), data.labels):
        digest.update(values.astype("<u8").tobytes())
    return digest.hexdigest()[:24]
