"""Deciding whether a column holds numbers or categories, or is of no use."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from classifiers.columns.doubts import column_warnings
from classifiers.columns.identifiers import numbers_rows
from classifiers.columns.missing import Missing
from classifiers.columns.notation import Notation, bare_numbers, find_notation, read_values
from classifiers.columns.spelling import unified
from classifiers.columns.units import split_unit
from neuro.errors import InputError
from neuro.tables.numbers import MISSING
from neuro.tables.table import Table

MAX_CATEGORIES = 1000
_MOST_PROBLEMS = 8
_FEW = 10  # so many different numbers may well be codes


class Unusable(Exception):
    """A column to leave out, why, and the option that keeps it."""

    def __init__(self, reason: str, option: str = "") -> None:
        super().__init__(f"{reason}; keep it with {option}" if option else reason)
        self.reason = reason


class Features(NamedTuple):
    columns: dict[str, pd.Series]
    notations: dict[str, Notation]
    unusable: dict[str, Unusable]
    notes: list[str]


def read_features(
    table: Table, names: Iterable[str], asked: Mapping[str, str], given: Notation, missing: Missing
) -> Features:
    """One error names the faults of several columns."""
    read, problems = Features({}, {}, {}, []), list[str]()
    for name in names:
        try:
            read.columns[name], notation = read_feature(table, name, asked.get(name), given, missing)
        except Unusable as reason:
            read.unusable[name] = reason
            read.notes.append(f"Left out the column {name!r:.60}: {reason}.")
        except InputError as problem:
            problems.append(str(problem))
            if len(problems) >= _MOST_PROBLEMS:
                break
        else:
            if notation:
                read.notations[name] = notation
            if notation and notation.is_guessed:
                read.notes.append(
                    f"Took the 11 of 11:21 as {notation.times} in {name!r:.60}; --times says which it is."
                )
            stated = name in asked or name in table.declared or bool(notation)
            read.notes.extend(column_warnings(read.columns[name], stated))
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return read


def read_feature(
    table: Table, name: str, asked: str | None, given: Notation, missing: Missing
) -> tuple[pd.Series, Notation | None]:
    """Floats and their notation, or a Categorical; NaN where missing. `asked` and `given` are the user's options."""
    kind, absent = asked or table.declared.get(name), missing.spellings(table, name)
    if kind == "unused":
        raise Unusable("it is not among the file's @inputs")
    if table.cells[name].isin(absent).all():
        raise Unusable("it is empty")
    if not asked and table.cells[name].nunique() == 1:
        raise Unusable("it is the same in every row")
    if kind != "categories":
        values, words, notation = read_amounts(table, name, given, missing)
        if not words.any():
            plain = not (notation.date or notation.time or notation.unit)
            if plain and not asked and numbers_rows(name, values):
                raise Unusable("it looks like an ID or a row number", f"--numeric {shlex.quote(name)}")
            return pd.Series(values, table.cells.index, name=name), notation
        if kind == "numbers" or _meant_as_numbers(table.cells[name], values, words, notation):
            raise not_a_number_error(table, name, words, notation, f", or give {_cures(name)}")
    if len(absent.intersection(table.cells[name].unique())) > 1:  # then NA may be North America, or sodium
        absent -= {"NA", "na", "Na"} - missing.named
    column = read_categories(table, name, absent)
    column = column if kind else unified(column)
    different = column.cat.categories
    if not kind:
        _check_units(table, name, different)
    if not asked and len(different) >= _FEW and len(different) > (0.5 if len(different) > 30 else 0.9) * column.count():
        raise Unusable(
            f"it looks like an ID or free text, with {len(different):,} different values in {column.count():,} rows",
            f"--categorical {shlex.quote(name)}",
        )
    if len(different) > MAX_CATEGORIES:
        raise InputError(
            f"{table.source}: column {name!r:.60} has {len(different):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}; group them, or give --drop {shlex.quote(name)}"
        )
    return column, None


def read_amounts(table: Table, name: str, given: Notation, missing: Missing) -> tuple[np.ndarray, np.ndarray, Notation]:
    """As `read_values`, in whichever notation the column has: plain numbers, one unit throughout, or dates."""
    cells, absent = table.cells[name], MISSING | missing.spellings(table, name)  # NA is never a number
    plain = Notation(given.decimal, "%" if table.shows_percent(name) else "")
    values, words, notation = read_values(table, name, plain, absent)
    if words.any() and (found := find_notation(cells[~cells.isin(absent)])) != Notation():
        if found.date:
            found = replace(found, dates=given.dates, latest_year=given.latest_year)
        else:
            found = replace(found, decimal=given.decimal, times=given.times if found.time else None)
        values, words, notation = read_values(table, name, found, absent)
    if notation.unit:
        words = words | bare_numbers(cells, values)
    return np.where(np.isin(values, missing.sentinels), np.nan, values), words, notation


def read_categories(table: Table, name: str, missing: Collection[str]) -> pd.Series:
    cells = table.cells[name]
    return cells.mask(cells.isin(missing)).astype("category")


def not_a_number_error(
    table: Table, name: str, words: np.ndarray, notation: Notation, more_cures: str = ""
) -> InputError:
    word = shlex.quote(table.cells[name].iloc[np.argmax(words)])
    option = f"--missing={word}" if word.isprintable() and len(word) < 40 else "--missing TEXT"
    expected = (
        "dates"
        if notation.date
        else "times"
        if notation.time
        else f"numbers with the unit {notation.unit!r}"
        if notation.unit
        else "numbers"
    )
    row = "units or names" if words[0] else "totals" if np.argmax(words) == len(words) - 1 else ""
    return InputError(
        f"{table.describe(name, words)}, where {expected} are expected. Correct it, or give {option} if it stands for "
        f"a missing value{more_cures}" + f". If the row holds {row}, delete it" * bool(row)
    )


def _cures(name: str) -> str:
    return f"--categorical {shlex.quote(name)} or --drop {shlex.quote(name)}"


def _meant_as_numbers(cells: pd.Series, values: np.ndarray, words: np.ndarray, notation: Notation) -> bool:
    """False for a scale like 2, 3, 4, "more", whose words are as common as its numbers."""
    numbers, n_words = values[~np.isnan(values)], words.sum()
    if len(np.unique(numbers)) > max(_FEW, cells[words].nunique()):
        return True
    if notation.unit and cells[words].str.contains(r"\d").any():  # a scale like 6 months, 1 year, 2 years
        return False
    return len(numbers) >= n_words and (n_words < 5 or n_words < len(numbers) / 10 or (numbers % 1 != 0).any())


def _check_units(table: Table, name: str, different: pd.Index) -> None:
    """As categories, 12 kg and 13 lb would have nothing in common with 14 kg."""
    units = {text: parts[1] for text in different[:1000] if (parts := split_unit(text.lstrip("<>~"))) and parts[1]}
    if len(units) > max(_FEW, 0.8 * len(different[:1000])) and len(set(units.values())) <= 3:
        marked = table.cells[name].isin(units).to_numpy()
        raise InputError(
            f"{table.describe(name, marked)}, and other rows have another unit; write them all in one, or give "
            f"{_cures(name)}"
        )
