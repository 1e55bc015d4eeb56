"""Warnings about a table that can be read, but may not hold what its user thinks."""

import re

import numpy as np
import pandas as pd

from classifiers.columns.spelling import lookalikes
from classifiers.columns.units import split_unit
from neuro.tables.numbers import number_or_nan
from neuro.tables.table import Table

_TOTAL = re.compile(
    r"(?i)(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|sum|summe|gesamt|average|mean|合計|合计)(?: ?\(.*\))?:?"
)


def column_warnings(column: pd.Series, stated: bool) -> list[str]:
    if column.dtype != "category":
        return []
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
    return [f"Warning: {doubt}." for doubt in lookalikes(column)]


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


def totals_row(table: Table, features: pd.DataFrame) -> tuple[list[str], bool]:
    """What is said of a row that looks like totals, and whether that is sure: its numbers are the others' sums."""
    cells, numbers = table.cells, features.select_dtypes("number").to_numpy()
    others = np.nansum(numbers, axis=0) - numbers
    sums = np.isclose(others, numbers, rtol=1e-4) & (np.count_nonzero(numbers > 0, axis=0) > 3)
    means = np.isclose(others / np.maximum(np.isfinite(numbers).sum(axis=0) - 1, 1), numbers, rtol=5e-3)
    summed, averaged = (
        each.any(axis=1) & (2 * each.sum(axis=1) >= np.isfinite(numbers).sum(axis=1)) for each in (sums, means)
    )
    for name in table.names:
        column = cells[name] if name == table.names[0] else cells[name].iloc[-3:]
        for text in filter(_TOTAL.fullmatch, column.unique()):
            marked = (cells[name] == text).to_numpy()
            if marked.sum() == 1 or text.lower().startswith("sub"):
                sure = marked.sum() > 1 or (marked & (summed | averaged)).any()
                return [f"{table.describe(name, marked)}. If that is a row of totals, delete it"], bool(sure)
    if summed[-1]:
        return [f"{table.source}: row {cells.index[-1]} holds the sums of the rows above; delete it"], len(cells) > 10
    return [], False
