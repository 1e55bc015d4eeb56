"""The last few observations of each pendulum, with the actions between them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class History:
    """A row has `length` observations, oldest first, each followed by the action before it.

    An episode begins as if its first observation had lasted, under actions of 0.
    """

    def __init__(self, count: int, length: int, width: int) -> None:
        self.rows, self._length, self._frame = np.zeros((count, length * (width + 1)), np.float32), length, width + 1

    def begin(self, which: Any, observations: Floats) -> Floats:
        """Start the rows in a mask or a slice again. Returns all rows."""
        frames = self.rows.reshape(len(self.rows), self._length, self._frame)
        frames[which, :, :-1] = observations[which, None]
        frames[which, :, -1] = 0
        return self.rows.copy()

    def add(self, observations: Floats, actions: Any) -> Floats:
        rows = np.empty_like(self.rows)
        rows.ravel()[: -self._frame] = self.rows.ravel()[self._frame :]  # in one piece; what spills over is replaced
        rows[:, -self._frame : -1] = observations
        rows[:, -1] = actions
        self.rows[...] = rows
        return rows
