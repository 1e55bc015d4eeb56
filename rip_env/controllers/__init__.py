"""Controllers: each has `reset()` and `act(state)`, which returns volts."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rip_env.simulation.episodes import Law

BatchLaw = Callable[[NDArray[np.float64]], NDArray[np.float64]]  # from states (4, count) to volts (count,)


@runtime_checkable
class Actor(Protocol):
    def reset(self) -> None: ...
    def act(self, state: ArrayLike) -> float: ...


@runtime_checkable
class Compiled(Actor, Protocol):
    """A controller that can run many whole episodes without returning to Python."""

    @property
    def law(self) -> Law: ...
