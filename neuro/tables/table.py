"""A table of text cells, its size limits, and finding its columns by name."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any

import narwhals
import numpy as np
import pandas as pd

from neuro.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5_000_000, 25_000, 50_000_000


class Share(str):
    """A workbook's number that is shown as a percentage, as 1.91 is shown as 191%."""


def as_frame(source: Any) -> pd.DataFrame | None:
    """A frame of pandas, polars, PyArrow or the like, as one of pandas. None for anything else."""
    if isinstance(source, pd.DataFrame):
        return source
    frame = narwhals.from_native(source, eager_only=True, pass_through=True)
    return frame.to_pandas() if isinstance(frame, narwhals.DataFrame) else None


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` holds stripped text, "" where a cell is empty, and is indexed by the file's own row numbers."""

    source: str
    cells: pd.DataFrame
    separator: str | None = None  # None where the format itself fixes the decimal point
    declared: Mapping[str, str] = field(default_factory=dict)  # "numbers", "categories" or "unused", by column
    outputs: tuple[str, ...] = ()  # the columns that the file names as its outputs
    notes: tuple[str, ...] = ()  # what was skipped or chosen, for a command to pass on
    verbatim: frozenset[str] = frozenset()  # the columns that are declared as text, in which NA is a word
    blank_rows: tuple[int, ...] = ()  # those that were skipped among the data
    is_partial: bool = False  # whether the file has objects that cannot be read, and may be the labels

    def __post_init__(self) -> None:
        if not self.cells.columns.is_unique:  # none keeps the bare name, so asking for that is an error
            self.cells.columns = distinct_names(self.cells.columns)
        if self.cells.empty:
            raise InputError(f"{self.source}: there are no data rows; put them below the row of column names")

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str = "the DataFrame") -> "Table":
        """Rows are numbered from 1."""
        check_size(source, *frame.shape)
        cells = pd.DataFrame(frame.astype(object).where(frame.notna(), "").map(cell_text).to_numpy(), dtype=object)
        cells = cells.set_axis(range(1, len(frame) + 1)).set_axis(distinct_names(map(cell_text, frame)), axis=1)
        coded = [name for name, kind in zip(cells, frame.dtypes, strict=True) if kind == "category"]
        return cls(source, cells, declared=dict.fromkeys(coded, "categories"), verbatim=frozenset(coded))

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, name: str) -> str:
        """The column of this name, or else the one that differs only in case, spaces, dots, hyphens or underscores."""
        if name in self.cells.columns:
            return name
        found = self._folded.get(fold_name(name), [])
        if len(found) > 1:
            raise InputError(f"{self.source}: {name!r:.60} could be any of the columns {listing(found)}; rename one")
        if not found:
            close = difflib.get_close_matches(fold_name(name), self._folded, n=1, cutoff=0.8)
            hint = f"Did you mean {self._folded[close[0]][0]!r:.60}? " if close else ""
            raise InputError(f"{self.source}: no column is named {name!r:.60}. {hint}It has {listing(self.names, 20)}")
        return found[0]

    def has(self, name: str) -> bool:
        return fold_name(name) in self._folded

    def shows_percent(self, column: str) -> bool:
        return self.separator is None and Share in set(map(type, self.cells[column].to_numpy()))

    def describe(self, column: str, marked: np.ndarray) -> str:
        """The start of a message about the first marked cell of a column, which counts the others."""
        first, others = int(np.argmax(marked)), np.count_nonzero(marked) - 1
        text = self.cells[column].iloc[first]
        return (
            f"{self.source}: row {self.cells.index[first]}, column {column!r:.60} "
            + (f"holds {text!r:.60}" if text else "is empty")
            + (f" (the first of {others + 1:,} such cells)" if others else "")
        )

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        folded: dict[str, list[str]] = {}
        for name in self.names:
            folded.setdefault(fold_name(name), []).append(name)
        return folded


def distinct_names(names: Iterable[str]) -> list[str]:
    """Columns of one name become "name (1)", "name (2)" and so on."""
    names, seen = list(names), Counter[str]()
    counts = Counter(names)
    for place, name in enumerate(names):
        while counts[name] > 1 and names[place] in counts:
            seen[name] += 1
            names[place] = f"{name} ({seen[name]})"
    return names


def fold_name(name: str) -> str:
    return re.sub(r"[\s_.\-]", "", unicodedata.normalize("NFKC", name).casefold())


def listing(texts: Iterable[str], most: int = 8) -> str:
    quoted = [f"{text!r:.60}" for text in texts]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet would write it to CSV."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if value is None else str(value).removesuffix(".0").removesuffix(" 00:00:00")


def check_size(source: object, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source}: larger than the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells; "
            "use a part of it"
        )


def check_unpacked(source: str, size: int, megabytes: int) -> None:
    if size > megabytes * 2**20:
        raise InputError(f"{source}: unpacks to more than the limit of {megabytes} MB; use a part of it")
