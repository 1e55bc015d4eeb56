"""`identify`: from logs to a checked rig."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.config import override
from rip_env.identification import checks, disturbances, faults, fit
from rip_env.identification.checks import cautions
from rip_env.identification.commands import check_gain
from rip_env.identification.conventions import settle
from rip_env.identification.fit import standard_errors
from rip_env.identification.logs import Floats, Log, LogLike, read_logs
from rip_env.identification.model import (
    BACK_EMF,
    DELAY,
    HARDWARE,
    LEAN_UNIT,
    Parameters,
    first_guess,
    model_of,
    redundant,
    value_of,
)
from rip_env.identification.options import check_options, command_flag
from rip_env.identification.result import HORIZON, Forecast, Identification, forecast, history
from rip_env.identification.start import first_rig
from rip_env.identification.windows import Windows, tile
from rip_env.physics.drives import Stepper
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_RIG, Rig, RigLike, load_rig
from rip_env.physics.unknown import unknown_rig

_BASICS = ("limit", "drive", "arm_limit", "steps", "max_speed")
WINDOW = 3.0  # in the pendulum's time constants: upright, an error grows about e³-fold in one
FEWEST_WINDOWS, MOST_WINDOWS = 8, 240
MOST_DISTURBED = 0.4  # a share of the windows
LEAST_ERROR, LEAST_DELAY_ERROR = 1e-4, 2e-5  # a share, and s: the integrator's own, and rounding
WORST_ERROR = 0.35  # a share of the angles' own change over the horizon


def identify(
    logs: LogLike | Iterable[LogLike], rig: RigLike | None = None, *, name: str | None = None, **options: Any
) -> Identification:
    """Fit a rig to logs of time, the command and the two angles.

    Parameters
    ----------
    logs : path, pandas.DataFrame, or several of them
        The logs, which are fitted together.
    rig : Rig, str or path, optional
        The rig to start from. With none, give the drive's ``limit``, or else the start is "qube-servo-2".
    name : str, optional
        The fitted rig's name. By default the start's, with "-fitted".
    **options
        The flags of ``rip-env identify``, like ``time="t"`` or ``pendulum_sign="reversed"``. With no start,
        ``limit``, ``drive``, ``arm_limit``, ``steps`` and ``max_speed`` say what no log shows.

    Returns
    -------
    Identification
        The fitted rig, its standard errors, and how well it predicts.

    Raises
    ------
    InputError
        If a log's conventions are in doubt, or the fitted rig predicts badly.
    """
    basics = {key: value for key in _BASICS if (value := options.pop(key, None)) is not None}
    if basics and (rig is not None or "limit" not in basics):
        raise InputError(
            f"{next(iter(basics))} is for a fit with no start rig, which needs limit; give one or the other"
        )
    start, given = unknown_rig(**basics) if basics else load_rig(rig or DEFAULT_RIG), check_options(options)
    notes: list[str] = []
    sources = [logs] if isinstance(logs, str | os.PathLike | pd.DataFrame) else list(logs)
    read, has_start = read_logs(sources, start, given, notes), not start.is_unknown
    start = start if has_start else first_rig(read, start, given, notes)
    named = override(start, {"name": f"{start.name[:190]}-fitted" if name is None else name}, "identify")
    parameters = Parameters(named)
    settled = settle(read, start, given, notes)
    clean, conventions, evidence = (list(column) for column in zip(*settled, strict=True))
    label = ", ".join(log.source for log in clean)

    checks.check_sizes(clean, start, label)
    windows = _cut(clean, parameters, math.sqrt(np.median([each.gravity for each in evidence])), label, notes)
    held = np.arange(windows.count) % 4 == 2
    suspect = [each.disturbed for each in evidence]
    plain, disturbed = _fit_robustly(parameters, windows, held, suspect, first_guess(parameters, clean))
    if guess := faults.guess_with_play(parameters, plain):
        parameters = Parameters(named, has_play=True)
        plain, disturbed = _fit_robustly(parameters, windows, held, suspect, first_guess(parameters, clean) | guess)
    full = faults.with_runout(parameters, plain)
    checks.check_coasting(parameters, full)
    faults.check_counts(parameters, plain, full, label)
    notes += disturbances.describe(windows, disturbed)
    if disturbed.mean() > MOST_DISTURBED or not (held & ~disturbed).any():
        raise InputError(
            f"{label}: the equations fail on {disturbed.mean():.0%} of the time, as when a hand, a cable or an end "
            "stop acts on the rig; leave out a disturbed start with --skip, or log again"
        )
    checks.check_explained(windows.driven(), disturbed, label)
    solution = fit.select(parameters, full)
    x = solution.x

    prompt = fit.shows_no_delay(parameters, full, solution)
    written = tuple(key for key in parameters.initial if (prompt or x.get(key, 0) > 0 if key == DELAY else key in x))
    if not any(log.peak for log in clean):  # the arm of such a log is its own, since a hand may steady it
        written = tuple(key for key in written if key.startswith("pendulum"))
    fitted = _rig(parameters, x, written)
    before, after = (model_of(parameters, x, clean, Plant.of(each)) for each in (start, fitted))
    before = replace(before, dead_zone=start.hardware.dead_zone, backlash=start.hardware.backlash or None)
    if not any(log.peak for log in clean):
        after = model_of(parameters, x, clean)
    ahead = forecast(windows.subset(held & ~disturbed), before, after)
    _check(ahead, parameters, x, label)
    checks.check_doubt(parameters, full, x, label)
    moved = tuple(key for key in redundant(start) if value_of(fitted, key) != value_of(start, key))
    errors = _errors(parameters, solution, full, fitted)
    return Identification(
        rig=fitted,
        start=start,
        fitted=(*written, *moved),
        undetermined=tuple(key for key in parameters.initial if key not in written),
        conventions=tuple(conventions),
        delay=after.delay,
        notes=(*notes, *cautions(fitted, start if has_start else None, after, clean)),
        logs=tuple(clean),
        forecast=ahead,
        errors={key: errors[key] for key in (*written, *moved)},
        zeros=tuple(
            (float(lean), errors[f"lean {number}"]) if log.visits_upright else (math.nan, math.nan)
            for number, (log, lean) in enumerate(zip(clean, after.lean, strict=True))
        ),
    )


def _cut(logs: list[Log], parameters: Parameters, omega: float, label: str, notes: list[str]) -> Windows:
    period = max(log.period for log in logs)
    seconds = max(WINDOW / omega, history(period) + HORIZON)
    # A lost row may have held a command, so windows avoid such places if enough are left.
    whole, every = (tile(logs, seconds, strict) for strict in (True, False))
    owner, first = whole if len(whole[0]) >= max(len(every[0]) / 3, 2 * FEWEST_WINDOWS) else every
    if len(first) < FEWEST_WINDOWS:
        raise InputError(
            f"{label}: it takes {FEWEST_WINDOWS} stretches of {seconds:.2f} s without a gap, and there are "
            f"{len(first)}; log for longer, or without pauses"
        )
    step = min(0.01 / omega, parameters.plant.period / parameters.plant.substeps)
    if len(first) > MOST_WINDOWS:
        # The liveliest of each group of neighbours, so that a long rest does not crowd out the motion.
        travel = [np.cumsum(np.abs(np.diff(log.angles)).sum(axis=0)) for log in logs]
        ends = [np.searchsorted(logs[o].time, logs[o].time[f] + seconds) - 1 for o, f in zip(owner, first, strict=True)]
        motion = np.array([travel[o][end] - travel[o][f] for o, f, end in zip(owner, first, ends, strict=True)])
        keep = [group[motion[group].argmax()] for group in np.array_split(np.arange(len(first)), MOST_WINDOWS)]
        notes.append(f"Used {MOST_WINDOWS * seconds:.0f} s of the {len(first) * seconds:.0f}, spread over all of it.")
        owner, first = owner[keep], first[keep]
    return Windows(logs, owner, first, seconds, step)


def _fit_robustly(
    parameters: Parameters, windows: Windows, held: NDArray[np.bool_], suspect: list[Floats], x: dict[str, float]
) -> tuple[fit.Solution, NDArray[np.bool_]]:
    """The fit of every unknown from the guess `x`, and which windows are disturbed. Sets `windows.balance`."""
    logs = windows.logs
    trusted = ~disturbances.touching(windows, suspect)
    if (trusted & ~held).sum() < windows.count / 4:
        trusted[:] = True
    # Half-length windows first, which a poor start cannot lead astray.
    short = Windows(windows.logs, windows.owner, windows.first, windows.seconds / 2, windows.step)
    weights, states = np.full(windows.count, 1 / 3e-3), None
    for number, stage in enumerate((short, windows, windows)):
        used = trusted & ~held if (trusted & ~held).any() else ~held
        solution = fit.solve(parameters, stage.subset(used), x, weights[used], None if states is None else states[used])
        x = solution.x
        model = model_of(parameters, x, logs)
        states, errors, _ = windows.fit_states(model, known=states)
        windows.balance = windows.balanced(errors, used)
        states, errors, _ = windows.refine_states(model, states, 3)
        usual = disturbances.usual_error(windows, errors, trusted)
        trusted = ~disturbances.outliers(windows, errors, usual)
        weights = 1 / np.hypot(usual, windows.rms(errors) / 2)
        if number == 1:
            x = _share_scale(parameters, solution)
    assert states is not None
    used = trusted & ~held if (trusted & ~held).any() else ~held
    return fit.solve(parameters, windows.subset(used), x, 1 / usual[used], states[used], evaluations=15), ~trusted


def _share_scale(parameters: Parameters, solution: fit.Solution) -> dict[str, float]:
    """Check each log's own gain, and then drop it. A stepper's stays, since no key could take up a small error."""
    logs, x = solution.windows.logs, solution.x
    for number, log in enumerate(logs):
        if (key := f"gain {number}") in x:
            check_gain(log, max(logs, key=lambda log: log.peak), x[key], solution.error[key], parameters.start)
    stepper = isinstance(parameters.start.motor, Stepper)
    return {key: value for key, value in x.items() if stepper or not key.startswith("gain")}


def _rig(parameters: Parameters, x: Mapping[str, float], written: tuple[str, ...]) -> Rig:
    start, rig = parameters.start, parameters.rig(x)
    # A log with no drive leaves the delay and the motor as unknown as they were.
    hardware = {"delay_steps": None, "uncertainty": "typical"} if DELAY in written else {}
    changes: dict[str, dict[str, float | str | None]] = {"hardware": dict(hardware)}
    for key in (*written, *redundant(start)):
        value = parameters.hardware(x, key) if key in HARDWARE else value_of(rig, key)
        if key in written or value != value_of(start, key):
            table, name = key.split(".")
            changes.setdefault(table, {})[name] = float(f"{value:.5g}")
    if "arm.length" not in written:
        rig = replace(rig, arm=replace(rig.arm, length=start.arm.length))
    return override(rig, changes, "the fitted rig")


def _errors(parameters: Parameters, solution: fit.Solution, full: fit.Solution, rig: Rig) -> dict[str, float]:
    """In each key's unit, and in rad for each log's lean."""

    def values(x: Mapping[str, float]) -> dict[str, float]:
        leans = {key: value * LEAN_UNIT for key, value in x.items() if key.startswith("lean")}
        return parameters.values(x, rig.pendulum.center_of_mass) | leans

    errors = standard_errors(solution, full.x, values)
    if fit.shows_no_delay(parameters, full, solution):
        errors[DELAY] = math.hypot(full.x[DELAY], full.error[DELAY]) * parameters.sizes[DELAY]
    for key in errors.keys() & parameters.initial.keys():
        least = LEAST_DELAY_ERROR if key == DELAY else LEAST_ERROR * value_of(rig, key)
        errors[key] = math.hypot(errors[key], least)
    # A key that moved is only known not to be where it started. Back-EMF has taken up the damping's error too.
    errors |= {key: abs(value_of(rig, key) - value_of(parameters.start, key)) for key in redundant(rig)}
    if errors.get(BACK_EMF):
        per_constant = Plant.of(rig).torque_per_unit * value_of(rig, "motor.gear_ratio")
        errors[BACK_EMF] = math.hypot(errors[BACK_EMF], errors["arm.damping"] / per_constant)
    return errors


def _check(ahead: Forecast, parameters: Parameters, x: dict[str, float], label: str) -> None:
    flag = command_flag(parameters.start)
    errors, changes = ahead.error(ahead.after), ahead.error(ahead.unmoved)
    if math.hypot(*errors) > WORST_ERROR * math.hypot(*changes):
        raise InputError(
            f"{label}: the best rig predicts badly. {HORIZON:g} s ahead it misses the arm and the pendulum by "
            f"{1000 * errors[0]:.1f} and {1000 * errors[1]:.1f} mrad, where they move by {1000 * changes[0]:.1f} and "
            f"{1000 * changes[1]:.1f}. Check that {flag} is what drove the motor, check the units, or drive it harder"
        )
    if not any(key in x for key in parameters.ratios):
        raise InputError(f"{label}: the motion determines no length, inertia or motor gain; swing the pendulum wider")
