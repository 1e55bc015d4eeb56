"""The classifiers' accuracy, size and fitting time on the reference splits, each beside a scikit-learn peer.

python benchmarks/estimators.py FOLDER, where FOLDER holds the data sets as NAME.csv or NAME.csv.gz.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedShuffleSplit

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier
from classifiers.table import Encoder, load_dataset

SMALL = "iris wine wdbc vote card pima bupa sonar ionosphere hepatitis glass vehicle"
FOREST = RandomForestClassifier()
ELMS = [ELMClassifier(), GAPELMClassifier(), GAPELMClassifier(preset="paper")]
GROUPS = {
    SMALL: [FOREST, BAISClassifier(), BAISClassifier(preset="paper")],
    **{name: [FOREST, BAISClassifier()] for name in ("soybean", "segment", "satellite", "letter")},
    "banana breast-w haberman hiv pima ripley": ELMS,
    "adult": ELMS,
    "australian german segment phoneme page-blocks twonorm": [FOREST, NEATClassifier(), NEATClassifier(preset="paper")],
}


def splits(folder, name):
    data = load_dataset(next(folder.glob(f"{name}.csv*")))
    splitter = StratifiedShuffleSplit(5 if len(data.labels) <= 10_000 else 1, test_size=0.25, random_state=0)
    for parts in splitter.split(data.features, np.array(data.classes)[data.labels]):
        encoder = Encoder.fit(data.features.iloc[parts[0]])
        yield [(encoder.transform(data.features.iloc[rows]), data.labels[rows]) for rows in parts]


def fit(model, seed, X, y):
    model = clone(model).set_params(random_state=seed, **({"n_jobs": 2} if "n_jobs" in model.get_params() else {}))
    start = time.perf_counter()
    return model.fit(X, y), time.perf_counter() - start


def accuracy(folder):
    for names, models in GROUPS.items():
        print(names)
        parts, peer = [list(splits(folder, name)) for name in names.split()], None
        for model in models:
            fit(model, 0, *load_iris(return_X_y=True))  # loads the kernels
            rows = []
            for own in parts:
                fits = [(*fit(model, seed, *train), test) for seed, (train, test) in enumerate(own)]
                rows.append(np.mean([(100 * m.score(*test), getattr(m, "n_hidden_", 0), s) for m, s, test in fits], 0))
            (mean, size, seconds), longest = np.mean(rows, axis=0), max(row[2] for row in rows)
            peer = peer or seconds
            print(
                f"  {model}: {mean:.2f}%, {size:.1f} hidden, {seconds:.2f} s ({seconds / peer:.1f} × the first's; "
                f"slowest set {longest:.2f} s); by set {[round(float(row[0]), 1) for row in rows]}",
                flush=True,
            )


def footprint(folder, name, model, share):
    (X, y), _ = next(splits(folder, name))
    fit(model, 0, *load_iris(return_X_y=True))
    seconds = fit(model, 0, X[: int(share * len(y))], y[: int(share * len(y))])[1]
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def growth(folder):
    print("a tenth of the training rows, then all: seconds, and the process's peak MB")
    for name in ("adult", "letter"):
        for model in (GAPELMClassifier(), BAISClassifier(), NEATClassifier()):
            with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
                (t0, m0), (t1, m1) = (pool.submit(footprint, folder, name, model, share).result() for share in (0.1, 1))
            print(f"  {name} {model}: {t0:.1f} → {t1:.1f} s ({t1 / t0:.1f} ×), {m0:.0f} → {m1:.0f} MB", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:] or ["accuracy", "growth"]:
        {"accuracy": accuracy, "growth": growth}[part](Path(sys.argv[1]))
