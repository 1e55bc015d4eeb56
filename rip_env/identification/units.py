"""The unit of a log's angles."""

import math
from dataclasses import dataclass, replace

import numpy as np

from neuro.errors import InputError
from rip_env.identification.logs import Log
from rip_env.identification.options import LogOptions
from rip_env.identification.regression import Evidence, weigh_evidence
from rip_env.physics.drives import Stepper
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

WORST_MISFIT = 0.6
FEWEST_DEGREES = 1.5  # a pendulum whose readings span less is taken to be in radians
GAIN_RANGE, STEPPER_RANGE = 10.0, 1.5  # how many times the drive's effect may differ from the start rig's
_TURNS = {"rad": math.tau, "deg": 360.0}


@dataclass(frozen=True, eq=False)
class Trial:
    """A log read in one unit."""

    unit: str
    turn: tuple[float, float]  # the arm's and the pendulum's readings in one turn
    log: Log  # in radians, unwrapped
    evidence: Evidence
    gain_range: float

    @property
    def flag(self) -> str:
        return counts_flags(self.turn) if self.unit == "counts" else f"--angle-unit {self.unit}"

    @property
    def plausible(self) -> bool:
        gain, most = self.evidence.gain, self.gain_range
        return self.evidence.misfit < WORST_MISFIT and (math.isnan(gain) or 1 / most < gain < most)


def counts_flags(turn: tuple[float, float], both: bool = False) -> str:
    return f"--counts {turn[0]:.8g}" + (f" --pendulum-counts {turn[1]:.8g}" if both or turn[0] != turn[1] else "")


def choose_unit(log: Log, rig: Rig, options: LogOptions) -> Trial:
    """Among the units that the flags and the numbers allow. Rivals are tried too, so as to name a better one."""
    start, stepper = Plant.of(rig), isinstance(rig.motor, Stepper)
    gain_range = STEPPER_RANGE if stepper else math.inf if rig.is_unknown else GAIN_RANGE

    def attempt(unit: str, arm: float, pendulum: float) -> Trial:
        converted = replace(log, angles=np.unwrap(log.angles * math.tau / np.array([[arm], [pendulum]])))
        evidence = weigh_evidence(converted, start, rig.hardware.dead_zone)
        return Trial(unit, (arm, pendulum), converted, evidence, gain_range)

    whole_arm, whole_pendulum = np.all(log.angles == np.round(log.angles), axis=1)
    whole, flagged = whole_arm and whole_pendulum, options.counts or options.pendulum_counts
    unit = options.angle_unit or log.angle_unit or ("counts" if whole or flagged else None)
    if unit != "counts" and flagged:
        raise InputError(f"counts a turn do not go with --angle-unit {unit}; leave one out")
    arms, pendulum = _counts(rig, options)
    if unit == "counts" and not (arms and pendulum):
        flag = "--pendulum-counts" if arms else "--counts"
        raise InputError(
            f"{log.source}: the angles look like encoder counts, and rig {rig.name} has no hardware.encoder_counts; "
            f"give the counts in a turn with {flag}, or --angle-unit deg if they are whole degrees"
        )
    trials = [attempt(name, turn, turn) for name, turn in _TURNS.items()]
    if pendulum and (whole or unit == "counts"):
        trials += [attempt("counts", arm, pendulum) for arm in arms]
    allowed = [trial for trial in trials if unit in (None, trial.unit)]
    in_radians = _steps_in_radians(log, pendulum) or np.ptp(log.angles[1]) < FEWEST_DEGREES
    if unit is None and in_radians:
        allowed = trials[:1]
    if stepper and whole_arm and not (whole or flagged or log.arm_still):  # a count of steps beside a true angle
        allowed += [attempt("counts", arm, trial.turn[1]) for trial in allowed for arm in arms]
    chosen = _best(allowed)
    if unit == "counts":
        trials += [attempt("counts", *np.multiply(chosen.turn, factor)) for factor in (0.25, 0.5, 2, 4)]
    best = _best([chosen, *trials])
    if best.plausible and (not chosen.plausible or best.evidence.misfit < 0.5 * chosen.evidence.misfit):
        raise InputError(
            f"{log.source}: the motion does not fit {chosen.flag}, and fits {best.flag} better. Give the right unit "
            f"with --angle-unit or --counts; if the {rig.motor.quantity} is not in {rig.motor.unit}, give --volts-scale"
        )
    if (
        unit is None
        and sum(_alike(trial, chosen) for trial in allowed if trial.unit == "deg" or trial is allowed[0]) > 1
    ):
        raise InputError(f"{log.source}: the angles could be radians or degrees; say which with --angle-unit")
    degrees, guessed = (
        trials[1],
        chosen.unit == "counts" and not (options.angle_unit or log.angle_unit or options.counts),
    )
    if guessed and chosen.evidence.gain < 1 / 3 and _alike(degrees, chosen):
        raise InputError(f"{log.source}: the angles could be counts or whole degrees; say which with --angle-unit")
    if chosen.evidence.misfit >= WORST_MISFIT or chosen.evidence.gravity <= 0:
        raise InputError(
            f"{log.source}: the angles do not move as a pendulum on an arm does, or move too little for their noise. "
            "Check that --arm and --pendulum are not swapped, then --angle-unit, --counts and --time-unit; "
            "leave out a long hold by hand with --skip, and log without gaps and without whirling"
        )
    return chosen


def _counts(rig: Rig, options: LogOptions) -> tuple[list[float], float | None]:
    """What the arm may count in a turn, and what the pendulum does."""
    hardware = rig.hardware
    arms = [hardware.arm_counts or hardware.encoder_counts, rig.motor.steps if isinstance(rig.motor, Stepper) else None]
    pendulum = hardware.pendulum_counts or hardware.encoder_counts
    if options.counts:  # which serves for both joints, unless the rig says that they differ
        alike = not pendulum or set(filter(None, arms)) == {pendulum}
        arms, pendulum = [options.counts], options.counts if alike else pendulum
    return list(dict.fromkeys(filter(None, arms))), options.pendulum_counts or pendulum


def _alike(rival: Trial, chosen: Trial) -> bool:
    return rival.plausible and rival.evidence.misfit < 1.5 * chosen.evidence.misfit


def _best(trials: list[Trial]) -> Trial:
    """Wide swings show the unit through the sine. In small ones every unit fits alike, and the motor's gain tells."""

    def rank(trial: Trial) -> tuple[bool, float]:
        exact = trial.gain_range == STEPPER_RANGE and trial.evidence.gain > 0  # a stepper's gain is 1
        return not trial.plausible, trial.evidence.misfit + (abs(math.log(trial.evidence.gain)) if exact else 0)

    least = min(trial.evidence.misfit for trial in trials)
    return min((trial for trial in trials if trial.evidence.misfit <= 2 * least), key=rank)


def _steps_in_radians(log: Log, counts: float | None) -> bool:
    """Whether the pendulum's readings are one count apart, if taken as radians."""
    return bool(counts and abs(np.median(np.diff(np.unique(log.angles[1]))) * counts / math.tau - 1) < 0.05)
