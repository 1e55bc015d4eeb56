"""How a table writes its numbers and missing cells. A model keeps this, to read new rows in the same way."""

from collections import Counter
from dataclasses import field, replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass

from classifiers.columns.units import POINT_CURRENCIES, is_currency, multiplied, split_unit
from neuro.io.config import CHECKED
from neuro.tables.dates import is_date, is_time, parse_dates, parse_times
from neuro.tables.numbers import decimal_mark, number_or_nan, parse_numbers, shown_marks
from neuro.tables.table import Table

_SAMPLE = 1000  # the cells from which a notation is found


@dataclass(frozen=True, config=CHECKED)
class Notation:
    """Of one column of numbers. None is what the column did not show."""

    decimal: Annotated[str, Field(pattern="^[.,]$")] | None = None
    unit: str = ""
    date: bool = False
    dates: Annotated[str, Field(pattern="^(day|month)-first$")] | None = None
    latest_year: int | None = None  # of a date whose year has two digits
    time: bool = False  # like 1:23:45, as seconds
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
            values, order = parse_times(table, name), None
        else:
            values, order = parse_dates(table, name, notation.dates, notation.latest_year)
        return np.where(absent, np.nan, values), np.isnan(values) & ~absent, replace(notation, dates=order)
    column = (
        without_unit(table, name, notation.unit, notation.multiples) if notation.unit or notation.multiples else table
    )
    usual = "." if notation.unit in POINT_CURRENCIES and "," not in shown_marks(table) else None
    mark = decimal_mark(column, name, notation.decimal or usual, missing, table)
    values, words = parse_numbers(column, name, mark, missing)
    return np.where(absent, np.nan, values), words & ~absent, replace(notation, decimal=mark)


def bare_numbers(cells: pd.Series, values: np.ndarray) -> np.ndarray:
    """In a column with a unit, the cells that lack it. Zero needs none."""
    bare = [text for text in cells.unique() if not np.isnan(number_or_nan(text))]
    return cells.isin(bare).to_numpy() & (np.abs(values) > 0)
