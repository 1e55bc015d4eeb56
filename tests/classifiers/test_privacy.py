"""What a model and its exports give away, and columns that name who a row is."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier
from classifiers.table import Columns, TableModel, load_dataset
from neuro import InputError
from neuro.errors import InputWarning

FORMATS = Path(__file__).parents[1] / "data/formats"
SECRETS = {"debt": 73219.5, "left_on": 18611.0, "bonus": 4417.25}


def clinic(rows=150):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(50, 12, rows).round(1), "ward": rng.choice(["north", "south"], rows)})
    frame["ill"] = np.where(frame["age"] + 20 * (frame["ward"] == "north") > 60, "yes", "no")
    frame.loc[3:6, "ward"] = "9 Quince Lane"
    frame.insert(0, "debt", np.where(frame.index == 7, SECRETS["debt"], 0))
    frame.insert(0, "bonus", np.where(frame.index < 4, SECRETS["bonus"], 100))
    frame.insert(0, "left_on", np.where(frame.index == 9, "2020-12-15", None))
    frame.insert(0, "remark", np.where(frame.index == 2, "owes Quince money", None))
    return frame


def contents(path):
    """The text of a model or an export, and all its numbers."""
    arrays = {} if path.suffix != ".npz" else dict(np.load(path))
    text = arrays.pop("document").tobytes().decode(errors="ignore").replace("\0", "") if arrays else path.read_text()
    written = [float(each) for each in re.findall(r"\d+\.\d+(?:e[+-]?\d+)?", text)]
    return text, np.abs(np.concatenate([written, *(each.ravel() for each in arrays.values())]))


@pytest.mark.parametrize(
    "estimator", [NEATClassifier(generations=3), GAPELMClassifier(), BAISClassifier(generations=1)]
)
def test_nothing_that_few_rows_have_is_kept(estimator, tmp_path):
    frame = clinic()
    model = TableModel.fit(load_dataset(frame), estimator.set_params(random_state=0))
    paths = [tmp_path / name for name in ("m.npz", "m.py", "m.h")][: 1 if isinstance(estimator, BAISClassifier) else 3]
    for path in paths:
        (model.save if path.suffix == ".npz" else model.export)(path)
        text, numbers = contents(path)
        assert "north" in text and "debt" in text and "Quince" not in text
        for secret in (*SECRETS.values(), SECRETS["bonus"] - 100, frame["age"].min(), frame["age"].max()):
            assert not np.isclose(numbers, secret, rtol=1e-7).any()
    again = TableModel.load(paths[0])
    assert "may hold" not in again.estimator.describe()
    assert (again.predict(frame[["age", "ward"]])["prediction"] == frame["ill"]).mean() > 0.85


def test_an_unused_column_leaves_only_its_name(tmp_path):
    frame = clinic(400).assign(faith=np.resize(["druid", "jedi", "pagan"], 400), pay=np.arange(400) % 7 + 31337.5)
    X, y = frame[["age", "faith", "pay"]], frame["age"] > 50
    estimator = NEATClassifier(generations=3, max_connections=1, random_state=0)
    TableModel.fit(load_dataset(X.assign(y=y)), estimator).save(tmp_path / "m.npz")
    estimator.fit(X, y).export(tmp_path / "m.py")
    for name in ("m.npz", "m.py"):
        text, numbers = contents(tmp_path / name)
        assert "faith" in text and "jedi" not in text and not ((numbers > 31337) & (numbers < 31345)).any()


def test_no_neuron_is_the_difference_of_two_rows():
    X = np.random.default_rng(0).normal(size=(40, 6))
    model = GAPELMClassifier(100, alpha=1.0, random_state=0).fit(X, np.arange(40) % 2)
    scaled = model.scaling_(X)
    differences = (scaled[::2, None] - scaled[1::2]).reshape(-1, 6)
    directions = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (differences, model.hidden_weights_.T))
    assert np.abs(next(directions) @ next(directions).T).max() < 1 - 1e-6


def test_an_older_model_says_what_it_may_hold_until_it_is_fitted_again(tmp_path):
    TableModel.load(FORMATS / "3/models/neat.npz").save(tmp_path / "again.npz")
    estimator = TableModel.load(tmp_path / "again.npz").estimator
    assert "may hold rare categories" in estimator.describe()
    assert "may hold" not in estimator.fit(np.arange(20.0)[:, None], np.arange(20) > 9).describe()


def test_too_few_rows_to_hide_in_get_a_warning():
    with pytest.warns(InputWarning, match="fewer than 5 cells"):
        model = ELMClassifier().fit([[1.5], [2.5], [7.5], [9.5]], [0, 0, 1, 1])
    assert "7.5" not in json.dumps([each.tolist() for each in model.scaling_])


def visits(names, counts, steady=True):
    rng = np.random.default_rng(1)
    who = np.repeat(np.arange(len(names)), counts)
    labels = rng.integers(2, size=len(names))[who] if steady else rng.integers(2, size=len(who))
    return pd.DataFrame({"who": np.array(names)[who], "pulse": rng.normal(70, 9, len(who)).round(1), "result": labels})


NAMES, UNEVEN = [f"Dr {a}{b}" for a in "ABCDEFGH" for b in "aeiou"], np.resize([2, 9, 4, 14, 3], 40)


@pytest.mark.parametrize(
    "frame", [visits(NAMES, UNEVEN), visits(NAMES, 6, steady=False), visits(7000 + 13 * np.arange(40), UNEVEN)]
)
def test_an_id_that_repeats_is_known_by_its_shape(frame):
    with pytest.raises(InputError, match=r"'who' looks like an ID.*--group who"):
        load_dataset(frame)
    assert "who" not in load_dataset(frame, Columns(group="who")).features
    with pytest.warns(InputWarning, match="'who': it looks like an ID"):
        ELMClassifier().fit(frame[["who", "pulse"]], frame["result"])


def test_real_inputs_are_not_taken_for_ids():
    towns, ages = visits(NAMES, UNEVEN, steady=False), visits(np.arange(20, 60), 5)
    assert "who" in load_dataset(towns).features
    assert "who" in load_dataset(ages.assign(result=ages["who"].between(30, 45))).features
    assert "who" in load_dataset(pd.concat([visits(np.arange(40) * 3, 1, steady=False)] * 3)).features


def test_every_id_is_named_at_once_and_a_leak_is_called_one():
    frame = visits(NAMES, 6)
    with pytest.raises(InputError, match="--drop ShopID,who "):
        load_dataset(frame.assign(ShopID=frame.index % 11)[["ShopID", *frame]])
    leaking = frame.assign(who=np.where(frame["result"], np.resize(NAMES[:15], len(frame)), None))
    assert any("gives away the target" in note and "--drop" in note for note in load_dataset(leaking).notes)
