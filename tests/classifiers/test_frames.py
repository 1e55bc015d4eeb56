"""DataFrames with gaps and text, and the models' equations, exports and explanations."""

import functools
import json
import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from typer.testing import CliRunner

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier, OPELMClassifier, TableModel
from classifiers.cli import app
from classifiers.table import load_dataset
from neuro.errors import InputError, InputWarning

ODD = 'clay */ "??/ \\\nß'  # it would end a comment or a string, in C or in Python
ESTIMATORS = {
    "neat": NEATClassifier(generations=10),
    "neat-paper": NEATClassifier(preset="paper", generations=150),
    "elm": ELMClassifier(),
    "op-elm": OPELMClassifier(),
    "gap-elm": GAPELMClassifier(),
    "bais": BAISClassifier(generations=1),
}
exported = pytest.mark.parametrize("name", list(ESTIMATORS)[:-1])


def trees(count, seed, classes=3):
    rng = np.random.default_rng(seed)
    height, soil = rng.lognormal(3, 0.5, count), rng.choice([ODD, "sand", "loam"], count)
    plot, wet = rng.integers(1, 4, count), rng.random(count) < 0.5
    frame = pd.DataFrame({"height (m)": height, "soil": soil, "plot": pd.Categorical(plot), "wet": wet, "flat": 7.0})
    frame["class"] = pd.array(rng.integers(10, 90, count), "Int64")
    score = np.abs(np.log(height) - 3) * 4 + 2 * (soil == ODD) + wet + (plot == 2) + rng.normal(0, 0.3, count)
    gaps = rng.random(frame.shape) < [0.05, 0.05, 0, 0, 0, 0.1]
    return frame.mask(gaps), np.array(["oak", ODD, "=fir"])[np.digitize(score, [2.5, 4][: classes - 1])]


@functools.cache
def fitted(name, classes=3):
    return clone(ESTIMATORS[name]).set_params(random_state=0).fit(*trees(400, 0, classes))


def new_rows():
    rows = trees(60, 1)[0].astype({"plot": object, "soil": object})
    rows.loc[:5, "soil"] = ["peat", " SAND", "NA", "loam.", "", "sand "]
    rows.loc[:2, "plot"] = [9, "02", None]
    rows.loc[6:7, ["height (m)", "flat"]] = [[1e30, 8], [-5, -1e9]]
    return rows


def records(frame):
    return [{k: None if pd.isna(v) else v for k, v in row.items()} for row in frame.to_dict("records")]


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if "paper" not in name])
def test_a_frame_with_gaps_and_text_is_learned(name):
    rows, y = trees(300, 1)
    assert fitted(name).score(rows, y) > 0.1 + np.mean(y == ODD)  # the largest class
    assert fitted(name).feature_names_in_.tolist() == list(rows) and fitted(name).n_features_in_ == 6
    with pytest.raises(ValueError, match="feature names"):
        fitted(name).predict(rows.iloc[:, ::-1])


def test_a_frame_is_prepared_as_the_command_prepares_its_file(tmp_path):
    rows, y = trees(300, 0)
    rows = rows[["height (m)", "soil"]].assign(
        price=[f"${1000 * each:,.2f}" for each in rows["height (m)"].fillna(3)],
        sown=pd.date_range("2020-01-13", periods=300, freq="3D"),
        girth=["?", *map(str, range(299))],
        name=[f"tree {number}" for number in range(300)],
        tree_id=np.arange(300)[::-1],
    )
    rows.assign(kind=y).to_csv(tmp_path / "trees.csv", index=False)
    whole = TableModel.fit(load_dataset(tmp_path / "trees.csv"), ELMClassifier(random_state=0))
    with pytest.warns(InputWarning, match="'tree_id': it looks like an ID.*'name': it looks like an ID or free text"):
        model = ELMClassifier(random_state=0).fit(rows, y)
    expected = whole.predict(tmp_path / "trees.csv", probabilities=True)
    np.testing.assert_allclose(model.predict_proba(rows), expected[[f"probability_{c}" for c in model.classes_]], 1e-6)


def test_an_arrays_gaps_are_the_training_medians():
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((200, 3)) < 0.2, np.nan, rng.lognormal(size=(200, 3)))
    y, filled = rng.integers(2, size=100), SimpleImputer(strategy="median").fit(rows[:100]).transform(rows)
    found, expected = (ELMClassifier(random_state=0).fit(x[:100], y).predict_proba(x[100:]) for x in (rows, filled))
    np.testing.assert_allclose(found, expected)


def test_frames_work_in_cross_validation_and_a_stray_word_is_named():
    rows, y = trees(200, 0)
    assert cross_val_score(GAPELMClassifier(random_state=0), rows, y, cv=2).mean() > 0.1 + np.mean(y == ODD)
    rows = rows.astype({"height (m)": object})
    rows.iloc[4, 0] = "tall"
    for step in (lambda: ELMClassifier().fit(rows, y), lambda: fitted("elm").predict(rows)):
        with pytest.raises(InputError, match="row 5, column 'height \\(m\\)' holds 'tall'"):
            step()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["neat", "neat-paper"])
def test_the_equations_run_on_the_tables_own_values(name, classes):
    model, rows = fitted(name, classes), trees(30, 1)[0]
    page = model.equations(digits=12)
    for row, expected in zip(records(rows), model.predict_proba(rows), strict=True):
        names = {"height__m_": row["height (m)"], "soil": row["soil"] or "", "plot": str(row["plot"])}
        exec(page, names := names | {"wet": row["wet"], "flat": 7, "class_": row["class"]})
        found = {key: value for key, value in names.items() if key.startswith("p_")}
        assert sorted(found.values()) == pytest.approx(sorted(expected), abs=1e-6)
        assert found["p_oak"] == pytest.approx(expected[-1], abs=1e-6)
    assert name == "neat-paper" or "Not used: 'flat'" in page


@exported
@pytest.mark.parametrize("classes", [2, 3])
def test_the_python_export_gives_the_probabilities(name, classes, tmp_path):
    model, rows = fitted(name, classes), new_rows()
    model.export(tmp_path / "model.py")
    code = runpy.run_path(str(tmp_path / "model.py"))
    np.testing.assert_allclose(
        [code["predict_proba"](row) for row in records(rows)], model.predict_proba(rows), 0, 1e-6
    )
    assert [code["predict"](row) for row in rows.to_numpy()] == model.predict(rows).tolist()


@exported
@pytest.mark.parametrize(("classes", "compiler"), [(2, "gcc -std=c99 -x c"), (3, "g++ -x c++")])
def test_the_c_export_gives_the_probabilities(name, classes, compiler, tmp_path):
    model, rows = fitted(name, classes), new_rows()
    model.export(tmp_path / "My trees.h")

    def cell(key, value):
        if key not in ("soil", "plot"):
            return f"{{{'NAN' if value is None else float(value)}, 0}}"
        return "{0, 0}" if value is None else '{0, "' + "".join(f"\\{byte:03o}" for byte in str(value).encode()) + '"}'

    table = ",".join("{" + ",".join(cell(*item) for item in row.items()) + "}" for row in records(rows))
    (tmp_path / "main.c").write_text(
        f'#include <stdio.h>\n#include "My trees.h"\nstatic my_trees_cell rows[][MY_TREES_COLUMNS] = {{{table}}};\n'
        "int main(void) { for (int r = 0; r < 60; r++) { double p[MY_TREES_CLASSES];"
        'printf("%d", my_trees_predict(rows[r], p)); for (int c = 0; c < MY_TREES_CLASSES; c++) printf(" %.9f", p[c]);'
        'puts(""); } return 0; }'
    )
    flags = "-Wall -Wextra -Werror -pedantic -fsanitize=undefined -fno-sanitize-recover main.c -o main -lm"
    subprocess.run([*compiler.split(), *flags.split()], cwd=tmp_path, check=True)
    found = np.loadtxt(subprocess.check_output(tmp_path / "main").splitlines())
    np.testing.assert_allclose(found[:, 1:], model.predict_proba(rows), atol=1e-6)
    assert model.classes_[found[:, 0].astype(int)].tolist() == model.predict(rows).tolist()


def test_the_commands_export_and_explain_a_model_with_units_and_dates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    mass, days = rng.uniform(1, 9, 300).round(1), rng.integers(19_000, 20_000, 300)
    dates = pd.to_datetime(days, unit="D").strftime("%Y-%m-%d")
    kind = np.where(mass + (days - 19_500) / 500 > 5, "big", "small")
    table = pd.DataFrame({"noise": rng.normal(size=300), "mass": [f"{m} kg" for m in mass], "day": dates, "kind": kind})
    table.to_csv("t.csv", index=False)

    def run(line):
        return CliRunner().invoke(app, line.split())

    assert "mass is the column 'mass', in 'kg'" in run("fit t.csv --method neat --out m.npz").stdout
    assert run("export m.npz --out m.py").exit_code == 0
    (tmp_path / "out.csv").write_text(run("predict m.npz t.csv --explain --probabilities").stdout)
    out, code = pd.read_csv("out.csv"), runpy.run_path("m.py")
    rows = table.assign(mass=mass).to_dict("records")
    np.testing.assert_allclose([code["predict_proba"](row)[0] for row in rows], out["probability_big"], atol=1e-6)
    with pytest.raises(ValueError, match="give it as a number"):
        code["predict"](table.iloc[0])
    clear = np.abs(mass - 5) > 2
    assert (out["reason_1"][clear] == "mass").all() and (out["effect_1"][clear] > 0).all()
    assert out["reason_3"].isna().all() and json.dumps(code["LABELS"]) == '["big", "small"]'
    assert run("fit t.csv --method neat --keep-rows --out b.npz").exit_code == 2
    assert "it holds training rows" in run("fit t.csv --keep-rows --out b.npz").stdout
    assert "only a NEAT model or an ELM" in run("export b.npz --out b.h").stderr
