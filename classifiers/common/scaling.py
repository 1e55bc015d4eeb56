"""Inputs brought to a common scale."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_LIMIT = 1e3  # standard deviations; a wild value at prediction cannot overflow
_BEND = 2.0  # interquartile ranges from the median, where a tail starts to be compressed


class Scaling(NamedTuple):
    """z = (x − centre) / spread; then asinh z where `compress`; then (z − mean) / scale."""

    centre: NDArray[np.float64]
    spread: NDArray[np.float64]
    compress: NDArray[np.bool_]
    mean: NDArray[np.float64]
    scale: NDArray[np.float64]

    @classmethod
    def fit(cls, X: NDArray[np.float64], compress_tails: bool) -> Self:
        columns = np.array([_fit_column(np.array(column), compress_tails) for column in X.T]).T.copy()
        return cls(columns[0], columns[1], columns[2] > 0, columns[3], columns[4])

    def __call__(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            z = np.subtract(X, self.centre, order="C")
            z /= self.spread
            np.arcsinh(z, out=z, where=self.compress)
            z -= self.mean
            z /= self.scale
        return z.clip(-_LIMIT, _LIMIT, out=z)


def _fit_column(x: NDArray[np.float64], compress_tails: bool) -> tuple[float, float, bool, float, float]:
    low, high = x.min(), x.max()
    if high - low <= 1e-14 * abs(high):  # constant but for rounding: it must count for nothing when it does change
        return low, 1.0, True, 0.0, np.finfo(float).max
    z = (x - low) / (high - low)
    if ((z == 0) | (z == 1)).all():  # two-valued: standardising would blow a rare category up
        return low, high - low, False, z.mean(), 1.0
    if not compress_tails:
        return low, high - low, False, z.mean(), z.std()
    first, centre, third = np.percentile(x, [25, 50, 75])
    spread = _BEND * (third - first if third - first > 1e-100 * (high - low) else z.std() * (high - low))
    z = np.arcsinh((x - centre) / spread)
    return centre, spread, True, z.mean(), z.std()
