"""Columns that name rows or their owners. A model would learn who a row is, and look better than it is."""

import re
import shlex
from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from classifiers.columns.encoder import MAX_CELLS
from neuro.errors import InputError
from neuro.tables.table import listing

MANY = 10  # different values; fewer may well be codes
_OWNER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*"
    r"|(patient|subject|participant|respondent|speaker|person|user|customer)[\W_]?(id|no\.?|nr\.?|num(ber)?|code|#)?)"
    r"|.*[a-z](Id|ID)"
)
_ROW = re.compile(r"(?i)index|row|no\.?|nr\.?|#|column 1|unnamed: 0")
_FEWEST_COUNTED, _DENSE = 20, 1.25  # a counter has so many rows, and spans at most so many numbers for each
_MANY_OWNERS, _LARGEST_OWNER = 20, 0.2  # where only its shape tells: so many values, none with more of the rows
_ALIKE, _ALWAYS = 0.8, 0.95  # of the way from chance to always, how often two rows of one owner have the same class


class Repeats(InputError):
    def __init__(self, names: Sequence[str]) -> None:
        word, words = shlex.quote(names[0]), shlex.quote(",".join(names))
        subject = (
            f"column {names[0]!r:.60} looks like an ID"
            if len(names) == 1
            else f"columns {listing(names, 20)} look like IDs"
        )
        super().__init__(
            f"{subject} that several rows share, so a random test would flatter the model. Give --group {word} to test "
            f"on other IDs, --drop {words} to leave {'it' if len(names) == 1 else 'them'} out, or "
            f"--categorical {words} for a real input"
        )


def numbers_rows(name: str, values: np.ndarray) -> bool:
    """Whole numbers that differ, and either have an ID's name or count the rows, in any order."""
    values = values[~np.isnan(values)]
    if not len(values) or (values % 1).any() or len(np.unique(values)) <= 0.9 * len(values):
        return False
    counts = len(values) >= _FEWEST_COUNTED and np.ptp(values) < _DENSE * len(values)
    return bool(counts or _OWNER.fullmatch(name) or _ROW.fullmatch(name))


def owner_columns(features: pd.DataFrame, labels: np.ndarray, trusted: Container[str]) -> list[str]:
    """Copies of a row count once, since they agree on the class whatever the column."""
    suspects = [name for name in features if name not in trusted and _names_owners(name, features[name], labels)]
    if not suspects:
        return []
    distinct = ~features.duplicated().to_numpy()
    return [name for name in suspects if _names_owners(name, features[name][distinct], labels[distinct])]


def _names_owners(name: str, column: pd.Series, labels: np.ndarray) -> bool:
    """An ID that repeats, as a patient's does over their visits. Its name says so, or its shape."""
    is_number = column.dtype.kind in "fiub"
    if is_number and (column.to_numpy(float, na_value=0) % 1).any():
        return False
    codes, values = pd.factorize(column, sort=is_number)
    if len(values) < MANY or _OWNER.fullmatch(name):
        return len(values) >= MANY
    counts = np.bincount(codes + 1)
    if counts.max() > _LARGEST_OWNER * len(codes) or counts[1:].sum() < 2 * len(values):
        return False
    n_classes, sizes = int(labels.max()) + 1, counts[1:]
    # In a study, everyone has about as many rows. Counts that come by chance have a variance of their mean, or more.
    is_planned = sizes.var() < sizes.mean() / 4 and sizes.mean() <= len(values) / 2
    if not is_number and len(values) >= _MANY_OWNERS and is_planned:
        return True
    if not 3 * n_classes <= len(values) <= MAX_CELLS / n_classes:
        return False
    table = np.bincount((codes + 1) * n_classes + labels, minlength=len(counts) * n_classes).reshape(-1, n_classes)[1:]
    if len(values) < _MANY_OWNERS:
        return not is_number and _agreement(table) > _ALWAYS
    # An amount can decide the class too, but then its neighbours have the same.
    is_erratic = np.mean(np.diff(table.argmax(axis=1)) != 0) > 0.5 * (1 - _chance(table))
    return _agreement(table) > _ALIKE and bool(is_erratic or not is_number)


def _chance(table: np.ndarray) -> float:
    """That any two rows have the same class."""
    return float(((table.sum(axis=0) / table.sum()) ** 2).sum())


def _agreement(table: np.ndarray) -> float:
    """Fleiss's kappa, from the rows of each value and class."""
    sizes = table.sum(axis=1)
    alike = (table * (table - 1)).sum(axis=1)[sizes > 1] / (sizes * (sizes - 1))[sizes > 1]
    return float((alike.mean() - _chance(table)) / max(1 - _chance(table), 1e-12))
