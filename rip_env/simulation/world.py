"""Sensors, the drive and disturbances around the ideal step. Every simulation with realism inlines these two.

A world is a table with a column for each pendulum. With `effects` None, both functions compile to the ideal case.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import intp
from numpy.typing import NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, exceeds, load, nearest, store, width
from rip_env.physics.dynamics import State, make_state, step, store_state, tap
from rip_env.physics.plant import Plant
from rip_env.simulation.rates import RATE_FILTER, estimate_rate

# The coefficients that differ from one episode to the next.
DRAWN = (
    "A",
    "B",
    "C",
    "G",
    "torque_per_volt",
    "arm_damping",
    "pendulum_damping",
    "spring",
    "arm_grip",
    "pendulum_grip",
)
# Rows. The measured state is in the first four, and volts on their way to the motor are in the last, oldest first.
LAST, CLOCK, SEED, RANDOM, PLANT = 4, 8, 9, 10, 11
DELAYED = PLANT + len(DRAWN)
_PUSH = 4  # the channel of random numbers after those of the four sensors


class Effects(NamedTuple):
    quantum: float  # rad a count; 0 is none
    estimated_rates: bool
    angle_noise: float
    rate_noise: float
    dead_zone: float
    push_odds: float  # a step
    push_size: float


@inline
def _random(world: NDArray[Any], column: int, like: Lanes, channel: int) -> Lanes:
    """SplitMix64's hash of each lane's seed, step and channel: standard normal, or for _PUSH uniform in (0, 1)."""
    for lane in range(column, column + width(like)):
        z = np.uint64((np.int64(world[SEED, lane]) << 36) + (np.int64(world[CLOCK, lane]) << 3) + channel + 1)
        z *= np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        first, second = ((z >> np.uint64(32)) + 0.5) / 2.0**32, (z & np.uint64(0xFFFFFFFF)) / 2.0**32
        normal = math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)  # Box–Muller
        world[RANDOM, lane] = first if channel == _PUSH else normal
    return load(world, RANDOM, column, like)


@inline
def _measure(effects: Effects, world: NDArray[Any], column: int, x: State, joint: int) -> tuple[Lanes, Lanes]:
    angle, rate = x[joint], x[joint + 2]
    if effects.angle_noise:
        angle += effects.angle_noise * _random(world, column, angle, joint)
    if effects.quantum:
        angle = effects.quantum * nearest(angle * (1 / effects.quantum))
    if effects.estimated_rates:
        last_angle, last_rate = load(world, LAST + joint, column, angle), load(world, LAST + joint + 2, column, angle)
        rate = estimate_rate(RATE_FILTER, angle, last_angle, last_rate, exceeds(load(world, CLOCK, column, angle), 0.0))
    if effects.rate_noise:
        rate += effects.rate_noise * _random(world, column, angle, joint + 2)
    return angle, rate


@inline
def observe(effects: Effects | None, world: NDArray[Any], column: int, x: State) -> State:
    """What the sensors report. Until the next `move`, a second call gives the same."""
    if effects is None:
        return x
    theta, theta_dot = _measure(effects, world, column, x, intp(0))
    alpha, alpha_dot = _measure(effects, world, column, x, intp(1))
    seen = make_state(theta, alpha, theta_dot, alpha_dot)
    store_state(world, column, seen)
    return seen


@inline
def move(plant: Plant, effects: Effects | None, world: NDArray[Any], column: int, x: State, volts: Lanes) -> State:
    """One control period, after an `observe`."""
    if effects is None:
        return step(plant, x, volts)

    def row(number: int) -> Any:
        return load(world, number, column, volts)

    applied = clip(volts, plant.max_voltage)
    for number in range(len(world) - 1, DELAYED - 1, -1):
        older = row(number)
        store(world, number, column, applied)
        applied = older
    own = Plant(
        row(PLANT),
        row(PLANT + 1),
        row(PLANT + 2),
        row(PLANT + 3),
        row(PLANT + 4),
        plant.max_voltage,
        row(PLANT + 5),
        row(PLANT + 6),
        row(PLANT + 7),
        plant.arm_friction,
        plant.pendulum_friction,
        row(PLANT + 8),
        row(PLANT + 9),
        plant.substeps,
    )
    if effects.push_odds:
        # Given that the draw is under the odds, it is uniform below them.
        draw = _random(world, column, volts, intp(_PUSH)) * (1 / effects.push_odds)
        x = tap(own, x, exceeds(1.0, draw) * effects.push_size * (2.0 * draw - 1.0))
    for number in range(4):
        store(world, LAST + number, column, row(number))
    store(world, CLOCK, column, row(CLOCK) + 1.0)
    return step(own, x, applied - clip(applied, effects.dead_zone))
