"""A new table's columns and categories, matched to those that a model was fitted on."""

import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from classifiers.columns.doubts import totals_row
from classifiers.columns.encoder import Encoder, Feature
from classifiers.columns.features import not_a_number_error, read_categories
from classifiers.columns.missing import Missing, unused_options
from classifiers.columns.notation import TIMES_CURE, Notation, Style, bare_numbers, read_values
from classifiers.columns.options import Reading
from classifiers.columns.spelling import fold
from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.tables.dates import parse_times
from neuro.tables.numbers import MISSING, shown_marks
from neuro.tables.table import Table, listing


def read_alike(source: PathLike | pd.DataFrame, reading: Reading, style: Style, wanted: Sequence[str]) -> Table:
    """A table with those columns. It is read as the fitted one was, unless an option says otherwise."""
    is_workbook = not isinstance(source, pd.DataFrame) and zipfile.is_zipfile(source)
    usual = {"encoding": style.encoding, "sheet": style.sheet if is_workbook else None, "header_row": style.header_row}
    taken = {
        key: value for key, value in usual.items() if getattr(reading, key) is None and value not in (None, "utf-8")
    }
    flags = " ".join(f"--{key.replace('_', '-')} {value!r}" for key, value in taken.items())
    notes = (f"Read it with {flags}, as for the fit.",) if taken and not isinstance(source, pd.DataFrame) else ()
    try:
        table = replace(reading, **taken).read(source, wanted)  # type: ignore[arg-type]
        find_columns(table, wanted)
    except InputError as error:
        raise InputError(". ".join([str(error), *notes])) from None
    return replace(table, notes=(*notes, *table.notes))


def match_features(
    table: Table, encoder: Encoder, style: Style, reading: Reading, missing: Missing
) -> tuple[pd.DataFrame, list[str]]:
    """What `encoder.transform` takes, and notes on what the model has not seen."""
    columns, notes = {}, list(table.notes)
    if table.blank_rows:
        notes.append(
            f"Skipped the rows with every cell empty: {len(table.blank_rows):,}, from row {table.blank_rows[0]} on."
        )
    names = find_columns(table, [feature.name for feature in encoder.used])
    marks = {notation.decimal for notation in style.columns.values()}
    for feature, name in zip(encoder.used, names, strict=True):
        absent = missing.spellings(table, name, feature.categories)
        if feature.categories:
            column = respell(read_categories(table, name, absent), feature.categories)
            if (unseen := (column.notna() & ~column.isin(feature.categories)).to_numpy()).any():
                garbled = {
                    text.encode(errors="replace").decode(style.encoding, "replace") for text in feature.categories
                }
                if not reading.encoding and (wrong := unseen & column.isin(garbled).to_numpy()).any():
                    raise InputError(f"{table.describe(name, wrong)}, so the file is UTF-8; give --encoding utf-8")
                notes.append(
                    f"{table.describe(name, unseen)}, a category that is new or rare, which the model ignores."
                )
        else:
            notation = style.columns.get(feature.name, Notation())
            values = _numbers(table, feature, notation, marks, reading, MISSING | absent, notes)
            column = pd.Series(values, table.cells.index).mask(np.isin(values, missing.sentinels))
        if not column.count():
            notes.append(f"Warning: column {name!r:.60} has no values.")
        columns[feature.name] = column
    features = pd.DataFrame(columns, table.cells.index)
    return features, notes + [f"Warning: {doubt}." for doubt in totals_row(table, features)[0]] + unused_options(
        table, reading.missing, reading.not_missing
    )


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
    feature: Feature,
    fitted: Notation,
    marks: set[str | None],
    reading: Reading,
    absent: frozenset[str],
    notes: list[str],
) -> np.ndarray:
    """In the fit's notation, unless an option or the cells themselves say otherwise."""
    given, name = reading.notation(), table.find(feature.name)
    notation = replace(fitted, **{key: value for key, value in vars(given).items() if value})
    values, words, used = read_values(table, name, notation, absent)
    if words.any():
        raise not_a_number_error(table, name, words, notation)
    if fitted.time:
        return values * _time_factor(table, name, fitted, given.times, np.isfinite(values))
    if not fitted.unit and table.shows_percent(name):
        notes.append(
            f"Warning: column {name!r:.60} shows percentages, and the fitted one did not. 5% is taken as 0.05."
        )
    hints = shown_marks(table) or ({"."} if table.separator == "," else set())
    if not given.decimal and used.decimal and hints and hints.isdisjoint({used.decimal, *marks}):
        other = read_values(table, name, replace(notation, decimal=min(hints)), absent)[0]
        if (differ := np.abs(other - values) > 0).any():
            raise InputError(
                f"{table.describe(name, differ)}. This file's decimal mark seems to be {min(hints)!r}, and the fitted "
                f"table's was {used.decimal!r}; say which it is with --decimal"
            )
    if fitted.unit and (bare := bare_numbers(table.cells[name], values)).any():
        largest_share = max(abs(feature.median or 0) / 10, 1)  # a spreadsheet stores 5% as 0.05, and 191% as 1.91
        if fitted.unit == "%" and np.median(np.abs(values[bare])) <= largest_share:
            raise InputError(f"{table.describe(name, bare)}, which could be a share or a percentage; write it with %")
        notes.append(f"Warning: {table.describe(name, bare)}, with no unit. It is taken to be in {fitted.unit!r}.")
    return values


def _time_factor(table: Table, name: str, fitted: Notation, stated: str | None, is_time: np.ndarray) -> float:
    """From seconds to what the model takes, which differs if the fit guessed wrongly what 11:21 is."""
    if stated:
        return (
            {"hours": 60.0, "minutes": 1 / 60}[str(fitted.times)]
            if fitted.is_guessed and stated != fitted.times
            else 1.0
        )
    is_unlike = is_time & (parse_times(table, name, "hours").is_short != fitted.is_guessed)
    if is_unlike.any() and (fitted.is_guessed or not fitted.times):
        fitted_form = "like 11:21, which could be hours or minutes" if fitted.is_guessed else "in full"
        raise InputError(
            f"{table.describe(name, is_unlike)}, and the fitted table had its times {fitted_form}. "
            f"In both tables, {TIMES_CURE}"
        )
    return 1.0
