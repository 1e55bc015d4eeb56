import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier, OPELMClassifier
from classifiers.common.base import EXPECTED_FAILED_CHECKS
from classifiers.table.storage import from_state, to_state
from neuro.io.formats import Format

ESTIMATORS = {
    "neat": NEATClassifier(generations=10),
    "neat-paper": NEATClassifier(preset="paper", generations=60),
    "bais": BAISClassifier(generations=1),
    "bais-paper": BAISClassifier(preset="paper", generations=1),
    "gap-elm": GAPELMClassifier(),
    "gap-elm-paper": GAPELMClassifier(preset="paper"),
    "elm": ELMClassifier(),
    "op-elm": OPELMClassifier(),
}
every = pytest.mark.parametrize("name", ESTIMATORS)
X, Y = load_iris(return_X_y=True)
LABELS = np.array(["setosa", "=1+1", "$a$"])[Y]
TRAIN = np.arange(150) % 3 > 0


def new(name, **parameters):
    return clone(ESTIMATORS[name]).set_params(random_state=0, **parameters)


@functools.cache
def fitted(name):
    return new(name).fit(X[TRAIN], LABELS[TRAIN])


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * ("paper" in n)) for n in ESTIMATORS])
@pytest.mark.filterwarnings("ignore")  # the checks provoke warnings, and assert those that they expect
def test_scikit_learns_checks_pass(name):
    results = check_estimator(new(name), on_fail=None, on_skip=None, expected_failed_checks=EXPECTED_FAILED_CHECKS)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert any("sample_weight" in r["check_name"] and r["status"] == "passed" for r in results)


@every
def test_it_predicts_text_labels_of_unseen_rows(name):
    assert fitted(name).score(X[~TRAIN], LABELS[~TRAIN]) > 0.8


@every
def test_units_and_constant_columns_do_not_matter(name):
    def changed(rows, constant):
        return np.c_[rows * [1e9, 1e-9, 1, 1e150] + [0, 0, 1e6, 0], np.full(len(rows), constant)]

    model = new(name).fit(changed(X[TRAIN], 0.1), LABELS[TRAIN])
    assert model.score(changed(X[~TRAIN], 0.1), LABELS[~TRAIN]) > 0.8
    np.testing.assert_allclose(model.predict_proba(changed(X, 1e6)), model.predict_proba(changed(X, 0.1)))
    assert np.isfinite(model.predict_proba(np.full((1, 5), -1e300))).all()


@every
def test_a_class_of_two_rows_and_a_table_of_two_rows(name):
    model = new(name).fit(X[48:], Y[48:])
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(X[48:], Y[48:]) > 0.8
    assert new(name).fit([[0], [0]], [0, 1]).predict_proba([[0]]).sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["neat", "neat-paper", "bais", "bais-paper", "gap-elm"])
def test_threads_do_not_change_the_model(name):
    threaded = new(name, n_jobs=2).fit(X[TRAIN], LABELS[TRAIN])
    np.testing.assert_array_equal(threaded.predict_proba(X), fitted(name).predict_proba(X))


@pytest.mark.parametrize("name", ["neat", "bais", "gap-elm", "elm", "op-elm"])
def test_it_learns_what_no_line_separates(name):
    train, test = (make_moons(500, noise=0.1, random_state=seed) for seed in (0, 1))
    assert new(name).fit(*train).score(*test) > 0.97


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(PCA(2), GAPELMClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"gapelmclassifier__n_hidden": [1, 20]}, cv=3).fit(X, LABELS)
    assert search.best_params_ == {"gapelmclassifier__n_hidden": 20}


@every
def test_a_stored_model_is_the_same_model(name, tmp_path):
    kind = Format("test", 8)
    kind.save_archive(tmp_path / "model", to_state(fitted(name)))
    state = kind.load_archive(tmp_path / "model")
    loaded = from_state(state)
    np.testing.assert_array_equal(loaded.predict_proba(X), fitted(name).predict_proba(X))
    assert loaded.describe() == fitted(name).describe()
    if name != "elm":
        pd.testing.assert_frame_equal(loaded.history_, fitted(name).history_)
    state["learned"]["scaling_"] = {key: part[:2] for key, part in state["learned"]["scaling_"].items()}
    state["learned"]["n_features_in_"] = 2
    with pytest.raises(ValueError):
        from_state(state)


@pytest.mark.parametrize(("name", "words"), [("neat", "Connections"), ("bais", "members"), ("op-elm", "kept")])
def test_plots(name, words):
    figure = fitted(name).plot()
    figure.canvas.draw()
    assert words in figure.axes[0].get_title()


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("neat", "preset", "fast"),
        ("bais", "generations", 0),
        ("gap-elm", "alpha", 1.5),
        ("gap-elm", "preset", None),
        ("elm", "n_hidden", 2.5),
        ("op-elm", "n_hidden", 10**9),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(TypeError if value == 2.5 else ValueError, match=f"^{parameter} "):
        new(name, **{parameter: value}).fit(X, Y)


def overlapping(seed, count=600):
    """Nine rows in ten are of class 0. The two classes are unit normals, two apart, so the odds are known."""
    rng = np.random.default_rng(seed)
    y = (rng.random(count) < 0.1).astype(int)
    return (rng.normal(size=count) + 2 * y)[:, None], y


@every
def test_weights_move_the_boundary_to_where_bayes_puts_it(name):
    (rows, y), grid = overlapping(0), np.linspace(-1, 3, 81)[:, None]
    balanced = new(name, class_weight="balanced").fit(rows, y)
    by_row = new(name).fit(rows, y, sample_weight=7 / np.bincount(y)[y])
    for model, boundary in ((new(name).fit(rows, y), 1 + np.log(9) / 2), (balanced, 1), (by_row, 1)):
        assert 3 - 4 * model.predict(grid).mean() == pytest.approx(boundary, abs=0.55)
    assert from_state(to_state(new(name, class_weight={0: 1, 1: 3}).fit(X[:100], Y[:100]))).class_weight == {0: 1, 1: 3}


@every
def test_a_row_of_no_weight_is_as_good_as_absent(name):
    wrong = np.where(TRAIN, LABELS, "setosa")
    np.testing.assert_array_equal(new(name).fit(X, wrong, TRAIN).predict_proba(X), fitted(name).predict_proba(X))


@pytest.mark.parametrize("weights", [np.zeros(150), -np.ones(150), np.full(150, np.nan), np.ones(3)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        new("elm").fit(X, Y, weights)


@pytest.mark.parametrize(("name", "parameters"), [("neat", {}), ("bais", {}), ("gap-elm", {"n_hidden": 100})])
def test_on_noise_the_probabilities_are_about_the_class_shares(name, parameters):
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(2150, 40)), (rng.random(2150) < 0.3).astype(int)
    chances = new(name, **parameters).fit(rows[:150], y[:150]).predict_proba(rows[150:])
    assert log_loss(y[150:], chances) < 1.08 * log_loss(y[150:], np.full(2000, y[:150].mean()))
