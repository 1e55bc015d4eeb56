"""What an agent observes and is rewarded with, read from a simulator's table."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.support.config import choose
from rip_env.simulation.simulator import ARM, ARM_RATE, COS, COST, PENDULUM_RATE, SHAPED_ERROR, SIN, WRAPPED
from rip_env.task.costs import LIMIT

OBSERVATIONS = {
    "trig": (ARM, SIN, COS, ARM_RATE, PENDULUM_RATE),
    "state": (ARM, WRAPPED, ARM_RATE, PENDULUM_RATE),
    "angles": (ARM, WRAPPED),
}
REWARDS = ("shaped", "paper")
_BOUNDS = {SIN: 1.0, COS: 1.0, WRAPPED: np.pi}


def observation_rows(observation: str) -> NDArray[np.int64]:
    return np.array(OBSERVATIONS[choose("observation", observation, OBSERVATIONS)])


def observation_space(rows: NDArray[np.int64]) -> Space[Any]:
    high = np.array([_BOUNDS.get(row, LIMIT) for row in rows], np.float32)
    return Box(-high, high)


def action_space() -> Space[Any]:
    return Box(-1, 1, (1,), np.float32)


def check_actions(actions: ArrayLike, count: int) -> NDArray[np.float64]:
    """(count,) finite numbers."""
    try:
        values = np.asarray(actions, np.float64).reshape(count)
    except (TypeError, ValueError):
        raise InputError(f"the action is {actions!r:.80}; give one number for each of {count} pendulum(s)") from None
    if not np.isfinite(values).all():
        raise InputError(f"an action is {values[~np.isfinite(values)][0]} (NaN or infinite); give a finite number")
    return values


def rewards(reward: str, table: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 - table[SHAPED_ERROR] / 1.5 if reward == "shaped" else -table[COST]
