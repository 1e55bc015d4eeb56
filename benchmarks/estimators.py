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
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier
from classifiers.benchmark.foreign import catboost
from classifiers.table import Encoder, load_dataset

MODELS = {
    "shares": DummyClassifier(),
    "forest": RandomForestClassifier(),
    "CatBoost": catboost(),
    "BAIS": BAISClassifier(),
    "with-rows": BAISClassifier(keep_rows=True),
    "NEAT": NEATClassifier(),
    "GAP-ELM": GAPELMClassifier(),
    "ELM": ELMClassifier(),
}
TWO_CLASSES, NOISE = "australian german phoneme twonorm pima wdbc ionosphere banana", 20
GROUPS = {  # the data sets, and the models beside the class shares
    "small": (
        "iris wine wdbc vote card pima bupa sonar ionosphere hepatitis glass vehicle",
        "forest CatBoost BAIS with-rows NEAT GAP-ELM",
    ),
    "neat": ("australian german segment phoneme page-blocks twonorm", "forest BAIS NEAT GAP-ELM"),
    "elm": ("banana breast-w haberman hiv ripley", "forest BAIS NEAT GAP-ELM ELM"),
    "sparse": (TWO_CLASSES, "NEAT"),
    "noisy": (TWO_CLASSES, "NEAT"),  # with columns of noise added
    "messy": ("adult-messy", "CatBoost BAIS"),
    "large": ("soybean satellite ring magic letter adult", "forest BAIS NEAT GAP-ELM"),
}


def splits(folder: Path, name: str, count: int, seed: int = 0):
    data = load_dataset(next(folder.glob(f"{name}.csv*")))
    splitter = StratifiedShuffleSplit(count, test_size=0.25, random_state=seed)
    for parts in splitter.split(data.features, np.array(data.classes)[data.labels]):
        encoder = Encoder.fit(data.features.iloc[parts[0]])
        yield [(encoder.transform(data.features.iloc[rows]), data.labels[rows]) for rows in parts]


def measure(folder: Path, name: str, label: str, count: int, seed: int, noise: int) -> list[dict]:
    rows = []
    with threadpool_limits(1):
        clone(MODELS[label]).fit(*load_iris(return_X_y=True))  # loads the kernels
        for number, parts in enumerate(splits(folder, name, count, seed)):
            rng = np.random.default_rng([seed, number])
            train, (X, y) = ((np.hstack([X, rng.standard_normal((len(X), noise))]), y) for X, y in parts)
            began = time.process_time()
            model = clone(MODELS[label]).set_params(random_state=number).fit(*train)
            row = {"set": name, "model": label, "seconds": time.process_time() - began}
            loss = log_loss(y, model.predict_proba(X), labels=model.classes_)
            if len(model.classes_) == 2:
                row["ROC AUC"] = roc_auc_score(y, model.predict_proba(X)[:, 1])
            if label == "NEAT":
                wired = {source for source, _, _ in model.network_.links} & set(range(X.shape[1] - noise, X.shape[1]))
                row |= {"links": model.n_connections_, "noise wired": len(wired)}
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
            delayed(measure)(options.folder, name, label, count, options.seed, NOISE if group == "noisy" else 0)
            for name in names
            for label in labels
        )
        runs = pd.DataFrame([row for rows in Parallel(-1)(jobs) for row in rows])
        for score in runs.columns.drop(["set", "model"]):
            table = runs.pivot_table(score, "set", "model", sort=False)
            table.loc["mean"] = table.mean()
            table.loc["median"] = runs.groupby("model")[score].median()
            print(f"\n{group}: {score}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
