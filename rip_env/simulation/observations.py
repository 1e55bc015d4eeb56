"""What an agent observes and is rewarded with, read from a simulator's table."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.io.callables import call_for_numbers
from neuro.io.config import choose
from rip_env.simulation import simulator as row
from rip_env.simulation.task import LIMIT, RATE_RANGE

Floats = NDArray[np.float32]


class ObservationHistory:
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


_TRIG = ("arm", "sin_pendulum", "cos_pendulum", "arm_rate", "pendulum_rate")
SIGNALS = {
    "trig": _TRIG,
    "scaled": _TRIG,
    "state": ("arm", "pendulum", "arm_rate", "pendulum_rate"),
    "angles": ("arm", "pendulum"),
    "trig-angles": _TRIG[:3],
}
SCALED_RANGES = np.array([np.pi, 1, 1, RATE_RANGE, RATE_RANGE])
REWARDS = ("shaped", "paper", "tracking")
_TRACKING_BAND = 0.2  # rad of error that halve the reward
Reward = str | Callable[[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]], ArrayLike]
Observation = str | Callable[[NDArray[np.float64]], ArrayLike]
MAX_HISTORY, _MOST_REMEMBERED = 1_000, 2**28
_ROWS = dict(
    zip((*_TRIG, "pendulum"), (row.ARM, row.SIN, row.COS, row.ARM_RATE, row.PENDULUM_RATE, row.WRAPPED), strict=True)
)
_FEW = 256  # pendulums, up to which one call costs less than a copy for each signal
_BOUNDS = {"sin_pendulum": 1.0, "cos_pendulum": 1.0, "pendulum": np.pi}


class Observer:
    """`name` is None for a function of the user's."""

    def __init__(self, observation: Observation, history: int | None = None) -> None:
        if history is not None and (isinstance(history, bool) or history not in range(1, MAX_HISTORY + 1)):
            raise InputError(f"history is {history!r:.60}; give a whole number from 1 to {MAX_HISTORY:,}, or None")
        self.observation, self.history = observation, history and int(history)
        self.name = None if callable(observation) else choose("observation", observation, SIGNALS)
        self._rows = np.array([_ROWS[signal] for signal in SIGNALS[self.name or "state"]])
        self.width = _width_of(observation) if callable(observation) else len(self._rows)

    def __call__(self, seen: NDArray[np.float64], targets: NDArray[np.float64] | None = None) -> NDArray[np.float32]:
        """A row for each column of `seen`, without the history."""
        if callable(self.observation):
            measured = seen.take(self._rows, axis=0).T.copy()
            measured[:, 0] -= 0 if targets is None else targets
            shape = len(measured), self.width
            return call_for_numbers("observation", self.observation, [measured], shape, finite=True).astype(np.float32)
        if seen.shape[1] <= _FEW and targets is None and self.name != "scaled":
            return seen.take(self._rows, axis=0).T.astype(np.float32, order="C")
        observations = np.empty((seen.shape[1], len(self._rows)), np.float32)
        for column, number in enumerate(self._rows.tolist()):
            values = seen[number] if column or targets is None else seen[number] - targets
            observations[:, column] = (values / SCALED_RANGES[column]).clip(-1, 1) if self.name == "scaled" else values
        return observations

    def new_history(self, count: int) -> ObservationHistory | None:
        if self.history and count * self.history * (self.width + 1) > _MOST_REMEMBERED:
            raise InputError(f"the histories would hold over {_MOST_REMEMBERED:,} numbers; use a shorter one")
        return ObservationHistory(count, self.history, self.width) if self.history else None

    def space(self) -> Space[Any]:
        high = [float(np.finfo(np.float32).max)] * self.width
        if self.name:
            high = [1.0 if self.name == "scaled" else _BOUNDS.get(signal, LIMIT) for signal in SIGNALS[self.name]]
        bounds = np.array([*high, 1.0] * self.history if self.history else high, np.float32)
        return Box(-bounds, bounds)


def _width_of(function: Callable[..., ArrayLike]) -> int:
    """By trying it on two pendulums."""
    shapes = []

    @functools.wraps(function)
    def tried(measured: NDArray[np.float64]) -> float:
        shapes.append(np.shape(function(measured)))
        return 0.0

    call_for_numbers("observation", tried, [np.array([[0.1, 3.0, 0.2, 0.3], [0.2, 0.1, -0.3, 0.4]])], ())
    if len(shapes[0]) != 2 or shapes[0][0] != 2 or not shapes[0][1]:
        raise InputError(
            f"the observation function turned shape (2, 4) into {shapes[0]}; return a row for each, (n, k)"
        )
    return int(shapes[0][1])


def action_space() -> Space[Any]:
    return Box(-1, 1, (1,), np.float32)


def check_actions(actions: ArrayLike, count: int) -> NDArray[np.float64]:
    """(count,) finite numbers, from an array that has only one long axis."""
    try:
        given = np.asarray(actions, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the action is {actions!r:.80}; give one number for each of {count} pendulum(s)") from None
    if given.size != count or (count > 1 and count not in given.shape):
        raise InputError(f"the action has shape {given.shape}; give one number for each pendulum, as ({count}, 1)")
    values = given.reshape(count)
    if not np.isfinite(values).all():
        raise InputError(f"an action is {values[~np.isfinite(values)][0]} (NaN or infinite); give a finite number")
    return values


def check_action(action: ArrayLike) -> float:
    """One pendulum's, clipped. The usual array takes a short cut, since a check costs as much as a step."""
    if (
        type(action) is np.ndarray
        and action.size == 1
        and action.dtype.kind == "f"
        and math.isfinite(share := action.item())
    ):
        return -1.0 if share < -1 else 1.0 if share > 1 else share
    return check_actions(action, 1).clip(-1, 1).item()


def check_reward(reward: Reward) -> Reward:
    return reward if callable(reward) else choose("reward", reward, REWARDS)


def rewards(reward: Reward, table: NDArray[np.float64], actions: Any) -> Any:
    """Of a table and its actions, or of one column and its action."""
    if reward == "shaped":
        return 1 - table[row.SHAPED_ERROR] / 1.5
    if reward == "tracking":
        error = (table[row.ARM] - table[row.TARGET]) / _TRACKING_BAND
        return (0.5 + 0.5 * table[row.COS]) / (1 + error * error)
    if not callable(reward):
        return -table[row.COST]
    columns = table.reshape(len(table), -1)
    arguments = columns[:4].T.copy(), np.array(actions, ndmin=1), columns[row.TARGET].copy()
    return call_for_numbers("reward", reward, arguments, columns.shape[1:], finite=True).reshape(table.shape[1:])
