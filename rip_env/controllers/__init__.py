"""Controllers: each has `reset()` and `act(state)`, which returns volts."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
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


def check_batch(states: ArrayLike, count: int) -> NDArray[np.float64]:
    """A copy of `states` (4, count) for a kernel."""
    values = np.array(states, np.float64, order="C")
    if values.shape != (4, count) and (count, values.size) != (1, 4):
        raise InputError(f"the states have shape {values.shape}; give a column for each copy, as (4, {count})")
    return values.reshape(4, count)
