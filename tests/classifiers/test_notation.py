"""Units, dates, sentinels and the like are read for what they are, and a model reads new rows as its fit did."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from classifiers import ELMClassifier
from classifiers.table import Columns, Reading, TableModel, load_dataset
from classifiers.table.migrations import MODEL
from neuro import InputError

TABLES = Path(__file__).parents[1] / "data/tables"


def column(cells, reading=None):
    return load_dataset(pd.DataFrame({"x": cells, "y": np.resize(["a", "b"], len(cells))}), reading=reading)


def fit(source, **reading):
    return TableModel.fit(load_dataset(source, reading=Reading(**reading)), DecisionTreeClassifier(random_state=0))


def predict(model, source, **reading):
    notes = []
    return model.predict(source, Reading(**reading), on_note=notes.append)["prediction"].tolist(), " ".join(notes)


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "t").write_text(text, encoding)
        return tmp_path / "t"

    return write


def test_a_saved_model_remembers_the_decimal_mark(tmp_path):
    data = load_dataset(TABLES / "thousands-fit.tsv", reading=Reading(decimal=","))
    TableModel.fit(data, ELMClassifier(3, random_state=0)).save(tmp_path / "m")
    assert predict(TableModel.load(tmp_path / "m"), TABLES / "thousands-predict.tsv") == (["high"], "")


def test_a_new_file_may_use_the_other_mark(file):
    model = fit(file("x;y\n1,5;low\n2,5;low\n7,5;high\n8,5;high\n"))
    assert predict(model, file("x;id\n1,234;1\n")) == (["low"], "")
    assert predict(model, file("x;id\n1,234;1\n"), decimal=".") == (["high"], "")
    assert predict(model, file("x,id\n1.25,1\n")) == (["low"], "")
    with pytest.raises(InputError, match=r"seems to be '\.', and the fitted table's was ','"):
        predict(model, file("x,id\n1.234,1\n"))


def test_the_fits_encoding_header_and_sheet_serve_for_new_rows(file, tmp_path):
    text = "1.5,é,a\n2.5,e,a\n7.5,é,b\n8.5,e,b\n" * 3
    model = fit(file(text, "cp1252"), encoding="cp1252", header_row=0)
    labels, notes = predict(model, file(text, "cp1252"))
    assert labels == list("aabb" * 3) and "new or rare" not in notes and "--header-row 0" in notes
    with pytest.raises(InputError, match="give --encoding utf-8"):
        predict(model, file(text))
    assert predict(model, file(text), encoding="utf-8")[0] == list("aabb" * 3)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for sheet, x in (("old", [9, 8, 2, 1]), ("new", [1, 2, 8, 9])):
            pd.DataFrame({"x": 3 * x, "y": list("aabb" * 3)}).to_excel(book, sheet_name=sheet, index=False)
    model = fit(tmp_path / "t.xlsx", sheet="new")
    assert predict(model, tmp_path / "t.xlsx")[0] == list("aabb" * 3)
    assert predict(model, file("x,id\n9,1\n"))[0] == ["b"]


def test_a_sentinel_is_missing_however_it_is_spelled(file):
    data = load_dataset(TABLES / "sentinel.csv", reading=Reading(missing=["-999", "none"], not_missing=["NA"]))
    np.testing.assert_equal(data.features["x"].to_numpy(), [1.5, 2.5, np.nan, 7.5, 8.5, 9.5])
    assert data.notes == tuple(f"Warning: {o} matches no cell." for o in ("--missing 'none'", "--not-missing 'NA'"))
    for cells in (["1,5", "-999,00", "2,5"], ["1 kg", "-999 kg", "2 kg"], ["u", "-999.0", "v"], ["5%", "-999", "6%"]):
        assert column(cells, Reading(missing=["-999"])).features["x"].isna().tolist() == [False, True, False]
    model = fit(file("x,y\n" + 3 * "1,a\n8,b\n9,b\n9,b\n"), missing=["-999"])
    assert predict(model, file("x,id\n-9.99e2,1\n-998,2\n"))[0] == ["b", "a"]


def test_a_model_of_version_1_reads_as_it_did(file, tmp_path):
    data = load_dataset(TABLES / "sentinel.csv")
    TableModel.fit(data, ELMClassifier(3, random_state=0)).save(tmp_path / "m")
    expected = TableModel.load(tmp_path / "m").predict(TABLES / "sentinel.csv", probabilities=True)
    body = MODEL.load_archive(tmp_path / "m")
    old = {key: body["table"][key] for key in ("target", "classes", "encoder")} | {"missing": ["", "-999"]}
    MODEL.save_archive(tmp_path / "m", body | {"version": 1, "table": old})
    found = TableModel.load(tmp_path / "m").predict(TABLES / "sentinel.csv", probabilities=True)
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5%", "6.5 %", "0", "?"], [5, 6.5, 0, np.nan]),
        (["USD 12", "USD -3", "13 USD"], [12, -3, 13]),
        (["$3,774.00", "-$5", "($1,200.50)", "$.5"], [3774, -5, -1200.5, 0.5]),
        (["12 minutes", "1 minute", "3 Minutes"], [12, 1, 3]),
        (["1.234,50 €", "7 €"], [1234.5, 7]),
        (["−4 °C", "1e2 °C"], [-4, 100]),
        (["$3,774", "$950"], [3774, 950]),
        (["1 inch", "2 inches"], [1, 2]),
        (["1 ft", "2 ft."], [1, 2]),
        (["80 m2", "95m2"], [80, 95]),
        (["50 km/h", "1 200 km/h"], [50, 1200]),
    ],
)
def test_one_unit_throughout_gives_numbers(cells, values):
    np.testing.assert_equal(column(cells).features["x"].to_numpy(), values)


@pytest.mark.parametrize(
    "cells",
    [
        ["A11", "A12"],
        ["Room 1", "Room 2"],
        ["5 m", "5 ms"],
        ["6 months", "1 year", "2 years"],
        ["5%", "6%", "0.07"],
        ["10-19", "20-29"],
        ["May", "June"],
        ["1.2.10", "1.3.11"],
        ["2019-20", "2020-21"],
    ],
)
def test_names_and_scales_stay_categories(cells):
    assert set(column(cells * 4).features["x"].cat.categories) == set(cells)


def test_a_model_holds_new_rows_to_its_unit(file):
    model = fit(TABLES / "percent.csv")
    assert predict(model, file("fee,id\n8%,1\n19 %,2\n")) == (["a", "b"], "")
    labels, notes = predict(model, file("fee,id\n19,1\n"))
    assert labels == ["b"] and "with no unit" in notes
    for cell, message in (("0.19", "a share or a percentage"), ("19 kg", "numbers with the unit '%'")):
        with pytest.raises(InputError, match=message):
            predict(model, file(f"fee,id\n{cell},1\n"))


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z", None],
)
def test_a_date_is_its_days_since_1970(form):
    days = [date(2024, 1, 2), date(1999, 12, 31), date(2024, 2, 1)]
    cells = [day.strftime(form) for day in days] if form else pd.to_datetime(days)
    assert column(cells).features["x"].tolist() == [(day - date(1970, 1, 1)).days for day in days]


def test_times_and_zones_count():
    cells = ["1970-01-02 06:00", "1970-01-02T06:00:00+06:00", "1/13/1970 6:00 PM", "NA", "02/1970", "Sat Jan 3 1970"]
    np.testing.assert_equal(column(cells).features["x"].to_numpy(), [1.25, 1, 12.75, np.nan, 31, 2])


def test_dates_are_predicted_in_any_spelling(file):
    model = fit(TABLES / "dates-fit.csv")
    assert predict(model, TABLES / "dates-predict.csv") == (["early", "late"], "")
    unclear = file("joined,id\n01/07/2024,1\n")
    with pytest.raises(InputError, match=r"row 2, column 'joined' holds '01/07/2024'.*--dates day-first"):
        predict(model, unclear)
    assert [predict(model, unclear, dates=o)[0] for o in ("day-first", "month-first")] == [["late"], ["early"]]
    model = fit(file("joined,y\n13/01/2024,early\n20/06/2024,late\n"))
    assert predict(model, file("joined,id\n01/07/2024,1\n"))[0] == ["late"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "either number could be the day"),
        (["€1.200", "€950"], "decimals or be in the thousands"),
        (["13/02/2024", "02/13/2024"], "write them all alike"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], "'2024-02-30', where dates are expected"),
        (["1 kg", "2 kg", "heavy"], "'heavy', where numbers with the unit 'kg'.*--missing=heavy"),
        ([f"{i} {'kg' if i % 3 else 'lb'}" for i in range(1, 40)], "unit"),
    ],
)
def test_what_cannot_be_settled_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_columns_are_kept_and_odd_rows_reported(file):
    model, notes = fit(TABLES / "thousands-fit.tsv", decimal=","), []
    result = model.predict(TABLES / "total-row.csv", keep=["ID"], on_note=notes.append)
    assert result.to_dict("list") == {"id": ["1", "3", "Total"], "prediction": ["low", "high", "high"]}
    assert "empty: 1, from row 3" in notes[0] and "row 5, column 'id' holds 'Total'" in notes[1]
    assert "row 5 holds the sums" in predict(model, file("id,pay\n1,10\n2,20\n3,40\n,70\n\n"))[1]
    frame = pd.DataFrame({"key": [7, 8], "pay": [1, 2], "prediction": 0}, ["u", "u"])
    pd.testing.assert_series_equal(model.predict(frame, keep="key")["key"], frame["key"])
    with pytest.raises(InputError, match="its own column 'prediction'"):
        model.predict(frame, keep=["prediction"])


def test_a_likelier_target_is_named():
    with pytest.raises(InputError, match="'Class' is named like a target"):
        load_dataset(TABLES / "class-first.csv")
    assert not load_dataset(TABLES / "class-first.csv", Columns("lit")).notes


@pytest.mark.parametrize("copy", [["a", "b"], [1, 0], ["u1", "v1", "u2", "v2"]])
def test_a_copy_of_the_target_is_named(copy):
    assert "'x' gives away the target 'y'" in column(copy * 20).notes[0]


def test_a_rare_class_does_not_make_every_column_a_copy():
    assert not load_dataset(pd.DataFrame({"x": ["u", "v"] * 200, "y": ["rare"] * 2 + ["usual"] * 398})).notes


def test_only_a_question_mark_is_missing_among_declared_values(file):
    data = load_dataset(TABLES / "declared-na.arff")
    assert data.features["z"].cat.categories.tolist() == ["EU", "NA"] and data.features["z"].isna().sum() == 1
    assert load_dataset(TABLES / "declared-na.arff", Columns("z", skip_unlabelled=True)).classes == ("EU", "NA")
    model = fit(file("@relation r\n@attribute z {NA,EU}\n@attribute y {a,b}\n@data\n" + 5 * "NA,a\n?,b\nEU,b\n"))
    assert predict(model, file("z,id\nNA,1\n?,2\n"))[0] == ["a", "b"]


def test_a_declared_id_is_left_out(file):
    names = [f"n{i}" for i in range(20)]
    head = f"@relation r\n@attribute who {{{','.join(names)}}}\n@attribute x real\n@attribute y {{a,b}}\n@data\n"
    data = load_dataset(file(head + "".join(f"{name},{i % 7},{'ab'[i % 2]}\n" for i, name in enumerate(names))))
    assert list(data.left_out) == ["who"]


def test_a_list_of_inputs_may_end_in_a_comma():
    assert list(load_dataset(TABLES / "trailing-comma.dat").features) == ["w"]


@pytest.mark.parametrize("labels", [[True, False], [7, 1], [0.5, 2.0], ["1", "2"], pd.Categorical([3, 4])])
def test_labels_keep_their_type_through_a_file(labels, tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9], "y": pd.Series(labels).repeat(3).array})
    TableModel.fit(load_dataset(frame), ELMClassifier(3, random_state=0)).save(tmp_path / "m")
    found = TableModel.load(tmp_path / "m").predict(frame)["prediction"].tolist()
    assert [(type(label), label) for label in found] == [(type(label), label) for label in frame["y"].tolist()]


def test_a_categorical_of_numbers_is_categories():
    assert column(pd.Categorical([1, 2, 3, 7])).features["x"].cat.categories.tolist() == ["1", "2", "3", "7"]
