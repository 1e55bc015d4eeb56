"""A second table to test on, read as a model would read it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from classifiers.columns.encoder import Encoder, Feature
from classifiers.columns.matching import find_columns, match_features, read_alike, respell
from classifiers.columns.missing import Missing
from classifiers.columns.options import Columns, Reading
from classifiers.table.dataset import Dataset
from classifiers.table.labels import labelled_rows
from neuro.errors import InputError
from neuro.tables.table import fold_name, listing


def with_test_rows(data: Dataset, path: Path, columns: Columns, reading: Reading) -> Dataset:
    """The data set with that file's rows at its end. `columns` and `reading` are those that it was loaded with."""
    if path.exists() and path.samefile(data.source):
        raise InputError(f"{path}: this is the table that is learned; give --test a file of other rows")
    missing = Missing.of(data.missing, reading.missing, data.style.sentinels)
    reading = replace(reading, encoding=None, sheet=None, header_row=None, missing=(), not_missing=())  # in the style
    wanted = [*data.features, data.target]
    table = read_alike(path, reading, data.style, wanted)
    known = set(map(fold_name, [*wanted, *data.left_out]))
    if others := [name for name in table.names if fold_name(name) not in known]:
        raise InputError(
            f"{path}: it has the column{'s' * (len(others) > 1)} {listing(others)}, which {data.source} lacks; give "
            "the test file the same columns"
        )
    target = find_columns(table, wanted)[-1]
    table = labelled_rows(table, target, missing.spellings(table, target, data.classes), columns.skip_unlabelled)
    labels = pd.Index(data.classes).get_indexer(respell(table.cells[target], data.classes))
    if (labels < 0).any():
        raise InputError(
            f"{table.describe(target, labels < 0)}, which is no class of {data.source}; spell it as there, or delete "
            f"the row. The classes are {listing(data.classes)}"
        )
    features, notes = match_features(table, _knowing_all(data.features), data.style, reading, missing)
    kinds = dict.fromkeys(data.features.select_dtypes("category"), "category")
    return replace(
        data,
        features=pd.concat([data.features.astype(dict.fromkeys(kinds, object)), features]).astype(kinds),
        labels=np.concatenate([data.labels, labels]),
        notes=(*data.notes, *(note if str(path) in note else f"{path}: {note}" for note in notes)),
        test_rows=len(labels),
    )


def _knowing_all(features: pd.DataFrame) -> Encoder:
    """With the rare categories too, so that every column is read."""

    def whole(feature: Feature) -> Feature:
        if feature.median is not None:
            return feature
        return Feature(feature.name, categories=tuple(features[feature.name].astype(object).fillna("").unique()))

    return Encoder(tuple(map(whole, Encoder.fit(features).features)))
