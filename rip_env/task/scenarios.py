"""The scenarios, and how a run is scored."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, exceeds, maximum, minimum
from neuro.errors import InputError
from rip_env.physics.dynamics import State, wrap
from rip_env.physics.plant import DT, Plant

EPISODE_STEPS = 1000
HOLD_STEPS = 200  # the last 2 s, over which "solved" and "quiet" are judged
ARM_BAND, PENDULUM_BAND = 0.1, 0.05  # rad
TRIAL_ARM_BAND, TRIAL_PENDULUM_BAND = 0.25, 0.1  # rad; wider, since encoder steps keep a real rig moving
QUIET = 0.02  # RMS volts over the limit
RATE_RANGE = 30.0  # rad/s
MAX_START = 1000.0  # rad and rad/s
LIMIT = 1e5  # rad and rad/s. No real rig gets near it, so a simulation beyond it has diverged.

SCENARIOS = {
    "stabilize": (0.0, 0.2, 0.0, 0.0),
    "stabilize-arm": (math.pi / 2, -0.2, 0.0, 0.0),
    "swing-up": (0.0, math.pi, 0.0, 0.0),
    "swing-up-arm": (math.pi / 2, math.pi, 0.0, 0.0),
}
SCENARIO_STARTS = np.array(list(SCENARIOS.values()))
RANDOM = "random"
_RANDOM_RANGE = np.array([math.pi / 2, math.pi, 2.0, 2.0])


def random_starts(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """(count, 4) draws of the `random` scenario."""
    return rng.uniform(-1, 1, (count, 4)) * _RANDOM_RANGE


def hanging_starts(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """(count, 4) starts of hardware trials: at rest near hanging, with the arm near the centre."""
    return rng.uniform(-1, 1, (count, 4)) * [0.3, 0.1, 0, 0] + SCENARIOS["swing-up"]


def unseen_starts(count: int = 1000) -> NDArray[np.float64]:
    """The starts that reports use. Training draws from streams with other spawn keys."""
    return random_starts(np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**31,))), count)


def check_scenario(name: object) -> str:
    """The scenario's name as this project spells it."""
    spelt = str(name).strip().lower().replace("_", "-").replace("stabilise", "stabilize")
    if spelt != RANDOM and spelt not in SCENARIOS:
        raise InputError(f"unknown scenario {name!r}; choose from {', '.join([*SCENARIOS, RANDOM])}")
    return spelt


def check_state(state: ArrayLike, limit: float = MAX_START) -> NDArray[np.float64]:
    try:
        values = np.array(state, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.shape != (4,) or not np.abs(values).max() < limit:
        within = f" within ±{limit:g}" if limit < np.inf else ""
        raise InputError(
            f"the state is {state!r}; give four finite numbers{within}: "
            "arm and pendulum angles in rad, then their rates in rad/s"
        )
    return values


def start_state(start: str | ArrayLike, rng: np.random.Generator) -> NDArray[np.float64]:
    """The first state for a scenario's name, or four numbers checked."""
    if not isinstance(start, str):
        return check_state(start)
    name = check_scenario(start)
    return random_starts(rng, 1)[0] if name == RANDOM else np.array(SCENARIOS[name])


@inline
def error(x: State) -> Lanes:
    """The range-weighted distance from upright at rest. A step costs DT times this."""
    angles = abs(x.theta) + abs(wrap(x.alpha))
    return angles * (1 / math.pi) + (abs(x.theta_dot) + abs(x.alpha_dot)) * (1 / RATE_RANGE)


@inline
def step_cost(x: State) -> Lanes:
    return DT * error(x)


@inline
def in_band(x: State) -> Lanes:
    """1 within the target band, else 0."""
    return minimum(exceeds(ARM_BAND, abs(x.theta)), exceeds(PENDULUM_BAND, abs(wrap(x.alpha))))


@inline
def stray(x: State) -> Lanes:
    """Under 1 within the hardware trials' band."""
    return maximum(abs(x.theta) * (1 / TRIAL_ARM_BAND), abs(wrap(x.alpha)) * (1 / TRIAL_PENDULUM_BAND))


@inline
def energy_error(p: Plant, x: State) -> Lanes:
    """The pendulum's energy over G: 0 upright at rest, −2 hanging."""
    return (0.5 * p.B / p.G) * x.alpha_dot * x.alpha_dot + x.cos - 1.0


@inline
def shaped_error(p: Plant, x: State) -> Lanes:
    """d/(d + ½) + ½·e/(1 + e) within [0, 1.5], with d the error and e the size of the energy error.

    Under the plain error, swinging over the top for ever costs less than hanging, and traps a search.
    """
    d = error(x)
    e = abs(energy_error(p, x))
    return d / (d + 0.5) + 0.5 * e / (1.0 + e)
