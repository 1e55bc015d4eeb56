"""Metrics, splits and reports of `benchmark` and `fit`, against scikit-learn's own."""

import html
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.datasets import load_wine, make_classification
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit, TimeSeriesSplit, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from classifiers.cli import app
from classifiers.table import TableModel, load_dataset
from classifiers.table.holdout import HeldOut, choose_split
from classifiers.table.metrics import METRICS
from classifiers.table.picture import plot_calibration

BAYES = "sklearn.naive_bayes:GaussianNB"
BENCHMARK, FIT = "benchmark t.csv --jobs 1 --out out", "fit t.csv --jobs 1 --method gap-elm --out m"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, code=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def table(rows=240, weights=(0.7,), **columns):
    X, y = make_classification(rows, 4, n_redundant=0, weights=weights, class_sep=0.7, shuffle=False, random_state=0)
    frame = pd.DataFrame(X, columns=list("abcd")).round(4).assign(y=np.where(y, "yes", "no"))
    frame = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    frame = pd.concat([pd.DataFrame({name: np.resize(cells, rows) for name, cells in columns.items()}), frame], axis=1)
    frame.to_csv("t.csv", index=False)
    return frame


def speakers():
    """A row tells its speaker, and a speaker's class is chance."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(40), 6)
    frame = pd.DataFrame(rng.normal(size=(40, 8))[who] + rng.normal(0, 0.01, (240, 8)), columns=list("abcdefgh"))
    frame.assign(who=[f"s{n:02}" for n in who], y=who % 2).round(4).to_csv("t.csv", index=False)
    return who


def rows_tested():
    """Each run's, counted from 0."""
    return [(rows["row"] - 2).tolist() for _, rows in pd.read_csv("out/predictions.csv").groupby("run")]


def report():
    return html.unescape(Path("out/report.html").read_text("utf-8"))


@pytest.mark.parametrize("classes", [2, 3])
def test_every_metric_and_prediction_is_scikit_learns(classes):
    frame = table() if classes == 2 else load_wine(as_frame=True).frame.iloc[:, [2, 3, 4, -1]]
    frame.to_csv("t.csv", index=False)
    run(f"{BENCHMARK} --methods {BAYES},svm")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    scoring = {"f1": "f1_macro", "roc_auc": "roc_auc_ovr", "log_loss": "neg_log_loss"}
    scoring |= {name: name for name in ("accuracy", "balanced_accuracy")}
    model, splits = (
        make_pipeline(StandardScaler(), GaussianNB()),
        StratifiedShuffleSplit(5, test_size=0.25, random_state=0),
    )
    expected = cross_validate(model, X, y, cv=splits, scoring=scoring, return_estimator=True, return_indices=True)
    results = pd.read_csv("out/results.csv").set_index("method")
    for name in scoring:
        np.testing.assert_allclose(results.loc[BAYES, name], np.abs(expected[f"test_{name}"]))
    assert results.loc["svm", "log_loss"].isna().all() and (results.loc["svm", "roc_auc"] > 0.7).all()

    kept = pd.read_csv("out/predictions.csv").query("method == @BAYES and run == 4")
    rows, fitted = np.sort(expected["indices"]["test"][4]), expected["estimator"][4]
    assert kept[["row", "label"]].to_numpy().tolist() == [[row + 2, y[row]] for row in rows]
    assert kept["prediction"].tolist() == fitted.predict(X.iloc[rows]).tolist()
    np.testing.assert_allclose(kept[[f"probability_{c}" for c in fitted.classes_]], fitted.predict_proba(X.iloc[rows]))


def test_ranks_and_tests_follow_the_metric_and_a_change_of_it_fits_nothing():
    table(key=[f"k{n}" for n in range(240)])
    line = f"{BENCHMARK} --methods tree,logistic"
    run(line)
    result = run(f"{line} --metric log-loss")
    assert "10 of them in an earlier run" in result.stderr
    losses = pd.read_csv("out/results.csv").groupby("method")["log_loss"].mean()
    test = pd.read_csv("out/tests.csv").iloc[0]
    assert (test["metric"], test["difference"]) == ("log_loss", pytest.approx(losses.iloc[0] - losses.iloc[1]))
    assert [line.split()[0] for line in result.stdout.splitlines()[2:]] == [*losses.index[::-1], "majority"]
    share = pd.read_csv("t.csv")["y"].eq("no").mean()
    assert float(result.stdout.splitlines()[-1].split()[3]) == pytest.approx(stats.bernoulli(share).entropy(), abs=0.01)
    page = report()
    assert re.search(r'▼</td><td class="strong">0\.\d{3} ±', page)
    for text in ("<h2>Log loss", f"no: {share:.1%}", ">key<", "like an ID", "--metric log-loss", sklearn.__version__):
        assert text in page


def test_a_speaker_is_never_on_both_sides():
    who = speakers()
    run(f"{BENCHMARK} --methods knn --drop who")
    assert pd.read_csv("out/results.csv")["accuracy"].mean() > 0.9
    run(f"{BENCHMARK} --methods knn --group who")
    assert pd.read_csv("out/results.csv")["accuracy"].mean() < 0.7
    expected = GroupShuffleSplit(5, test_size=0.25, random_state=0).split(who, groups=who)
    assert rows_tested() == [test.tolist() for _, test in expected]
    assert "10 of the 40 groups in who" in run(f"{FIT} --group who").stdout
    assert [feature.name for feature in TableModel.load("m").encoder.features] == list("abcdefgh")


def test_few_groups_give_each_split_once():
    table(site=["x", "y", "z"])
    assert "only 3 of the 5 splits" in run(f"{BENCHMARK} --methods knn --group site").stderr
    assert sorted(rows_tested()) == [list(range(start, 240, 3)) for start in range(3)]


def test_only_later_rows_are_tested_and_a_day_is_never_parted():
    days = pd.date_range("2023-11-01", periods=240)[::-1]
    table(when=days.strftime("%d/%m/%Y"))
    run(f"{BENCHMARK} --methods knn --order when")
    assert rows_tested() == [sorted(239 - test) for _, test in TimeSeriesSplit(5).split(days)]
    assert "the last 60 rows in the order of when" in run(f"{FIT} --order when").stdout
    table(year=[2021, 2020, 2022])
    run(f"{BENCHMARK} --methods knn --order year")
    assert rows_tested() == [list(range(0, 240, 3)), list(range(2, 240, 3))]


def test_a_test_file_is_read_as_the_table_was_and_never_learned():
    frame = table(soil=["clay", "sand"])
    frame[:160].to_csv("t.csv", index=False)
    other = frame[160:].assign(y=frame["y"].str.upper(), soil=frame["soil"].replace("sand", "peat"))
    other.iloc[:, ::-1].to_csv("u.csv", index=False, sep=";", decimal=",")
    shown = run(f"{FIT} --test u.csv --metric roc-auc")
    chances = TableModel.load("m").predict("u.csv", probabilities=True)["probability_yes"]
    assert f"Held-out ROC AUC: {metrics.roc_auc_score(frame['y'][160:], chances):.3f}" in shown.stdout
    assert "'peat'" in shown.stderr
    run(f"{FIT} --overwrite")
    np.testing.assert_array_equal(TableModel.load("m").predict("u.csv", probabilities=True)["probability_yes"], chances)


def test_more_seeds_on_a_test_file_are_no_more_evidence():
    frame = table(400)
    frame[:200].to_csv("t.csv", index=False)
    frame[200:].to_csv("u.csv", index=False)
    found = []
    for runs in (1, 12):
        run(f"{BENCHMARK} --test u.csv --methods knn,{BAYES} --runs {runs}")
        found.append(pd.read_csv("out/tests.csv")["p"][0])
    kept = pd.read_csv("out/predictions.csv").query("run == 0")
    right = kept["label"].eq(kept["prediction"]).to_numpy(float).reshape(2, 200)
    assert found[0] == pytest.approx(found[1])
    assert stats.norm.isf(found[0] / 2) == pytest.approx(abs(stats.ttest_rel(*right).statistic), rel=0.35)


def test_balance_finds_more_of_the_rare_class_with_any_method():
    table(800, weights=[0.92])
    recalls = []
    for option in ("", "--balance"):
        run(f"{BENCHMARK} --methods gap-elm,logistic,{BAYES},knn --runs 2 {option}")
        run(f"{FIT} {option} --overwrite")
        rare = pd.read_csv("out/predictions.csv").query("label == 'yes'")
        found = rare["prediction"].eq("yes").groupby(rare["method"]).mean()
        recalls.append([*found, TableModel.load("m").predict("t.csv")["prediction"].eq("yes").mean()])
    assert (np.diff(recalls, axis=0) > 0.05).all()


def test_a_users_own_estimator_is_run_again_once_it_is_edited(monkeypatch):
    table()
    monkeypatch.syspath_prepend(Path.cwd())
    for guess, share in (("0", 0.7), ("+1", 0.3)):
        code = f"from sklearn.dummy import DummyClassifier as D\nmodel = D(strategy='constant', constant={guess})"
        Path("own_model.py").write_text(code)
        run(f"{BENCHMARK} --methods own_model:model")
        del sys.modules["own_model"]
        assert pd.read_csv("out/results.csv")["accuracy"].mean() == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("command", [BENCHMARK, FIT])
@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ("--group one", None, "only one group"),
        ("--group copy", None, "no split by 'copy' leaves two classes"),
        ("--group y --target y", None, "is the target"),
        ("--order copy", None, "numbers or dates"),
        ("--group copy --test u.csv", None, "give only one"),
        ("--test t.csv", None, "the table that is learned"),
        ("--test u.csv", lambda t: t.drop(columns="b"), "needs the column 'b'"),
        ("--test u.csv", lambda t: t.drop(columns="y"), "needs the column 'y'"),
        ("--test u.csv", lambda t: t.assign(e=1), "the column 'e', which t.csv lacks"),
        ("--test u.csv", lambda t: t.assign(y="maybe"), "'maybe'.*no class of t.csv"),
        ("--test u.csv --metric roc-auc", lambda t: t[t["y"] == "no"], "ROC AUC is undefined.*class 'no'"),
    ],
)
def test_what_cannot_be_judged_is_refused_before_any_fit(command, options, change, message):
    frame = table(one=["x"])
    frame.insert(0, "copy", frame["y"])
    frame.to_csv("t.csv", index=False)
    (change(frame) if change else frame).to_csv("u.csv", index=False)
    result = run(f"{command} {options}", code=2)
    assert re.search(message, result.stderr) and "Fitting" not in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["t.csv", "u.csv"]


def test_a_class_that_only_comes_last_is_a_mistake_and_has_no_log_loss():
    frame = table(step=np.arange(240))
    frame.assign(y=frame["y"].mask(frame["step"] >= 230, "new")).to_csv("t.csv", index=False)
    for command in (BENCHMARK, FIT):
        assert "'new' is tested, and no training row" in run(f"{command} --order step --metric log-loss", 2).stderr
    assert re.search(r"\nnew +0 ", run(f"{FIT} --order step").stdout)
    run(f"{BENCHMARK} --order step --methods logistic")
    assert pd.read_csv("out/results.csv")["log_loss"].isna().tolist() == [False] * 4 + [True]


def held_out(frame, metric):
    data = load_dataset(frame)
    split = choose_split(data, METRICS[metric], 0)
    return HeldOut(data, TableModel.fit(data, LogisticRegression(), split[0]), split, METRICS[metric], 0)


def test_importance_and_calibration_are_scikit_learns():
    frame = table(600)
    held = held_out(frame, "log-loss")
    X, model = frame.iloc[held.split[1], :-1].to_numpy(), held.model.estimator
    expected = permutation_importance(model, X, held.truth, scoring="neg_log_loss", random_state=0)
    np.testing.assert_allclose(held.importance["mean"].sort_index(), expected.importances_mean)
    plot_calibration(axes := plt.gca(), held)
    came, said = calibration_curve(held.truth, model.predict_proba(X)[:, 1], n_bins=10, strategy="quantile")
    np.testing.assert_allclose(axes.lines[0].get_xydata().T, [said, came])


def test_a_column_of_categories_is_shuffled_as_one():
    frame = table(soil=["clay", "sand", "peat"])
    importance = held_out(frame.assign(y=frame["soil"] == "sand"), "accuracy").importance
    assert importance.index.tolist() == ["soil", *"abcd"]
    assert importance["mean"].iloc[0] == pytest.approx(4 / 9, abs=0.1)  # the chance that a shuffle changes the class
