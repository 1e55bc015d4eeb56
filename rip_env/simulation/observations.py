"""What an agent observes and is rewarded with, read from a simulator's table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.support.callables import call_for_numbers
from neuro.support.config import choose
from rip_env.simulation import simulator as row
from rip_env.task.costs import LIMIT, RATE_RANGE

_TRIG = ("arm", "sin_pendulum", "cos_pendulum", "arm_rate", "pendulum_rate")
SIGNALS = {
    "trig": _TRIG,
    "scaled": _TRIG,
    "state": ("arm", "pendulum", "arm_rate", "pendulum_rate"),
    "angles": ("arm", "pendulum"),
}
SCALED_RANGES = np.array([np.pi, 1, 1, RATE_RANGE, RATE_RANGE])
REWARDS = ("shaped", "paper")
Reward = str | Callable[[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]], ArrayLike]
_ROWS = dict(
    zip((*_TRIG, "pendulum"), (row.ARM, row.SIN, row.COS, row.ARM_RATE, row.PENDULUM_RATE, row.WRAPPED), strict=True)
)
_FEW = 256  # pendulums, up to which one call costs less than a copy for each signal
_BOUNDS = {"sin_pendulum": 1.0, "cos_pendulum": 1.0, "pendulum": np.pi}


class Observer:
    def __init__(self, observation: str) -> None:
        self.name = choose("observation", observation, SIGNALS)
        self._rows = np.array([_ROWS[signal] for signal in SIGNALS[self.name]])

    def __call__(self, seen: NDArray[np.float64], targets: NDArray[np.float64] | None = None) -> NDArray[np.float32]:
        """A row for each column of `seen`."""
        if seen.shape[1] <= _FEW and targets is None and self.name != "scaled":
            return seen.take(self._rows, axis=0).T.astype(np.float32, order="C")
        observations = np.empty((seen.shape[1], len(self._rows)), np.float32)
        for column, number in enumerate(self._rows.tolist()):
            values = seen[number] if column or targets is None else seen[number] - targets
            observations[:, column] = (values / SCALED_RANGES[column]).clip(-1, 1) if self.name == "scaled" else values
        return observations

    def space(self) -> Space[Any]:
        high = np.float32([1 if self.name == "scaled" else _BOUNDS.get(signal, LIMIT) for signal in SIGNALS[self.name]])  # type: ignore[arg-type]
        return Box(-high, high)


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


def check_reward(reward: Reward) -> Reward:
    return reward if callable(reward) else choose("reward", reward, REWARDS)


def rewards(reward: Reward, table: NDArray[np.float64], actions: NDArray[np.float64]) -> NDArray[np.float64]:
    if not callable(reward):
        return 1 - table[row.SHAPED_ERROR] / 1.5 if reward == "shaped" else -table[row.COST]
    arguments = table[:4].T.copy(), actions.copy(), table[row.TARGET].copy()
    return call_for_numbers("reward", reward, arguments, actions.shape, finite=True)
