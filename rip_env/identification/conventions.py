"""Settling a log's units, signs and zero, or naming the one that is in doubt."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from neuro.errors import InputError
from rip_env.identification.checks import check_driven
from rip_env.identification.clock import steady_time
from rip_env.identification.commands import check_clipping, check_strength, in_drive_unit
from rip_env.identification.logs import FEWEST_READINGS, Log, TooLittleError, left_out
from rip_env.identification.options import LogOptions, command_flag
from rip_env.identification.regression import Evidence
from rip_env.identification.units import Trial, choose_unit, counts_flags
from rip_env.physics.plant import GRAVITY, Plant
from rip_env.physics.rig import Rig

ZERO_TOLERANCE = 0.15  # rad; a smaller error is fitted
LENGTH_RANGE = 3.0  # how many times a log may differ from the start rig
T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Conventions:
    """How a log was written. The project's own are s, rad, normal signs and zero at upright."""

    source: str
    time_unit: str
    angle_unit: str
    turn: tuple[float, float]  # the arm's and the pendulum's readings in one turn
    arm_sign: str
    pendulum_sign: str
    pendulum_zero: str | float  # "upright", "hanging", or the reading at upright
    volts_scale: float

    def flags(self) -> str:
        flags = f"--time-unit {self.time_unit} --angle-unit {self.angle_unit}"
        if self.angle_unit == "counts":
            flags += f" {counts_flags(self.turn, both=True)}"
        flags += f" --arm-sign {self.arm_sign} --pendulum-sign {self.pendulum_sign}"
        return f"{flags} --pendulum-zero {self.pendulum_zero} --volts-scale {self.volts_scale:g}"


def settle(logs: list[Log], rig: Rig, options: LogOptions, notes: list[str]) -> list[tuple[Log, Conventions, Evidence]]:
    """Each log in the project's conventions, its own, and the evidence for them. One that shows too little goes."""
    refusals: list[InputError] = []

    def each(step: Callable[[T], U], items: list[tuple[Log, T]]) -> list[tuple[Log, U]]:
        kept = []
        for log, item in items:
            try:
                kept.append((log, step(item)))
            except InputError as error:
                if not (log.short or isinstance(error, TooLittleError)):
                    raise
                refusals.append(error)
        if not kept:
            raise refusals[0]
        return kept

    trials = each(lambda log: _in_radians(log, rig, options, notes), [(log, log) for log in logs])
    check_strength([trial for _, trial in trials], rig, options)
    settled = each(lambda trial: _oriented(trial, rig, options, notes), trials)
    notes += map(left_out, refusals)
    return [result for _, result in settled]


def _in_radians(log: Log, rig: Rig, options: LogOptions, notes: list[str]) -> Trial:
    commands = log.volts * (options.volts_scale or 1)
    log = in_drive_unit(log, rig, options, notes)
    check_driven(log)
    for name, angle in zip(("arm", "pendulum"), log.angles, strict=True):
        if len(np.unique(angle)) < FEWEST_READINGS and (log.peak or name == "pendulum"):
            cure = "drive the rig harder" if log.peak else "let it swing"
            raise TooLittleError(f"{log.source}: the {name} hardly moves; check --{name}, or {cure}")
    trial = choose_unit(log, rig, options)
    _check_lengths(trial, rig)
    check_clipping(trial, commands, rig)
    return trial


def _oriented(trial: Trial, rig: Rig, options: LogOptions, notes: list[str]) -> tuple[Log, Conventions, Evidence]:
    evidence, log = trial.evidence, trial.log
    zero, upright = _zero(trial, options)
    arm_sign, pendulum_sign = _signs(log, evidence, rig, options)
    angles = (log.angles - [[0], [upright]]) * [[-1 if sign == "reversed" else 1] for sign in (arm_sign, pendulum_sign)]
    log = replace(log, angles=angles)

    turn = " and ".join(f"{count:g}" for count in dict.fromkeys(trial.turn))
    unit = f"counts, {turn} a turn" if trial.unit == "counts" else "degrees"
    findings = (
        (options.time_unit, log.time_unit != "s", f"time is in {log.time_unit}", f"--time-unit {log.time_unit}"),
        (options.angle_unit or options.counts, trial.unit != "rad", f"the angles are in {unit}", trial.flag),
        (options.pendulum_zero, zero == "hanging", "the pendulum's zero is at hanging", "--pendulum-zero hanging"),
        (options.arm_sign, arm_sign == "reversed", "the arm's sign is reversed", "--arm-sign reversed"),
        (
            options.pendulum_sign,
            pendulum_sign == "reversed",
            "the pendulum's sign is reversed",
            "--pendulum-sign reversed",
        ),
    )
    for given, unusual, finding, flag in findings:
        if unusual and given is None:
            notes.append(f"{log.source}: {finding}, so it was read with {flag}.")
    if (even := steady_time(log.time, log.angles)) is not None:
        notes.append(f"{log.source}: the samples are even and only their time stamps jitter, so even times were used.")
        shift = np.interp(log.command_time, log.time, even - log.time)
        log = replace(log, time=even, command_time=log.command_time + shift)
    scale = options.volts_scale or 1.0
    conventions = Conventions(log.source, log.time_unit, trial.unit, trial.turn, arm_sign, pendulum_sign, zero, scale)
    return log, conventions, evidence


def _check_lengths(trial: Trial, rig: Rig) -> None:
    """A wrong unit would otherwise be fitted as an odd length."""
    evidence, log, start = trial.evidence, trial.log, Plant.of(rig)
    lengths = {"a pendulum of": (GRAVITY / evidence.gravity, GRAVITY * start.B / start.G)}
    if evidence.coupled:
        lengths["an arm of"] = GRAVITY * abs(evidence.coupling) / evidence.gravity, rig.arm.length
    for what, (found, expected) in lengths.items():
        if not 1 / LENGTH_RANGE < found / expected < LENGTH_RANGE:
            raise InputError(
                f"{log.source}: it moves like {what} {found:.3g} m, where rig {rig.name} has {expected:.3g} m. Check "
                "--time-unit, that --arm and --pendulum are not swapped, that they have one unit (or give "
                "--pendulum-counts), and the start rig's lengths. If a joint mostly sticks, drive it harder"
            )


def _zero(trial: Trial, options: LogOptions) -> tuple[str | float, float]:
    """The zero as an option, and the reading at upright in radians."""
    found, unit = trial.evidence.upright, math.tau / trial.turn[1]
    named = {"upright": 0.0, "hanging": math.pi}

    def fits(angle: float) -> bool:
        return abs(math.remainder(found - angle, math.tau)) < ZERO_TOLERANCE

    seen = next((name for name, angle in named.items() if fits(angle)), None)
    zero = seen if options.pendulum_zero is None else options.pendulum_zero
    if zero is not None and fits(upright := named[zero] if isinstance(zero, str) else zero * unit):
        return zero, upright
    claim = "neither upright nor hanging" if zero is None else f"not as --pendulum-zero {zero} says"
    raise InputError(
        f"{trial.log.source}: the pendulum's zero is {claim}: upright reads about {found / unit:.4g}. "
        f"If that is right, give --pendulum-zero {seen or f'{found / unit:.4g}'}. If not, check "
        "hardware.pendulum_counts, and that the encoder loses no counts"
    )


def _signs(log: Log, evidence: Evidence, rig: Rig, options: LogOptions) -> tuple[str, str]:
    source = log.source

    def decide(joint: str, given: str | None, seen: str | None) -> str:
        if given and seen and given != seen:
            raise InputError(
                f"{source}: the {joint}'s sign is {seen}, not as --{joint}-sign {given} says; "
                f"give --{joint}-sign {seen}, or leave it out"
            )
        if (sign := given or seen) is None:
            raise InputError(
                f"{source}: the log does not show the {joint}'s sign. Check that {command_flag(rig)} is what drove the "
                f"motor, then drive the arm harder, or give --{joint}-sign normal or reversed"
            )
        return sign

    arm: str
    opposed, (normal, flipped) = evidence.coupling < 0 and not log.arm_still, evidence.arm_misfits
    if math.isnan(evidence.gain):  # without a drive, a rig and its mirror image move alike
        arm = options.arm_sign or (
            "reversed" if options.pendulum_sign == ("normal" if opposed else "reversed") else "normal"
        )
    else:
        clear = min(normal, flipped) < 0.8 * max(normal, flipped)
        arm = decide("arm", options.arm_sign, ("normal" if normal < flipped else "reversed") if clear else None)
    seen = "reversed" if opposed != (arm == "reversed") else "normal"
    if not (log.peak or evidence.coupled):  # then the pendulum swings alike with either sign
        return arm, options.pendulum_sign or seen
    return arm, decide("pendulum", options.pendulum_sign, seen if evidence.coupled else None)
