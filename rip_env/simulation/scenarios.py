"""The starts: four named scenarios, and random draws."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError

MAX_START = 1000.0  # rad and rad/s

SCENARIOS = {
    "stabilize": (0.0, 0.2, 0.0, 0.0),
    "stabilize-arm": (math.pi / 2, -0.2, 0.0, 0.0),
    "swing-up": (0.0, math.pi, 0.0, 0.0),
    "swing-up-arm": (math.pi / 2, math.pi, 0.0, 0.0),
}
BALANCING = ("stabilize", "stabilize-arm")
SCENARIO_STARTS = np.array(list(SCENARIOS.values()))
NEAR_HANGING = 0.0, np.pi - 0.05, 0.0, 0.0  # as a real pendulum hangs, a little off the bottom
RANDOM = "random"
RANDOM_RANGE = np.array([math.pi / 2, math.pi, 2.0, 2.0])
_BY_HAND = np.array([0.3, 0.1, 0.0, 0.0])  # how near a hand puts it, at rest
# The middle of each kind of random start, and how far either side of that it may lie.
RANDOM_SCENARIOS = {
    RANDOM: (np.zeros(4), RANDOM_RANGE),
    "near-upright": (np.zeros(4), _BY_HAND),
    "near-hanging": (np.array(SCENARIOS["swing-up"]), _BY_HAND),
}


def random_starts(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """(count, 4) draws of the `random` scenario."""
    return rng.uniform(-1, 1, (count, 4)) * RANDOM_RANGE


def hanging_starts(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """(count, 4) starts of hardware trials: at rest near hanging, with the arm near the centre."""
    return rng.uniform(-1, 1, (count, 4)) * _BY_HAND + SCENARIOS["swing-up"]


def upright_starts(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """The same for a controller that only balances, to which the pendulum is lifted by hand."""
    return hanging_starts(rng, count) - SCENARIOS["swing-up"]


def unseen_starts(count: int = 1000, seed: int = 0) -> NDArray[np.float64]:
    """The starts that reports use. Training draws from streams with other spawn keys."""
    return random_starts(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2**31,))), count)


def check_scenario(name: object) -> str:
    """The scenario's name as this project spells it."""
    spelt = str(name).strip().lower().replace("_", "-").replace("stabilise", "stabilize")
    if spelt not in SCENARIOS | RANDOM_SCENARIOS:
        raise InputError(f"unknown scenario {name!r}; choose from {', '.join([*SCENARIOS, *RANDOM_SCENARIOS])}")
    return spelt


def check_state(state: ArrayLike, limit: float = MAX_START, rows: int | None = None) -> NDArray[np.float64]:
    """Four numbers. With `rows`, one state or one for each row, as (rows, 4)."""
    try:
        values = np.array(state, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape not in ((4,), (rows, 4)) or not np.abs(values).max() < limit:
        within = f" within ±{limit:g}" if limit < np.inf else ""
        many = f", or an array of shape ({rows}, 4)" if rows and rows > 1 else ""
        raise InputError(
            f"the state is {state!r:.200}; give four finite numbers{within}: "
            f"arm and pendulum angles in rad, then their rates in rad/s{many}"
        )
    return values if rows is None else np.broadcast_to(values, (rows, 4))


def check_start(start: str | ArrayLike) -> str | NDArray[np.float64]:
    return check_scenario(start) if isinstance(start, str) else check_state(start)
