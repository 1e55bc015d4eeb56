"""Controllers: each has `reset()` and `act(state)`, which returns volts."""

import math
from numbers import Real
from typing import Protocol, Self, runtime_checkable

from numpy.typing import ArrayLike

from neuro.errors import InputError
from rip_env.simulation.episodes import Law
from rip_env.simulation.scenarios import MAX_START


def check_target(target: object) -> float:
    if isinstance(target, bool) or not isinstance(target, Real) or not math.fabs(target) <= MAX_START:
        raise InputError(f"the target is {target!r:.60}; give the arm's angle in rad, within ±{MAX_START:g}")
    return float(target)


class HasTarget:
    @property
    def target(self) -> float:
        """Where the arm should stand, in rad. It may be set at any time, `reset` leaves it, and it is not saved."""
        return self.__dict__.get("_target", 0.0)

    @target.setter
    def target(self, target: float) -> None:
        self.__dict__["_target"] = check_target(target)


def target_of(controller: object) -> float:
    return controller.target if isinstance(controller, HasTarget) else 0.0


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
