"""Sensors, the drive and disturbances around the ideal step. Every simulation is traced from `observe` and `move`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from neuro.symbolic import Memory, Real, clip, equal, floor, maximum, minimum, nearest, noise, repeat, where, wrap
from neuro.symbolic.symbols import tape_of
from rip_env.physics.dynamics import State, command_for, integrate, midpoint, tap
from rip_env.physics.plant import Plant
from rip_env.simulation.rates import estimate_rate

_PUSH, _JITTER = 4, 5  # the channels of random numbers after those of the four sensors
_CHANNELS = 8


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


ROW = World(*range(len(World._fields)))  # in a table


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
    # A search's: the midpoint rule in place of RK4, and noise that is only nearly normal. Their errors are far below
    # the rig's uncertainty.
    is_rough: bool = False


def _counter(memory: Memory, channel: int) -> Real:
    """Of one random number in this period."""
    return _CHANNELS * memory.clock + (channel + 1)


def _measure(effects: Effects, world: World, memory: Memory, x: State, joint: int) -> tuple[Real, Real]:
    normal = noise.nearly_normal if effects.is_rough else noise.normal
    sensor, angle, rate = memory.part(State._fields[joint]), x[joint], x[joint + 2]
    if effects.angle_noise:
        angle = angle + effects.angle_noise * normal(world.seed, _counter(memory, joint))
    if joint:
        angle = angle + world.zero_error
    if encoder_step := effects.encoder_steps[joint]:
        angle = encoder_step * nearest(angle * (1 / encoder_step))
    if effects.rate_filter:
        estimate = estimate_rate(effects.rate_filter, effects.period, wrap(angle - sensor.last_angle), sensor.last_rate)
        rate = where(memory.clock > 0, estimate, 0.0)
    if effects.rate_noise:
        rate = rate + effects.rate_noise * normal(world.seed, _counter(memory, joint + 2))
    sensor.angle = angle
    sensor.rate = rate
    return angle, rate


def observe(effects: Effects | None, world: World, memory: Memory, x: State) -> State:
    """What the sensors report. Until the next `move`, a second call gives the same."""
    if effects is None:
        return x
    theta, theta_dot = _measure(effects, world, memory, x, 0)
    alpha, alpha_dot = _measure(effects, world, memory, x, 1)
    return State.of(theta, alpha, theta_dot, alpha_dot)


def _delayed(effects: Effects, world: World, memory: Memory, command: Real) -> tuple[Real, Real, Real]:
    """Queue a command. Returns the two that act in this period, less the dead zone, and the first one's share of it."""
    names = [f"sent_{age}" for age in range(1, effects.delay_steps + 1)]
    sent = [command - clip(command, world.dead_zone), *(memory[name] for name in names)]  # by age
    for name, newer in zip(names, sent, strict=False):
        memory[name] = newer
    whole = floor(world.delay)
    first = second = sent[-1]
    for age in range(effects.delay_steps):
        first = where(equal(whole, age), sent[age + 1], first)
        second = where(equal(whole, age), sent[age], second)
    return first, second, world.delay - whole


def _unless_stalled(arm: Load, p: Plant, memory: Memory, x: State, command: Real) -> Real:
    """A stepper that lacks the torque for a command loses step, and stands still for the rest of the episode."""
    loaded = p._replace(
        A=arm.inertia, torque_per_unit=1.0, arm_damping=arm.damping, spring=arm.spring, arm_friction=arm.friction
    )
    memory.stalled = where(abs(command_for(loaded, x, command)) > arm.max_torque, 1, memory.stalled)
    return where(memory.stalled > 0, x.theta_dot * (-1 / p.period), command)


def _substeps(count: int, x: State, substep: Callable[[State, Memory], State]) -> State:
    def body(memory: Memory) -> None:
        substep(State.load(memory), memory).store(memory)

    return State.load(repeat(count, body, x._asdict(), tape_of(x)))


def step(plant: Plant, x: State, command: Real) -> State:
    """One period of the ideal rig, with the command held."""
    command = clip(command, plant.command_limit)
    return _substeps(plant.substeps, x, lambda x, _: integrate(plant, x, command, plant.period / plant.substeps))


def own_plant(plant: Plant, effects: Effects | None, world: World) -> Plant:
    """With the coefficients that were drawn for an episode."""
    drawn = {name: value for name, value in world._asdict().items() if name in Plant._fields}
    return plant._replace(**drawn) if effects else plant


def move(plant: Plant, effects: Effects | None, world: World, memory: Memory, x: State, command: Real) -> State:
    """One control period, after an `observe`."""
    if effects is None:
        return step(plant, x, command)
    plant = own_plant(plant, effects, world)
    if effects.push_odds:
        # Given that the draw is under the odds, it is uniform below them.
        draw = noise.uniform(world.seed, _counter(memory, _PUSH)) * (1 / effects.push_odds)
        x = tap(plant, x, where(draw < 1.0, effects.push_size * (2.0 * draw - 1.0), 0.0))
    seconds = plant.period
    if effects.jitter:  # each tick is off its own schedule, so the errors do not add up
        lateness = effects.jitter * (2.0 * noise.uniform(world.seed, _counter(memory, _JITTER)) - 1.0)
        seconds = seconds + (lateness - memory.lateness)
        memory.lateness = lateness
    for sensor in map(memory.part, State._fields[:2]):
        sensor.last_angle = sensor.angle
        sensor.last_rate = sensor.rate
    memory.clock += 1
    first, second, share = _delayed(effects, world, memory, clip(command, plant.command_limit))
    if effects.load.max_torque:
        first = _unless_stalled(effects.load, plant, memory, x, first)
        second = _unless_stalled(effects.load, plant, memory, x, second)
    integrator = midpoint if effects.is_rough else integrate
    if not effects.split:
        mean = second + share * (first - second)  # it has the same impulse, and the same mean delay
        return _substeps(plant.substeps, x, lambda x, _: integrator(plant, x, mean, seconds / plant.substeps))

    def piece(x: State, progress: Memory) -> State:
        """The sub-step in which the command changes is cut in two."""
        done, number = progress.done, progress.number
        progress.number += 1
        progress.done = minimum(maximum(share, number / plant.substeps), minimum(progress.number / plant.substeps, 1.0))
        return integrator(plant, x, where(share > done, first, second), (progress.done - done) * seconds)

    return _substeps(plant.substeps + 1, x, piece)
