"""A DataFrame as an estimator's inputs. It is read as `neuro-classify fit` reads a file."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from classifiers.columns.encoder import Encoder, Feature
from classifiers.columns.features import read_features
from classifiers.columns.identifiers import names_owners, numbers_rows
from classifiers.columns.matching import match_features
from classifiers.columns.missing import Missing
from classifiers.columns.notation import Notation, Style
from classifiers.columns.options import Reading
from neuro.errors import InputError, InputWarning
from neuro.tables.numbers import MISSING
from neuro.tables.table import Table, cell_text, distinct_names

_CURE = "In a DataFrame, the dtype 'category' keeps a column as categories, and pd.to_numeric makes numbers of one"


@dataclass(frozen=True)
class Preparation:
    encoder: Encoder
    style: Style = field(default_factory=Style)
    missing: tuple[str, ...] = tuple(sorted(MISSING))
    names: tuple[str, ...] = ()  # of all the columns that were given, with those that are left out

    @classmethod
    def of_numbers(cls, names: Iterable[str], medians: Iterable[float]) -> Self:
        return cls(Encoder(tuple(map(Feature, names, medians))))

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> tuple[Self, np.ndarray] | None:
        """It and the frame's inputs, or None if every column is numbers to learn from."""
        names = distinct_names(map(cell_text, frame.columns))
        frame = frame.set_axis(names, axis=1)
        numeric = np.array([kind.kind in "fiub" for kind in frame.dtypes], bool)
        ids = [name for name, column in frame.items() if _is_id(name, column)]
        if numeric.all() and len(ids) in (0, len(names)):
            return None
        columns = {name: _floats(frame[name]) for name in frame.columns[numeric] if name not in ids}
        left_out, notations = dict.fromkeys(ids, "it looks like an ID or a row number"), dict[str, Notation]()
        if written := [name for name in frame.columns[~numeric] if name not in ids]:
            table = Table.from_frame(frame[written])
            try:
                read = read_features(table, table.names, table.declared, Notation(), Missing(MISSING))
            except InputError as error:
                raise InputError(f"{error}. {_CURE}") from None
            columns |= {name: column.array for name, column in read.columns.items()}
            left_out, notations = left_out | {name: why.reason for name, why in read.unusable.items()}, read.notations
        reasons = " ".join(f"Left out the column {name!r:.60}: {reason}." for name, reason in left_out.items())
        if not columns:
            raise InputError(f"there is no column to learn from. {reasons} {_CURE}")
        if reasons:
            warnings.warn(reasons, InputWarning, stacklevel=4)
        features = pd.DataFrame({name: columns[name] for name in names if name in columns})
        encoder = Encoder.fit(features)
        return cls(encoder, Style(notations), names=tuple(names)), encoder.transform(features)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """The columns are in the order of `names`."""
        frame, columns, written = frame.set_axis(self.names, axis=1), {}, []
        for feature in self.encoder.features:
            if frame[feature.name].dtype.kind in "fiub" and not feature.categories:
                columns[feature.name] = _floats(frame[feature.name])
            else:
                written.append(feature)
        if written:
            table = Table.from_frame(frame[[feature.name for feature in written]])
            matched, _ = match_features(table, Encoder(tuple(written)), self.style, Reading(), Missing(MISSING))
            columns |= {name: column.array for name, column in matched.items()}
        return self.encoder.transform(pd.DataFrame(columns))


def _is_id(name: str, column: pd.Series) -> bool:
    if column.dtype.kind in "fiu" and numbers_rows(name, _floats(column)):
        return True
    return column.dtype != "category" and names_owners(name, column)


def _floats(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        raise InputError(f"column {column.name!r:.60} holds an infinity; give a finite number, or NaN")
    return values
