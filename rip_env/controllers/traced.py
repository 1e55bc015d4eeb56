"""What the controllers whose step can be traced share: a compiled `act`, a set-point, and the dead zone's inverse."""

import functools
import math
import numbers
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.symbolic import Memory, Real, clip, is_zero, maximum, named, where
from neuro.symbolic.kernel import Kernel, MemoryRows, Trace
from rip_env.controllers import Actor
from rip_env.controllers.requirements import Requirements
from rip_env.physics.dynamics import State
from rip_env.physics.rig import Rig
from rip_env.simulation.episodes import Rule
from rip_env.simulation.linear_loop import COMMANDS, ControlLaw
from rip_env.simulation.scenarios import MAX_START, check_state

STEEPNESS = 100.0  # of the dead zone's inverse at 0, where a jump would let rounding flip the command
_CAUGHT = 0.9  # cos α
_PAUSE, _FADE_IN = 1.0, 2.5  # s from the catch until the set-point begins to act, and from then until it is whole
_TARGET, _COMMAND, _WATCHED = 4, 5, 6  # rows, after the state's


def past_commands(memory: Memory) -> Sequence[Real]:
    """The newest first."""
    return [memory[name] for name in COMMANDS]


def remember_command(memory: Memory, command: Real) -> None:
    for name, newer in reversed(list(zip(COMMANDS, [command, *past_commands(memory)], strict=False))):
        memory[name] = newer


def once_caught(memory: Memory, period: float, x: State, target: Real) -> Real:
    """The set-point that acts. A swing-up about any other than the centre would run the arm into a stop."""
    if is_zero(target):
        return target
    less = maximum(memory.waiting - period / _FADE_IN, 0.0)
    waiting = where(x.cos < 0.0, 1 + _PAUSE / _FADE_IN, where(x.cos > _CAUGHT, less, memory.waiting))
    memory.waiting = named("waiting", waiting, "After a swing-up the set-point waits, and then fades in.")
    return named("set_point", where(memory.waiting > 0.0, target * maximum(1.0 - memory.waiting, 0.0), target))


def cancel_dead_zone(command: Real, steepness: Real, size: Real, limit: float) -> Real:
    boost = named("boost", clip(steepness * command, size), "It cancels the drive's dead zone.")
    return clip(command + boost, limit)


def check_target(target: object) -> float:
    if isinstance(target, bool) or not isinstance(target, numbers.Real) or not math.fabs(target) <= MAX_START:
        raise InputError(f"the target is {target!r:.60}; give the arm's angle in rad, within ±{MAX_START:g}")
    return float(target)


class TracedController:
    """It can run whole episodes without returning to Python, and be analysed and exported."""

    rig: Rig
    uncertainty: str | None  # that of the hardware trials which it was made for
    requirements: Requirements | None = None
    swings_up = True

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return type(self).__name__

    @property
    def max_command(self) -> float:
        """The largest command that it gives, in the drive's unit."""
        required = self.requirements and self.requirements.max_command
        return min(required or math.inf, self.rig.command_limit)

    @property
    def suits_any_rig(self) -> bool:
        """Whether it needs to know nothing of its rig but the drive's limit."""
        return False

    @property
    def law(self) -> ControlLaw:
        raise NotImplementedError

    def for_ideal_drive(self) -> Self:
        """A copy that adds nothing for a dead zone."""
        raise NotImplementedError

    @property
    def target(self) -> float:
        """Where the arm should stand, in rad, once the pendulum is caught. `reset` leaves it, and it is not saved."""
        return vars(self).get("_target", 0.0)

    @target.setter
    def target(self, target: float) -> None:
        vars(self)["_target"] = check_target(target)

    @functools.cached_property
    def _stepper(self) -> "Stepper":
        return Stepper(self.law.rule, self.law.parameters[0])

    def reset(self) -> None:
        """Clear its memory. Call it before each run."""
        vars(self).pop("_stepper", None)

    def act(self, state: ArrayLike) -> float:
        """Give the command for the next period.

        Parameters
        ----------
        state : array_like of shape (4,)
            θ and α in rad, then their rates in rad/s. α may be wrapped or not.

        Returns
        -------
        float
            The command, in the drive's unit and within its limit.
        """
        return self._stepper.step(check_state(state, limit=np.inf), self.target)


class Stepper:
    """One law's compiled step, with its memory. It also keeps the `watched` fields of that."""

    def __init__(self, rule: Rule, parameters: NDArray[np.float64], watched: tuple[str, ...] = ()) -> None:
        self._arguments = rule, parameters, watched
        self._watched = slice(_WATCHED, _WATCHED + len(watched))
        kernel, rows = _step_kernel(rule, len(parameters), watched)
        self._column = np.zeros(rows)
        self._job = kernel.on(self._column[:, None], self._column[:, None], parameters.copy())

    def step(self, state: NDArray[np.float64], target: float) -> float:
        self._column[:_TARGET] = state
        self._column[_TARGET] = target
        self._job.run()
        return self._column.item(_COMMAND)

    @property
    def watched(self) -> list[float]:
        return self._column[self._watched].tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs addresses of its own."""
        return Stepper, self._arguments, self._column

    def __setstate__(self, column: NDArray[np.float64]) -> None:
        self._column[:] = column


@functools.lru_cache(64)
def _step_kernel(rule: Rule, n_parameters: int, watched: tuple[str, ...]) -> tuple[Kernel, int]:
    """And its number of rows."""
    trace, rows = Trace(np.float64), MemoryRows(_WATCHED + len(watched))
    memory, parameters = rows.memory(trace), [trace.parameter(number) for number in range(n_parameters)]
    command = rule.step(parameters, memory, State.of(*map(trace.row, range(_TARGET))), trace.row(_TARGET))
    results = dict(enumerate([command, *(memory[name] for name in watched)], start=_COMMAND))
    return Kernel(trace, results | rows.placed(memory.updates(results.values())), lanes=1), rows.size


def only_balances(controller: object) -> bool:
    return not getattr(controller, "swings_up", True)


def target_of(controller: object) -> float:
    return controller.target if isinstance(controller, TracedController) else 0.0


def for_ideal_drive(actor: Actor) -> Actor:
    return actor.for_ideal_drive() if isinstance(actor, TracedController) else actor
