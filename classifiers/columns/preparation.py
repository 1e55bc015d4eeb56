"""From a table's cells to an estimator's inputs, for the estimators and the command alike."""

import warnings
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from classifiers.columns.encoder import Encoder, Feature
from classifiers.columns.features import read_features
from classifiers.columns.identifiers import numbers_rows, owner_columns
from classifiers.columns.matching import match_features
from classifiers.columns.missing import Missing
from classifiers.columns.notation import Notation, Style
from classifiers.columns.options import Reading
from neuro.errors import InputError, InputWarning
from neuro.tables.numbers import MISSING
from neuro.tables.table import Table, cell_text, distinct_names

_CURE = "In a DataFrame, the dtype 'category' keeps a column as categories, and pd.to_numeric makes numbers of one"
_ID = "it looks like an ID or a row number"


@dataclass(frozen=True)
class Preparation:
    encoder: Encoder
    style: Style = field(default_factory=Style)
    missing: tuple[str, ...] = tuple(sorted(MISSING))
    names: tuple[str, ...] = ()  # of all of a frame's columns, with those that are left out

    @classmethod
    def of_numbers(cls, names: Iterable[str], medians: Iterable[float]) -> Self:
        return cls(Encoder(tuple(map(Feature, names, medians))))

    @classmethod
    def fit(cls, frame: pd.DataFrame, labels: np.ndarray) -> tuple[Self, np.ndarray] | None:
        """It and the frame's inputs, or None if every column is numbers to learn from."""
        names = distinct_names(map(cell_text, frame.columns))
        frame = frame.set_axis(names, axis=1)
        numeric = [name for name, kind in frame.dtypes.items() if kind.kind in "fiub"]
        columns = {name: _floats(frame[name]) for name in numeric}
        left_out = {name: _ID for name in numeric if numbers_rows(name, columns[name])}
        notations: dict[str, Notation] = {}
        if written := [name for name in names if name not in columns]:
            table = Table.from_frame(frame[written])
            try:
                read = read_features(table, table.names, table.declared, Notation(), Missing(MISSING))
            except InputError as error:
                raise InputError(f"{error}. {_CURE}") from None
            columns |= {name: column.array for name, column in read.columns.items()}
            left_out |= {name: why.reason for name, why in read.unusable.items()}
            notations = read.notations
        features = pd.DataFrame({name: columns[name] for name in names if name not in left_out})
        left_out |= dict.fromkeys(owner_columns(features, labels, frame.select_dtypes("category").columns), _ID)
        if not written and len(left_out) in (0, len(names)):
            return None
        reasons = " ".join(f"Left out the column {name!r:.60}: {reason}." for name, reason in left_out.items())
        if len(left_out) == len(names):
            raise InputError(f"there is no column to learn from. {reasons} {_CURE}")
        if reasons:
            warnings.warn(reasons, InputWarning, stacklevel=4)
        encoder = Encoder.fit(features.drop(columns=list(left_out), errors="ignore"))
        return cls(encoder, Style(notations), names=tuple(names)), encoder.transform(features)

    def reading_only(self, inputs: Container[int]) -> Self:
        """With nothing but the name of each column that has none of these inputs."""
        encoder = self.encoder._reading_only(inputs)
        used = {feature.name for feature in encoder.used}
        notations = {name: notation for name, notation in self.style.columns.items() if name in used}
        return replace(self, encoder=encoder, style=replace(self.style, columns=notations))

    def notation(self, feature: Feature) -> Notation:
        return self.style.columns.get(feature.name, Notation())

    def match(self, table: Table, reading: Reading) -> tuple[pd.DataFrame, list[str]]:
        """What the encoder takes, and notes on what it does not know."""
        missing = Missing.of(reading.missing_texts(frozenset(self.missing)), reading.missing, self.style.sentinels)
        return match_features(table, self.encoder, self.style, reading, missing)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """The columns are in the order of `names`. Those that are plain numbers need not go by way of text."""
        frame, columns, written = frame.set_axis(self.names, axis=1), {}, []
        for feature in self.encoder.used:
            is_plain = not feature.categories and self.notation(feature).unit != "%"
            if is_plain and holds_numbers(frame[feature.name]):
                columns[feature.name] = _floats(frame[feature.name])
            else:
                written.append(feature)
        if written:
            table = Table.from_frame(frame[[feature.name for feature in written]])
            matched, _ = replace(self, encoder=Encoder(tuple(written))).match(table, Reading())
            columns |= {name: column.array for name, column in matched.items()}
        return self.encoder.transform(pd.DataFrame(columns, range(len(frame))))


def holds_numbers(column: pd.Series) -> bool:
    """A gap turns a column of bools or whole numbers into one of objects."""
    kinds = "boolean", "integer", "floating", "mixed-integer-float", "decimal", "empty"
    return column.dtype.kind in "fiub" or (
        column.dtype == object and pd.api.types.infer_dtype(column.dropna()) in kinds
    )


def _floats(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        raise InputError(f"column {column.name!r:.60} holds an infinity; give a finite number, or NaN")
    return values
