"""Text cells as numbers, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
import weakref
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from neuro.errors import InputError
from neuro.tables.table import Table

MISSING = frozenset(["", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "<null>"])
LARGEST = 1e100  # sums of squares stay finite

_OTHER = {".": ",", ",": "."}
_WIDE = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF0B, 0xFF1A)}
_TYPESET = _WIDE | str.maketrans("−–\xa0\u202f\u2009’", "--   '")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}([{other} '])\d{{3}}(?:\1\d{{3}})*)"  # digits, perhaps in thousands
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 or 1,234
_SHOWN: weakref.WeakKeyDictionary[Table, set[str]] = weakref.WeakKeyDictionary()  # a wide table asks many times


def read_numbers(
    table: Table, column: str, decimal: str | None = None, missing: Collection[str] = MISSING
) -> np.ndarray:
    """A column as float64, NaN where a cell is missing. Any other cell that is no number is an InputError."""
    values, words = parse_numbers(table, column, decimal, missing)
    if words.any():
        raise InputError(f"{table.describe(column, words)}, which is not a finite number; correct it or empty it")
    return values


def parse_numbers(
    table: Table, column: str, decimal: str | None = None, missing: Collection[str] = MISSING
) -> tuple[np.ndarray, np.ndarray]:
    """A column's values, NaN where there is none, and which of its cells are neither numbers nor missing.

    `decimal` is "." or ",". It settles a column like 1,234 whose own cells do not show which they use.
    """
    codes, texts, absent = _texts(table, column, missing)
    mark = _mark(table, column, codes, texts, decimal, table)
    values = np.array([_number(text, mark or ".") for text in texts])
    if mark == "," and table.separator is None:  # there, 1.234 may be a true number among typed text
        values[["." in text and "," not in text for text in texts]] = np.nan
    return values[codes], (np.isnan(values) & ~absent)[codes]


def decimal_mark(table: Table, column: str, decimal: str | None, missing: Collection[str], whole: Table) -> str | None:
    """The mark by which a column is read, or would be if it had one. `whole` is the table that it was taken from."""
    codes, texts, _ = _texts(table, column, missing)
    if mark := _mark(table, column, codes, texts, decimal, whole) or decimal:
        return mark
    return next(iter(shown)) if len(shown := shown_marks(whole)) == 1 else None


def _texts(table: Table, column: str, missing: Collection[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's place among the different texts, those texts, and which of them are missing."""
    codes, texts = pd.factorize(table.cells[column].to_numpy())
    absent = np.array([text in missing for text in texts])
    return codes, np.array(["" if gone else _plain(t) for t, gone in zip(texts, absent, strict=True)], object), absent


def _mark(
    table: Table, column: str, codes: np.ndarray, texts: np.ndarray, decimal: str | None, whole: Table
) -> str | None:
    if decimal not in (None, *_OTHER):
        raise InputError(f"--decimal is {decimal!r:.60}; give . or ,")
    mark = _shown_mark(texts)
    if mark is None and (unclear := np.array([bool(_EITHER.fullmatch(text)) for text in texts])).any():
        return _settle(table, column, texts, unclear[codes], decimal, shown_marks(whole))
    return mark


def number_or_nan(text: str) -> float:
    """One cell by itself, with either decimal mark."""
    value = _number(text := _plain(text), ".")
    return _number(text, ",") if math.isnan(value) else value


def _plain(text: str) -> str:
    return text if text.isascii() else text.translate(_TYPESET)


def _number(text: str, mark: str) -> float:
    match = _NUMBER[mark].fullmatch(text)
    if not match:
        return math.nan
    value = float((text.replace(match[1], "") if match[1] else text).replace(",", "."))
    return value if abs(value) <= LARGEST else math.nan


def _shown_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    votes = dict.fromkeys(_OTHER, 0)
    for text in texts:
        if "." in text or "," in text:
            marks = [mark for mark in votes if _NUMBER[mark].fullmatch(text)]
            if len(marks) == 1:
                votes[marks[0]] += 1
                if votes[marks[0]] > 100:
                    break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _settle(
    table: Table, column: str, texts: np.ndarray, marked: np.ndarray, decimal: str | None, shown: set[str]
) -> str:
    """The mark of a column like 1.234, from the rest of the table."""
    unclear = list(filter(_EITHER.fullmatch, texts))
    points = all("." in text for text in unclear)
    if points and table.separator is None:
        return "."
    if decimal:
        return decimal
    if len(shown) == 1 and table.separator is not None:
        return next(iter(shown))
    # Between commas a point is the decimal mark, unless 450 stands beside 1.267.
    if points and table.separator == "," and not any(re.fullmatch(r"[+-]?\d{3}", text) for text in texts):
        return "."
    raise InputError(
        f"{table.describe(column, marked)}, which could have decimals or be in the thousands; "
        "say which mark is the decimal one with --decimal . or --decimal ,"
    )


def shown_marks(table: Table) -> set[str]:
    """The decimal marks that the table's columns show beyond doubt."""
    if table not in _SHOWN:
        _SHOWN[table] = {mark for column in table.cells.iloc[:1000].to_numpy().T if (mark := _shown_mark(column))}
    return _SHOWN[table]
