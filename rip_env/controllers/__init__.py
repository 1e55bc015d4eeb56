"""Controllers: each has `reset()` and `act(state)`, which returns volts."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.compiled.threads import Threads
from rip_env.physics.plant import Plant
from rip_env.simulation.scoring import Scores

BatchLaw = Callable[[NDArray[np.float64]], NDArray[np.float64]]  # from states (4, count) to volts (count,)


@runtime_checkable
class Actor(Protocol):
    def reset(self) -> None: ...
    def act(self, state: ArrayLike) -> float: ...


@runtime_checkable
class Compiled(Actor, Protocol):
    """A controller that can run many whole episodes without returning to Python."""

    def scores(self, plant: Plant, starts: NDArray[np.float64], threads: Threads) -> Scores: ...

    def batch(self, count: int) -> BatchLaw:
        """`count` copies of it, freshly reset."""
