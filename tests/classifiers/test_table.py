import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from classifiers import GAPELMClassifier
from classifiers.table import Columns, Encoder, Reading, TableModel, load_dataset
from classifiers.table.holdout import held_out_rows
from classifiers.table.migrations import MODEL
from neuro import InputError

ROWS = 60


def trees(**changes):
    """Text cells. Big trees are oaks."""
    rng = np.random.default_rng(0)
    big = np.arange(ROWS) % 2 == 0
    columns = {
        "size": [f"{size:.2f}" for size in 5 + 5 * big + rng.normal(0, 0.5, ROWS)],
        "soil": rng.choice(["clay", "sand"], ROWS).tolist(),
        "kind": np.where(big, "oak", "elm").tolist(),
    }
    for name, change in changes.items():
        if isinstance(change, dict):  # by row of the file
            columns[name] = [change.get(row, cell) for row, cell in enumerate(columns[name], start=2)]
        else:
            columns = {name: None} | columns if name not in columns else columns
            columns[name] = np.resize(list(change), ROWS).tolist()
    return pd.DataFrame(columns)


@pytest.fixture
def load(tmp_path):
    def load(frame, reading=None, **columns):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return load_dataset(tmp_path / "t.csv", Columns(**columns), reading)

    return load


@pytest.fixture(scope="module")
def model():
    return TableModel.fit(load_dataset(trees()), GAPELMClassifier(random_state=0))


def test_columns_become_numbers_or_categories(load):
    dataset = load(trees(size={2: "?", 3: "NA", 4: "7.5"}, soil={2: "", 3: "None"}))
    np.testing.assert_equal(dataset.features["size"].to_numpy()[:3], [np.nan, np.nan, 7.5])
    assert dataset.features["soil"].cat.categories.tolist() == ["None", "clay", "sand"]
    assert (dataset.target, dataset.classes, dataset.labels[:2].tolist()) == ("kind", ("elm", "oak"), [1, 0])
    assert dataset.notes == ()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": {9: "tall"}}, "row 9, column 'size' holds 'tall'.*--missing=tall.*--categorical size"),
        ({"size": ["1", "2"] * 29 + ["3", "x"]}, "row 61, column 'size' holds 'x'"),
        ({"size": [*map(str, range(20)), *["unknown"] * 40]}, "row 22, column 'size' holds 'unknown'"),
        ({"size": [f"{i} {'lb' if i == 3 else 'kg'}" for i in range(ROWS)]}, "holds '3 lb'.*unit 'kg'"),
        ({"kind": {5: ""}}, "row 5, column 'kind' is empty.*--skip-unlabelled"),
        ({"kind": ["EU", "NA"]}, "row 3, column 'kind' holds 'NA'.*--not-missing NA"),
        ({"kind": ["oak"]}, "'kind' holds a single class, 'oak'"),
        ({"kind": [f"{i / 10}" for i in range(12)]}, "'kind' looks continuous"),
        ({"kind": map(str, range(ROWS))}, "'kind' looks continuous"),
        ({"kind": [f"t{i}" for i in range(ROWS)]}, "'kind' looks like an ID"),
        ({"size": [""], "soil": ["?"]}, "no column to learn from"),
    ],
)
def test_what_is_unclear_is_named(load, changes, message):
    with pytest.raises(InputError, match=message):
        load(trees(**changes))


def test_each_option_cures_its_fault(load):
    stray = trees(size={9: "-"})
    assert np.isnan(load(stray, Reading(missing=["-"])).features["size"][9])
    assert load(stray, categorical=["SIZE"]).features["size"][9] == "-"
    assert list(load(stray.assign(more="a"), drop=["size, more"]).features) == ["soil"]
    assert 5 not in load(trees(kind={5: "?"}), skip_unlabelled=True).features.index
    regions = load(trees(kind=["EU", "NA"], size={2: "NA"}), Reading(not_missing=["NA"]))
    assert regions.classes == ("EU", "NA") and np.isnan(regions.features["size"][2])
    assert len(load(trees(kind=[f"{i / 10}" for i in range(12)]), categorical=["kind"]).classes) == 12
    assert load(trees(), target="Soil").classes == ("clay", "sand")


@pytest.mark.parametrize(("name", "form", "cure"), [("tag", "T{}", "categorical"), ("tree_id", "{}", "numeric")])
def test_an_id_is_left_out_and_named(load, name, form, cure):
    frame = trees(**{name: map(form.format, range(ROWS))})
    dataset = load(frame)
    assert list(dataset.features) == ["size", "soil"]
    assert f"--{cure} {name}" in dataset.notes[0]
    assert name in load(frame, **{cure: [name]}).features


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"soil": ["Aa", "aa", "aa"]}, "row 2, column 'soil' holds 'Aa', and other rows hold 'aa'"),
        ({"size": ["2", "4", "more"]}, "'size' mixes numbers with words like 'more'"),
    ],
)
def test_what_is_doubtful_gets_a_warning(load, changes, warning):
    assert warning in load(trees(**changes)).notes[0]


def test_empty_and_constant_columns_are_left_out(load):
    dataset = load(trees(blank=["", "?"], checked=["yes"], ticked=["x", ""]))
    assert (set(dataset.left_out), set(dataset.features)) == ({"blank", "checked"}, {"ticked", "size", "soil"})


def test_a_keel_file_says_what_its_columns_are(tmp_path):
    head = "@relation r\n@attribute y {0, 1}\n@attribute a {1, 2}\n@attribute b real\n@outputs y\n@data\n"
    (tmp_path / "t.dat").write_text(head + "0, 1, 1\n0, 2, 2\n1, 1, 3\n1, 2, 4\n")
    dataset = load_dataset(tmp_path / "t.dat")
    assert (dataset.target, dataset.features.dtypes.astype(str).tolist()) == ("y", ["category", "float64"])


def test_the_encoder_learns_from_its_training_rows_alone():
    features = pd.DataFrame(
        {"x": [1, 2, 9, np.nan, 100, np.nan], "c": pd.Categorical(["a", None, "b", "a", "c", None])}
    )
    encoder = Encoder.fit(pd.concat(5 * [features[:4]]))
    np.testing.assert_equal(encoder.transform(features[3:]), [[2, 0, 1, 0], [100, 0, 0, 0], [2, 1, 0, 0]])
    with pytest.raises(InputError, match="--drop a column like 'c'"):
        encoder.check_size(10**8)


def test_a_quarter_is_held_out_and_tiny_classes_stay_in_training():
    labels = np.repeat(range(5), [1, 2, 3, 8, 100])
    assert np.bincount(labels[held_out_rows(labels, 0)]).tolist() == [0, 0, 1, 2, 25]


def test_a_saved_model_predicts_the_same_from_a_file_or_a_frame(model, tmp_path):
    model.save(tmp_path / "m")
    trees().to_csv(tmp_path / "t.csv", index=False)
    typed = pd.read_csv(tmp_path / "t.csv").rename(columns=str.upper).iloc[::-1, ::-1]
    expected = model.predict(tmp_path / "t.csv", probabilities=True)
    assert expected["prediction"].tolist() == trees()["kind"].tolist()
    found = TableModel.load(tmp_path / "m").predict(typed, probabilities=True)
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True)[::-1])


def test_a_model_seeded_by_a_generator_is_saved_without_pickle(tmp_path):
    fitted = TableModel.fit(load_dataset(trees()), GAPELMClassifier(random_state=np.random.RandomState(0)))
    fitted.save(tmp_path / "m")
    pd.testing.assert_frame_equal(
        *(each.predict(trees(), probabilities=True) for each in (fitted, TableModel.load(tmp_path / "m")))
    )


def test_another_librarys_classifier_predicts_but_is_not_saved(tmp_path):
    fitted = TableModel.fit(load_dataset(trees()), DecisionTreeClassifier())
    assert fitted.predict(trees())["prediction"].tolist() == trees()["kind"].tolist()
    with pytest.raises(InputError, match="DecisionTreeClassifier cannot be saved"):
        fitted.save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_new_spellings_are_matched_and_new_categories_noted(model):
    notes = []
    frame = pd.DataFrame({"size": 7.4, "soil": ["clay", "CLAY", "peat"]})
    shares = model.predict(frame, probabilities=True, on_note=notes.append)["probability_oak"]
    assert shares[0] == pytest.approx(shares[1])
    assert len(notes) == 1 and "row 3, column 'soil' holds 'peat'" in notes[0]
    assert len(model.predict(pd.DataFrame({"size": [None], "soil": [None]}))) == 1
    with pytest.raises(InputError, match="needs the column 'soil'"):
        model.predict(frame[["size"]])
    with pytest.raises(InputError, match="row 1, column 'size' holds 'tall'"):
        model.predict(frame.assign(size="tall"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda body: body.pop("table"),
        lambda body: body.pop("estimator"),
        lambda body: body["table"]["classes"].pop(),
        lambda body: body["table"]["encoder"]["features"].pop(),
        lambda body: body["table"]["encoder"]["features"][0].update(median=None),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, damage):
    model.save(tmp_path / "m")
    body = MODEL.load_archive(tmp_path / "m")
    damage(body)
    MODEL.save_archive(tmp_path / "m", body)
    with pytest.raises(InputError, match="not a whole classifier file"):
        TableModel.load(tmp_path / "m")
