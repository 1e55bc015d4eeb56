"""Features as a matrix: medians for missing numbers, and a 0/1 column for each category."""

import itertools
from typing import Self

import numpy as np
import pandas as pd
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED

MAX_CELLS = 200_000_000  # rows × inputs, or rows × classes or neurons


@dataclass(frozen=True, config=CHECKED)
class Feature:
    """Numbers if it has a median, or else categories, among which "" is the missing cell."""

    name: str
    median: float | None = None
    categories: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.median is None) != bool(self.categories) or len(set(self.categories)) < len(self.categories):
            raise ValueError("should have either a median or distinct categories")

    @property
    def width(self) -> int:
        return len(self.categories) or 1


@dataclass(frozen=True, config=CHECKED)
class Encoder:
    """Turns the features of a `Dataset` into a matrix of numbers.

    A missing number becomes its column's median, and each category gets a column of 0 and 1. Make one with
    `Encoder.fit` on the training rows, and then `transform` any rows.

    Parameters
    ----------
    features : tuple of Feature
        For each column in order, its name and either its median or its categories.

    Attributes
    ----------
    width : int
        The number of columns in the matrix.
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
    def places(self) -> list[range]:
        ends = itertools.accumulate((feature.width for feature in self.features), initial=0)
        return list(itertools.starmap(range, itertools.pairwise(ends)))

    @property
    def input_names(self) -> list[str]:
        return [
            name
            for feature in self.features
            for name in [f"{feature.name} = {each or '(missing)'}" for each in feature.categories] or [feature.name]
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
            A category that `fit` did not see is 0 in all of its feature's columns.
        """
        self.check_size(len(features))
        matrix, start = np.zeros((len(features), self.width)), 0
        for feature in self.features:
            column = features[feature.name]
            if feature.categories:
                places = pd.Index(feature.categories).get_indexer(_texts(column))
                matrix[places >= 0, start + places[places >= 0]] = 1
            else:
                matrix[:, start] = column.fillna(feature.median)
            start += feature.width
        return matrix


def _learn(name: str, column: pd.Series) -> Feature:
    if column.dtype.kind in "fiub":
        return Feature(name, median=float(column.median()) if column.count() else 0.0)
    return Feature(name, categories=tuple(sorted(set(_texts(column)))))


def _texts(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), "", column.to_numpy(object))
