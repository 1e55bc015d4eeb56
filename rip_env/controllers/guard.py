"""The guard: its faults, and its step."""

from neuro.symbolic import Memory, Real, Truth, beyond, clip, dot, equal, is_not, named, where, wrap
from rip_env.controllers.brake import braked, follow_arm, learn_drive, overruled
from rip_env.controllers.counting import MOST_COUNTED, are_angles, counted, per_period
from rip_env.controllers.limits import Limits

# In the order of their numbers, from 1.
FAULTS = {
    "ARM_LIMIT": "the arm reached its limit, or kept heading for it",
    "RUNAWAY": "the arm ran away",
    "PENDULUM_FROZEN": "the pendulum's reading is frozen",
    "ARM_FROZEN": "the arm's reading is frozen, or the arm is blocked",
    "BAD_READING": "the readings were impossible for 0.1 s",
    "REVERSED": "the arm does not follow its command: the motor or its encoder is reversed, or steps were lost",
    "SWING_UP": "the swing-up did not end",
}
_NUMBERS = {name: number for number, name in enumerate(FAULTS, start=1)}
_LARGEST_COMMAND = 1e30
_AT_REST = 1e-4  # rad/s of a stepper
_PROOF = 0.15  # of the most work that a motor can take out: so much in either direction shows its sign


def guard_step(limits: Limits, g: Memory, arm: Real, pendulum: Real, command: Real, hanging: Truth = False) -> Real:
    """The command for the drive. `hanging` drives a hanging pendulum under a controller that only balances."""
    if limits.brake:
        follow_arm(g, arm, 2 * limits.jump)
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
    found = where(is_watched, found, bad)
    fades, wanted = _wanted(limits, g, command)
    g.fault = named("fault", where(equal(g.fault, 0), found, g.fault), "The first fault stays.")

    is_on = equal(g.fault, 0)
    if limits.lifted:
        is_up = (g.started > 0) & is_not(beyond(g.pendulum, where(is_engaged, limits.up, limits.lifted)))
        note = "The controller only balances, so the drive rests until the pendulum is lifted, and again once it falls."
        is_engaged = named("is_engaged", is_up | hanging, note)
        g.engaged = where(is_engaged, 1, 0)
        is_on = is_on & is_engaged
    g.settling = where(named("is_on", is_on) & fades & equal(g.missed, 0), g.settling - 1, g.settling)
    return _drive(limits, g, is_on, wanted)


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
    if limits.is_learned:
        learn_drive(g, limits.period)
    work = named("done", g.effort * g.arm_change)
    g.work = dot([(limits.memory, g.work), (where(work < 0.0, 1.0, limits.credit), work)])
    if limits.brake:
        is_proven = g.net_work > _PROOF * _most_work(limits, g)
        g.net_work = where(is_proven, g.net_work, dot([(limits.memory, g.net_work)], work))
    return named("is_reversed", g.work < -_most_work(limits, g))


def _most_work(limits: Limits, g: Memory) -> Real:
    return limits.work * g.usual_command if limits.is_learned else limits.work


def _has_slipped(limits: Limits, g: Memory) -> Truth:
    slip = limits.memory * g.slip + g.arm_change - _sent(limits, g)
    g.slip = named("slip", slip, "A stepper's arm goes where it is sent.")
    return named("has_slipped", beyond(g.slip, limits.slip + _lag(limits, g)))


def _is_at_limit(limits: Limits, g: Memory) -> Truth:
    g.at_stop = where(beyond(g.arm, limits.near_stop), counted(g.at_stop, MOST_COUNTED), 0)
    is_there = (g.at_stop > limits.at_stop) | beyond(g.arm, limits.arm)
    if limits.brake:
        is_there = is_there | (g.overruled > limits.brake.patience)
    return named("is_at_limit", is_there)


def _runs_away(limits: Limits, g: Memory) -> Truth:
    travel = named("travelled", g.travel + g.arm_change)
    g.travel = travel - clip(travel, limits.drift)
    return named("runs_away", beyond(g.travel, limits.travel))


def _wanted(limits: Limits, g: Memory, command: Real) -> tuple[Truth, Real]:
    """Whether the last command fades, and what the drive gets if it is on."""
    note = "Through bad readings, and until the controller's rates have forgotten a jump, the last good command fades."
    fades = named("fades", (g.missed > 0) | (g.settling > 0), note)
    return fades, named("wanted", where(fades, limits.fading * g.command, _nudged(limits, g, command)))


def _drive(limits: Limits, g: Memory, is_on: Truth, wanted: Real) -> Real:
    if limits.speed:
        off = where(beyond(g.speed, _AT_REST), (-1 / limits.period) * g.speed, 0.0)
        named("braking", off, "A stepper is slowed to rest.")
        if limits.brake:
            speed = named("next_speed", g.speed + limits.period * clip(wanted, limits.command))
            wanted = overruled(limits.brake, g, is_on, False, speed, wanted, off)
        command = where(is_on, wanted, off)
    elif limits.brake:
        command = braked(limits.brake, g, is_on, _is_in_doubt(limits, g), wanted)
    else:
        command = where(is_on, wanted, 0.0)
    g.command = clip(command, limits.command)
    if limits.speed:
        g.speed = clip(g.speed + limits.period * g.command, limits.speed)
    return g.command


def _is_in_doubt(limits: Limits, g: Memory) -> Truth:
    is_named = equal(g.fault, _NUMBERS["ARM_FROZEN"]) | equal(g.fault, _NUMBERS["REVERSED"])
    seems_reversed = (g.work < -_most_work(limits, g)) | (g.net_work < -_PROOF * _most_work(limits, g))
    return named("is_in_doubt", is_named | seems_reversed, "With a wrong sign or a dead sensor, a brake would drive.")
