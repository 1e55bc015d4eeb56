"""A new table's columns and categories, matched to those that a model was fitted on."""

import itertools
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from classifiers.columns.doubts import totals_row
from classifiers.columns.encoder import Encoder, Feature
from classifiers.columns.features import not_a_number_error, read_categories
from classifiers.columns.missing import Missing, unused_options
from classifiers.columns.notation import Notation, Style, bare_numbers, read_values
from classifiers.columns.options import Reading
from classifiers.columns.spelling import fold
from neuro.errors import InputError
from neuro.support.files import PathLike
from neuro.support.tables.numbers import MISSING, shown_marks
from neuro.support.tables.table import Table, listing


def read_alike(source: PathLike | pd.DataFrame, reading: Reading, style: Style, wanted: Sequence[str]) -> Table:
    """A table with those columns. The fit's sheet is tried first, and its encoding and header row if need be."""
    choices = (
        [reading.sheet] if reading.sheet else [style.sheet, None],
        [reading.encoding, style.encoding] if reading.encoding == "utf-8" else [reading.encoding],
        [None, style.header_row] if reading.header_row is None else [reading.header_row],
    )
    errors = {}
    for sheet, encoding, header_row in dict.fromkeys(itertools.product(*choices)):
        attempt = replace(reading, sheet=sheet, encoding=encoding, header_row=header_row)
        try:
            table = attempt.read(source)
            find_columns(table, wanted)
        except InputError as error:
            errors[sheet, encoding, header_row] = error
            continue
        names = ("sheet", "encoding", "header_row")
        used = [f"--{n.replace('_', '-')} {v!r}" for n in names if (v := getattr(attempt, n)) != getattr(reading, n)]
        notes = (
            [f"Read it with {' '.join(used)}, as for the fit."] if used and not isinstance(source, pd.DataFrame) else []
        )
        return replace(table, notes=(*notes, *table.notes))
    raise errors[reading.sheet or None, reading.encoding, reading.header_row]


def match_features(
    table: Table, encoder: Encoder, style: Style, reading: Reading, missing: Missing
) -> tuple[pd.DataFrame, list[str]]:
    """What `encoder.transform` takes, and notes on what the model has not seen."""
    columns, notes = {}, list(table.notes)
    if table.blank_rows:
        notes.append(
            f"Skipped the rows with every cell empty: {len(table.blank_rows):,}, from row {table.blank_rows[0]} on."
        )
    names = find_columns(table, [feature.name for feature in encoder.features])
    for feature, name in zip(encoder.features, names, strict=True):
        absent = missing.spellings(table, name, feature.categories)
        if feature.categories:
            column = respell(read_categories(table, name, absent), feature.categories)
            if (unseen := (column.notna() & ~column.isin(feature.categories)).to_numpy()).any():
                notes.append(f"{table.describe(name, unseen)}, a category that the model has not seen and ignores.")
        else:
            notation = style.columns.get(feature.name, Notation())
            values = _numbers(table, name, feature, notation, reading, MISSING | absent, notes)
            column = pd.Series(values, table.cells.index).mask(np.isin(values, missing.sentinels))
        if not column.count():
            notes.append(f"Warning: column {name!r:.60} has no values.")
        columns[feature.name] = column
    features = pd.DataFrame(columns)
    return features, notes + totals_row(table, features) + unused_options(table, reading.missing, reading.not_missing)


def find_columns(table: Table, wanted: Sequence[str]) -> list[str]:
    found = {name: table.find(name) for name in wanted if table.has(name)}
    uses = Counter(found.values())  # a column x does not also stand in for X
    if lacking := [name for name in wanted if name not in found or (found[name] != name and uses[found[name]] > 1)]:
        raise InputError(
            f"{table.source}: the model needs the column{'s' * (len(lacking) > 1)} {listing(lacking)}; add or rename "
            f"to match. The table has {listing(table.names, 20)}"
        )
    return list(found.values())


def respell(column: pd.Series, categories: Sequence[str]) -> pd.Series:
    """An unseen spelling of exactly one known category is that category, as when a spreadsheet turns 01 into 1."""
    known = {fold(text): text for text in categories if text}
    uses = Counter(fold(text) for text in categories if text)
    spelling = {text: known[fold(text)] if uses[fold(text)] == 1 else text for text in column.dropna().unique()}
    return column.astype(object).map(spelling).astype(object)


def _numbers(
    table: Table,
    name: str,
    feature: Feature,
    fitted: Notation,
    reading: Reading,
    absent: frozenset[str],
    notes: list[str],
) -> np.ndarray:
    """In the fit's notation, unless an option or the cells themselves say otherwise."""
    given = reading.notation()
    notation = replace(fitted, decimal=given.decimal or fitted.decimal, dates=given.dates or fitted.dates)
    values, words, used = read_values(table, name, notation, absent)
    if words.any():
        raise not_a_number_error(table, name, words, notation)
    hints = shown_marks(table) or ({"."} if table.separator == "," else set())
    if not given.decimal and used.decimal and hints and used.decimal not in hints:
        # The file suggests one mark and the fit the other. The readings are 1,000 times apart, so the size tells.
        with suppress(InputError):
            other, _, found = read_values(table, name, replace(notation, decimal=None), absent)
            if (differ := np.abs(other - values) > 0).any():
                if _distance(other, feature) < _distance(values, feature):
                    values, used = other, found
                notes.append(
                    f"Warning: {table.describe(name, differ)}, which is read as {values[differ][0]:g}, the nearer to "
                    f"the fitted table's values. If {used.decimal!r} is not the decimal mark, give --decimal."
                )
    if fitted.unit and (bare := bare_numbers(table.cells[name], values)).any():
        if fitted.unit == "%" and np.abs(values[bare]).max() <= 1:  # a spreadsheet stores 5% as 0.05
            raise InputError(f"{table.describe(name, bare)}, which could be a share or a percentage; write it with %")
        notes.append(f"Warning: {table.describe(name, bare)}, with no unit. It is taken to be in {fitted.unit!r}.")
    return values


def _distance(values: np.ndarray, feature: Feature) -> float:
    return abs(np.log(np.median(np.abs(values[np.abs(values) > 0])) / (abs(feature.median or 0) or 1)))
