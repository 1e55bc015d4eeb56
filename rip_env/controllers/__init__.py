"""Controllers: each has `reset()` and `act(state)`, which returns volts."""

from typing import Protocol, Self, runtime_checkable

from numpy.typing import ArrayLike

from rip_env.simulation.episodes import Law


@runtime_checkable
class Actor(Protocol):
    def reset(self) -> None: ...
    def act(self, state: ArrayLike) -> float: ...


@runtime_checkable
class Compiled(Actor, Protocol):
    """A controller that can run many whole episodes without returning to Python."""

    @property
    def law(self) -> Law: ...

    def for_ideal_drive(self) -> Self: ...


def for_ideal_drive(actor: Actor) -> Actor:
    return actor.for_ideal_drive() if isinstance(actor, Compiled) else actor
