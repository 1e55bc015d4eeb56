"""Deciding whether a column holds numbers or categories, or is of no use."""

import re
import shlex
from collections.abc import Collection

import numpy as np
import pandas as pd

from neuro.errors import InputError
from neuro.support.tables.numbers import MISSING, parse_numbers
from neuro.support.tables.table import Table

MAX_CATEGORIES = 1000
_FEW = 10  # so many different numbers may well be codes
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|row|no\.?|nr\.?|#|column 1|unnamed: 0)|.*[a-z](Id|ID)")
_WITH_UNIT = re.compile(r"[+-]?([$€£¥<>~]?)\s?[+-]?\d[\d.,]*\s?([^\d\s]{0,6})")


class Unusable(Exception):
    """A column to leave out, and why."""


def read_feature(
    table: Table, name: str, asked: str | None, decimal: str | None, missing: Collection[str]
) -> pd.Series:
    """Floats or a Categorical, NaN where missing. `asked` is the kind that the user gave, if any."""
    kind = asked or table.declared.get(name)
    if kind == "unused":
        raise Unusable("it is not among the file's @inputs")
    if table.cells[name].isin(missing).all():
        raise Unusable("it is empty")
    if not asked and table.cells[name].nunique() == 1:
        raise Unusable("it is the same in every row")
    if kind != "categories":
        values, words = parse_numbers(table, name, decimal, MISSING.union(missing))  # NA is never a number
        if words.any() and (kind == "numbers" or _meant_as_numbers(table.cells[name], values, words)):
            raise not_a_number_error(table, name, words, f", or give {_cures(name)}")
        if not words.any():
            if not asked and _ID_NAME.fullmatch(name) and _all_different_integers(values):
                raise Unusable(f"it looks like an ID or a row number; keep it with --numeric {shlex.quote(name)}")
            return pd.Series(values, table.cells.index, name=name)
    column = read_categories(table, name, missing)
    different = column.cat.categories
    if not kind:
        _check_units(table, name, different)
        if len(different) >= _FEW and len(different) > (0.5 if len(different) > 30 else 0.9) * column.count():
            raise Unusable(
                f"it looks like an ID or free text, with {len(different):,} different values in {column.count():,} "
                f"rows; keep it with --categorical {shlex.quote(name)}"
            )
    if len(different) > MAX_CATEGORIES:
        raise InputError(
            f"{table.source}: column {name!r:.60} has {len(different):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}; group them, or give --drop {shlex.quote(name)}"
        )
    return column


def read_categories(table: Table, name: str, missing: Collection[str]) -> pd.Series:
    cells = table.cells[name]
    return cells.mask(cells.isin(missing)).astype("category")


def not_a_number_error(table: Table, name: str, words: np.ndarray, more_cures: str = "") -> InputError:
    word = shlex.quote(table.cells[name].iloc[np.argmax(words)])
    option = f"--missing={word}" if word.isprintable() and len(word) < 40 else "--missing TEXT"
    return InputError(
        f"{table.describe(name, words)}, where numbers are expected. Correct it, or give {option} if it stands for "
        f"a missing value{more_cures}" + ". If the row holds units or names, delete it" * bool(words[0])
    )


def _cures(name: str) -> str:
    return f"--categorical {shlex.quote(name)} or --drop {shlex.quote(name)}"


def _meant_as_numbers(cells: pd.Series, values: np.ndarray, words: np.ndarray) -> bool:
    """False for a scale like 2, 3, 4, "more", whose words are as common as its numbers."""
    numbers, n_words = values[~np.isnan(values)], words.sum()
    if len(np.unique(numbers)) > max(_FEW, cells[words].nunique()):
        return True
    return len(numbers) >= n_words and (n_words < 5 or n_words < len(numbers) / 10 or (numbers % 1 != 0).any())


def _all_different_integers(values: np.ndarray) -> bool:
    return bool((values % 1 == 0).all()) and len(np.unique(values)) > 0.9 * len(values)


def _check_units(table: Table, name: str, different: pd.Index) -> None:
    """As categories, 12 kg and 13 kg would have nothing in common."""
    with_unit = [text for text in different[:1000] if (match := _WITH_UNIT.fullmatch(text)) and any(match.groups())]
    units = {_WITH_UNIT.sub(r"\1\2", text) for text in with_unit}
    if len(with_unit) > max(_FEW, 0.8 * len(different[:1000])) and len(units) <= 3:
        marked = table.cells[name].isin(with_unit).to_numpy()
        raise InputError(
            f"{table.describe(name, marked)}, a number with a unit; leave only the numbers, or give {_cures(name)}"
        )
