"""Columns that name rows or their owners. A model would learn who a row is, and look better than it is."""

import re
import shlex

import numpy as np
import pandas as pd

from neuro.errors import InputError

MANY = 10  # different values; fewer may well be codes
_OWNER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*"
    r"|(patient|subject|participant|respondent|speaker|person|user|customer)[\W_]?(id|no\.?|nr\.?|num(ber)?|code|#)?)"
    r"|.*[a-z](Id|ID)"
)
_ROW = re.compile(r"(?i)index|row|no\.?|nr\.?|#|column 1|unnamed: 0")
_FEWEST_COUNTED, _DENSE = 20, 1.25  # a counter has so many rows, and spans at most so many numbers for each


class Repeats(InputError):
    def __init__(self, name: str) -> None:
        word = shlex.quote(name)
        super().__init__(
            f"column {name!r:.60} looks like an ID that several rows share, so a random test would flatter the model. "
            f"Give --group {word} to test on other IDs, or --categorical {word} if it is a real input"
        )


def numbers_rows(name: str, values: np.ndarray) -> bool:
    """Whole numbers that differ, and either have an ID's name or count the rows, in any order."""
    values = values[~np.isnan(values)]
    if not len(values) or (values % 1).any() or len(np.unique(values)) <= 0.9 * len(values):
        return False
    counts = len(values) >= _FEWEST_COUNTED and np.ptp(values) < _DENSE * len(values)
    return bool(counts or _OWNER.fullmatch(name) or _ROW.fullmatch(name))


def names_owners(name: str, column: pd.Series) -> bool:
    """An ID that repeats, as a patient's does over their visits."""
    if not _OWNER.fullmatch(name) or (column.dtype.kind == "f" and (column.dropna() % 1).any()):
        return False
    return bool(column.nunique() >= MANY)
