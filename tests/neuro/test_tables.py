import csv
import datetime
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuro import InputError
from neuro.io.outputs import write_csv
from neuro.tables.numbers import read_numbers
from neuro.tables.read import read_table
from neuro.tables.table import Table

CLEAN = "size,mass,kind\n1.5,20,oak\n2.25,,elm\n-3,40,oak\n"
SEMICOLONS = CLEAN.replace(",", ";")
ARFF = """% Trees
@RELATION trees
@attribute 'size' REAL % in m
@attribute mass integer
@attribute kind {oak, 'elm'}
@data
1.5, 20, oak
% a remark
2.25,?,'elm' % it's tall
-3,40,"oak"
"""
KEEL = """@relation trees
@attribute size real[-3.0,2.25]
@attribute mass integer [20, 40]
@attribute kind{oak,elm}
@inputs size, mass
@outputs Kind
@data
1.5, 20, oak
2.25, <null>, elm
-3, 40, oak
"""


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t", **options)

    return read


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAME = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r").strip(),
    "spaces": CLEAN.replace(",", " , ").replace("oak", '"oak" '),
    "aligned": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "NA": CLEAN.replace(",,", ",NA,"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n , ,\n  \n"),
    "title": "Trees, by size\n\n" + CLEAN,
    "wide title": "Trees, by size, and kind\n\n" + CLEAN,
    "padded title": "Trees;;\n;;\n" + SEMICOLONS,
    "comments": "# oak, elm, ash, yew\n# in m, kg, none\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "group names": "Measured,,Label\n" + CLEAN,
    "NumPy header": "# " + CLEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("-3", "size,mass,kind\n-3"),
    "typeset": CLEAN.replace("-3", "−3").replace("20", "２０"),
    "ARFF": ARFF,
    "KEEL": KEEL,
    "xlsx": workbook(
        a=[["Trees"], [], ["size", "mass", "kind"], [1.5, 20, "oak"], [2.25, None, " elm"], [-3.0, "40", "oak"]]
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_clean_table(read, form):
    table = read(SAME[form])
    assert table.names == ["size", "mass", "kind"]
    np.testing.assert_equal(read_numbers(table, table.find("SIZE")), [1.5, 2.25, -3])
    np.testing.assert_equal(read_numbers(table, "mass"), [20, np.nan, 40])
    assert table.cells["kind"].tolist() == ["oak", "elm", "oak"]


def test_rows_keep_the_numbers_of_the_file(read):
    table = read('Title\n\na,b\n1,"two\nlines"\n\nx,c\n')
    assert table.cells.index.tolist() == [4, 7]
    assert "row 3" in table.notes[0]
    with pytest.raises(InputError, match="row 7, column 'a' holds 'x'"):
        read_numbers(table, "a")


@given(
    st.lists(st.text("ab ,;\t\"'\né", max_size=6)),
    st.sampled_from(",;\t"),
)
def test_any_text_that_a_csv_writer_wrote_comes_back(tmp_path_factory, texts, separator):
    path, texts = tmp_path_factory.getbasetemp() / "any.csv", ["a", *texts]
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[i, i, i, i, i, text] for i, text in enumerate(texts)]
        csv.writer(file, delimiter=separator).writerows([[*"vwxyz", "text"], *rows])
    assert read_table(path).cells["text"].tolist() == [text.strip() for text in texts]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (",,\n,,\n", "every cell is empty"),
        ("a,b\n", "no data rows"),
        (CLEAN + "4,5\n", "row 5 ends after 2 of 3 cells"),
        (CLEAN + "4,5,5,oak\n", "row 5 has more cells"),
        (CLEAN.replace(".", ",").replace("-3", "-3,0"), "row 2 has more cells than the 3 that row 1 names"),
        (CLEAN.replace("elm", '"elm'), "row 3 opens a quote"),
        (CLEAN.replace("oak", '"'), "row 2 opens a quote"),
        (CLEAN.split("\n", 1)[1], "row 1 looks like data.*--header-row 0"),
        ("y,n,a\nn,y,b\ny,y,a\nn,n,b\n", "row 1 looks like data"),
        (CLEAN.replace("elm", "épi").encode("cp1252"), "row 3 is not UTF-8 text.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (CLEAN.encode("utf-16-le"), "NUL.*--encoding utf-16"),
        (SAME["gzip"][:-9], "cut short"),
        (SAME["xlsx"][:-40], "not a whole xlsx"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (ARFF + "1,2\n", "row 11 has 2 cells for 3 attributes"),
        (ARFF.replace("@data\n", ""), "row 6 is no declaration"),
        (ARFF.replace("integer", "relational"), "row 4 declares"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "file",
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_cure_what_they_are_named_for(read):
    assert read("a,b\n1,épi\n".encode("cp1252"), encoding="cp1252").cells["b"].tolist() == ["épi"]
    assert read(CLEAN.encode("utf-16"), encoding="utf-16").names == ["size", "mass", "kind"]
    assert read("1,x\n2,y\n", header_row=0).cells.to_dict("list") == {"column 1": ["1", "2"], "column 2": ["x", "y"]}
    assert read("9,4\n2,1\n", header_row=1).names == ["9", "4"]
    with pytest.raises(InputError, match="--encoding 'klingon' is unknown"):
        read(CLEAN, encoding="klingon")


def test_columns_may_be_named_by_numbers_or_not_at_all(read):
    assert read("400,410,425,kind\n1,2,3,a\n").names == ["400", "410", "425", "kind"]
    assert read("0,1,2\n0,5,1\n").names == ["0", "1", "2"]
    assert read(",a,b\n0,5,x\n").names == ["column 1", "a", "b"]


def test_a_column_is_found_in_any_case_unless_two_fit(read):
    table = read("Petal Width,x,X,aB,Ab\n1,2,3,4,5\n")
    assert [table.find(name) for name in ("petal_width", "x", "X")] == ["Petal Width", "x", "X"]
    with pytest.raises(InputError, match="any of the columns 'aB', 'Ab'"):
        table.find("ab")
    with pytest.raises(InputError, match="Did you mean 'Petal Width'"):
        table.find("petal widht")


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("a;b\n1.234,5;x\n1.234;x\n1 000;x", None, [1234.5, 1234, 1000]),
        ('a,b\n"1,234.5",x\n"1,234",x\n1e-3,x', None, [1234.5, 1234, 0.001]),
        ("a;b\n1.234;0,5\n987;1", None, [1234, 987]),
        ("a;b\n1,234;0,5\n987;1", None, [1.234, 987]),
        ("a;b\n1.234;0.5\n987;1", None, [1.234, 987]),
        ("a,b\n1.234,x", None, [1.234]),
        ("a;b\n1,234;x", ",", [1.234]),
        ("a;b\n1,234;x", ".", [1234]),
        ("a, b\n6.13592315154256468e-03, \n, 1", None, [6.13592315154256468e-03, np.nan]),
        ("a;b\n1,234;x", None, "row 2, column 'a' holds '1,234'.*--decimal"),
        ("a;b\n1.234;x", None, "--decimal"),
        ("a;b\n1,5;x\n2,5;x\n3.5;x", None, "row 4, column 'a' holds '3.5'"),
        ("a,b\n1,x\ninf,x\n1e999,x\n1_0,x\n1.2.3,x", None, "row 3.*first of 4 such"),
    ],
)
def test_decimal_marks_and_thousands(read, text, decimal, expected):
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_numbers(read(text), "a", decimal)
    else:
        np.testing.assert_equal(read_numbers(read(text), "a", decimal), expected)


def test_a_workbook_keeps_its_types_and_names_its_sheets(read):
    rows = [["a", "b", "c", "d", "e"], [1.234, "0,5", True, datetime.date(2024, 2, 1), "01"]]
    book = workbook(cover=[["Trees"], ["by Ann"]], first=rows, Second=[["x"], [7]])
    table = read(book)
    assert table.cells.iloc[0].tolist() == ["1.234", "0,5", "TRUE", "2024-02-01", "01"]
    assert (read_numbers(table, "a", ",")[0], read_numbers(table, "b")[0]) == (1.234, 0.5)
    assert "'Second' with --sheet" in table.notes[0]
    assert read(book, sheet="second").names == ["x"]
    with pytest.raises(InputError, match="no sheet is named 'third'"):
        read(book, sheet="third")


def test_arff_declarations_quotes_and_sparse_rows(read):
    table = read(KEEL.replace("size, mass", "size"))
    assert table.declared == {"size": "numbers", "mass": "unused", "kind": "categories"}
    assert table.outputs == ("kind",)
    head = "@relation r\n@attribute 'a b' numeric\n@attribute t string\n@attribute c {no, 'y, es'}\n@data\n"
    table = read(head + "1,'it\\'s 5 %, \"so\"',no\n{2 'y, es'}\n{0 4}\n,o'clock,no\n2\t'a b'\tno\n")
    assert table.names == ["a b", "t", "c"]
    assert table.cells.to_numpy().tolist() == [
        ["1", 'it\'s 5 %, "so"', "no"],
        ["0", "", "y, es"],
        ["4", "", "no"],
        ["", "o'clock", "no"],
        ["2", "a b", "no"],
    ]


def test_a_data_frame_reads_as_its_csv_would():
    frame = pd.DataFrame({"a": [1.0, np.nan], 2: pd.array([None, 3], "Int64"), "c": pd.Categorical([" x", None])})
    assert Table.from_frame(frame).cells.to_dict("list") == {"a": ["1", ""], "2": ["", "3"], "c": ["x", ""]}


def test_what_is_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("neuro.tables.read.MAX_MEGABYTES", 1)
    monkeypatch.setattr("neuro.tables.workbook.MAX_UNPACKED_MEGABYTES", 1)
    padded = io.BytesIO(SAME["xlsx"])
    with zipfile.ZipFile(padded, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    for content in (
        gzip.compress(b"1,2\n" * 2**19),
        padded.getvalue(),
        "a," * 30_000 + "\n1",
        "a,b\n" + "1,2\n" * 10_000 + "," * 20_000,
        workbook(a=[["a", "b"]] * 4000 + [{"XFD": 1}]),
    ):
        with pytest.raises(InputError, match="the limit of"):
            read(content)


def test_written_text_never_runs_as_a_formula(tmp_path):
    plain, risky = ["-1", "+1", "+", "-", "-1.5e-3", "+/-", "a=b"], ["=1+1", "-1+1", "+A1", "@SUM(A1)", "-e1", "\t=1"]
    write_csv(tmp_path / "x.csv", pd.DataFrame({"=a": plain + risky, "b": -1.5}), overwrite=False)
    with (tmp_path / "x.csv").open() as file:
        rows = list(csv.reader(file))
    assert rows == [["'=a", "b"], *([text, "-1.5"] for text in plain + [f"'{text}" for text in risky])]
