"""Controllers: networks, the classical ones, a user's own, and the guard. Each has `reset()` and `act(state)`."""

from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike


@runtime_checkable
class Actor(Protocol):
    def reset(self) -> None: ...
    def act(self, state: ArrayLike) -> float: ...
