"""The guard: its faults, its limits on a rig, and its step."""

import math
from typing import NamedTuple, Self

from neuro.symbolic import Memory, Real, Truth, beyond, clip, dot, equal, is_not, named, routine, where, wrap
from neuro.symbolic.symbols import counting_routine
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.realism import Realism
from rip_env.simulation.task import PUSH

# In the order of their numbers, from 1.
FAULTS = {
    "ARM_LIMIT": "the arm reached its limit",
    "RUNAWAY": "the arm ran away",
    "PENDULUM_FROZEN": "the pendulum's reading is frozen",
    "ARM_FROZEN": "the arm's reading is frozen, or the arm is blocked",
    "BAD_READING": "the readings were impossible for 0.1 s",
    "REVERSED": "the arm does not follow its command: the motor or its encoder is reversed, or steps were lost",
    "SWING_UP": "the swing-up did not end",
}
_NUMBERS = {name: number for number, name in enumerate(FAULTS, start=1)}
MOST_COUNTED = 32_000  # an AVR's int has 16 bits
_LARGEST_ANGLE, _LARGEST_COMMAND = 1e5, 1e30
_AT_REST = 1e-4  # rad/s of a stepper
_LEAN = 0.05  # rad: the most that a pendulum whose reading stands still is taken to lean
_TAP = 5.0  # rad/s that a finger may add in one period
_FASTEST = 60.0  # rad/s at the first readings, where there is no earlier rate


class Limits(NamedTuple):
    """Angles are in rad, and whole numbers count periods."""

    period: float  # s
    command: float
    speed: float  # rad/s of a stepper; 0 for other drives
    arm: float  # 0 where there are no end stops
    near_stop: float
    at_stop: int  # a real arm cannot pass its stop, so staying near it counts too
    braking: float  # a stepper's stopping distance over its speed squared
    travel: float  # without stops: how far the arm may get ahead of `drift` a period
    drift: float
    jump: float  # how much a reading's change may differ from the last, at rest
    first_jump: float
    bad_readings: int  # that are ridden out
    settling: int  # until the controller's rates have forgotten a jump
    fading: float  # what is kept of the last good command after a period
    window: int
    bend: float  # how much the arm's travel may differ between two windows in which the pendulum stands still
    bend_a_radian: float  # more, for each that the pendulum is read to lean
    windows: int
    creep: float  # how far the arm may move in the later half of so many, under an upright pendulum
    arm_still: int
    sway: float  # a change of the pendulum's reading that counts, in that time
    sways: int
    push: float  # a command that must move the arm
    pushing: int
    nudging: int  # in which a nudge grows to that command
    smoothing: float
    memory: float  # what is kept of the work or the slip after a period
    credit: float  # a delay blurs the sum of the work, so gains count for so much more
    work: float  # in the command's unit times rad
    slip: float
    unseen: float  # how far a stepper may be sent before its reading changes
    lag: float  # s
    up: float
    upright: int
    swinging: int
    lifted: float  # how near upright the drive is switched on, for a controller that only balances; else 0

    @classmethod
    def of(cls, rig: Rig, rate_filter: float, swings_up: bool = True, max_command: float = math.inf) -> Self:
        """`rate_filter` is the controller's weight at the rig's period."""
        plant, period, effects = Plant.of(rig), rig.period, Realism.of(rig).effects(rig)
        arm_step, pendulum_step = (max(step, 1e-3, 3 * effects.angle_noise) for step in effects.encoder_steps)
        stop, lag, leverage = rig.hardware.arm_limit or 0.0, effects.delay_steps * period + 0.03, plant.C / plant.B
        acceleration = plant.torque_per_unit * plant.command_limit / (plant.A - plant.C * leverage)
        weight = plant.G / plant.torque_per_unit  # m g l, as a command
        stiction = rig.hardware.dead_zone + 2 * plant.arm_friction / plant.torque_per_unit
        push = max(stiction + 0.6 * weight, 0.35 * plant.command_limit)  # above any dead zone that the file may lack

        def periods(seconds: float) -> int:
            return max(round(seconds / period), 1)

        sharpest = max(1.5 * max(leverage, 1) * acceleration * period + _TAP, 1.1 * PUSH)  # rad/s added in a period
        window = periods(0.06)
        free = (_LEAN * plant.G + 2 * plant.pendulum_friction) / plant.C  # rad/s² that leave the pendulum still
        return cls(
            period=period,
            command=min(plant.command_limit, max_command),
            speed=plant.max_speed,
            arm=stop and stop + arm_step / 2,
            near_stop=stop - max(0.02 * stop, 2 * arm_step),
            at_stop=periods(0.3),
            braking=0.5 / min(plant.command_limit, max_command),
            travel=4 * math.tau,
            drift=math.pi * period,
            jump=sharpest * period + 3 * max(arm_step, pendulum_step),
            first_jump=_FASTEST * period + 3 * max(arm_step, pendulum_step),
            bad_readings=math.floor(0.1 / period + 1e-9),
            settling=1 + math.ceil(math.log(2e-3) / math.log(1 - min(max(rate_filter, period / 0.1), 0.999))),
            fading=math.exp(-period / 0.1),
            window=window,
            bend=free * (window * period) ** 2 + 2 * arm_step + 2 * pendulum_step / leverage,
            bend_a_radian=plant.G / plant.C * (window * period) ** 2,
            windows=math.floor(0.305 / (window * period)),
            creep=0.008 + 2.5 * arm_step + 0.5 * plant.pendulum_friction / plant.C,
            arm_still=periods(1.85 if plant.max_speed else 1.5),
            sway=1.5 * pendulum_step
            if plant.pendulum_friction
            else 0.3 * pendulum_step,  # a stuck one's reading may flicker
            sways=10,
            push=min(push, 0.9 * plant.command_limit),
            pushing=periods(0.25 + lag),
            nudging=periods(0.13 + lag),
            smoothing=-math.expm1(-period / lag),
            memory=math.exp(-period / 2),
            credit=3.0,
            work=3 * weight,
            slip=0.3 + 4 * arm_step,
            unseen=0.005 + 3 * max(arm_step, math.tau / getattr(rig.motor, "steps", math.inf)),
            lag=lag,
            up=0.5,
            upright=periods(1),
            swinging=min(periods(15 * plant.swing_seconds), MOST_COUNTED - 1),
            lifted=0.0 if swings_up else 0.25,
        )


@counting_routine
def counted(count: Real, most: Real) -> Real:
    """One more, up to the most."""
    return where(count < most, count + 1, most)


def per_period(change: Real, missed: Real) -> Real:
    """Of a change since the last good reading."""
    return where(missed > 0, change / (missed + 1), change)


@routine
def is_angle(x: Real) -> Truth:
    return is_not(beyond(x, _LARGEST_ANGLE))


def are_angles(arm: Real, pendulum: Real) -> tuple[Truth, Real, Real]:
    """Whether they are, and the two, with the pendulum's wrapped. Otherwise both are 0, so that no NaN spreads."""
    both = named("are_angles", is_angle(arm) & is_angle(pendulum))
    return both, named("theta", where(both, arm, 0.0)), named("alpha", wrap(where(both, pendulum, 0.0)))


def guard_step(limits: Limits, g: Memory, arm: Real, pendulum: Real, command: Real, hanging: Truth = False) -> Real:
    """The command for the drive. `hanging` drives a hanging pendulum under a controller that only balances."""
    are_numbers, arm, pendulum = are_angles(arm, pendulum)
    is_good = _accept(limits, g, are_numbers & is_not(beyond(command, _LARGEST_COMMAND)), arm, pendulum)
    g.missed = named("missed", where(is_good, 0, counted(g.missed, MOST_COUNTED)))
    g.bad_readings = where(
        is_good, where(g.bad_readings > 0, g.bad_readings - 1, 0), counted(g.bad_readings, MOST_COUNTED)
    )
    g.settling = where(are_numbers & is_not(is_good), limits.settling, g.settling)

    is_engaged = g.engaged > 0 if limits.lifted else True
    is_watched = named("is_watched", is_good & is_engaged)
    with g.only_if(is_watched):
        found = named("found", _first_fault(limits, g))
    if limits.lifted:
        with g.only_if(named("is_in_hand", is_good & is_not(is_engaged), "A hand may do anything.")):
            _forget_the_motion(limits, g)
    bad = where(g.bad_readings > limits.bad_readings, _NUMBERS["BAD_READING"], 0)
    g.fault = named("fault", where(equal(g.fault, 0), where(is_watched, found, bad), g.fault), "The first fault stays.")

    is_on = equal(g.fault, 0)
    if limits.lifted:
        is_up = (g.started > 0) & is_not(beyond(g.pendulum, where(is_engaged, limits.up, limits.lifted)))
        note = "The controller only balances, so the drive rests until the pendulum is lifted, and again once it falls."
        is_engaged = named("is_engaged", is_up | hanging, note)
        g.engaged = where(is_engaged, 1, 0)
        is_on = is_on & is_engaged
    return _drive(limits, g, named("is_on", is_on), command)


def _accept(limits: Limits, g: Memory, are_numbers: Truth, arm: Real, pendulum: Real) -> Truth:
    """Whether the rig can have moved so. If it can, these become the last good readings."""
    arm_step = named("arm_step", arm - g.arm, is_shown=False)
    pendulum_step = named("pendulum_step", wrap(pendulum - g.pendulum), is_shown=False)
    has_started = named("has_started", g.started > 0)
    arm_change = named("arm_change", where(has_started, per_period(arm_step, g.missed), 0.0))
    pendulum_change = named("pendulum_change", where(has_started, per_period(pendulum_step, g.missed), 0.0))
    usual = limits.jump + abs(g.arm_change) + abs(g.pendulum_change)
    room = named("room", where(equal(g.started, 1), limits.first_jump, usual))
    jumps = beyond(arm_change - g.arm_change, room) | beyond(pendulum_change - g.pendulum_change, room)
    is_good = named("is_good", are_numbers & is_not(named("jumps", jumps, "Whether the rig cannot have moved so.")))
    with g.only_if(is_good):
        g.started = counted(g.started, 2)
        g.arm = arm
        g.pendulum = pendulum
        g.arm_change = arm_change
        g.pendulum_change = pendulum_change
    return is_good


def _first_fault(limits: Limits, g: Memory) -> Real:
    """On good readings."""
    faults = {
        "SWING_UP": _swings_too_long(limits, g),
        "PENDULUM_FROZEN": _is_pendulum_frozen(limits, g),
        "ARM_FROZEN": _is_stepper_frozen(limits, g) if limits.speed else _is_arm_frozen(limits, g),
        "REVERSED": _has_slipped(limits, g) if limits.speed else _is_reversed(limits, g),
    }
    faults |= {"ARM_LIMIT": _is_at_limit(limits, g)} if limits.arm else {"RUNAWAY": _runs_away(limits, g)}
    found = 0
    for name, is_found in reversed(faults.items()):
        found = named("later_fault", where(is_found, _NUMBERS[name], found), is_shown=False)
    return found


def _forget_the_motion(limits: Limits, g: Memory) -> None:
    for name in ("pendulum_still", "pendulum_nudges", "windows", "arm_still", "swinging", "upright"):
        g[name] = 0
    if not limits.speed:
        g.sways = 0
        g.arm_nudges = 0
        g.pushing = 0
    g.window_arm = g.arm


def _swings_too_long(limits: Limits, g: Memory) -> Truth:
    g.upright = where(beyond(g.pendulum, limits.up), 0, counted(g.upright, limits.upright))
    g.swinging = where(equal(g.upright, limits.upright), 0, counted(g.swinging, MOST_COUNTED))
    return named("swings_too_long", g.swinging > limits.swinging)


def _moves(g: Memory, change: Real) -> Truth:
    """A first reading has no change, and counts as one."""
    return beyond(change, 0.0) | equal(g.started, 1)


def _is_pendulum_frozen(limits: Limits, g: Memory) -> Truth:
    note = "An arm that changes its speed must move the pendulum. So must one that moves at all, given time."
    moves = named("pendulum_moves", _moves(g, g.pendulum_change), note)
    still = named("periods_still", where(moves, 0, g.pendulum_still + 1))
    ends = named("window_ends", equal(still, limits.window))
    travel = named("window_travel", g.arm - g.window_arm)
    bend = limits.bend + where(g.upright > 0, limits.bend_a_radian * abs(g.pendulum), 0.0)
    bends = named("bends", ends & (g.windows > 0) & beyond(travel - g.window_travel, bend))
    g.pendulum_still = where(ends, 0, still)
    g.windows = where(ends, counted(g.windows, limits.windows), where(moves, 0, g.windows))
    g.window_arm = where(moves | ends, g.arm, g.window_arm)
    with g.only_if(ends):
        g.window_travel = travel
        g.still_arm = where(g.windows <= limits.windows // 2, g.arm, g.still_arm)  # it may have been coming to rest
    creeps = equal(g.windows, limits.windows) & (g.upright > 0) & beyond(g.arm - g.still_arm, limits.creep)
    nudges = _nudges(g, "pendulum", named("creeps", creeps), moves)
    return named("is_pendulum_frozen", bends | (nudges > limits.pushing))


def _nudges(g: Memory, joint: str, is_doubted: Truth, moves: Truth) -> Real:
    """A sound rig's reading can stand still too, so one that is doubted is nudged until it moves. Count the periods."""
    name = f"{joint}_nudges"
    g[name] = where(is_not(moves) & (is_doubted | (g[name] > 0)), counted(g[name], MOST_COUNTED), 0)
    return g[name]


def _nudged(limits: Limits, g: Memory, command: Real) -> Real:
    """The nudge starts gently, and drives the arm towards the centre."""
    count = named("nudges", g.pendulum_nudges if limits.speed else g.pendulum_nudges + g.arm_nudges)
    size = limits.push / limits.nudging**2
    return where(count > 0, command + clip(where(g.arm > 0.0, -size, size) * count * count, limits.push), command)


def _is_arm_frozen(limits: Limits, g: Memory) -> Truth:
    note = "A still arm can neither keep a swaying pendulum up, nor withstand a large command."
    moves = named("arm_moves", _moves(g, g.arm_change), note)
    sways = named("is_swaying", (g.upright > 0) & beyond(g.pendulum_change, limits.sway))
    g.arm_still = where(moves, 0, counted(g.arm_still, limits.arm_still))
    g.sways = where(moves, 0, where(sways, counted(g.sways, MOST_COUNTED), g.sways))
    g.pushing = where(moves, 0, where(beyond(g.effort, limits.push), counted(g.pushing, MOST_COUNTED), g.pushing))
    has_swayed = equal(g.arm_still, limits.arm_still) & (g.sways >= limits.sways)
    nudges = _nudges(g, "arm", has_swayed, moves)
    return named("is_arm_frozen", (nudges > limits.pushing) | (g.pushing > limits.pushing))


def _is_stepper_frozen(limits: Limits, g: Memory) -> Truth:
    moves = named("arm_moves", beyond(g.arm_change, 0.0), "A stepper's steps must show, and in time even a single one.")
    g.unseen = where(moves, 0.0, g.unseen + _sent(limits, g))
    g.arm_still = where(moves, 0, counted(g.arm_still, limits.arm_still))
    lag = _lag(limits, g)
    is_late = equal(g.arm_still, limits.arm_still) & (g.upright > 0) & beyond(g.unseen, limits.unseen / 4 + lag)
    return named("is_arm_frozen", named("is_late", is_late) | beyond(g.unseen, limits.unseen + lag))


def _sent(limits: Limits, g: Memory) -> Real:
    return named("sent", limits.period * g.speed)


def _lag(limits: Limits, g: Memory) -> Real:
    return named("lag", limits.lag * abs(g.speed))


def _is_reversed(limits: Limits, g: Memory) -> Truth:
    note = "A motor cannot take more energy out of the rig than the rig has."
    g.effort = named("effort", dot([(1 - limits.smoothing, g.effort), (limits.smoothing, g.command)]), note)
    work = named("done", g.effort * g.arm_change)
    g.work = dot([(limits.memory, g.work), (where(work < 0.0, 1.0, limits.credit), work)])
    return named("is_reversed", g.work < -limits.work)


def _has_slipped(limits: Limits, g: Memory) -> Truth:
    slip = limits.memory * g.slip + g.arm_change - _sent(limits, g)
    g.slip = named("slip", slip, "A stepper's arm goes where it is sent.")
    return named("has_slipped", beyond(g.slip, limits.slip + _lag(limits, g)))


def _is_at_limit(limits: Limits, g: Memory) -> Truth:
    g.at_stop = where(beyond(g.arm, limits.near_stop), counted(g.at_stop, MOST_COUNTED), 0)
    is_there = (g.at_stop > limits.at_stop) | beyond(g.arm, limits.arm)
    if limits.speed:
        resting = named("resting", g.arm + limits.braking * g.speed * abs(g.speed), "Where it could stop.")
        is_there = is_there | beyond(resting, limits.arm)
    return named("is_at_limit", is_there)


def _runs_away(limits: Limits, g: Memory) -> Truth:
    travel = named("travelled", g.travel + g.arm_change)
    g.travel = travel - clip(travel, limits.drift)
    return named("runs_away", beyond(g.travel, limits.travel))


def _drive(limits: Limits, g: Memory, is_on: Truth, command: Real) -> Real:
    note = "Through bad readings, and until the controller's rates have forgotten a jump, the last good command fades."
    fades = named("fades", (g.missed > 0) | (g.settling > 0), note)
    g.settling = where(is_on & equal(g.missed, 0) & (g.settling > 0), g.settling - 1, g.settling)
    off = 0.0
    if limits.speed:
        off = where(beyond(g.speed, _AT_REST), (-1 / limits.period) * g.speed, 0.0)
        named("braking", off, "A stepper is slowed to rest.")
    on = where(fades, limits.fading * g.command, _nudged(limits, g, command))
    g.command = clip(where(is_on, on, off), limits.command)
    if limits.speed:
        g.speed = clip(g.speed + limits.period * g.command, limits.speed)
    return g.command
