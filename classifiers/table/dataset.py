"""A user's table as features and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from classifiers.columns.doubts import copies_of_target, totals_row
from classifiers.columns.features import not_a_number_error, read_amounts, read_features
from classifiers.columns.identifiers import Repeats, owner_columns
from classifiers.columns.missing import Missing, unused_options
from classifiers.columns.notation import Notation, Style
from classifiers.columns.options import Columns, Reading
from classifiers.columns.spelling import in_order, lookalikes, unified
from classifiers.table.labels import (
    Label,
    check_classes,
    check_first_rows,
    check_last_is_target,
    find_target,
    labelled_rows,
    typed_labels,
)
from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.tables.table import Table, as_frame


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table as features and labels, as `load_dataset` returns it.

    Attributes
    ----------
    source : str
        The table's name in messages.
    features : DataFrame of shape (n_rows, n_features)
        Float and Categorical columns, with NaN where a cell is missing. The index is the file's row numbers.
    labels : ndarray of int of shape (n_rows,)
        Each row's position in `classes`.
    classes : tuple of str
        The labels, as the table spells them.
    target : str
        The name of the column of classes.
    missing : frozenset of str
        The texts that stood for a missing cell.
    left_out : dict of str to str
        For each column that was left out, the reason.
    notes : tuple of str
        Warnings, and what was skipped or chosen, for the user to read.
    style : Style
        How the table was read, with each column's decimal mark, unit or order of day and month.
    typed_classes : tuple
        The labels as a DataFrame gave them, if they are numbers or bools. Otherwise it is empty.
    groups : Series of str, or None
        Each row's group, from `Columns.group`.
    order : Series of float, or None
        Each row's place in time, from `Columns.order`.
    test_rows : int
        How many rows at the end come from a test file.
    """

    source: str
    features: pd.DataFrame
    labels: np.ndarray
    classes: tuple[str, ...]
    target: str
    missing: frozenset[str]
    left_out: dict[str, str]
    notes: tuple[str, ...]
    style: Style = field(default_factory=Style)
    typed_classes: tuple[Label, ...] = ()
    groups: pd.Series | None = None
    order: pd.Series | None = None
    test_rows: int = 0


def load_dataset(
    source: PathLike | pd.DataFrame, columns: Columns | None = None, reading: Reading | None = None
) -> Dataset:
    """Read a table, and decide which columns are numbers, categories, the target, or of no use.

    Parameters
    ----------
    source : path-like or DataFrame
        A CSV, TSV, xlsx, ARFF or KEEL file, gzipped or not, or a table in memory.
    columns : Columns, default=None
        What the columns are for. None is ``Columns()``.
    reading : Reading, default=None
        How the file is written. None is ``Reading()``.

    Returns
    -------
    Dataset
        The features and labels, with notes on what was decided.

    Raises
    ------
    InputError
        If the table cannot be read, or it is unclear what a column holds.

    Examples
    --------
    >>> import pandas as pd
    >>> from classifiers.table import Columns, load_dataset
    >>> trees = pd.DataFrame({"kind": ["oak", "fir", "oak", "fir"], "height": [21.5, 40.0, "?", 38.5]})
    >>> dataset = load_dataset(trees, Columns(target="kind"))
    >>> dataset.classes, dataset.labels.tolist()
    (('fir', 'oak'), [1, 0, 1, 0])
    >>> dataset.features["height"].tolist()
    [21.5, 40.0, nan, 38.5]
    """
    columns, reading = columns or Columns(), reading or Reading()
    frame, given = as_frame(source), reading.notation()
    table = reading.read(source if frame is None else frame, [columns.target] if columns.target else [])
    missing = Missing.of(reading.missing_texts(), reading.missing)
    asked = _requested_kinds(table, columns)
    group, order = (None if name is None else table.find(name) for name in (columns.group, columns.order))
    if group and order:
        raise InputError("give only one of --group and --order")
    others = [name for name in table.names if asked.get(name) == "dropped" or name in (group, order)]
    target = find_target(table, columns.target, others)
    if asked.get(target, "categories") != "categories":
        raise InputError(f"{table.source}: {target!r:.60} is the target, so leave it out of --drop and --numeric")
    if target in (group, order):
        raise InputError(f"{table.source}: {target!r:.60} is the target, so give --group or --order another column")
    notes = unused_options(table, reading.missing, reading.not_missing)
    if columns.target is None and not table.outputs:
        check_last_is_target(table, target, others)
    table = labelled_rows(table, target, missing.spellings(table, target), columns.skip_unlabelled)
    texts, stated = table.cells[target], "categories" in (asked.get(target), table.declared.get(target))
    if not stated:
        check_first_rows(table, target)
        texts = unified(texts)
    notes = [*table.notes, *notes, *check_classes(table.source, texts, stated)]
    groups = _groups(table, group, missing) if group else None
    notes += [] if groups is None else [f"Warning: {doubt}." for doubt in lookalikes(groups)]

    reasons = {group: "it holds the groups", order: "it gives the order"}
    left_out = {name: reasons.get(name, "as asked") for name in others if name != order or asked.get(name) != "numbers"}
    read = read_features(
        table, [name for name in table.names if name not in (target, *left_out)], asked, given, missing
    )
    features, left_out = pd.DataFrame(read.columns), left_out | {name: str(why) for name, why in read.unusable.items()}
    if not read.columns:
        raise InputError(
            f"{table.source}: there is no column to learn from besides the target {target!r:.60}; add one, and "
            "separate columns with commas, semicolons or tabs"
            + "".join(f"\n{name!r:.60} is left out: {reason}" for name, reason in left_out.items())
        )
    classes = tuple(in_order(texts.unique()))
    labels = pd.Index(classes).get_indexer(texts)
    doubts, sure = totals_row(table, features)
    if sure:
        raise InputError(doubts[0])
    # Where the user has chosen the test rows, an owner in both parts is no flattery.
    trusted = list(features) if group or order else list(asked)
    if owners := owner_columns(features, labels, trusted):
        raise Repeats(owners)
    notes += read.notes + copies_of_target(features, labels, texts) + [f"Warning: {d}." for d in doubts]
    return Dataset(
        table.source,
        features,
        labels,
        classes,
        target,
        missing.texts,
        left_out,
        tuple(notes),
        style=Style(read.notations, missing.sentinels, reading.encoding or "utf-8", reading.sheet, reading.header_row),
        typed_classes=() if frame is None else typed_labels(frame, target, texts, classes),
        groups=groups,
        order=_order(table, order, given, missing) if order else None,
    )


def _groups(table: Table, name: str, missing: Missing) -> pd.Series:
    cells = table.cells[name]
    if (absent := cells.isin(missing.spellings(table, name)).to_numpy()).any():
        raise InputError(f"{table.describe(name, absent)}, so its group is unknown; fill it in, or delete the row")
    if cells.nunique() == 1:
        raise InputError(
            f"{table.source}: column {name!r:.60} holds only one group, {cells.iloc[0]!r:.60}, which leaves none to "
            "test on; give --group another column"
        )
    return unified(cells)


def _order(table: Table, name: str, given: Notation, missing: Missing) -> pd.Series:
    values, words, notation = read_amounts(table, name, given, missing)
    if words.any():
        raise not_a_number_error(table, name, words, notation, ", or give --order a column of numbers or dates")
    if (absent := np.isnan(values)).any():
        raise InputError(
            f"{table.describe(name, absent)}, so its place in the order is unknown; fill it in, or delete the row"
        )
    if np.ptp(values) == 0:
        raise InputError(f"{table.source}: column {name!r:.60} is the same in every row; give --order another column")
    return pd.Series(values, table.cells.index, name=name)


def _requested_kinds(table: Table, columns: Columns) -> dict[str, str]:
    asked: dict[str, str] = {}
    for kind, names in (("dropped", columns.drop), ("categories", columns.categorical), ("numbers", columns.numeric)):
        for name in find_all(table, names):
            if asked.setdefault(name, kind) != kind:
                raise InputError(f"{table.source}: give {name!r:.60} to only one of --drop, --categorical, --numeric")
    return asked


def find_all(table: Table, names: Sequence[str]) -> list[str]:
    """A name with commas is a list, unless a column is so named."""
    names = [names] if isinstance(names, str) else names
    return [table.find(part) for name in names for part in ([name] if table.has(name) else name.split(","))]
