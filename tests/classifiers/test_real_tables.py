"""Tables as they come. Each gives its right result, or a message that names the cause."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

from classifiers import BAISClassifier, ELMClassifier, GAPELMClassifier, NEATClassifier
from classifiers.table import Columns, Reading, TableModel, load_dataset
from classifiers.table.holdout import choose_split
from classifiers.table.metrics import ACCURACY
from classifiers.table.splits import splits
from neuro import InputError

TABLES = Path(__file__).parents[1] / "data/faults/tables"


def table(cells, name="x"):
    other = np.random.default_rng(0).normal(size=len(cells))
    return pd.DataFrame({name: cells, "z": other, "y": np.resize(list("aab"), len(cells))})


def fit(source, **reading):
    return TableModel.fit(load_dataset(source, reading=Reading(**reading)), DecisionTreeClassifier(random_state=0))


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("binary-format.parquet", {"size": 10.4}),
        ("forms-time.csv", {"Timestamp": pytest.approx(19723 + (13 * 3600 + 607) / 86400, abs=1e-8), "size": 10.4}),
        ("id-with-gap.csv", {"size": 10.4}),
        ("money-km.csv", {"revenue": 172_000, "n": 7}),
        ("r-rownames.txt", {"size": 10.4, "score": 4, "soil": "sand"}),
        ("same-name.csv", {"size": 10.4, "score": 4, "Other (2)": "sand"}),
        ("sorted-counter.csv", {"x": 0.88}),
        ("stray-cell.xlsx", {"size": 10.4, "score": 4, "soil": "sand"}),
        ("time-of-day.csv", {"time": 11 * 3600 + 21 * 60, "n": 4}),
    ],
)
def test_it_is_read(name, first):
    data = load_dataset(TABLES / name)
    assert data.features.iloc[0].to_dict() == first and len(data.classes) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("born.csv", "could be 1957 or 2057.*--latest-year"),
        ("comment.arff", "row 5, column 'c' holds 'x%checked'.*does not declare"),
        ("patients.csv", "--group patient_id"),
        ("second-header.csv", "row 2 looks like a second row of names"),
        ("thousands.tsv", "--decimal"),
        ("total-and-case.csv", "row 62, column 'kind' holds 'Total'"),
    ],
)
def test_it_is_refused_with_its_cause(name, message):
    with pytest.raises(InputError, match=message):
        load_dataset(TABLES / name)


def test_each_cure_works_and_the_model_remembers_it(tmp_path):
    born = fit(TABLES / "born.csv", latest_year=2026)
    assert born.predict(TABLES / "born-new.csv")["prediction"].tolist() == ["yes", "yes", "no"]
    assert born.predict(pd.DataFrame({"born": ["15/03/45", "15-Mar-45"], "n": 4}))["prediction"].tolist() == ["yes"] * 2
    rent = fit(TABLES / "thousands.tsv", decimal=",").predict(TABLES / "thousands-new.tsv")
    assert rent["prediction"].tolist() == ["billig", "billig", "teuer"]
    assert list(load_dataset(TABLES / "patients.csv", Columns(group="patient_id")).features) == ["x"]
    assert load_dataset(pd.read_csv(TABLES / "total-and-case.csv")[:-1]).classes == ("fir", "oak")
    (tmp_path / "a.csv").write_text("price;y\n4,50 €;low\n5,50 €;low\n14,50 €;high\n16,50 €;high\n", "utf-8")
    (tmp_path / "b.csv").write_text("price\n15,50 €\n3 €\n", "utf-8")
    assert fit(tmp_path / "a.csv", decimal=",").predict(tmp_path / "b.csv")["prediction"].tolist() == ["high", "low"]


def test_na_beside_blanks_is_a_category():
    model = fit(TABLES / "region-na.csv")
    assert model.encoder.features[0].categories == ("", "APAC", "EU", "NA")
    assert model.predict(pd.DataFrame({"region": ["NA", ""], "n": 4}))["prediction"].tolist() == ["yes", "no"]


def test_merged_cells_are_filled_but_a_merged_title_is_not(tmp_path):
    assert load_dataset(TABLES / "merged-cells.xlsx").features["soil"].value_counts().tolist() == [17, 14, 9]
    book = openpyxl.Workbook()
    for row in (["Trees"], ["a", "b", "y"], [1, 2, "u"], [3, None, "v"], [5, 6, "u"], [7, 8, None]):
        book.active.append(row)
    for cells in ("A1:C1", "A4:B4", "C5:C6"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    data = load_dataset(tmp_path / "t.xlsx")
    assert data.features["b"].tolist() == [2, 3, 6, 8] and data.labels.tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1:23:45", "0:00:01.5", "26:00:00"], [5025, 1.5, 93_600]),
        (["12:05 AM", "3:10 pm", "12:00:30 PM"], [300, 54_600, 43_230]),
        (["1:02.5", "0:59.9", "?"], [62.5, 59.9, np.nan]),
        ([datetime.timedelta(days=1, seconds=5), datetime.timedelta(minutes=2), None], [86_405, 120, np.nan]),
        (["950", "1.2K", "3M"], [950, 1200, 3e6]),
        (["1,6 M€", "172 k€", "900 €"], [1.6e6, 172e3, 900]),
        (["300 K", "290 K", "4 K"], [300, 290, 4]),
    ],
)
def test_times_and_multiples_are_numbers(cells, values):
    np.testing.assert_allclose(load_dataset(table(cells)).features["x"], values)


@pytest.mark.parametrize("name", ["n", "Subject", "visit"])
def test_a_counter_is_left_out_in_any_order_and_with_gaps(name):
    counter = np.random.default_rng(0).permutation(np.delete(np.arange(100, 160), [5, 6, 40]))
    assert list(load_dataset(table(counter, name)).left_out) == [name]
    assert not load_dataset(table(counter * 7.5)).left_out


def test_an_id_that_repeats_is_known_by_its_name_or_by_fixing_the_class():
    for frame in (table(np.arange(60) // 4 * 13, "Subject"), table([f"k{i % 30}" for i in range(180)], "who")):
        with pytest.raises(InputError, match="an ID that several rows share"):
            load_dataset(frame)
        assert frame.columns[0] in load_dataset(frame, Columns(categorical=[frame.columns[0]])).features


@pytest.mark.parametrize(
    "start", [b"%PDF-1.7\n\xe2\xe3", b"\x89PNG\r\n\x1a\n\0\0\0\r\x01", b"SQLite format 3\0\x10\0\x01"]
)
def test_another_binary_file_is_called_that(start, tmp_path):
    (tmp_path / "t.csv").write_bytes(start * 20)
    with pytest.raises(InputError, match="a binary file"):
        load_dataset(tmp_path / "t.csv")


def test_copies_of_a_row_stay_on_one_side_of_every_split():
    data = load_dataset(TABLES / "repeated-rows.csv")
    rows = data.features.apply(tuple, axis=1).to_numpy()
    for training, test in (
        choose_split(data, ACCURACY, 0),
        *splits(data, 3, 0.25, False, 0),
        *splits(data, 5, 0.2, True, 0),
    ):
        assert set(rows[training]).isdisjoint(rows[test]) and sorted([*training, *test]) == list(range(240))


def test_rows_that_are_equal_by_chance_are_split_like_any():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 3))).assign(y=lambda t: t[0] ^ t[1])
    training, test = choose_split(load_dataset(frame), ACCURACY, 0)
    assert len(frame.iloc[training].drop_duplicates()) == 8 and 48 <= len(test) <= 52


@pytest.mark.parametrize("kind", [BAISClassifier, NEATClassifier, GAPELMClassifier, ELMClassifier])
def test_copies_do_not_make_an_estimator_sure_of_random_labels(kind):
    data, rng = load_dataset(TABLES / "repeated-rows.csv"), np.random.default_rng(0)
    chances = kind(random_state=0).fit(data.features.to_numpy(), data.labels).predict_proba(rng.normal(size=(2000, 6)))
    assert log_loss(rng.integers(2, size=2000), chances) < 1.2 * np.log(2)
