import csv
import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from typer.testing import CliRunner

from classifiers.cli import app

FIT = ["fit", "t.csv", "--method", "gap-elm", "--jobs", "1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def write(path, labels, each=12):
    """Classes that lie far apart."""
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[i + rng.normal(0, 0.02), rng.choice(["a", "b"]), label] for i, label in enumerate(labels)]
        rows = [[round(x + rng.normal(0, 0.02), 4), *rest] for x, *rest in rows for _ in range(each)]
        csv.writer(file).writerows([["x", "group", "kind"], *rows])
    return [row[-1] for row in rows]


def test_fit_reports_and_saves_and_predict_gives_a_row_for_each(folder):
    labels = write(folder / "t.csv", ["elm", "oak"])
    fitted = run(*FIT, "--out", "new/m.npz")
    assert fitted.exit_code == 0
    for line in ("Target: kind", "Numeric columns (1): x", "Categorical columns (1): group", "100.0% (6 of 6 rows"):
        assert line in fitted.stdout
    assert ["oak", "0", "3"] in [line.split() for line in fitted.stdout.splitlines()]
    assert "all 24 rows" in fitted.stdout and "Saved the model as new" in fitted.stderr

    assert run("predict", "new/m.npz", "t.csv").stdout.splitlines() == ["prediction", *labels]
    rows = list(csv.DictReader(io.StringIO(run("predict", "new/m.npz", "t.csv", "--probabilities").stdout)))
    for row, label in zip(rows, labels, strict=True):
        assert float(row["probability_elm"]) + float(row["probability_oak"]) == pytest.approx(1)
        assert float(row[f"probability_{label}"]) > 0.5


@pytest.mark.parametrize("labels", [["01", "1.0", "1"], ["-1", "+1"], ["+", "-"], ["None", 'a, "b"'], ["=1+1", "[b]"]])
def test_labels_come_back_as_written_but_for_formulas(folder, labels):
    expected = [label.replace("=", "'=") for label in write(folder / "t.csv", labels)]
    assert run(*FIT, "--out", "m").exit_code == 0
    result = run("predict", "m", "t.csv")
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(result.stdout))] == expected
    assert ("apostrophe" in result.stderr) == ("=1+1" in labels)


def test_fit_draws_the_model(folder):
    write(folder / "t.csv", ["elm", "oak"])
    assert run(*FIT, "--out", "m", "--plot", "m.png").exit_code == 0
    assert (folder / "m.png").read_bytes().startswith(b"\x89PNG")


def test_the_picture_names_the_columns_and_classes_as_text(folder):
    write(folder / "t.csv", ["$\\x$", "a\x1b[31m"])
    with plt.rc_context({"svg.fonttype": "none"}):
        assert run(*FIT, "--method", "neat", "--preset", "paper", "--out", "m", "--plot", "m.svg").exit_code == 0
    texts = set(ElementTree.parse(folder / "m.svg").getroot().itertext())
    assert {"group = a", "probability given to 'a\\x1b[31m'", "Permutation importance"} <= texts


def test_predictions_are_utf_8_in_any_locale(folder):
    labels = write(folder / "t.csv", ["épicéa", "松"])
    run(*FIT, "--out", "m")
    command = [sys.executable, "-m", "classifiers.cli", "predict", "m", "t.csv"]
    result = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.stdout.decode().split() == ["prediction", *labels]


@pytest.mark.parametrize(
    ("classes", "each", "line"), [(2, 2, "No held-out"), (2, 1, "No held-out"), (31, 4, "mistakes")]
)
def test_tiny_classes_and_many_classes_are_fitted(folder, classes, each, line):
    write(folder / "t.csv", [f"c{i}" for i in range(classes)], each)
    result = run(*FIT, "--out", "m")
    assert result.exit_code == 0 and line in result.stdout


def test_bad_input_exits_2_before_any_training_and_loses_nothing(folder):
    write(folder / "t.csv", ["elm", "oak"])
    run(*FIT, "--out", "m")
    (folder / "cut").write_bytes((folder / "m").read_bytes()[:-100])
    (folder / "link").hardlink_to(folder / "t.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for arguments, message in [
        ([*FIT, "--out", "./t.csv"], "this is the input"),
        ([*FIT, "--out", "link"], "this is the input"),
        ([*FIT, "--out", "other.csv"], "this is a table's"),
        ([*FIT, "--out", "t.csv/m"], "cannot write there"),
        ([*FIT, "--out", "."], "a folder"),
        ([*FIT, "--out", "m"], "--overwrite"),
        ([*FIT, "--out", "n", "--plot", "m.txt"], "end a picture's name"),
        ([*FIT, "--out", "m.png", "--plot", "m.png"], "the same file"),
        ([*FIT, "--out", "n", "--target", "kinds"], "Did you mean 'kind'"),
        ([*FIT, "--out", "n", "--target", "x"], "'x' looks continuous"),
        (["predict", "cut", "t.csv"], "cut: not a whole classifier file"),
        (["predict", "t.csv", "m"], "t.csv: not a whole classifier file"),
        (["predict", "m", "absent.csv"], "absent.csv: cannot read it"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
