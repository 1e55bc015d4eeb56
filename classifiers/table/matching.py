"""A new table's columns and categories, matched to those that a model was fitted on."""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from classifiers.table.encoder import Encoder, Feature
from classifiers.table.features import not_a_number_error, read_categories
from classifiers.table.spelling import fold
from neuro.errors import InputError
from neuro.support.tables.numbers import MISSING, parse_numbers
from neuro.support.tables.table import Table, listing


def match_features(
    table: Table, encoder: Encoder, decimal: str | None, missing: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """What `encoder.transform` takes, and notes on what the model has not seen."""
    features, notes = {}, list(table.notes)
    for feature, name in zip(encoder.features, _find_columns(table, encoder), strict=True):
        if feature.categories:
            column = _respell(read_categories(table, name, missing), feature)
            if (unseen := (column.notna() & ~column.isin(feature.categories)).to_numpy()).any():
                notes.append(f"{table.describe(name, unseen)}, a category that the model has not seen and ignores.")
        else:
            values, words = parse_numbers(table, name, decimal, MISSING.union(missing))
            if words.any():
                raise not_a_number_error(table, name, words)
            column = pd.Series(values, table.cells.index)
        if not column.count():
            notes.append(f"Warning: column {name!r:.60} has no values.")
        features[feature.name] = column
    return pd.DataFrame(features), notes


def _find_columns(table: Table, encoder: Encoder) -> list[str]:
    wanted = [feature.name for feature in encoder.features]
    found = {name: table.find(name) for name in wanted if table.has(name)}
    uses = Counter(found.values())  # a column x does not also stand in for X
    if lacking := [name for name in wanted if name not in found or (found[name] != name and uses[found[name]] > 1)]:
        raise InputError(
            f"{table.source}: the model needs the column{'s' * (len(lacking) > 1)} {listing(lacking)}; add or rename "
            f"to match. The table has {listing(table.names, 20)}"
        )
    return list(found.values())


def _respell(column: pd.Series, feature: Feature) -> pd.Series:
    """An unseen spelling of exactly one known category is that category, as when a spreadsheet turns 01 into 1."""
    known = {fold(text): text for text in feature.categories if text}
    uses = Counter(fold(text) for text in feature.categories if text)
    spelling = {text: known[fold(text)] if uses[fold(text)] == 1 else text for text in column.cat.categories}
    return column.astype(object).map(spelling).astype(object)
