"""Controllers: each has `reset()` and `act(state)`, which returns volts."""

from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike


@runtime_checkable
class Actor(Protocol):
    def reset(self) -> None: ...
    def act(self, state: ArrayLike) -> float: ...
