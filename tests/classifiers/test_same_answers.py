"""One table in several forms gives one answer, or a question."""

import datetime
import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow.parquet
import pytest
from scipy.io import savemat

from classifiers import ELMClassifier, NEATClassifier
from classifiers.table import Columns, Reading, TableModel, load_dataset
from neuro import InputError

RNG = np.random.default_rng(0)
AMOUNTS = RNG.permutation(60) * 7 + 20
LABELS = np.where(AMOUNTS > 220, "high", "low")


def fitted(source, **reading):
    return TableModel.fit(load_dataset(source, reading=Reading(**reading)), ELMClassifier(8, random_state=0))


def chances(model, source, **reading):
    return model.predict(source, Reading(**reading), probabilities=True)["probability_high"].to_numpy()


def workbook(path, values, number_format):
    book = openpyxl.Workbook()
    book.active.append(["v", "label"])
    for row, cells in enumerate(zip(values, LABELS.tolist(), strict=True), start=2):
        book.active.append(cells)
        book.active.cell(row, 1).number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize("number_format", ["0%", "0.00%", "[Red]0.0%;-0%"])
def test_a_percentage_is_the_same_in_a_workbook_in_both_directions(number_format, tmp_path):
    text = pd.DataFrame({"v": [f"{each}%" for each in AMOUNTS], "label": LABELS})
    book = workbook(tmp_path / "t.xlsx", (AMOUNTS / 100).tolist(), number_format)
    for model, source in ((fitted(text), book), (fitted(book), text), (fitted(book), book)):
        np.testing.assert_allclose(chances(model, source), chances(fitted(text), text))
    with pytest.raises(InputError, match="a share or a percentage"):
        fitted(text).predict(pd.read_excel(book))
    with pytest.raises(InputError, match="a share or a percentage"):
        ELMClassifier().fit(text[["v"]], LABELS).predict(pd.read_excel(book)[["v"]])


def test_a_percent_sign_that_is_only_printed_changes_no_number(tmp_path):
    for number_format in ('0"%"', r"0\%"):
        book = workbook(tmp_path / "t.xlsx", AMOUNTS.tolist(), number_format)
        assert load_dataset(book).features["v"].tolist() == AMOUNTS.tolist()


@pytest.mark.parametrize("seconds", [3 * AMOUNTS, 8 * AMOUNTS], ids=["under 24 minutes", "over"])
def test_minutes_are_never_silently_hours(seconds, tmp_path):
    short = pd.DataFrame({"v": [f"{each // 60}:{each % 60:02}" for each in seconds], "label": LABELS})
    book = workbook(tmp_path / "t.xlsx", [datetime.timedelta(seconds=int(each)) for each in seconds], "mm:ss")
    right = chances(fitted(book), book)
    for model, source in ((fitted(short), book), (fitted(book), short)):
        with pytest.raises(InputError, match="--times minutes"):
            model.predict(source)
        np.testing.assert_allclose(chances(model, source, times="minutes"), right)
    np.testing.assert_allclose(chances(fitted(short), short), right)
    np.testing.assert_allclose(chances(fitted(short, times="minutes"), book), right)


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2024/03/0{} 3:10:07 PM EST", "20:10:07"),
        ("2024-03-0{} 15:10:07 CEST", "13:10:07"),
        ("{} Mar 2024 15:10:07 +0100 (Central European Time)", "14:10:07"),
        ("2024-03-0{}T15:10:07+01:00[Europe/Paris]", "14:10:07"),
        ("2024-03-0{} 15:10:07 -0800 PST", "23:10:07"),
        ("2024/03/0{} 3:10:07 PM GMT+5:30", "09:40:07"),
        ("2024-03-0{} 15:10:07 WIT", "15:10:07"),
    ],
)
def test_a_zone_is_part_of_a_date(text, utc):
    days = load_dataset(pd.DataFrame({"at": [text.format(1 + i % 9) for i in range(60)], "y": LABELS})).features["at"]
    assert days.iloc[0] == pytest.approx(pd.Timestamp(f"2024-03-01 {utc}").timestamp() / 86400, abs=1e-7)


@pytest.mark.parametrize(
    "labels", [LABELS.astype(object), LABELS, 1.0 + (LABELS == "low")], ids=["cell", "char", "number"]
)
@pytest.mark.parametrize("shape", [(60, 3), (3, 60), (60, 90), (90, 60)])
def test_a_matlab_files_labels_are_its_target(labels, shape, tmp_path):
    matrix = np.random.default_rng(1).normal(size=shape)
    savemat(tmp_path / "t.mat", {"group": labels, "X": matrix, "bands": np.arange(90.0)}, do_compression=True)
    data = load_dataset(tmp_path / "t.mat")
    assert data.target == "group" and data.labels.tolist() == (LABELS == "low").tolist()
    np.testing.assert_allclose(data.features, matrix if shape[0] == 60 else matrix.T)


def test_small_files_that_unpack_to_too_much_are_refused(tmp_path):
    packer = zlib.compressobj(1)
    packed = b"".join([*(packer.compress(bytes(2**24)) for _ in range(32)), packer.flush()])
    (tmp_path / "t.mat").write_bytes(
        b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed
    )
    long = pyarrow.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 50_000])
    pyarrow.parquet.write_table(pyarrow.table({"note": long}), tmp_path / "t.parquet", store_schema=False)
    for name in ("t.mat", "t.parquet"):
        with pytest.raises(InputError, match="unpacks to more than"):
            load_dataset(tmp_path / name)


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.Table.from_pandas])
def test_any_frame_is_read_as_one_of_pandas_is(convert):
    frame = pd.DataFrame({"v": AMOUNTS, "noise": RNG.normal(size=60), "soil": np.resize(["clay", "sand", None], 60)})
    for X in (frame, frame[["v", "noise"]], frame.astype({"soil": "category"})):
        ours, theirs = (ELMClassifier(8, random_state=0).fit(each, LABELS) for each in (X, convert(X)))
        np.testing.assert_allclose(theirs.predict_proba(convert(X)), ours.predict_proba(X))
        with pytest.raises(ValueError, match="same order"):
            ours.predict(convert(X.iloc[:, ::-1]))
    table = frame.assign(label=LABELS)
    np.testing.assert_allclose(
        chances(fitted(convert(table)), convert(table.iloc[:, ::-1])), chances(fitted(table), table)
    )


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("other", [np.resize(["a", "b"], 60), np.resize([1.5, 2.5], 60)])
def test_a_bool_column_may_first_have_a_gap_in_predict(other, gap):
    X = pd.DataFrame({"flag": AMOUNTS > 150, "other": other})
    model, new = ELMClassifier(8, random_state=0).fit(X, LABELS), X.astype({"flag": object})
    new.loc[X["flag"].idxmax(), "flag"] = gap  # the median is True
    np.testing.assert_allclose(model.predict_proba(new), model.predict_proba(X))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_further_rows_of_names_are_refused_with_their_numbers(count):
    names = [[f"question {row}", f"answer {row}"] for row in range(count)]
    frame = pd.DataFrame([*names, *zip(np.resize(["a", "b", "c"], 60), LABELS, strict=True)], columns=["Q1", "Q2"])
    with pytest.raises(InputError, match=" and ".join("123"[:count]) + " looks? like"):
        load_dataset(frame)


@pytest.mark.parametrize(("separator", "name"), [("\t", "plot{}"), (";", "g{}"), (" ", "s{}"), ("\t", "{}0")])
def test_the_row_names_of_r_need_no_quotes(separator, name, tmp_path):
    rows = [["v", "w", "label"], *([name.format(i + 1), v, v % 5, LABELS[i]] for i, v in enumerate(AMOUNTS))]
    (tmp_path / "t.txt").write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    data = load_dataset(tmp_path / "t.txt")
    assert list(data.features) == ["v", "w"] and data.features["v"].tolist() == AMOUNTS.tolist()


def test_the_sheet_is_the_one_that_has_the_columns(tmp_path):
    table = pd.DataFrame({"v": AMOUNTS, "label": LABELS})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"column": ["v", "label"], "meaning": ["size", "class"]}).to_excel(
            book, sheet_name="Key", index=False
        )
        table.to_excel(book, sheet_name="Rows", index=False)
    assert len(load_dataset(tmp_path / "t.xlsx", Columns(target="Label")).labels) == 60
    assert len(fitted(table).predict(tmp_path / "t.xlsx")) == 60


MAIN = """#include <stdio.h>
#include "m.h"
int main(void) {
    volatile uint32_t bits = 0x7FC00000;
    uint32_t copy = bits;
    float gap;
    memcpy(&gap, &copy, 4);
    m_cell row[M_COLUMNS] = {{gap, NULL}, {0, "clay"}};
    double chances[M_CLASSES];
    m_predict(row, chances);
    printf("%.12f", chances[0]);
}
"""


@pytest.mark.parametrize("command", ["cc -Ofast", pytest.param("avr-g++ -Os -mmcu=atmega328p", marks=pytest.mark.slow)])
def test_a_header_fills_a_gap_under_any_flags_and_builds_for_an_avr(command, tmp_path):
    if not shutil.which(command.split()[0]):
        pytest.skip("it needs that compiler")
    frame = pd.DataFrame({"v": AMOUNTS, "soil": np.resize(["clay", "sand"], 60), "label": LABELS})
    model = TableModel.fit(load_dataset(frame), NEATClassifier(generations=3, random_state=0))
    model.export(tmp_path / "m.h")
    (tmp_path / "main.c").write_text(MAIN)
    subprocess.run([*command.split(), "-Wall", "-Werror", "main.c", "-o", "main", "-lm"], cwd=tmp_path, check=True)
    if command.startswith("cc"):
        printed = subprocess.run([tmp_path / "main"], capture_output=True, check=True).stdout
        assert float(printed) == pytest.approx(chances(model, pd.DataFrame({"v": [None], "soil": ["clay"]}))[0])


def test_a_model_is_saved_though_nobody_reads_the_output(tmp_path):
    pd.DataFrame({"v": AMOUNTS, "label": LABELS}).to_csv(tmp_path / "t.csv", index=False)
    command = [sys.executable, "-m", "classifiers.cli", "fit", "t.csv", "--method", "gap-elm", "--out", "m.npz"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0 and TableModel.load(tmp_path / "m.npz").target == "label"
