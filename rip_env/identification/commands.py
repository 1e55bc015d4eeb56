"""The scale of the logs' commands, which is one for all of them. The motion shows only scale times strength."""

import math
from dataclasses import replace

import numpy as np

from neuro.errors import InputError
from rip_env.identification.checks import RECORD_NEXT
from rip_env.identification.logs import Floats, Log
from rip_env.identification.options import LogOptions, command_flag
from rip_env.identification.regression import weigh_evidence
from rip_env.identification.units import GAIN_RANGE, Trial
from rip_env.physics.drives import Stepper
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

OFF = 0.005  # of the limit, or of 1 if that is less: no larger command means that the motor was off
_FEW = 0.005  # of the commands
_ABSURD = 1e5  # no unit is off by such a factor
MOST_APART, MOST_STEPPER_ERROR = 2.0, 1.05  # factors on a log's commands


def in_drive_unit(log: Log, rig: Rig, options: LogOptions, notes: list[str]) -> Log:
    commands, limit, unit = log.volts * (options.volts_scale or 1), rig.command_limit, rig.motor.unit
    peak, key = np.abs(commands).max(), f"motor.max_{rig.motor.quantity}"
    if np.mean(np.abs(commands) > 2 * limit) > 0.2:
        raise InputError(
            f"{log.source}: column {log.column!r:.60} reaches {peak:.4g} {unit}, and {key} is {limit:g}. If it holds "
            f"PWM steps, thousandths or another unit, give the {unit} in one unit with --volts-scale"
        )
    if beyond := np.count_nonzero(np.abs(commands) > 1.001 * limit):
        notes.append(
            f"{log.source}: {beyond:,} commands of up to {peak:.3g} {unit} were clipped to {key}, {limit:g}. "
            "If the motor did get them, raise it in the start rig."
        )
    return replace(log, volts=np.clip(commands, -limit, limit) * (peak > OFF * min(limit, 1)))


def check_clipping(trial: Trial, commands: Floats, rig: Rig) -> None:
    """A program may log a command before it clips it. Refuse those beyond the limit that the motor did get."""
    if np.mean(np.abs(commands) > 1.02 * rig.command_limit) < _FEW:
        return
    whole = weigh_evidence(replace(trial.log, volts=commands), Plant.of(rig), rig.hardware.dead_zone)
    if min(whole.arm_misfits) < min(trial.evidence.arm_misfits):
        raise InputError(
            f"{trial.log.source}: the arm answers to commands of up to {np.abs(commands).max():.3g} {rig.motor.unit}, "
            f"and motor.max_{rig.motor.quantity} is {rig.command_limit:g}. Correct that in the start rig, or give "
            "--volts-scale if the column has another unit"
        )


def check_strength(trials: list[Trial], rig: Rig, options: LogOptions) -> None:
    """Refuse commands that move the arm far more, or less, than they would move the start rig's."""
    driven = [trial for trial in trials if trial.evidence.gain >= 0]
    if not driven:
        return
    limit, unit = rig.command_limit, rig.motor.unit
    if isinstance(rig.motor, Stepper):
        for trial in driven:
            if not trial.plausible:
                raise _stepper_error(trial.log, trial.evidence.gain, rig)
        return
    # The largest commands are the least hidden by friction and a dead zone.
    trial = max(driven, key=lambda trial: trial.log.peak)
    log, gain = trial.log, trial.evidence.gain
    if options.volts_scale is None and log.peak <= 1 < limit and gain > max(2, math.sqrt(limit)):
        raise InputError(
            f"{log.source}: column {log.column!r:.60} stays within ±1 and moves the arm about {gain:.2g} times as much "
            f"as it would move rig {rig.name}'s. Two readings are possible, and the motion cannot tell them apart. "
            f"If the column is in {unit} and the start rig's motor is too weak, give --volts-scale 1. If it is a share "
            f"of the limit, give --volts-scale {limit:g}. The program that wrote the log will show which"
        )
    if not 1 / _ABSURD < gain < _ABSURD:
        raise InputError(f"{log.source}: the arm's motion does not show what the commands do to it. {RECORD_NEXT}")
    if not 1 / GAIN_RANGE < gain < GAIN_RANGE * (2 if options.volts_scale else 1):  # the estimate is a coarse one
        raise InputError(
            f"{log.source}: with {trial.flag}, rig {rig.name} would need {gain:.2g} times the logged "
            f"{rig.motor.quantity} to move so. Check {command_flag(rig)}, --volts-scale, --angle-unit and the start "
            "rig's motor"
        )


def check_gain(log: Log, reference: Log, gain: float, error: float, rig: Rig) -> None:
    """`gain` is the logarithm of the factor that this log's commands need, where the reference's need none."""
    least = abs(gain) - 3 * error
    if isinstance(rig.motor, Stepper):
        if least > math.log(MOST_STEPPER_ERROR):
            raise _stepper_error(log, math.exp(gain), rig)
    elif least > math.log(MOST_APART):
        raise InputError(
            f"{log.source}: a command moves the arm {math.exp(gain):.2g} times as much as in {reference.source}. Logs "
            f"that are fitted together share one scale; write both in {rig.motor.unit}, or fit them apart"
        )


def _stepper_error(log: Log, gain: float, rig: Rig) -> InputError:
    return InputError(
        f"{log.source}: the arm accelerates {gain:.3g} times as fast as column {log.column!r:.60} asks, and a stepper "
        "does as it is asked. If the column is not in rad/s² of the arm, give the rad/s² in one unit with "
        f"--volts-scale. Otherwise check --counts, the clock, and motor.steps and motor.max_speed in rig {rig.name}"
    )
