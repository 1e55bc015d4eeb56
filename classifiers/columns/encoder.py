"""Features as a matrix: medians for missing numbers, and a 0/1 column for each category."""

import dataclasses
import itertools
from collections.abc import Container
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED

MAX_CELLS = 200_000_000  # rows × inputs, or rows × classes or neurons
FEWEST_CELLS = 5  # behind any category or number that a model holds, so that it gives away no one row


@dataclass(frozen=True, config=CHECKED)
class Feature:
    """Numbers if it has a median, or else categories, among which "" is the missing cell.

    Of a column that is not used, only the name is kept. Its inputs are `silent`, which is to say always 0.
    """

    name: str
    median: float | None = None
    categories: tuple[str, ...] = ()
    silent: Annotated[int, Field(ge=0, le=MAX_CELLS)] = 0

    def __post_init__(self) -> None:
        kinds = self.median is not None, bool(self.categories), bool(self.silent)
        if sum(kinds) != 1 or len(set(self.categories)) < len(self.categories):
            raise ValueError("should have either a median or distinct categories")

    @property
    def width(self) -> int:
        return len(self.categories) or self.silent or 1


@dataclass(frozen=True, config=CHECKED)
class Encoder:
    """Turns the features of a `Dataset` into a matrix of numbers.

    A missing number becomes its column's median, and each category of five rows or more gets a column of 0 and 1.
    Make one with `Encoder.fit` on the training rows, and then `transform` any rows.

    Parameters
    ----------
    features : tuple of Feature
        For each column in order, its name and either its median or its categories.

    Attributes
    ----------
    width : int
        The number of columns in the matrix.
    used : list of Feature
        The features that are read.
    places : list of range
        Each feature's columns in the matrix.
    input_names : list of str
        A name for each column of the matrix, like "height" or "soil = clay".
    """

    features: tuple[Feature, ...]

    @classmethod
    def fit(cls, features: pd.DataFrame) -> Self:
        """Learn each column's median or categories.

        Parameters
        ----------
        features : DataFrame of shape (n_rows, n_features)
            The training rows of `Dataset.features`.

        Returns
        -------
        Encoder
            A new encoder.
        """
        return cls(tuple(_learn(name, column) for name, column in features.items()))

    @property
    def width(self) -> int:
        return sum(feature.width for feature in self.features)

    @property
    def used(self) -> list[Feature]:
        return [feature for feature in self.features if not feature.silent]

    def _reading_only(self, inputs: Container[int]) -> Self:
        """With nothing but the name of each feature that has none of these inputs."""
        features = (
            feature if any(place in inputs for place in places) else Feature(feature.name, silent=feature.width)
            for feature, places in zip(self.features, self.places, strict=True)
        )
        return dataclasses.replace(self, features=tuple(features))

    @property
    def places(self) -> list[range]:
        ends = itertools.accumulate((feature.width for feature in self.features), initial=0)
        return list(itertools.starmap(range, itertools.pairwise(ends)))

    @property
    def input_names(self) -> list[str]:
        return [
            name
            for feature in self.features
            for name in [f"{feature.name} = {each or '(missing)'}" for each in feature.categories]
            or [feature.name] * feature.width
        ]

    def check_size(self, rows: int, source: str = "the table") -> None:
        """Refuse a matrix that would be too large.

        Parameters
        ----------
        rows : int
            The number of rows to encode.
        source : str, default="the table"
            The table's name in the message.

        Raises
        ------
        InputError
            If the matrix would have over 200 million cells.
        """
        if rows * self.width > MAX_CELLS:
            widest = max(self.features, key=lambda feature: feature.width)
            raise InputError(
                f"{source}: {rows:,} rows of {self.width:,} inputs are over the limit of {MAX_CELLS:,} cells; use "
                f"fewer rows, or --drop a column like {widest.name!r:.60}, which makes {widest.width:,} of the inputs"
            )

    def transform(self, features: pd.DataFrame) -> np.ndarray:
        """Encode rows as a matrix.

        Parameters
        ----------
        features : DataFrame of shape (n_rows, n_features)
            It has the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_rows, width)
            A category that was rare or absent in `fit` is 0 in all of its feature's columns.
        """
        self.check_size(len(features))
        matrix, start = np.zeros((len(features), self.width)), 0
        for feature in self.features:
            if feature.categories:
                places = pd.Index(feature.categories).get_indexer(_texts(features[feature.name]))
                matrix[places >= 0, start + places[places >= 0]] = 1
            elif not feature.silent:
                matrix[:, start] = features[feature.name].fillna(feature.median)
            start += feature.width
        return matrix


def _learn(name: str, column: pd.Series) -> Feature:
    if column.dtype.kind in "fiub":
        return Feature(name, median=float(column.median()) if column.count() >= FEWEST_CELLS else 0.0)
    counts = pd.Series(_texts(column)).value_counts()
    common = tuple(sorted(counts.index[counts >= FEWEST_CELLS]))
    varies = len(column) - counts.max() >= FEWEST_CELLS
    return Feature(name, categories=common) if common and varies else Feature(name, silent=1)


def _texts(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), "", column.to_numpy(object))
