"""Inputs brought to a common scale."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classifiers.columns.encoder import FEWEST_CELLS

LIMIT = 1e3  # standard deviations; a wild value at prediction cannot overflow
_BEND = 2.0  # interquartile ranges from the median, where a tail starts to be compressed
_IDLE = 0.0, 1.0, True, 0.0, np.finfo(float).max, 0.0  # it holds nothing of a column, and makes 0 of any value


class Scaling(NamedTuple):
    """A gap is the median. z = (x − centre) / spread; then asinh z where `compress`; then (z − mean) / scale."""

    centre: NDArray[np.float64]
    spread: NDArray[np.float64]
    compress: NDArray[np.bool_]
    mean: NDArray[np.float64]
    scale: NDArray[np.float64]
    median: NDArray[np.float64]

    @classmethod
    def fit(cls, X: NDArray[np.float64], compress_tails: bool) -> Self:
        fitted = []
        for column in X.T:
            gaps = np.isnan(column)
            median = 0.0 if gaps.all() else np.median(column[~gaps])
            filled = np.where(gaps, median, column)
            fitted.append((*_fit_column(filled, compress_tails), median) if _varies(filled) else _IDLE)
        centre, spread, compress, *others = np.array(fitted).T.copy()
        return cls(centre, spread, compress > 0, *others)

    def __call__(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            z = np.subtract(X, self.centre, order="C")
            np.copyto(z, self.median - self.centre, where=np.isnan(z))
            z /= self.spread
            np.arcsinh(z, out=z, where=self.compress)
            z -= self.mean
            z /= self.scale
        return z.clip(-LIMIT, LIMIT, out=z)

    @property
    def is_idle(self) -> NDArray[np.bool_]:
        return self.scale == np.finfo(float).max

    def reading_only(self, inputs: list[int]) -> Self:
        is_read = np.isin(np.arange(len(self.centre)), inputs)
        return type(self)(*(np.where(is_read, part, idle) for part, idle in zip(self, _IDLE, strict=True)))

    @property
    def usual(self) -> NDArray[np.float64]:
        """The inputs that become 0. A category's is its share of the rows."""
        return self.centre + self.spread * np.where(self.compress, np.sinh(self.mean), self.mean)


def _varies(x: NDArray[np.float64]) -> bool:
    """By more than rounding, and in so many cells that its scale gives no one of them away. 0 and 1 give none away."""
    values, counts = np.unique(x, return_counts=True)
    if values[-1] - values[0] <= 1e-14 * abs(values[-1]):
        return False
    return bool(len(x) - counts.max() >= FEWEST_CELLS or values.tolist() == [0, 1])


def _fit_column(x: NDArray[np.float64], compress_tails: bool) -> tuple[float, float, bool, float, float]:
    low, high = x.min(), x.max()
    z = (x - low) / (high - low)
    if ((z == 0) | (z == 1)).all():  # two-valued: standardising would blow a rare category up
        return low, high - low, False, z.mean(), 1.0
    if not compress_tails:  # the extremes are not kept, since one row may hold them all
        return low + z.mean() * (high - low), z.std() * (high - low), False, 0.0, 1.0
    first, centre, third = np.percentile(x, [25, 50, 75])
    spread = _BEND * (third - first if third - first > 1e-100 * (high - low) else z.std() * (high - low))
    z = np.arcsinh((x - centre) / spread)
    return centre, spread, True, z.mean(), z.std()
