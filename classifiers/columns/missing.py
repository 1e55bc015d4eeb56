"""Which cells are missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from classifiers.columns.units import split_unit
from neuro.tables.numbers import MISSING, number_or_nan
from neuro.tables.table import Table, cell_text

_WORDS = MISSING - {"", "?", "<null>"}  # where a file declares its text, these are values like any other


@dataclass(frozen=True)
class Missing:
    texts: frozenset[str]
    sentinels: tuple[float, ...] = ()
    named: frozenset[str] = frozenset()  # by the user, which overrules a file's declaration

    @classmethod
    def of(cls, texts: frozenset[str], named: Iterable[str], sentinels: Iterable[float] = ()) -> "Missing":
        given = texts.intersection(map(cell_text, named))
        numbers = {number for number in map(number_or_nan, given) if abs(number) < 1e15}
        return cls(texts, tuple(sorted(numbers.union(sentinels))), given)

    def spellings(self, table: Table, name: str, real: Iterable[str] | None = None) -> frozenset[str]:
        """In one column, where -999.0 is -999. `real` are its known values; if None, the file may declare them."""
        if real is None:
            real = _WORDS if name in table.verbatim else ()
        texts = self.texts - (_WORDS.intersection(real) - self.named)
        if not self.sentinels:
            return texts
        return texts.union(text for text in table.cells[name].unique() if _value(text) in self.sentinels)


def unused_options(table: Table, missing: Sequence[str], not_missing: Sequence[str]) -> list[str]:
    """A warning for each text that no cell holds, since it may be a slip."""
    if not missing and not not_missing:
        return []
    texts = set().union(*(column.unique() for _, column in table.cells.items()))
    return [
        f"Warning: {option} {text!r:.60} matches no cell."
        for option, given in (("--missing", missing), ("--not-missing", not_missing))
        for text in map(cell_text, given)
        if text not in texts and (np.isnan(number := number_or_nan(text)) or number not in map(_value, texts))
    ]


def _value(text: str) -> float:
    return number_or_nan(parts[0] if (parts := split_unit(text)) else text)
