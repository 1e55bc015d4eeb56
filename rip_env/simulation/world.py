"""Sensors, the drive and disturbances around the ideal step. Every simulation with realism inlines these two.

They work on a table with a column for each pendulum. With `effects` None, both functions compile to the ideal case.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import intp
from numba.extending import register_jitable
from numpy.typing import NDArray

from neuro.compiled.elementary import clip
from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes, exceeds, load, nearest, store, width
from rip_env.physics.dynamics import State, make_state, step, tap
from rip_env.physics.plant import Plant
from rip_env.simulation.rates import RATE_FILTER, estimate_rate


class World(NamedTuple):
    """What is drawn for each episode. A checkpoint stores these by name, so their order may change."""

    A: Any
    B: Any
    C: Any
    G: Any
    torque_per_unit: Any
    arm_damping: Any
    pendulum_damping: Any
    spring: Any
    arm_friction_slope: Any
    pendulum_friction_slope: Any
    seed: Any  # of the noise and the pushes


# The table's rows: a `World`, then rows that start at 0. Commands on their way to the drive are last, oldest first.
ROW = World(*range(len(World._fields)))
_ANGLES, _RATES, _LAST_ANGLES, _LAST_RATES, _CLOCK, _RANDOM, _DELAY_LINE = (
    len(ROW) + n for n in (0, 2, 4, 6, 8, 9, 10)
)
_PUSH = 4  # the channel of random numbers after those of the four sensors


class Effects(NamedTuple):
    encoder_step: float  # rad a count; 0 is none
    estimated_rates: bool
    angle_noise: float
    rate_noise: float
    dead_zone: float
    push_odds: float  # a step
    push_size: float
    delay_steps: int
    period: float  # s


@register_jitable
def table_rows(effects: Effects | None) -> int:
    return 0 if effects is None else _DELAY_LINE + effects.delay_steps


@inline
def _random(world: NDArray[Any], column: int, template: Lanes, channel: int) -> Lanes:
    """SplitMix64's hash of each lane's seed, step and channel: standard normal, or for _PUSH uniform in (0, 1)."""
    for lane in range(column, column + width(template)):
        z = np.uint64((np.int64(world[ROW.seed, lane]) << 36) + (np.int64(world[_CLOCK, lane]) << 3) + channel + 1)
        z *= np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        first, second = ((z >> np.uint64(32)) + 0.5) / 2.0**32, (z & np.uint64(0xFFFFFFFF)) / 2.0**32
        normal = math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)  # Box–Muller
        world[_RANDOM, lane] = first if channel == _PUSH else normal
    return load(world, _RANDOM, column, template)


@inline
def _measure(effects: Effects, world: NDArray[Any], column: int, x: State, joint: int) -> tuple[Lanes, Lanes]:
    angle, rate = x[joint], x[joint + 2]
    if effects.angle_noise:
        angle += effects.angle_noise * _random(world, column, angle, joint)
    if effects.encoder_step:
        angle = effects.encoder_step * nearest(angle * (1 / effects.encoder_step))
    if effects.estimated_rates:
        last = load(world, _LAST_ANGLES + joint, column, angle), load(world, _LAST_RATES + joint, column, angle)
        started = exceeds(load(world, _CLOCK, column, angle), 0.0)
        rate = estimate_rate(RATE_FILTER, effects.period, angle, last[0], last[1], started)
    if effects.rate_noise:
        rate += effects.rate_noise * _random(world, column, angle, joint + 2)
    store(world, _ANGLES + joint, column, angle)
    store(world, _RATES + joint, column, rate)
    return angle, rate


@inline
def observe(effects: Effects | None, world: NDArray[Any], column: int, x: State) -> State:
    """What the sensors report. Until the next `move`, a second call gives the same."""
    if effects is None:
        return x
    theta, theta_dot = _measure(effects, world, column, x, intp(0))
    alpha, alpha_dot = _measure(effects, world, column, x, intp(1))
    return make_state(theta, alpha, theta_dot, alpha_dot)


@inline
def move(plant: Plant, effects: Effects | None, world: NDArray[Any], column: int, x: State, command: Lanes) -> State:
    """One control period, after an `observe`."""
    if effects is None:
        return step(plant, x, command)

    def row(number: int) -> Any:
        return load(world, number, column, command)

    applied = clip(command, plant.command_limit)
    for number in range(len(world) - 1, _DELAY_LINE - 1, -1):
        older = row(number)
        store(world, number, column, applied)
        applied = older
    drawn = Plant(
        row(ROW.A),
        row(ROW.B),
        row(ROW.C),
        row(ROW.G),
        row(ROW.torque_per_unit),
        plant.command_limit,
        row(ROW.arm_damping),
        row(ROW.pendulum_damping),
        row(ROW.spring),
        plant.arm_friction,
        plant.pendulum_friction,
        row(ROW.arm_friction_slope),
        row(ROW.pendulum_friction_slope),
        plant.period,
        plant.substeps,
    )
    if effects.push_odds:
        # Given that the draw is under the odds, it is uniform below them.
        draw = _random(world, column, command, intp(_PUSH)) * (1 / effects.push_odds)
        x = tap(drawn, x, exceeds(1.0, draw) * effects.push_size * (2.0 * draw - 1.0))
    for number in range(4):
        store(world, _LAST_ANGLES + number, column, row(_ANGLES + number))
    store(world, _CLOCK, column, row(_CLOCK) + 1.0)
    return step(drawn, x, applied - clip(applied, effects.dead_zone))
