"""One job: a method fitted to one split of one data set."""

import functools
import hashlib
import itertools
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler

from classifiers.benchmark.methods import METHODS
from classifiers.benchmark.protocols import Protocol
from classifiers.benchmark.sizes import measure
from classifiers.common.base import Classifier
from classifiers.table import Dataset, Encoder
from neuro.errors import InputError
from neuro.support.experiments.runner import check_count
from neuro.support.experiments.store import Job, Result

Rows = NDArray[np.intp]


def plan(datasets: Mapping[str, Dataset], protocol: Protocol, seed: int) -> list[Job]:
    check_count(sum(protocol.runs_of(name, method) for name in datasets for method in protocol.methods))
    jobs = []
    for name, data in datasets.items():
        Encoder.fit(data.features).check_size(len(data.labels), name)
        if np.count_nonzero(np.bincount(data.labels) > 1) < 2:
            raise InputError(f"{name}: a class of one row cannot be tested, which leaves under two classes; add rows")
        splitting = {"test_share": protocol.test_share, "folds": protocol.folds, "seed": seed}
        try:
            split(data, 0, protocol.test_share, protocol.folds, seed)
        except ValueError:
            raise InputError(f"{name}: too few rows to put each class in the test part; add rows") from None
        shared = {"dataset": name, "data": _fingerprint(data), **splitting, "scikit-learn": sklearn.__version__}
        for method in protocol.methods:
            for run in range(protocol.runs_of(name, method)):
                work = functools.partial(score, data, method, run, protocol.test_share, protocol.folds, seed)
                jobs.append(Job(f"{method} on {name}, run {run}", {"method": method, "run": run, **shared}, work))
    return jobs


def split(data: Dataset, run: int, test_share: float, folds: bool, seed: int) -> tuple[Rows, Rows]:
    """Training and test rows, the same however many runs there are. A class of one row is never tested."""
    paired = np.bincount(data.labels)[data.labels] > 1
    rows, labels = np.flatnonzero(paired), np.array(data.classes)[data.labels[paired]]
    if folds:
        splitter = RepeatedStratifiedKFold(n_splits=round(1 / test_share), n_repeats=run + 1, random_state=seed)
    else:
        splitter = StratifiedShuffleSplit(run + 1, test_size=test_share, random_state=seed)
    training, test = next(itertools.islice(splitter.split(rows, labels), run, None))
    return np.append(rows[training], np.flatnonzero(~paired)), rows[test]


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


def score(data: Dataset, method: str, run: int, test_share: float, folds: bool, seed: int) -> Result:
    training, test = split(data, run, test_share, folds, seed)
    X, held_out = prepare(data.features, training, test)
    model = clone(METHODS[method])
    if "random_state" in model.get_params():
        model.set_params(random_state=(seed * 100_003 + run) % 2**32)
    _load_kernels(getattr(model, "estimator", model).__class__)
    began = time.perf_counter()
    model.fit(X, data.labels[training])
    seconds = time.perf_counter() - began
    return {"accuracy": float(model.score(held_out, data.labels[test])), "fit_seconds": seconds, **measure(model)}


@functools.cache
def _load_kernels(kind: Any) -> None:
    """A tiny fit, so that no fit time includes compiling."""
    if issubclass(kind, Classifier):
        model = next(base for base in kind.__mro__ if "benchmark" not in base.__module__)(random_state=0)
        model.set_params(**{"generations": 1} if "generations" in model.get_params() else {})
        model.fit(*load_iris(return_X_y=True))


def _fingerprint(data: Dataset) -> str:
    """Of the values as they were read, so another --target or an edited file is another data set."""
    digest = hashlib.sha256(repr((list(data.features), data.classes)).encode())
    for values in (pd.util.hash_pandas_object(data.features, index=False).to_numpy(), data.labels):
        digest.update(values.astype("<u8").tobytes())
    return digest.hexdigest()[:24]
