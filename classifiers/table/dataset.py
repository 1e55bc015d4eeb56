"""A user's table as features and labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from classifiers.table.features import Unusable, read_feature
from classifiers.table.labels import check_classes, find_target, labelled_rows
from classifiers.table.options import Columns, Reading
from classifiers.table.spelling import in_order, lookalikes
from neuro.errors import InputError
from neuro.support.files import PathLike
from neuro.support.tables.numbers import number_or_nan
from neuro.support.tables.table import Table

_MOST_PROBLEMS = 8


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
    """

    source: str
    features: pd.DataFrame
    labels: np.ndarray
    classes: tuple[str, ...]
    target: str
    missing: frozenset[str]
    left_out: dict[str, str]
    notes: tuple[str, ...]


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
    table, missing = reading.read(source), reading.missing_texts()
    asked = _requested_kinds(table, columns)
    target = find_target(table, columns.target, [name for name, kind in asked.items() if kind == "dropped"])
    if asked.get(target, "categories") != "categories":
        raise InputError(f"{table.source}: {target!r:.60} is the target, so leave it out of --drop and --numeric")
    table = labelled_rows(table, target, missing, columns.skip_unlabelled)
    stated = "categories" in (asked.get(target), table.declared.get(target))
    notes = [*table.notes, *check_classes(table.source, table.cells[target], stated)]

    features, left_out = {}, {}
    problems: list[str] = []
    for name in table.names:
        if asked.get(name) == "dropped":
            left_out[name] = "as asked"
        elif name != target and len(problems) < _MOST_PROBLEMS:
            try:
                features[name] = read_feature(table, name, asked.get(name), reading.decimal, missing)
            except Unusable as reason:
                left_out[name] = str(reason)
                notes.append(f"Left out the column {name!r:.60}: {reason}.")
            except InputError as problem:
                problems.append(str(problem))
            else:
                notes += _warnings(features[name], stated=name in asked or name in table.declared)
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    if not features:
        reasons = "".join(f"\n{name!r:.60} is left out: {reason}" for name, reason in left_out.items())
        raise InputError(
            f"{table.source}: there is no column to learn from besides the target {target!r:.60}; "
            f"add one, and separate columns with commas, semicolons or tabs{reasons}"
        )
    classes = tuple(in_order(table.cells[target].unique()))
    labels = pd.Index(classes).get_indexer(table.cells[target])
    return Dataset(table.source, pd.DataFrame(features), labels, classes, target, missing, left_out, tuple(notes))


def _requested_kinds(table: Table, columns: Columns) -> dict[str, str]:
    asked: dict[str, str] = {}
    for kind, names in (("dropped", columns.drop), ("categories", columns.categorical), ("numbers", columns.numeric)):
        for name in _find_all(table, names):
            if asked.setdefault(name, kind) != kind:
                raise InputError(f"{table.source}: give {name!r:.60} to only one of --drop, --categorical, --numeric")
    return asked


def _find_all(table: Table, names: Sequence[str]) -> list[str]:
    """A name with commas is a list, unless a column is so named."""
    names = [names] if isinstance(names, str) else names
    return [table.find(part) for name in names for part in ([name] if table.has(name) else name.split(","))]


def _warnings(column: pd.Series, stated: bool) -> list[str]:
    if column.dtype != "category":
        if stated or len(column) < 20 or not (np.diff(column) == 1).all():
            return []
        return [f"Warning: column {column.name!r:.60} counts the rows. If it is an ID, leave it out with --drop."]
    counts = column.value_counts()
    words = counts[[np.isnan(number_or_nan(text)) for text in counts.index]]
    if stated or not 0 < words.sum() <= counts.sum() / 2:
        return lookalikes(column)
    return [
        f"Warning: column {column.name!r:.60} mixes numbers with words like {words.index[0]!r:.60}, so it is taken as "
        "categories. If the word stands for a missing number, name it with --missing."
    ]
