"""Rows laid out for compiled code: in cache-sized tiles, with a row in each SIMD lane."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from classifiers.common.rows import Rows

WIDTH = 32  # lanes


def tile(X: NDArray[Any], dtype: DTypeLike, most_rows: int = 256, width: int = WIDTH) -> NDArray[Any]:
    """(rows, columns) as (tiles, columns, rows a tile), padded with zeros to whole lanes."""
    count = math.ceil(len(X) / most_rows)
    size = width * math.ceil(len(X) / max(count, 1) / width)
    tiles = np.zeros((count, X.shape[1], size), dtype)
    for index, block in enumerate(tiles):
        rows = X[index * size : (index + 1) * size]
        block[:, : len(rows)] = rows.T
    return tiles


def one_hot(y: NDArray[np.intp], n_classes: int) -> NDArray[np.bool_]:
    return y[:, None] == np.arange(n_classes)


class Tiles(NamedTuple):
    """Labelled rows in float32. Padding is the rows whose targets are all 0."""

    inputs: NDArray[np.float32]  # (tiles, inputs and a bias of 1, rows)
    targets: NDArray[np.float32]  # (tiles, classes, rows), the classes' shares times the row's weight
    n_rows: int

    @classmethod
    def of(
        cls, X: NDArray[np.float64], y: NDArray[np.intp], n_classes: int, width: int = WIDTH, weights: Any = 1.0
    ) -> Self:
        return cls.of_targets(X, one_hot(y, n_classes) * np.reshape(weights, (-1, 1)).astype(np.float32), width)

    @classmethod
    def of_targets(cls, X: NDArray[np.float64], targets: NDArray[Any], width: int = WIDTH) -> Self:
        inputs = np.hstack([X, np.ones((len(X), 1))], dtype=np.float32)
        return cls(tile(inputs, np.float32, width=width), tile(targets, np.float32, width=width), len(X))

    @classmethod
    def of_rows(cls, rows: Rows, width: int = WIDTH) -> Self:
        return cls.of(rows.X, rows.y, rows.n_classes, width, rows.weights)
