"""How a table writes its numbers and missing cells. A model keeps this, to read new rows in the same way."""

from collections import Counter
from dataclasses import field, replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass

from classifiers.columns.units import POINT_CURRENCIES, is_currency, multiplied, split_unit
from neuro.errors import InputError
from neuro.io.config import CHECKED
from neuro.tables.dates import is_date, is_time, parse_dates, parse_times
from neuro.tables.numbers import decimal_mark, number_or_nan, parse_numbers, shown_marks
from neuro.tables.table import Share, Table

_SAMPLE = 1000  # the cells from which a notation is found
_DAY = 86_400  # s
TIMES_CURE = "write them all as h:mm:ss, or say what the 11 of 11:21 counts with --times hours or --times minutes"


@dataclass(frozen=True, config=CHECKED)
class Notation:
    """Of one column of numbers. None is what the column did not show."""

    decimal: Annotated[str, Field(pattern="^[.,]$")] | None = None
    unit: str = ""
    date: bool = False
    dates: Annotated[str, Field(pattern="^(day|month)-first$")] | None = None
    latest_year: int | None = None  # of a date whose year has two digits
    time: bool = False  # like 1:23:45, as seconds
    times: Annotated[str, Field(pattern="^(hours|minutes)$")] | None = None  # what the 11 of 11:21 counts
    is_guessed: bool = False  # whether nothing said so. Such times can be compared only with others of that form
    multiples: bool = False  # whether K, M and B after a number stand for thousands, millions and billions


@dataclass(frozen=True, config=CHECKED)
class Style:
    """Of a whole table. `sentinels` are the numbers that stand for a missing cell, however they are spelled."""

    columns: dict[str, Notation] = field(default_factory=dict)
    sentinels: tuple[float, ...] = ()
    encoding: str = "utf-8"
    sheet: str | None = None
    header_row: int | None = None


def find_notation(cells: pd.Series) -> Notation:
    """Dates, times, or the commonest unit, if at least half of these cells are so written."""
    texts = cells[cells != ""]
    texts = texts.iloc[:: len(texts) // _SAMPLE + 1].tolist()
    if 2 * sum(map(is_date, texts)) >= max(len(texts), 1):
        return Notation(date=True)
    if 2 * sum(map(is_time, texts)) >= max(len(texts), 1):
        return Notation(time=True)
    # 5K alone may be kelvins, but not beside 950 or 2M, nor as $5K.
    if any(multiplied(text) != text for text in texts):
        before, after = (Counter(map(_unit, each)) for each in (texts, map(multiplied, texts)))
        ((unit, count),) = after.most_common(1)
        if count > 0.9 * len(texts) and (is_currency(unit) or (not unit and len(before) > 1)):
            return Notation(unit=unit, multiples=True)
    units = Counter(parts[1] for text in texts if (parts := split_unit(text)) and parts[0] != "0")
    unit = max(units, key=units.__getitem__, default="")
    return Notation(unit=unit if 2 * (units[unit] + texts.count("0")) >= len(texts) else "")


def _unit(text: str) -> str:
    return parts[1] if (parts := split_unit(text)) else "?"


def without_unit(table: Table, name: str, unit: str, multiples: bool) -> Table:
    """That column alone, with the unit taken off the cells that have it."""
    cells = table.cells[name].map(multiplied) if multiples else table.cells[name]
    numbers = {text: parts[0] if (parts := split_unit(text)) and parts[1] == unit else text for text in cells.unique()}
    # Such cells are text even in a workbook, so its format does not fix their decimal mark. Money seldom has three
    # decimals, so €1.200 is as doubtful in any file as it is between semicolons.
    separator = ";" if is_currency(unit) else table.separator or "\t"
    return Table(table.source, cells.map(numbers).astype(object).to_frame(), separator)


def read_values(
    table: Table, name: str, notation: Notation, missing: frozenset[str]
) -> tuple[np.ndarray, np.ndarray, Notation]:
    """Values, NaN where there is none; the cells that are neither values nor missing; and what the cells showed."""
    absent = table.cells[name].isin(missing).to_numpy()
    if notation.date or notation.time:
        if notation.time:
            values, notation = _read_times(table, name, notation)
        else:
            values, order = parse_dates(table, name, notation.dates, notation.latest_year)
            notation = replace(notation, dates=order)
        return np.where(absent, np.nan, values), np.isnan(values) & ~absent, notation
    if notation.unit == "%" and table.shows_percent(name):
        table = replace(table, cells=table.cells[name].map(_as_percentage).astype(object).to_frame())
    column = (
        without_unit(table, name, notation.unit, notation.multiples) if notation.unit or notation.multiples else table
    )
    usual = "." if notation.unit in POINT_CURRENCIES and "," not in shown_marks(table) else None
    mark = decimal_mark(column, name, notation.decimal or usual, missing, table)
    values, words = parse_numbers(column, name, mark, missing)
    return np.where(absent, np.nan, values), words & ~absent, replace(notation, decimal=mark)


def _as_percentage(text: str) -> str:
    return f"{100 * float(text):.15g}%" if isinstance(text, Share) else text


def _read_times(table: Table, name: str, notation: Notation) -> tuple[np.ndarray, Notation]:
    seconds, is_short = parse_times(table, name, notation.times or "hours")
    if notation.times or not is_short.any():
        return seconds, notation
    if (np.isfinite(seconds) & ~is_short).any():
        raise InputError(f"{table.describe(name, is_short)}, which could be hours or minutes; {TIMES_CURE}")
    guess = "minutes" if np.nanmax(seconds) > _DAY else "hours"
    return parse_times(table, name, guess).seconds, replace(notation, times=guess, is_guessed=True)


def bare_numbers(cells: pd.Series, values: np.ndarray) -> np.ndarray:
    """In a column with a unit, the cells that lack it. Zero needs none."""
    bare = [text for text in cells.unique() if not np.isnan(number_or_nan(text))]
    is_shown = np.array([isinstance(text, Share) for text in cells], bool)
    return cells.isin(bare).to_numpy() & ~is_shown & (np.abs(values) > 0)
