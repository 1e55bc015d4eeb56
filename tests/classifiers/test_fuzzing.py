"""Whatever a file holds, the readers give a table or an InputError."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from classifiers.table import load_dataset
from neuro import InputError
from neuro.tables.arff import read_arff
from neuro.tables.delimited import read_delimited

CELLS = ["", "?", "NA", "a", "b", "x", "y", "0", "1", "2", "1.5", "1,234", "-3", "5%", "$2", "1/2/2024", "2024-02-30"]
MARKS = [*" ,;\t'\"\\{}[]%#@\n", "é", "\x0c", "²", "٣", "1e999"]
SCRAPS = st.lists(st.sampled_from(CELLS + MARKS), max_size=6).map("".join)
CELL = st.sampled_from(CELLS) | SCRAPS
ARFF = "@relation r|@attribute x real|@attribute 'a' {a, b}|@attribute y {0,1}|@data|1.5,a,0|{0 2, 2 1}|?,'b',1"
KEEL = "@relation r|@attribute x real [0, 9]|@attribute y {a, b}|@inputs x|@outputs y|@data|1, a|<null>, b|3, b"
WORDS = ["@attribute ", "@inputs ", "@outputs ", "@data", " string", " date", " integer", " relational"]


@st.composite
def damaged(draw):
    """A sound file with a few stretches replaced."""
    text = draw(st.sampled_from([ARFF, KEEL])).replace("|", "\n")
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(CELL | st.sampled_from(WORDS)) + text[start + draw(st.integers(0, 20)) :]
    return text


GRIDS = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)),
    st.integers(1, 4).flatmap(
        lambda width: st.lists(st.lists(CELL, min_size=width, max_size=width) | st.lists(CELL, max_size=5), max_size=8)
    ),
    st.sampled_from(",;\t "),
)


def check(table):
    assert len(table.cells) and table.cells.index.is_unique and len(set(table.names)) == len(table.names)
    assert all(isinstance(cell, str) for cell in table.cells.to_numpy().flat)
    assert set(table.outputs) <= set(table.names)


@settings(max_examples=300)
@given(damaged())
def test_arff_and_keel(text):
    with suppress(InputError):
        check(read_arff("t", text))


@settings(max_examples=200)
@given(GRIDS, st.none() | st.integers(0, 4))
def test_finding_the_header(text, header_row):
    with suppress(InputError):
        check(read_delimited("t", text, header_row))


@settings(max_examples=150)
@given(
    damaged()
    | GRIDS
    | st.lists(CELL, min_size=2, max_size=8).map(
        lambda cells: "x;y\n" + "".join(f"{cell};{'ab'[row % 2]}\n" for row, cell in enumerate(cells))
    )
)
def test_from_a_file_to_features(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "fuzzed").write_text(text, "utf-8")
    with suppress(InputError):
        data = load_dataset(path)
        assert len(data.features) == len(data.labels) and set(data.labels) == set(range(len(data.classes)))
