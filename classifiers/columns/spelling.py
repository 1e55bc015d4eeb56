"""Categories and labels that may be one thing written in two ways."""

import math
import unicodedata
from collections.abc import Iterable

import pandas as pd

from neuro.support.tables.numbers import number_or_nan


def fold(text: str) -> str | float:
    """The same for Yes, yes and "yes.", and for 1, 01 and 1.0."""
    number = number_or_nan(text)
    if abs(number) < 1e15:  # longer codes do not fit a float
        return number
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def in_order(texts: Iterable[str]) -> list[str]:
    """Numbers by value, then words."""
    return sorted(texts, key=lambda text: (math.inf if math.isnan(value := number_or_nan(text)) else value, text))


def lookalikes(column: pd.Series) -> list[str]:
    """A warning about the first pair of spellings that fold to the same, if there is one."""
    seen: dict[str | float, str] = {}
    for text in column.value_counts().index:
        usual = seen.setdefault(fold(text), text)
        if usual != text:
            return [
                f"Warning: row {(column == text).idxmax()}, column {column.name!r:.60} holds {text!r:.60}, and other "
                f"rows hold {usual!r:.60}. They count as different; if they are the same, spell them alike."
            ]
    return []
