"""The target column: which it is, and whether it holds classes."""

import re
import shlex
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from classifiers.columns.spelling import lookalikes
from classifiers.common.base import MAX_CLASSES
from neuro.errors import InputError
from neuro.tables.numbers import number_or_nan
from neuro.tables.table import Table, cell_text, distinct_names, fold_name, listing

_ANOTHER = "name the column of classes with --target"
_TARGET_NAME = re.compile(
    r"(true|target|class)?(class(es)?|labels?|target|outcome|response|diagnosis|species|survived|churn(ed)?|klasse|classe)"
    r"(name|id|code|variable)?"
)
_MOST_HEADERS = 5
Label = bool | int | float | str


def find_target(table: Table, name: str | None, dropped: Collection[str]) -> str:
    if name is not None:
        return table.find(name)
    if table.is_partial:
        raise InputError(f"{table.source}: {table.notes[-1]} If that was not the labels, {_ANOTHER}")
    if len(table.outputs) > 1:
        raise InputError(f"{table.source}: its outputs are {listing(table.outputs)}; choose one with --target")
    return (table.outputs or [name for name in table.names if name not in dropped] or table.names)[-1]


def check_last_is_target(table: Table, target: str, dropped: Collection[str]) -> None:
    named = [name for name in table.names if name not in dropped and _TARGET_NAME.fullmatch(fold_name(name))]
    if named and target not in named:
        raise InputError(
            f"{table.source}: the last column is {target!r:.60}, but {named[0]!r:.60} is named like a target; "
            + _ANOTHER
        )


def check_first_rows(table: Table, target: str) -> None:
    """A survey's export has further rows of names, each of which would become a class."""
    cells, count = table.cells, 0
    while count < _MOST_HEADERS and _is_unlike_those_below(cells.iloc[count:], target):
        count += 1
    if count and cells[target].iloc[count:].value_counts().min() > 1:
        numbers = " and ".join(map(str, cells.index[:count]))
        fault = f"row {numbers} looks like a second row" if count == 1 else f"rows {numbers} look like further rows"
        raise InputError(
            f"{table.source}: {fault} of names; delete {'it' if count == 1 else 'them'}, or give --categorical "
            f"{shlex.quote(target)} if {cells[target].iloc[0]!r:.60} is a class"
        )


def _is_unlike_those_below(cells: pd.DataFrame, target: str) -> bool:
    if len(cells) <= 10:
        return False
    first, below = cells.iloc[0], cells.iloc[1:]
    words = first[first != ""]
    strange = (np.isnan(number_or_nan(text)) and (below[name] != text).all() for name, text in words.items())
    return target in words and all(strange)


def typed_labels(frame: pd.DataFrame, target: str, texts: pd.Series, classes: tuple[str, ...]) -> tuple[Label, ...]:
    """The classes as a DataFrame holds them, if any is a number or a bool. `texts` has rows numbered from 1."""
    first = texts.drop_duplicates()
    given = frame.iloc[first.index - 1, distinct_names(map(cell_text, frame)).index(target)]
    values = dict(zip(first, (v.item() if isinstance(v, np.generic) else v for v in given), strict=True))
    typed = tuple(v if isinstance(v := values[text], int | float) and abs(v) < np.inf else text for text in classes)
    return () if typed == classes else typed


def labelled_rows(table: Table, target: str, missing: Collection[str], skip: bool) -> Table:
    cells = table.cells[target]
    absent = cells.isin(missing).to_numpy()
    if not absent.any():
        return table
    if absent.all():
        raise InputError(f"{table.source}: the target column {target!r:.60} has no labels; {_ANOTHER}")
    if not skip:
        text = cells[absent].iloc[0]
        raise InputError(
            f"{table.describe(target, absent)}, so its label is missing. Fill it in, or leave such rows out with "
            "--skip-unlabelled" + (f", or give --not-missing {shlex.quote(text)} if that is a class" if text else "")
        )
    note = f"Left out the rows with no label: {absent.sum():,}, from row {cells.index[absent][0]} on."
    return replace(table, cells=table.cells[~absent], notes=(*table.notes, note))


def check_classes(source: str, labels: pd.Series, stated: bool) -> list[str]:
    """Refuse what is no set of classes, and return warnings. `stated` is whether the user or the file says it is."""
    counts = labels.value_counts()
    start = f"{source}: the target column {labels.name!r:.60}"
    if len(counts) == 1:
        raise InputError(f"{start} holds a single class, {counts.index[0]!r:.60}; add rows of another, or {_ANOTHER}")
    amount = f"{len(counts):,} different values in {len(labels):,} rows"
    if not stated and (fault := _not_classes(counts)):
        insist = f", or give --categorical {shlex.quote(str(labels.name))} if these are classes"
        raise InputError(f"{start} looks {fault}, with {amount}; {_ANOTHER}{insist * (len(counts) <= MAX_CLASSES)}")
    if len(counts) > MAX_CLASSES:
        raise InputError(f"{start} has {amount}, and the limit is {MAX_CLASSES:,} classes; group them, or {_ANOTHER}")
    if not stated and (doubts := lookalikes(labels[labels.str.contains(r"[^\W\d]")])):
        raise InputError(f"{source}: {doubts[0]}, or else give --categorical {shlex.quote(str(labels.name))}")
    warnings = [f"Warning: {doubt}." for doubt in lookalikes(labels)]
    if len(lone := labels[labels.isin(counts.index[counts == 1])]):
        warnings.append(
            f"Warning: a class with only one row cannot be tested, and may be a slip: {listing(lone)} "
            f"(row {', '.join(map(str, lone.index[:8]))})."
        )
    return warnings


def _not_classes(counts: pd.Series) -> str | None:
    values = np.array([number_or_nan(text) for text in counts.index[:5000]])
    mostly_different = len(counts) > max(5, counts.sum() / 2)
    if np.isnan(values).mean() > 0.1:
        return "like an ID or free text" if mostly_different else None
    fractions = (values % 1 > 0).any()
    if mostly_different or (fractions and len(counts) > 10) or (len(counts) > 20 and counts.min() < 5):
        return "continuous"
    return None
