"""Settling a log's units, signs and zero, or naming the one that is in doubt."""

import math
from dataclasses import dataclass, replace

import numpy as np

from neuro.errors import InputError
from rip_env.identification.clock import steady_time
from rip_env.identification.logs import Log
from rip_env.identification.options import LogOptions
from rip_env.identification.regression import Evidence, weigh_evidence
from rip_env.physics.plant import GRAVITY, Plant
from rip_env.physics.rig import Rig

WORST_MISFIT = 0.6
FEWEST_DEGREES = 1.5  # a pendulum whose readings span less is taken to be in radians
ZERO_TOLERANCE = 0.15  # rad; a smaller error is fitted
GAIN_RANGE, LENGTH_RANGE = 10.0, 3.0  # how many times a log may differ from the start rig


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
            flags += f" --counts {self.turn[0]:g}" + f" --pendulum-counts {self.turn[1]:g}" * (len(set(self.turn)) > 1)
        flags += f" --arm-sign {self.arm_sign} --pendulum-sign {self.pendulum_sign}"
        return f"{flags} --pendulum-zero {self.pendulum_zero} --volts-scale {self.volts_scale:g}"


@dataclass(frozen=True, eq=False)
class _Trial:
    unit: str
    turn: tuple[float, float]
    log: Log  # in radians, unwrapped
    evidence: Evidence

    @property
    def flag(self) -> str:
        return f"--counts {self.turn[0]:g}" if self.unit == "counts" else f"--angle-unit {self.unit}"

    @property
    def plausible(self) -> bool:
        gain = self.evidence.gain
        return self.evidence.misfit < WORST_MISFIT and (math.isnan(gain) or 1 / GAIN_RANGE < gain < GAIN_RANGE)


def settle(log: Log, rig: Rig, options: LogOptions, notes: list[str]) -> tuple[Log, Conventions, Evidence]:
    """The log in the project's conventions, its own, and the evidence for them."""
    log = _in_volts(log, rig, options, notes)
    for name, angle in zip(("arm", "pendulum"), log.angles, strict=True):
        if len(np.unique(angle)) < 6:
            raise InputError(f"{log.source}: the {name} hardly moves; check --{name}, or drive the rig harder")
    trial = _choose_unit(log, rig, options)
    evidence, log = trial.evidence, trial.log
    _check_scales(trial, rig, options)
    zero, upright = _zero(trial, options)
    arm_sign, pendulum_sign = _signs(log.source, evidence, options)
    angles = (log.angles - [[0], [upright]]) * [[-1 if sign == "reversed" else 1] for sign in (arm_sign, pendulum_sign)]
    log = replace(log, angles=angles)

    unit = f"encoder counts, {trial.turn[0]:g} a turn" if trial.unit == "counts" else "degrees"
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


def _in_volts(log: Log, rig: Rig, options: LogOptions, notes: list[str]) -> Log:
    volts, limit = log.volts * (options.volts_scale or 1), rig.command_limit
    peak = np.abs(volts).max()
    if np.mean(np.abs(volts) > 2 * limit) > 0.2:
        raise InputError(
            f"{log.source}: column {options.volts!r:.60} reaches {peak:.4g} V, and motor.max_voltage is {limit:g}. "
            "If it holds PWM steps or millivolts, give the volts in one unit with --volts-scale"
        )
    if beyond := np.count_nonzero(np.abs(volts) > 1.001 * limit):
        notes.append(
            f"{log.source}: {beyond:,} commands of up to {peak:.3g} V were clipped to motor.max_voltage, {limit:g}. "
            "If the motor did get them, raise it in the start rig."
        )
    return replace(log, volts=np.clip(volts, -limit, limit))


def _choose_unit(log: Log, rig: Rig, options: LogOptions) -> _Trial:
    """Among the units that the flags and the numbers allow. Rivals are tried too, so as to name a better one."""
    start = Plant.of(rig)

    def attempt(unit: str, arm: float, pendulum: float | None = None) -> _Trial:
        turn = arm, pendulum or arm
        converted = replace(log, angles=np.unwrap(log.angles * math.tau / np.array(turn)[:, None]))
        return _Trial(unit, turn, converted, weigh_evidence(converted, start))

    counts = options.counts or rig.hardware.encoder_counts
    whole = bool(np.all(log.angles == np.round(log.angles)))
    unit = options.angle_unit or ("counts" if whole or options.counts or options.pendulum_counts else None)
    if unit != "counts" and (options.counts or options.pendulum_counts):
        raise InputError(f"counts a turn do not go with --angle-unit {unit}; leave one out")
    trials = [attempt("rad", math.tau), attempt("deg", 360)]
    if unit == "counts" and not counts:
        raise InputError(
            f"{log.source}: the angles look like encoder counts, and rig {rig.name} has no hardware.encoder_counts; "
            "give the counts in a turn with --counts, or --angle-unit deg if they are whole degrees"
        )
    if counts and (whole or unit == "counts"):
        trials.append(attempt("counts", counts, options.pendulum_counts))
    allowed = [trial for trial in trials if unit in (None, trial.unit)]
    if unit is None and (_steps_in_radians(log, counts) or np.ptp(log.angles[1]) < FEWEST_DEGREES):
        allowed = trials[:1]
    chosen = _best(allowed)
    if counts and unit == "counts":
        trials += [attempt("counts", counts * factor) for factor in (0.25, 0.5, 2, 4)]
    best = _best([chosen, *trials])
    if best.plausible and (not chosen.plausible or best.evidence.misfit < 0.5 * chosen.evidence.misfit):
        raise InputError(
            f"{log.source}: the motion does not fit {chosen.flag}, and fits {best.flag} better. Give the right unit "
            "with --angle-unit or --counts; if the voltage is not in volts, give --volts-scale"
        )
    if len(allowed) > 1 and all(_alike(trial, chosen) for trial in allowed):
        raise InputError(f"{log.source}: the angles could be radians or degrees; say which with --angle-unit")
    degrees, guessed = trials[1], chosen.unit == "counts" and not (options.angle_unit or options.counts)
    if guessed and chosen.evidence.gain < 1 / 3 and _alike(degrees, chosen):
        raise InputError(f"{log.source}: the angles could be counts or whole degrees; say which with --angle-unit")
    if chosen.evidence.misfit >= WORST_MISFIT or chosen.evidence.gravity <= 0:
        raise InputError(
            f"{log.source}: the angles do not move as a pendulum on an arm does, or move too little for their noise. "
            "Check that --arm and --pendulum are not swapped, then --angle-unit, --counts and --time-unit; "
            "leave out a long hold by hand with --skip, and log without gaps"
        )
    return chosen


def _alike(rival: _Trial, chosen: _Trial) -> bool:
    return rival.plausible and rival.evidence.misfit < 1.5 * chosen.evidence.misfit


def _best(trials: list[_Trial]) -> _Trial:
    """Wide swings show the unit through the sine. In small ones every unit fits alike, and the motor's gain tells."""
    least = min(trial.evidence.misfit for trial in trials)
    close = [trial for trial in trials if trial.evidence.misfit <= 2 * least]
    return min(close, key=lambda trial: (not trial.plausible, trial.evidence.misfit))


def _steps_in_radians(log: Log, counts: float | None) -> bool:
    """Whether the pendulum's readings are one count apart, if taken as radians."""
    return bool(counts and abs(np.median(np.diff(np.unique(log.angles[1]))) * counts / math.tau - 1) < 0.05)


def _check_scales(trial: _Trial, rig: Rig, options: LogOptions) -> None:
    """A wrong unit would otherwise be fitted as an odd motor or an odd length."""
    evidence, log, start = trial.evidence, trial.log, Plant.of(rig)
    lengths = {"a pendulum of": (GRAVITY / evidence.gravity, GRAVITY * start.B / start.G)}
    if evidence.coupled:
        lengths["an arm of"] = GRAVITY * abs(evidence.coupling) / evidence.gravity, rig.arm.length
    for what, (found, expected) in lengths.items():
        if not 1 / LENGTH_RANGE < found / expected < LENGTH_RANGE:
            raise InputError(
                f"{log.source}: it moves like {what} {found:.3g} m, where rig {rig.name} has {expected:.3g} m. Check "
                "--time-unit, that --arm and --pendulum are not swapped, that they have one unit (or give "
                "--pendulum-counts), and the start rig's lengths"
            )
    limit = rig.command_limit
    if options.volts_scale is None and np.abs(log.volts).max() <= 1 and evidence.gain > max(2, math.sqrt(limit)):
        raise InputError(
            f"{log.source}: column {options.volts!r:.60} stays within ±1 and moves the arm {evidence.gain:.2g} times "
            f"too much. If it is a share of the limit, give --volts-scale {limit:g}; if it is volts, --volts-scale 1"
        )
    if not trial.plausible:
        raise InputError(
            f"{log.source}: with {trial.flag}, rig {rig.name} would need {evidence.gain:.2g} times the logged voltage "
            "to move so. Check --volts, --volts-scale, --angle-unit and the start rig's motor"
        )


def _zero(trial: _Trial, options: LogOptions) -> tuple[str | float, float]:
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
        f"If that is right, give --pendulum-zero {seen or f'{found / unit:.4g}'}"
    )


def _signs(source: str, evidence: Evidence, options: LogOptions) -> tuple[str, str]:
    def decide(joint: str, given: str | None, seen: str | None) -> str:
        if given and seen and given != seen:
            raise InputError(
                f"{source}: the {joint}'s sign is {seen}, not as --{joint}-sign {given} says; "
                f"give --{joint}-sign {seen}, or leave it out"
            )
        if (sign := given or seen) is None:
            raise InputError(
                f"{source}: the log does not show the {joint}'s sign. Check that --volts is what drove the motor, "
                f"then drive the arm harder, or give --{joint}-sign normal or reversed"
            )
        return sign

    arm: str
    opposed, (normal, flipped) = evidence.coupling < 0, evidence.arm_misfits
    if math.isnan(evidence.gain):  # without a drive, a rig and its mirror image move alike
        arm = options.arm_sign or (
            "reversed" if options.pendulum_sign == ("normal" if opposed else "reversed") else "normal"
        )
    else:
        clear = min(normal, flipped) < 0.8 * max(normal, flipped)
        arm = decide("arm", options.arm_sign, ("normal" if normal < flipped else "reversed") if clear else None)
    seen = "reversed" if opposed != (arm == "reversed") else "normal"
    return arm, decide("pendulum", options.pendulum_sign, seen if evidence.coupled else None)
