"""Sensors, the drive and disturbances around the ideal step. Every simulation is traced from `observe` and `move`."""

from typing import Any, NamedTuple, Self

from neuro.symbolic import (
    Memory,
    Real,
    clip,
    equal,
    floor,
    is_zero,
    maximum,
    minimum,
    nearest,
    noise,
    repeat,
    where,
    wrap,
)
from neuro.symbolic.symbols import tape_of
from rip_env.physics.backlash import Play, step_with_play
from rip_env.physics.dynamics import Pair, State, command_for, integrate, midpoint, tap
from rip_env.physics.family import as_a_rod
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.rates import estimate_rate

_PUSH, _JITTER = 4, 5  # the channels of random numbers after those of the four sensors
_CHANNELS = 8


class World(NamedTuple):
    """What is drawn for each episode."""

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
    backlash: Any
    tilt: Any
    arm_step: Any  # rad a count. These two are drawn only for the family of all rigs
    pendulum_step: Any


ROW = World(*range(len(World._fields)))  # in a table


class Load(NamedTuple):
    """What a stepper has to turn. The simulation moves its arm rigidly, so the plant has none of this."""

    max_torque: float = 0.0  # N·m; 0 never stalls
    inertia: float = 0.0  # kg·m², with the pendulum's mass at the arm's end
    damping: float = 0.0
    spring: float = 0.0
    friction: float = 0.0

    @classmethod
    def of(cls, rig: Rig, max_torque: float = 0.0) -> Self:
        arm = rig.arm
        inertia = (arm.inertia_about_axis or 0) + rig.pendulum.mass * arm.length**2
        return cls(*map(float, (max_torque, inertia, arm.damping or 0, arm.spring, arm.friction)))

    def torque(self, p: Plant, x: State, acceleration: Real) -> Real:
        loaded = p._replace(
            A=self.inertia,
            torque_per_unit=1.0,
            arm_damping=self.damping,
            spring=self.spring,
            arm_friction=self.friction,
        )
        return command_for(loaded, x, acceleration)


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
    has_play: bool
    is_tilted: bool
    is_any_rig: bool = False  # whether each world is a rig of the family, with sensors of its own
    # A search's: the midpoint rule in place of RK4, and noise that is only nearly normal. Their errors are far below
    # the rig's uncertainty.
    is_rough: bool = False


def _counter(memory: Memory, channel: int) -> Real:
    """Of one random number in this period."""
    return _CHANNELS * memory.clock + (channel + 1)


def _measure(effects: Effects, world: World, memory: Memory, x: State, joint: int) -> tuple[Real, Real]:
    normal = noise.nearly_normal if effects.is_rough else noise.normal
    sensor, angle, rate = memory.part(State._fields[joint]), x[joint], x[joint + 2]
    if effects.has_play and not joint:  # the arm's encoder is on the motor
        angle = angle + memory.play
        rate = rate + memory.play_rate
    if effects.angle_noise:
        angle = angle + effects.angle_noise * normal(world.seed, _counter(memory, joint))
    if joint:
        angle = angle + world.zero_error
    encoder_step = (world.arm_step, world.pendulum_step)[joint] if effects.is_any_rig else effects.encoder_steps[joint]
    if not is_zero(encoder_step):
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
    memory.stalled = where(abs(arm.torque(p, x, command)) > arm.max_torque, 1, memory.stalled)
    return where(memory.stalled > 0, x.theta_dot * (-1 / p.period), command)


def step(plant: Plant, x: State, command: Real) -> State:
    """One period of the ideal rig, with the command held."""
    command = clip(command, plant.command_limit)

    def substep(inner: Memory) -> None:
        integrate(plant, State.load(inner), command, plant.period / plant.substeps).store(inner)

    return State.load(repeat(plant.substeps, substep, x._asdict(), tape_of(x)))


def own_plant(plant: Plant, effects: Effects | None, world: World) -> Plant:
    """With the coefficients that were drawn for an episode."""
    if effects is None:
        return plant
    drawn = {name: value for name, value in world._asdict().items() if name in Plant._fields}
    plant = plant._replace(**drawn)._replace(tilt=world.tilt if effects.is_tilted else 0.0)
    return as_a_rod(plant) if effects.is_any_rig else plant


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
    return _integrated(plant, effects, world, memory, x, (first, second), share, seconds)


def _integrated(
    plant: Plant, effects: Effects, world: World, memory: Memory, x: State, commands: Pair, share: Real, seconds: Real
) -> State:
    """The first of the commands acts for this share of the time."""
    # The family's backlash keeps the sub-steps short and is of first order, so there RK4 would gain nothing.
    integrator = midpoint if effects.is_rough or effects.is_any_rig else integrate
    first, second = commands
    mean = second + share * (first - second)  # it has the same impulse, and the same mean delay

    def advance(inner: Memory, command: Real, h: Real) -> None:
        x = State.load(inner)
        if effects.has_play:
            play = Play(inner.play, inner.play_rate)
            x, (inner.play, inner.play_rate) = step_with_play(integrator, plant, world.backlash, x, play, command, h)
        else:
            x = integrator(plant, x, command, h)
        x.store(inner)

    def whole(inner: Memory) -> None:
        advance(inner, mean, seconds / plant.substeps)

    def piece(inner: Memory) -> None:
        """The sub-step in which the command changes is cut in two."""
        done, number = inner.done, inner.number
        inner.number += 1
        inner.done = minimum(maximum(share, number / plant.substeps), minimum(inner.number / plant.substeps, 1.0))
        advance(inner, where(share > done, first, second), (inner.done - done) * seconds)

    carried = ("play", "play_rate") if effects.has_play else ()
    start = x._asdict() | {name: memory[name] for name in carried}
    end = repeat(plant.substeps + effects.split, piece if effects.split else whole, start, tape_of(x))
    for name in carried:
        memory[name] = end[name]
    return State.load(end)
