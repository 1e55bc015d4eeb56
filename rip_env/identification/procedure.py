"""`identify`: from logs to a checked rig."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.support.config import override
from rip_env.identification import disturbances, fit
from rip_env.identification.conventions import settle
from rip_env.identification.forecast import HORIZON, Forecast, forecast, history
from rip_env.identification.logs import Floats, Log, LogLike, read_logs
from rip_env.identification.options import check_options
from rip_env.identification.parameters import LOSSES, RATIOS, REDUNDANT, Parameters, value_of
from rip_env.identification.result import Identification
from rip_env.identification.windows import Model, Windows, tile
from rip_env.physics.linear import check_motor
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_RIG, Rig, RigLike, load_rig

WINDOW = 3.0  # in the pendulum's time constants: upright, an error grows about e³-fold in one
FEWEST_WINDOWS, MOST_WINDOWS = 8, 240
MOST_DISTURBED = 0.4  # a share of the windows
WORST_ERROR = 0.35  # a share of the angles' own change over the horizon


def identify(
    logs: LogLike | Iterable[LogLike], rig: RigLike = DEFAULT_RIG, *, name: str | None = None, **options: Any
) -> Identification:
    """Fit a rig to logs of time, the command and the two angles.

    Parameters
    ----------
    logs : path, pandas.DataFrame, or several of them
        The logs, which are fitted together.
    rig : Rig, str or path, default "qube-servo-2"
        The rig to start from.
    name : str, optional
        The fitted rig's name. By default the start's, with "-fitted".
    **options
        The flags of ``rip-env identify``, like ``time="t"`` or ``pendulum_sign="reversed"``.

    Returns
    -------
    Identification
        The fitted rig, and how well it predicts.

    Raises
    ------
    InputError
        If a log's conventions are in doubt, or the fitted rig predicts badly.
    """
    start, given = load_rig(rig), check_options(options)
    named = override(start, {"name": f"{start.name[:190]}-fitted" if name is None else name}, "identify")
    parameters = Parameters(named)
    notes: list[str] = []
    sources = [logs] if isinstance(logs, str | os.PathLike | pd.DataFrame) else list(logs)
    settled = [settle(log, start, given, notes) for log in read_logs(sources, given, notes)]
    clean, conventions, evidence = (list(column) for column in zip(*settled, strict=True))
    label = ", ".join(log.source for log in clean)

    windows = _cut(clean, parameters, math.sqrt(np.median([each.gravity for each in evidence])), label, notes)
    held = np.arange(windows.count) % 4 == 2
    x, disturbed, usual = _fit_robustly(parameters, windows, held, [each.disturbed for each in evidence])
    notes += disturbances.describe(windows, disturbed)
    if disturbed.mean() > MOST_DISTURBED or not (held & ~disturbed).any():
        raise InputError(
            f"{label}: the equations fail on {disturbed.mean():.0%} of the time, as when a hand, a cable or an end "
            "stop acts on the rig; leave out a disturbed start with --skip, or log again"
        )
    used = ~held & ~disturbed
    x = fit.select(parameters, windows.subset(used), x, 1 / usual[used])

    fitted = _rounded(parameters.rig(x), start)
    after = replace(fit.model_of(parameters, x, len(clean)), plant=Plant.of(fitted))
    ahead = forecast(windows.subset(held & ~disturbed), replace(after, plant=parameters.plant), after)
    _check(ahead, x, label)
    notes += _cautions(fitted, start, after, clean)
    moved = [key for key in REDUNDANT if value_of(fitted, key) != value_of(start, key)]
    free = tuple(key for key in (*RATIOS, *LOSSES) if key in x)
    left = tuple(key for key in (*RATIOS, *LOSSES) if key not in x)
    return Identification(
        fitted, start, (*free, *moved), left, tuple(conventions), after.delay, tuple(notes), tuple(clean), ahead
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
    parameters: Parameters, windows: Windows, held: NDArray[np.bool_], suspect: list[Floats]
) -> tuple[dict[str, float], NDArray[np.bool_], Floats]:
    """Every candidate's value, which windows are disturbed, and each window's usual error."""
    logs = len(windows.logs)
    x, trusted = fit.first_guess(parameters, logs), ~disturbances.touching(windows, suspect)
    if (trusted & ~held).sum() < windows.count / 4:
        trusted[:] = True
    # Half-length windows first, which a poor start cannot lead astray.
    short = Windows(windows.logs, windows.owner, windows.first, windows.seconds / 2, windows.step)
    weights = np.full(windows.count, 1 / 3e-3)
    for stage in (short, windows, windows):
        used = trusted & ~held if (trusted & ~held).any() else ~held
        x = fit.solve(parameters, stage.subset(used), x, weights[used]).x
        errors = windows.fit_states(fit.model_of(parameters, x, logs))[1]
        usual = disturbances.usual_error(windows, errors, trusted)
        trusted = ~disturbances.outliers(windows, errors, usual)
        weights = 1 / np.hypot(usual, windows.rms(errors) / 2)
    return x, ~trusted, usual


def _rounded(rig: Rig, start: Rig) -> Rig:
    changes: dict[str, dict[str, float]] = {}
    for key in (*RATIOS, *LOSSES, *REDUNDANT):
        if (value := value_of(rig, key)) != value_of(start, key):
            table, name = key.split(".")
            changes.setdefault(table, {})[name] = float(f"{value:.5g}")
    return override(rig, changes, "the fitted rig")


def _check(ahead: Forecast, x: dict[str, float], label: str) -> None:
    errors, changes = ahead.error(ahead.after), ahead.error(ahead.unmoved)
    if math.hypot(*errors) > WORST_ERROR * math.hypot(*changes):
        raise InputError(
            f"{label}: the best rig predicts badly. {HORIZON:g} s ahead it misses the arm and the pendulum by "
            f"{1000 * errors[0]:.1f} and {1000 * errors[1]:.1f} mrad, where they move by {1000 * changes[0]:.1f} and "
            f"{1000 * changes[1]:.1f}. Check that --volts is what drove the motor, check the units, or drive it harder"
        )
    if not any(key in x for key in RATIOS):
        raise InputError(f"{label}: the motion determines no length, inertia or motor gain; drive the arm harder")


def _cautions(rig: Rig, start: Rig, model: Model, logs: list[Log]) -> list[str]:
    notes = []
    if model.delay > (rig.hardware.delay_steps + 0.5) * rig.period:
        notes.append(
            f"The motor lags the logged voltage by {1000 * model.delay:.0f} ms, more than hardware.delay_steps allows "
            f"for; consider setting it to {round(model.delay / rig.period)}."
        )
    for log, lean, bias in zip(logs, model.lean, model.bias, strict=True):
        if abs(lean) > 0.01:
            notes.append(f"{log.source}: the pendulum reads {lean:.3f} rad at upright, after its sign and zero.")
        if abs(bias) > 0.02 * rig.command_limit:
            notes.append(f"{log.source}: a steady pull worth {bias:.2f} V acts on the arm; a rig file cannot hold it.")
    old, new = Plant.of(start), model.plant
    if not 0.55 < (gain := new.torque_per_unit / new.A / (old.torque_per_unit / old.A)) < 1.8:
        notes.append(
            f"A volt accelerates the arm {gain:.2g} times as much as in the start rig. A wrong --counts or "
            "--volts-scale would look the same, so check them."
        )
    if not 2 / 3 < rig.arm.length / start.arm.length < 1.5:
        notes.append(
            f"The arm came out {rig.arm.length:.3g} m long. Measure it: a wrong clock, or encoders that differ, "
            "would look the same."
        )
    try:
        check_motor(rig)
    except InputError as error:
        notes.append(f"evolve will refuse {error}.")
    return notes
