"""Categories and labels that may be one thing written in two ways."""

import math
import unicodedata
from collections.abc import Iterable

import pandas as pd

from neuro.tables.numbers import number_or_nan


def fold(text: str) -> str | float:
    """The same for Yes, yes and "yes.", and for 1, 01 and 1.0."""
    number = number_or_nan(text)
    if abs(number) < 1e15:  # longer codes do not fit a float
        return number
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def in_order(texts: Iterable[str]) -> list[str]:
    """Numbers by value, then words."""
    return sorted(texts, key=lambda text: (math.inf if math.isnan(value := number_or_nan(text)) else value, text))


def unified(column: pd.Series) -> pd.Series:
    """OAK and Oak as the commonest spelling of that word. In a code as short as Aa or aa, the case may matter."""
    usual: dict[str | float, str] = {}
    words = (text for text in column.value_counts().index if sum(map(str.isalpha, text)) > 2 or fold(text) == "no")
    spellings = {text: usual.setdefault(fold(text), text) for text in words}
    if len(usual) == len(spellings):
        return column
    return column.astype(object).map(lambda text: spellings.get(text, text)).astype(column.dtype.name)


def lookalikes(column: pd.Series) -> list[str]:
    """What to say of the first pair of spellings that fold to the same, if there is one."""
    seen: dict[str | float, str] = {}
    for text in column.value_counts().index:
        usual = seen.setdefault(fold(text), text)
        if usual != text:
            return [
                f"row {(column == text).idxmax()}, column {column.name!r:.60} holds {text!r:.60}, and other "
                f"rows hold {usual!r:.60}; if they are the same, spell them alike"
            ]
    return []
