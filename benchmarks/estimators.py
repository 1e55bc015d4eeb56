"""The classifiers' accuracy, log loss and fitting time on the reference splits, beside scikit-learn's, on one core.

python benchmarks/estimators.py FOLDER [GROUP ...] [--seed 0], where FOLDER holds NAME.csv or NAME.csv.gz.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier
from classifiers.benchmark.controls import UnsearchedEnsemble
from classifiers.table import Encoder, load_dataset

MODELS = {
    "shares": DummyClassifier(),
    "forest": RandomForestClassifier(),
    "boosting": HistGradientBoostingClassifier(),
    "BAIS": BAISClassifier(),
    "random": UnsearchedEnsemble(),
    "NEAT": NEATClassifier(),
    "GAP-ELM": GAPELMClassifier(),
    "ELM": ELMClassifier(),
}
GROUPS = {  # the data sets, and the models beside the class shares
    "small": (
        "iris wine wdbc vote card pima bupa sonar ionosphere hepatitis glass vehicle",
        "forest boosting BAIS random NEAT GAP-ELM",
    ),
    "neat": ("australian german segment phoneme page-blocks twonorm", "forest BAIS NEAT GAP-ELM"),
    "elm": ("banana breast-w haberman hiv ripley", "forest BAIS NEAT GAP-ELM ELM"),
    "large": ("soybean satellite ring magic letter adult", "forest BAIS NEAT GAP-ELM"),
}


def splits(folder: Path, name: str, count: int, seed: int = 0):
    data = load_dataset(next(folder.glob(f"{name}.csv*")))
    splitter = StratifiedShuffleSplit(count, test_size=0.25, random_state=seed)
    for parts in splitter.split(data.features, np.array(data.classes)[data.labels]):
        encoder = Encoder.fit(data.features.iloc[parts[0]])
        yield [(encoder.transform(data.features.iloc[rows]), data.labels[rows]) for rows in parts]


def measure(folder: Path, name: str, label: str, count: int, seed: int) -> list[dict]:
    rows = []
    with threadpool_limits(1):
        clone(MODELS[label]).fit(*load_iris(return_X_y=True))  # loads the kernels
        for number, (train, (X, y)) in enumerate(splits(folder, name, count, seed)):
            began = time.process_time()
            model = clone(MODELS[label]).set_params(random_state=number).fit(*train)
            row = {"set": name, "model": label, "seconds": time.process_time() - began}
            loss = log_loss(y, model.predict_proba(X), labels=model.classes_)
            rows.append(row | {"accuracy": 100 * model.score(X, y), "log loss": loss})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", nargs="*", default=list(GROUPS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for group in options.groups:
        names, labels = GROUPS[group][0].split(), ["shares", *GROUPS[group][1].split()]
        count = 1 if group == "large" else 5
        jobs = (
            delayed(measure)(options.folder, name, label, count, options.seed) for name in names for label in labels
        )
        runs = pd.DataFrame([row for rows in Parallel(-1)(jobs) for row in rows])
        for score in ("accuracy", "log loss", "seconds"):
            table = runs.pivot_table(score, "set", "model", sort=False)
            table.loc["mean"] = table.mean()
            print(f"\n{group}: {score}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
