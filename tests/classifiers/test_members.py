"""BAIS's members that keep no rows."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.linear_model import Ridge

from classifiers import BAISClassifier, TableModel
from classifiers.bais.fourier import _waves, draw_frequencies, fit_fourier
from classifiers.bais.radial import Projection
from classifiers.common.rows import Rows
from classifiers.common.screening import without_rare_noise
from classifiers.common.trees import Cuts, fit_trees
from classifiers.neat.teacher import Teacher
from classifiers.table import load_dataset

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 4))
Y = (X[:, 0] > 0.5).astype(int) + (X[:, 1] * X[:, 2] > 0)


@pytest.mark.parametrize(("shape", "name"), list(enumerate(["cityblock", "euclidean", "sqeuclidean"])))
def test_many_frequencies_make_the_radial_neuron(shape, name):
    frequencies = draw_frequencies(shape, 40_000, 4, np.random.default_rng(1)).astype(float)
    mean = np.cos(0.3 * X[:20] @ frequencies.T).mean(axis=1)
    np.testing.assert_allclose(mean, np.exp(-cdist(0.3 * X[:20], np.zeros((1, 4)), name))[:, 0], atol=0.02)


@pytest.mark.parametrize("count", [20, 200])  # fewer and more neurons than rows
def test_a_fourier_member_is_weighted_ridge_regression(count):
    rows = Rows(X[:150], Y[:150], np.linspace(0.2, 1.8, 150), 3)
    member = fit_fourier(rows, Projection(1, np.full(4, 0.5, np.float32)), 0.3, count, np.random.default_rng(1))
    phases = 0.5 * X @ member.frequencies.T.astype(float)
    waves = np.c_[np.cos(phases), np.sin(phases)] / np.sqrt(count)
    peer = Ridge(0.3, fit_intercept=False).fit(waves[:150], rows.targets - rows.shares, rows.weights)
    np.testing.assert_allclose(member.logits(X), peer.predict(waves) + rows.shares, atol=2e-3)


def test_trees_learn_steps_and_no_leaf_speaks_for_one_or_two_rows():
    rows = Rows(X[:600], Y[:600], np.ones(600), 3)
    member = fit_trees(rows, Cuts.of(rows.X), 150, 5, 0.2, np.random.default_rng(1))
    assert (member.logits(X[600:]).argmax(axis=1) == Y[600:]).mean() > 0.9
    walked = np.tile(member.biases.astype(float), (600, 1))
    for columns, thresholds, leaves in zip(member.columns, member.thresholds, member.leaves, strict=True):
        places = (rows.X[:, columns] > thresholds) @ 2 ** np.arange(5)
        assert not leaves[np.bincount(places, minlength=32) < 3].any()
        walked += leaves[places]
    np.testing.assert_allclose(member.logits(rows.X), walked, atol=1e-4)


def test_a_rare_category_is_kept_only_if_it_shows_something():
    codes = RNG.integers(100, size=2000)
    y = np.where(codes < 3, 1, RNG.random(2000) < 0.2)
    kept = without_rare_noise(Rows(np.c_[np.eye(100)[codes], RNG.normal(size=2000)], y, np.ones(2000), 2))
    assert {0, 1, 2, 100} <= set(kept) and len(kept) < 9


@pytest.mark.parametrize("keep_rows", [False, True])
def test_rows_can_be_read_from_the_file_only_on_request(keep_rows, tmp_path):
    """Any linear map of the rows keeps the linear relations between them, whatever order they are stored in."""
    rows, y = load_wine(return_X_y=True)
    rows[0] = 2 * rows.max(axis=0)  # one row holds every column's extreme
    estimator = BAISClassifier(keep_rows=keep_rows, generations=2, random_state=0)
    TableModel.fit(load_dataset(pd.DataFrame(rows).assign(y=y)), estimator).save(tmp_path / "model.npz")
    with zipfile.ZipFile(tmp_path / "model.npz") as archive:
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()]
    extended = estimator.ramps_.extend(estimator.scaling_(rows))
    views = [rows, extended[:, :13]]
    views += [Projection(m.shape, m.scales)(extended) for m in estimator.members_ if hasattr(m, "scales")]
    found = sum(
        (cdist(view, array.astype(float)).min(axis=1) < 0.1 * np.sort(cdist(view, view))[:, 1]).sum()
        for view in views
        for array in arrays
        if array.ndim == 2 and array.shape[1] == view.shape[1]
    )
    assert found >= len(rows) if keep_rows else found == 0
    assert np.isin(extended[0, :13], estimator.ramps_.high).any() == keep_rows
    assert ("holds training rows" in estimator.describe()) == keep_rows


def test_the_trees_teach_a_threshold_that_the_network_missed_and_nothing_that_it_knows():
    labels, rng = (X[:, 2] > 0.8).astype(int), np.random.default_rng(1)
    rows, folds = Rows(X, labels, np.ones(len(X)), 2), [np.arange(len(X)) % 4 == each for each in range(4)]
    teacher = Teacher.of(rows, folds, np.full((len(X), 2), 0.5), rng)
    column, threshold = teacher.main_cuts(X)[0]
    assert (column, threshold) == (2, pytest.approx(0.8, abs=0.15))
    assert np.mean(teacher.mixed_with(np.full((len(X), 2), 0.5), X).argmax(axis=1) == labels) > 0.97
    assert Teacher.of(rows, folds, np.eye(2)[labels], rng).main_cuts(X) == []


def test_a_fourier_member_has_numpys_waves_in_float64():
    rng = np.random.default_rng(0)
    points, frequencies = rng.normal(0, 30, (50, 3)), rng.normal(size=(21, 3)).astype(np.float16)
    phases = points @ frequencies.T.astype(float)
    expected = np.hstack([np.cos(phases), np.sin(phases)])
    np.testing.assert_allclose(_waves(points, frequencies), expected, rtol=0, atol=1e-12)
