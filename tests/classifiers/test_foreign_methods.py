"""Models from outside scikit-learn in a benchmark."""

import sys

import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from classifiers.cli import app

CENTROIDS = """
import numpy as np

class Centroids:
    def fit(self, X, y):
        self.means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])

    def predict(self, X):
        return np.linalg.norm(X[:, None] - self.means, axis=2).argmin(axis=1)[:, None]
"""


def benchmark(method, *flags):
    return CliRunner().invoke(app, ["benchmark", "wine", "--methods", method, "--jobs", "1", "--out", "out", *flags])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_class_with_only_fit_and_predict_scores_as_its_twin_in_scikit_learn(tmp_path, monkeypatch):
    (tmp_path / "own_centroids.py").write_text(CENTROIDS)
    monkeypatch.syspath_prepend(tmp_path)
    assert benchmark("own_centroids:Centroids").exit_code == 0
    twin, splits = (
        make_pipeline(StandardScaler(), NearestCentroid()),
        StratifiedShuffleSplit(5, test_size=0.25, random_state=0),
    )
    expected = cross_val_score(twin, *load_wine(return_X_y=True), cv=splits)
    assert pd.read_csv("out/results.csv")["accuracy"].tolist() == pytest.approx(expected)


def test_without_catboost_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    result = benchmark("catboost")
    assert result.exit_code == 2 and "pip install catboost" in result.stderr


@pytest.mark.slow
def test_catboost_learns_and_leaves_no_files_of_its_own(tmp_path):
    assert benchmark("catboost", "--runs", "2").exit_code == 0
    assert pd.read_csv("out/results.csv")["accuracy"].min() > 0.85
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
