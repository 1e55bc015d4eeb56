"""One random stream for each pendulum, drawn from together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SEEDS = 2**24  # a world's seed is below this, so that it is exact in float32


class Streams:
    """It stands in for a Generator. The last axis of a result has each generator's own next numbers."""

    def __init__(self, generators: Sequence[np.random.Generator]) -> None:
        self._generators = generators

    def uniform(self, low: float, high: float, size: int | tuple[int, int]) -> NDArray[np.float64]:
        if isinstance(size, int):
            return low + (high - low) * np.array([each.random() for each in self._generators])
        units = np.empty(size[::-1])
        for each, row in zip(self._generators, units, strict=True):
            each.random(out=row)
        return low + (high - low) * units.T

    def integers(self, high: int, size: int) -> NDArray[np.float64]:
        """For `high` = SEEDS. A float32 has the same 24 bits as `Generator.integers` gives, at a third of the cost."""
        return high * np.array([each.random(None, np.float32) for each in self._generators])
