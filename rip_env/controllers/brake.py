"""The guard's brake, which keeps the arm from running into an end stop."""

import math
from typing import NamedTuple, Self

from neuro.symbolic import Memory, Real, Truth, beyond, clip, dot, equal, is_not, maximum, named, routine, where
from rip_env.controllers.counting import MOST_COUNTED, counted, is_angle
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_PERIOD, Rig

# A sound controller turns the arm late, and an early brake would drop its pendulum. So only for a command that has
# kept its sign for long is the motor taken to be weak, and the pendulum to drag the arm on.
_STUCK = 2.6  # that long, in times of falling. It is half as long for a command that does not change at all
_WEAKEST = 0.7  # the share of its stated deceleration
_DRAGGING = 3.5  # times of falling, times the coupling of the two joints
_SLOW = 1.0  # rad/s, at which an arm needs no brake
_CALM, _LONGEST = 0.6, 3.0  # s: once the drive is off, the brake ends after so long a calm, and at the latest
_PATIENCE = 1.5  # swings for which a controller may be overruled. A sound one gives its catch up by then
# For a rig that is not known, in s: the patience, the latency, and the time constant with which the arm is stopped.
_ANY_PATIENCE, _ANY_LATENCY, _ANY_STOPPING = 1.5, 0.035, 0.04
_ANY_STUCK, _ANY_COASTING = 0.44, 0.15  # s: a command then seems stuck, and the pendulum may drag the arm so long
_ANY_BRAKING = 0.5, 1.15  # the way to rest in units of speed² / acceleration, and that for a stuck command
_REMEMBERED, _SMOOTHED = 20.0, 0.025  # s, for which the drive's strength is kept, and over which it is measured
_MOST_STOPPING = 1.5  # times the usual command
_LEAST_AGILITY = 10.0  # rad/s²
_TRUSTED = 3  # readings of the arm in a row


class Brake(NamedTuple):
    """A DC motor's speeds are in rad a period, and a stepper's in rad/s."""

    stop: float  # rad
    coasting: float  # the way until a new command acts, over the speed
    braking: float  # the way from there to rest, over the speed squared
    patience: int
    most_coasting: float = 0.0  # for a command that seems stuck
    most_braking: float = 0.0
    stuck: int = 0
    momentum: float = 0.0  # the speed that a command has yet to add
    gain: float = 0.0  # the command that stops a speed
    slow: float = 0.0
    calm: int = 0
    longest: int = 0
    is_learned: bool = False

    @classmethod
    def of(cls, rig: Rig, command: float, stop: float) -> Self:
        """For commands of up to `command`."""
        plant, period = Plant.of(rig), rig.period
        # A real rig may be later than its file, as a trial's is.
        latency = rig.delay + period + min(period, DEFAULT_PERIOD)
        patience = round(_PATIENCE * plant.swing_seconds / period)
        if plant.max_speed:
            return cls(stop, latency + 0.5 * min(period, DEFAULT_PERIOD), 0.5 / command, patience)
        torque = plant.torque_per_unit * max(command - rig.hardware.dead_zone, 0.1 * command)
        lightest = plant.lightest
        lasting = latency / (1 + 0.5 * latency * plant.arm_damping / lightest)  # s; back-EMF cuts an acceleration short
        momentum = plant.torque_per_unit / lightest * lasting * period
        braking = 0.5 * plant.A / torque / period**2
        falling = math.sqrt(plant.B / plant.G)  # s
        dragging = falling * plant.C / plant.A
        return cls(
            stop=stop,
            patience=patience,
            coasting=latency / period,
            most_coasting=(latency + _DRAGGING * dragging) / period,
            stuck=round(_STUCK * falling / period),
            braking=braking,
            most_braking=braking / _WEAKEST,
            momentum=0.35 * momentum,
            gain=1.3 / momentum,
            slow=_SLOW * period,
            calm=round(_CALM / period),
            longest=round(_LONGEST / period),
        )

    @classmethod
    def learned(cls, period: float, stop: float) -> Self:
        """For a DC motor of unknown strength. `braking` and `gain` are then in the units that `learn_drive` finds."""
        return cls(
            stop=stop,
            patience=round(_ANY_PATIENCE / period),
            coasting=_ANY_LATENCY / period,
            most_coasting=_ANY_COASTING / period,
            stuck=round(_ANY_STUCK / period),
            braking=_ANY_BRAKING[0],
            most_braking=_ANY_BRAKING[1],
            gain=period / _ANY_STOPPING,
            slow=_SLOW * period,
            calm=round(_CALM / period),
            longest=round(_LONGEST / period),
            is_learned=True,
        )


def learn_drive(g: Memory, period: float) -> None:
    """The largest command of late, and the arm's largest acceleration, which that command is taken to give."""
    note = "Nothing is known of the drive, so the guard goes by what it has lately done."
    kept, weight = math.exp(-period / _REMEMBERED), -math.expm1(-period / _SMOOTHED)
    g.usual_command = named("usual_command", maximum(kept * g.usual_command, abs(g.effort)), note)
    acceleration = named("acceleration", weight * (g.arm_change - g.smooth_change))
    g.smooth_change = g.smooth_change + acceleration
    g.agility = named("agility", maximum(maximum(kept * g.agility, abs(acceleration)), _LEAST_AGILITY * period**2))


def follow_arm(g: Memory, arm: Real, jump: float) -> None:
    note = "The brake follows the arm on its own, since it must work when the pendulum's sensor does not."
    is_number = named("is_arm", is_angle(arm), note)
    arm = named("own_arm", where(is_number, arm, 0.0))
    change = named("own_change", arm - g.brake_arm)
    g.trusted = where(is_number & is_not(beyond(change - g.brake_change, jump)), counted(g.trusted, _TRUSTED), 0)
    g.brake_arm = arm
    g.brake_change = change


@routine
def agree(a: Real, b: Real) -> Truth:
    """Whether both are positive, or both negative."""
    return ((a > 0.0) & (b > 0.0)) | ((a < 0.0) & (b < 0.0))


def _would_pass_stop(brake: Brake, g: Memory, speed: Real) -> Truth:
    """Whether an arm that moves outwards is too fast to come to rest before its stop."""
    coasting = brake.coasting
    braking = brake.braking
    if brake.stuck:
        is_stuck = named("is_stuck", g.steady >= brake.stuck)
        coasting = where(is_stuck, brake.most_coasting, coasting)
        braking = where(is_stuck, brake.most_braking, braking)
    if brake.is_learned:
        braking = braking / g.agility
    way = dot([(braking, abs(speed))], coasting)
    resting = named("resting", dot([(way, speed)], g.brake_arm), "Where it could stop.")
    return named("would_pass", beyond(resting, brake.stop) & agree(resting, speed))


def overruled(
    brake: Brake, g: Memory, may: Truth, is_leaving: Truth, speed: Real, wanted: Real, stopping: Real
) -> Real:
    """Give `stopping` in place of a command that would run the arm into a stop, until one is wanted that would not."""
    is_outwards = named("is_outwards", agree(wanted, g.brake_arm))
    is_unfinished = (g.overrules > 0) & (is_outwards | is_leaving)
    overrules = named("overrules", (_would_pass_stop(brake, g, speed) | is_unfinished) & may & is_trusted(g))
    g.overrules = where(overrules, 1, 0)
    g.overruled = where(overrules & is_outwards, counted(g.overruled, MOST_COUNTED), 0)
    is_enough = is_not(is_outwards) & beyond(wanted, abs(stopping))
    return where(overrules & is_not(is_enough), stopping, wanted)


def is_trusted(g: Memory) -> Truth:
    return equal(g.trusted, _TRUSTED)


def braked(brake: Brake, g: Memory, is_on: Truth, is_in_doubt: Truth, wanted: Real) -> Real:
    """A DC motor's command. Once the drive is off, it slows the arm until that is calm, and `g.brakes` falls to 0."""
    speed = named("speed_ahead", dot([(brake.momentum, g.command)], g.brake_change), "When a new command acts.")
    stopping = named("stopping", -brake.gain * speed, is_shown=False)
    if brake.is_learned:
        stopping = named("own_stopping", g.usual_command * clip(stopping / g.agility, _MOST_STOPPING), is_shown=False)
    is_fast = named("is_fast", beyond(g.brake_change, brake.slow))
    is_leaving = is_fast & agree(g.brake_change, g.brake_arm)
    steady = named("steadier", counted(g.steady, brake.stuck))
    steady = where(equal(wanted, g.last_wanted), counted(steady, brake.stuck), steady)
    g.steady = where(agree(wanted, g.last_wanted), steady, 0)
    g.last_wanted = wanted
    on = overruled(brake, g, is_on & is_not(is_in_doubt), is_leaving, speed, wanted, stopping)

    g.off = where(is_on, 0, counted(g.off, brake.longest))
    g.calm = where(is_on | is_fast, 0, counted(g.calm, brake.calm))
    is_able = is_trusted(g) & is_not(is_in_doubt)
    goes_on = named("goes_on", (g.brakes > 0) & is_able & (g.off < brake.longest) & (g.calm < brake.calm))
    g.brakes = where(is_on | goes_on, 1, 0)
    return where(is_on, on, where(goes_on & is_fast, stopping, 0.0))
