"""Whether logs show enough for their rig to be written, and what a user should know about a fit that is."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.identification.fit import Solution, standard_errors
from rip_env.identification.logs import Floats, Log, TooLittleError
from rip_env.identification.model import DEAD_ZONE, Model, Parameters, model_of, of_one_size
from rip_env.physics.drives import Stepper
from rip_env.physics.dynamics import State, accelerations
from rip_env.physics.linear import check_motor
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

LEAST_DRIVEN, LEAST_DRIVEN_SHARE = 0.8, 0.4  # s; and of the time, where the commands are of one size
# Of the accelerations, at two standard errors. A balancing log lies far from most of those states.
MOST_DOUBT, MOST_BALANCING_DOUBT = 0.1, 0.2
_MOST_UNEXPLAINED = 0.15  # of a coasting arm's bend in a window
_UNEXPLAINED_RANGE = 0.005, 0.012  # rad within which that lies
RECORD_NEXT = "Record about 20 s of random steps of several sizes, strong enough to swing the hanging pendulum widely"
# The two angles, their rates, and the command's share of its limit, over all that a swing-up meets.
_STATES = np.random.default_rng(0).uniform(-1, 1, (5, 64)) * np.c_[[math.pi / 2, math.pi, 10, 15, 1]]


def check_driven(log: Log) -> None:
    """Before the units are judged by how strong the motor seems."""
    if log.peak and (seconds := _driven_seconds(log)) < min(LEAST_DRIVEN, 0.5 * np.ptp(log.time)):
        end = log.command_time[np.flatnonzero(log.volts)[-1]] + 1
        alone = f". For the pendulum's values alone, give --skip {end:.0f}" if end < log.time[-1] - 3 else ""
        raise TooLittleError(
            f"{log.source}: the motor is driven for only {seconds:.2g} s, which shows too little of the arm and the "
            f"drive. {RECORD_NEXT}{alone}"
        )


def check_sizes(logs: list[Log], rig: Rig, label: str) -> None:
    driven, seconds = sum(map(_driven_seconds, logs)), sum(np.ptp(log.time) for log in logs if log.peak)
    if of_one_size(logs) and driven < LEAST_DRIVEN_SHARE * seconds and not isinstance(rig.motor, Stepper):
        raise InputError(f"{label}: pulses of one size cannot tell a dead zone from a weaker motor. {RECORD_NEXT}")


def check_explained(driven: NDArray[np.bool_], disturbed: NDArray[np.bool_], label: str) -> None:
    if driven.any() and disturbed[driven].mean() > 0.5:
        raise InputError(f"{label}: the equations fail wherever the motor is driven. {RECORD_NEXT}")


def check_coasting(parameters: Parameters, solution: Solution) -> None:
    """An arm that coasts moves as its pendulum makes it. One whose speed changes otherwise is being driven."""
    windows = solution.windows
    missed = windows.predict(model_of(parameters, solution.x, windows.logs), solution.states) - windows.measured
    for number, log in enumerate(windows.logs):
        mine = windows.owner == number
        if log.peak or log.arm_still or not mine.any():
            continue
        arm = windows.measured[mine, 0]
        bend = np.sqrt(np.mean((arm - np.linspace(arm[:, 0], arm[:, -1], arm.shape[1], axis=1)) ** 2))
        error = np.sqrt(np.mean(missed[mine, 0] ** 2))
        if error > max(np.clip(_MOST_UNEXPLAINED * bend, *_UNEXPLAINED_RANGE), log.resolution[0]):
            raise InputError(
                f"{log.source}: the arm moves as if it were driven, and the log has no commands. Log them, and name "
                "their column with --command. For a free swing, switch the motor off and let go of the arm"
            )


def check_doubt(parameters: Parameters, full: Solution, written: Mapping[str, float], label: str) -> None:
    if not any(log.peak for log in full.windows.logs):
        return
    balancing = np.mean(np.cos(full.windows.measured[:, 1]) > 0.9) > 0.5
    if (doubt := _doubt(parameters, full, written)) > (MOST_BALANCING_DOUBT if balancing else MOST_DOUBT):
        cause = "the logs disagree or show too little" if len(full.windows.logs) > 1 else "the motion shows too little"
        raise InputError(
            f"{label}: {cause}, so the rig's accelerations could be {min(doubt, 1):.0%} off. {RECORD_NEXT}"
        )


def _doubt(parameters: Parameters, full: Solution, written: Mapping[str, float]) -> float:
    """How far off the worse joint's acceleration may be, as a share. `full` is the fit with no key put back."""

    def values(x: Mapping[str, float]) -> dict[str, float]:
        found = _accelerations(Plant.of(parameters.rig(x), math.inf), parameters.hardware(x, DEAD_ZONE))
        return {str(number): value for number, value in enumerate(found.flat)}

    errors, fitted, kept = (
        np.reshape(list(each.values()), (2, -1))
        for each in (standard_errors(full, full.x, values), values(full.x), values(written))
    )
    return float((np.linalg.norm(np.hypot(2 * errors, fitted - kept), axis=1) / np.linalg.norm(fitted, axis=1)).max())


def _driven_seconds(log: Log) -> float:
    if not log.peak:
        return 0.0
    held, sizes = np.diff(np.clip(np.r_[log.command_time, np.inf], *log.time[[0, -1]])), np.abs(log.volts)
    return float(held[sizes > 0.05 * np.quantile(sizes[sizes > 0], 0.9)].sum())


def _accelerations(p: Plant, dead_zone: float) -> Floats:
    """(2, states)."""
    x, share = State.of(*_STATES[:4]), _STATES[4]
    return np.array(accelerations(p, x, np.sign(share) * np.maximum(np.abs(share) * p.command_limit - dead_zone, 0), x))


def cautions(rig: Rig, start: Rig | None, model: Model, logs: list[Log]) -> list[str]:
    notes, unit = [], rig.motor.unit
    if model.delay < 0:
        notes.append(
            f"The motor leads the logged command by {-1000 * model.delay:.1f} ms, as when a row holds the command "
            "before it. The fit allows for that, and the rig keeps the start's delay."
        )
    for log, gain, lean, bias in zip(logs, model.gain, model.lean, model.bias, strict=True):
        if abs(lean) > 0.01 and log.visits_upright:
            notes.append(f"{log.source}: the pendulum reads {lean:.3f} rad at upright, after its sign and zero.")
        if not log.peak:
            notes.append(f"{log.source}: the motor is off, so this log shows the pendulum and not the drive.")
        elif abs(bias) > 0.02 * rig.command_limit:
            notes.append(
                f"{log.source}: a steady pull worth {bias:.2f} {unit} acts on the arm; a rig file cannot hold it."
            )
        if abs(gain - 1) > 0.01:
            notes.append(f"{log.source}: the arm accelerates {gain:.3f} times as fast as asked; check motor.steps.")
    for joint, terms in zip(("arm", "pendulum"), model.runout, strict=True):
        if (size := math.degrees(math.hypot(*terms))) > 0.5:
            notes.append(
                f"The {joint}'s sensor is off by up to about {size:.1f}° once a turn, as with a magnet that is not "
                "centred. The fit allows for that, and a controller does not."
            )
    if not any(log.peak for log in logs):
        notes.append(f"The arm and the drive keep the start rig's values. {RECORD_NEXT}.")
    if of_one_size(logs) and not isinstance(rig.motor, Stepper):
        notes.append(
            "The commands are all of one size, so a dead zone cannot be told from a weaker motor. The motor's values "
            f"hold only if the dead zone is {rig.hardware.dead_zone:g} {unit}; log steps of several sizes."
        )
    notes += _against_the_start(rig, start, logs) if start else _to_measure(rig)
    try:
        check_motor(rig)
    except InputError as error:
        notes.append(f"evolve will refuse {error}.")
    return notes


def _to_measure(rig: Rig) -> list[str]:
    stops = [] if rig.hardware.arm_limit else ["The rig has no end stops. If yours has, give --arm-limit."]
    return [f"The arm came out {rig.arm.length:.3g} m long. If it is not, check the counts and the clock.", *stops]


def _against_the_start(rig: Rig, start: Rig, logs: list[Log]) -> list[str]:
    notes, unit = [], rig.motor.unit
    old, new = Plant.of(start), Plant.of(rig)
    gain = new.torque_per_unit / new.A / (old.torque_per_unit / old.A)
    if not (0.55 < gain < 1.8 or isinstance(rig.motor, Stepper)) and any(log.peak for log in logs):
        notes.append(
            f"1 {unit} accelerates the arm {gain:.2g} times as much as in the start rig. A wrong --counts or "
            "--volts-scale would look the same, so check them."
        )
    if not 2 / 3 < rig.arm.length / start.arm.length < 1.5:
        notes.append(
            f"The arm came out {rig.arm.length:.3g} m long. Measure it: a wrong clock, or encoders that differ, "
            "would look the same."
        )
    return notes
