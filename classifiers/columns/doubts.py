"""Warnings about a table that can be read, but may not hold what its user thinks."""

import re

import numpy as np
import pandas as pd

from classifiers.columns.spelling import lookalikes
from classifiers.columns.units import split_unit
from neuro.support.tables.numbers import number_or_nan
from neuro.support.tables.table import Table

_TOTAL = re.compile(
    r"(?i)(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|sum|summe|gesamt|average|mean|合計|合计)(?: ?\(.*\))?:?"
)


def column_warnings(column: pd.Series, stated: bool) -> list[str]:
    if column.dtype != "category":
        if stated or len(column) < 20 or not (np.diff(column) == 1).all():
            return []
        return [f"Warning: column {column.name!r:.60} counts the rows. If it is an ID, leave it out with --drop."]
    counts = column.value_counts()
    words = counts[[np.isnan(number_or_nan(text)) for text in counts.index]]
    if not stated and 0 < words.sum() <= counts.sum() / 2:
        return [
            f"Warning: column {column.name!r:.60} mixes numbers with words like {words.index[0]!r:.60}, so it is taken "
            "as categories. If the word stands for a missing number, name it with --missing."
        ]
    if not stated and all(map(split_unit, counts.index)) and len(counts) > 3:
        return [
            f"Warning: column {column.name!r:.60} holds numbers like {counts.index[0]!r:.60} with different units, so "
            "it is taken as categories. If they are amounts, write them all in one unit."
        ]
    return lookalikes(column)


def copies_of_target(features: pd.DataFrame, labels: np.ndarray, target: pd.Series) -> list[str]:
    """Columns with few values, each of which stands for one class in nearly every row."""
    warnings, sizes = [], np.bincount(labels)
    for name, column in features.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if len(values) > max(min(len(labels) / 5, 1000), len(sizes) + 1):
            continue
        counts = np.bincount(codes * len(sizes) + labels, minlength=len(values) * len(sizes)).reshape(-1, len(sizes))
        found = np.bincount(labels, counts.argmax(axis=1)[codes] == labels) / sizes
        # In a few rows, another coding can agree by chance.
        if found.mean() >= 0.98 and (sizes.mean() >= 3 or column.astype(str).equals(target.astype(str))):
            warnings.append(
                f"Warning: column {name!r:.60} gives away the target {target.name!r:.60}, as a copy of it would. "
                "Unless it is known before the class is, leave it out with --drop."
            )
    return warnings


def totals_row(table: Table, features: pd.DataFrame) -> list[str]:
    """A row that is named as a total, in the first column or near the end, or a last row that is the others' sum."""
    cells = table.cells
    for name in table.names:
        column = cells[name] if name == table.names[0] else cells[name].iloc[-3:]
        for text in filter(_TOTAL.fullmatch, column.unique()):
            marked = (cells[name] == text).to_numpy()
            if marked.sum() == 1 or text.lower().startswith("sub"):
                return [f"Warning: {table.describe(name, marked)}. If that is a row of totals, delete it."]
    numbers = features.select_dtypes("number").to_numpy()
    above, last = numbers[:-1], numbers[-1]
    sums = np.isclose(np.nansum(above, axis=0), last, rtol=1e-6) & (np.count_nonzero(above > 0, axis=0) > 2)
    if sums.any() and 2 * sums.sum() >= np.isfinite(last).sum():
        return [
            f"Warning: row {cells.index[-1]} holds the sums of the rows above. If it is a row of totals, delete it."
        ]
    return []
