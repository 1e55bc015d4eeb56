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
from neuro.compiled.lanes import Lanes, exceeds, fill, floor, is_single, load, maximum, minimum, nearest, store, width
from rip_env.physics.dynamics import State, command_for, integrate, make_state, midpoint, step, tap
from rip_env.physics.plant import Plant
from rip_env.simulation.rates import estimate_rate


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
    arm_friction: Any
    dead_zone: Any
    delay: Any  # in periods
    zero_error: Any  # rad, in the pendulum's reading
    seed: Any  # of the noise, the pushes and the jitter


# The table's rows: a `World`, then rows that start at 0. Earlier commands are last, the newest first.
ROW = World(*range(len(World._fields)))
_ANGLES, _RATES, _LAST_ANGLES, _LAST_RATES = range(len(ROW), len(ROW) + 8, 2)
_CLOCK, _LATENESS, _RANDOM, _STALLED, _DELAY_LINE = range(len(ROW) + 8, len(ROW) + 13)
_PUSH, _JITTER = 4, 5  # the channels of random numbers after those of the four sensors


class Load(NamedTuple):
    """What a stepper has to turn. The simulation moves its arm rigidly, so the plant has none of this."""

    max_torque: float = 0.0  # N·m; 0 never stalls
    inertia: float = 0.0  # kg·m², with the pendulum's mass at the arm's end
    damping: float = 0.0
    spring: float = 0.0
    friction: float = 0.0


class Effects(NamedTuple):
    """What is the same for every pendulum."""

    encoder_steps: tuple[float, float]  # rad a count, of the arm and the pendulum; 0 is none
    rate_filter: float  # 0 gives the true rates
    angle_noise: float
    rate_noise: float
    push_odds: float  # a step
    push_size: float
    jitter: float  # s
    delay_steps: int  # the longest delay, rounded up
    split: bool  # whether the command changes at its exact time within a period
    period: float  # s
    load: Load


@register_jitable
def table_rows(effects: Effects | None) -> int:
    return 0 if effects is None else _DELAY_LINE + effects.delay_steps


@inline
def _byte(bits: np.uint64, shift: int) -> np.int32:
    return np.int32((bits >> np.uint64(shift)) & np.uint64(255))


@inline
def _random(world: NDArray[Any], column: int, template: Lanes, channel: int) -> Lanes:
    """SplitMix64's hash of each lane's seed, step and channel: standard normal, or uniform from _PUSH on."""
    for lane in range(column, column + width(template)):
        z = np.uint64((np.int64(world[ROW.seed, lane]) << 36) + (np.int64(world[_CLOCK, lane]) << 3) + channel + 1)
        z *= np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        first, second = ((z >> np.uint64(32)) + 0.5) / 2.0**32, (z & np.uint64(0xFFFFFFFF)) / 2.0**32
        if is_single(template):  # a search has no time for logarithms, and four uniform bytes are near enough
            normal: Any = (_byte(z, 0) + _byte(z, 8) + _byte(z, 16) + _byte(z, 24) - 510) * (1 / 147.8)
        else:
            normal = math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)  # Box–Muller
        world[_RANDOM, lane] = first if channel >= _PUSH else normal
    return load(world, _RANDOM, column, template)


@inline
def _measure(effects: Effects, world: NDArray[Any], column: int, x: State, joint: int) -> tuple[Lanes, Lanes]:
    angle, rate = x[joint], x[joint + 2]
    if effects.angle_noise:
        angle += effects.angle_noise * _random(world, column, angle, joint)
    if joint:
        angle += load(world, ROW.zero_error, column, angle)
    encoder_step = effects.encoder_steps[joint]
    if encoder_step:
        angle = encoder_step * nearest(angle * (1 / encoder_step))
    if effects.rate_filter:
        last = load(world, _LAST_ANGLES + joint, column, angle), load(world, _LAST_RATES + joint, column, angle)
        started = exceeds(load(world, _CLOCK, column, angle), 0.0)
        rate = estimate_rate(effects.rate_filter, effects.period, angle, last[0], last[1], started)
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
def _delayed(effects: Effects, world: NDArray[Any], column: int, command: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Queue a command. Returns the two that act in this period, less the dead zone, and the first one's share of it."""
    delay, dead_zone = load(world, ROW.delay, column, command), load(world, ROW.dead_zone, column, command)
    command -= clip(command, dead_zone)
    whole, chosen = floor(delay), exceeds(1.0, delay)
    first, second = fill(command, 0.0), chosen * command
    for age in range(1, effects.delay_steps + 1):
        older = load(world, _DELAY_LINE + age - 1, column, command)
        store(world, _DELAY_LINE + age - 1, column, command)
        first += chosen * older
        command, chosen = older, exceeds(0.5, abs(whole - age))
        second += chosen * older
    return first, second, delay - whole


@inline
def _unless_stalled(arm: Load, p: Plant, stalled: Lanes, x: State, command: Lanes) -> tuple[Lanes, Lanes]:
    """A stepper that lacks the torque for a command loses step, and stands still for the rest of the episode."""
    turned = Plant(
        arm.inertia, p.B, p.C, p.G, 1.0, 0.0, arm.damping, p.pendulum_damping, arm.spring, arm.friction, *p[10:]
    )
    stalled = maximum(stalled, exceeds(abs(command_for(turned, x, command)), arm.max_torque))
    return stalled, command - stalled * (command + x.theta_dot * (1 / p.period))


@inline
def move(plant: Plant, effects: Effects | None, world: NDArray[Any], column: int, x: State, command: Lanes) -> State:
    """One control period, after an `observe`."""
    if effects is None:
        return step(plant, x, command)

    def row(number: int) -> Any:
        return load(world, number, column, command)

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
        row(ROW.arm_friction),
        plant.pendulum_friction,
        plant.sticks,
        plant.max_speed,
        plant.period,
        plant.substeps,
    )
    if effects.push_odds:
        # Given that the draw is under the odds, it is uniform below them.
        draw = _random(world, column, command, intp(_PUSH)) * (1 / effects.push_odds)
        x = tap(drawn, x, exceeds(1.0, draw) * effects.push_size * (2.0 * draw - 1.0))
    seconds = fill(command, plant.period)
    if effects.jitter:  # each tick is off its own schedule, so the errors do not add up
        lateness = effects.jitter * (2.0 * _random(world, column, command, intp(_JITTER)) - 1.0)
        seconds += lateness - row(_LATENESS)
        store(world, _LATENESS, column, lateness)
    for number in range(4):
        store(world, _LAST_ANGLES + number, column, row(_ANGLES + number))
    store(world, _CLOCK, column, row(_CLOCK) + 1.0)
    first, second, share = _delayed(effects, world, column, clip(command, plant.command_limit))
    if effects.load.max_torque:
        stalled, first = _unless_stalled(effects.load, drawn, row(_STALLED), x, first)
        stalled, second = _unless_stalled(effects.load, drawn, stalled, x, second)
        store(world, _STALLED, column, stalled)
    held, done = second + share * (first - second), fill(share, 0.0)  # the mean has the same impulse and mean delay
    for part in range(plant.substeps + effects.split):
        h = seconds / plant.substeps
        if effects.split:  # the sub-step in which the command changes is cut in two
            until = minimum(maximum(share, part / plant.substeps), min((part + 1) / plant.substeps, 1.0))
            early = exceeds(share, done)
            held, h, done = early * first + (1.0 - early) * second, (until - done) * seconds, until
        # Only a search runs in float32. There the integrator's error is far below that of the rig.
        x = midpoint(drawn, x, held, h) if is_single(h) else integrate(drawn, x, held, h)
    return x
