"""A rig to start from, where the user has none: from the regressions, which need no starting values."""

import dataclasses
import math

import numpy as np

from neuro.errors import InputError
from rip_env.identification.checks import RECORD_NEXT, check_driven
from rip_env.identification.commands import in_drive_unit
from rip_env.identification.logs import Log
from rip_env.identification.options import LogOptions
from rip_env.identification.regression import Evidence
from rip_env.identification.units import choose_unit
from rip_env.physics.drives import Stepper
from rip_env.physics.family import CENTRE, SPANS, Ratios
from rip_env.physics.rig import PERIODS, Rig
from rip_env.physics.unknown import with_ratios

_COUPLINGS = 0.05, 0.6  # the regression hardly shows it
_BEYOND = {"falling_rate": 2.0, "reach": 3.0, "strength": 3.0}  # times by which a rig may lie outside the family
_LEAST_PULL = 0.05  # 1/s: the arm's damping over its inertia
_ON_A_GRID = 0.02  # of a step, by which a reading may be off its count
_FEWEST_COUNTS, _MOST_COUNTS = 100, 100_000


def first_rig(logs: list[Log], unknown: Rig, options: LogOptions, notes: list[str]) -> Rig:
    """It has the drive's limits and the [hardware] table of `unknown`, with the period and the counts of the logs."""
    log = max((in_drive_unit(each, unknown, options, []) for each in logs), key=lambda each: each.peak)
    if not log.peak:
        raise InputError(f"{log.source}: the motor is off, so the log cannot give a whole rig. {RECORD_NEXT}")
    check_driven(log)
    rig = unknown
    for _ in range(2):  # the second time, the smoothing suits the pendulum
        trial = choose_unit(log, rig, options)
        rig = with_ratios(unknown, _ratios(trial.evidence, unknown, log, options))
    table = unknown.hardware
    arm, pendulum = map(_counts, trial.log.angles)
    table = dataclasses.replace(
        table, arm_counts=table.arm_counts or arm, pendulum_counts=table.pendulum_counts or pendulum
    )
    period = float(np.clip(float(f"{log.period:.2g}"), *PERIODS))
    notes.append(
        f"No log shows a mass, so the pendulum is taken to weigh {1000 * rig.pendulum.mass:g} g, and the inertias and "
        "the motor's constants are in proportion. The rig moves as yours does all the same."
    )
    return dataclasses.replace(rig, hardware=dataclasses.replace(table, period=period, uncertainty="wide"))


def _ratios(evidence: Evidence, unknown: Rig, log: Log, options: LogOptions) -> Ratios:
    falling_rate, reach = math.sqrt(evidence.gravity), abs(evidence.coupling)
    ratios = CENTRE._replace(falling_rate=falling_rate, reach=reach, spring=0.0, friction=0.0)
    if not (_is_plausible(ratios, "falling_rate") and _is_plausible(ratios, "reach")):
        raise InputError(
            f"{log.source}: it moves like a pendulum that swings in {math.tau / falling_rate:.3g} s, on an arm "
            f"{reach:.2g} times as long as itself. Check --time-unit, that --arm and --pendulum are not swapped, and "
            "that they have one unit (or give --pendulum-counts). For so odd a rig, give a start with --rig"
        )
    if isinstance(unknown.motor, Stepper):
        return ratios
    inertia, damping, swing = evidence.arm  # each over the torque for a command of 1
    if not inertia > 0:
        raise InputError(f"{log.source}: the arm's motion does not show what the commands do to it. {RECORD_NEXT}")
    coupling, limit = float(np.clip(reach**2 * swing / inertia, *_COUPLINGS)), unknown.command_limit
    ratios = ratios._replace(
        coupling=coupling,
        strength=limit / (inertia * (1 - coupling)) * reach / falling_rate**2,
        free_speed=limit / max(damping, _LEAST_PULL * inertia),
    )
    _check_strength(ratios, unknown, log, options)
    return ratios


def _is_plausible(ratios: Ratios, name: str) -> bool:
    low, high, _ = getattr(SPANS, name)
    return bool(low / _BEYOND[name] < getattr(ratios, name) < high * _BEYOND[name])


def _check_strength(ratios: Ratios, unknown: Rig, log: Log, options: LogOptions) -> None:
    limit, unit = unknown.command_limit, unknown.motor.unit
    as_share = ratios._replace(strength=ratios.strength / limit)
    if options.volts_scale is None and log.peak <= 1 < limit and _is_plausible(as_share, "strength"):
        raise InputError(
            f"{log.source}: column {log.column!r:.60} stays within ±1, and the motion cannot tell two readings apart. "
            f"If it is in {unit}, give --volts-scale 1. If it is a share of the limit, give --volts-scale {limit:g}"
        )
    if not _is_plausible(ratios, "strength"):
        raise InputError(
            f"{log.source}: {limit:g} {unit} would accelerate the pendulum's pivot at {ratios.strength:.2g} g, where "
            f"real rigs have {SPANS.strength[0]:g} to {SPANS.strength[1]:g}. Check --limit, --volts-scale and "
            "--angle-unit. For so odd a rig, give a start with --rig"
        )


def _counts(angles: np.ndarray) -> float | None:
    """A turn's, if the readings lie on a grid."""
    readings = np.unique(angles.round(6))
    gaps = np.diff(readings)
    gaps = gaps[gaps > 0.5 * math.tau / _MOST_COUNTS]
    if not len(gaps):
        return None
    steps = np.rint(gaps / np.median(gaps[gaps < 1.5 * gaps.min()]))
    step = gaps.sum() / steps.sum()
    is_on_grid = np.quantile(np.abs(gaps / step - steps), 0.95) < _ON_A_GRID
    return float(f"{math.tau / step:.5g}") if is_on_grid and math.tau / step >= _FEWEST_COUNTS else None
