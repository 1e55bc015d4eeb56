"""Faults that the plain equations lack. Each is fitted in turn, and counts if it explains much of what they leave."""

import numpy as np

from neuro.errors import InputError
from rip_env.identification.fit import Solution, solve
from rip_env.identification.model import (
    BACKLASH,
    DRIFT,
    DRIFT_UNIT,
    MOTOR_SHARE,
    RUNOUT,
    SCALE_UNIT,
    SCALES,
    Parameters,
)
from rip_env.physics.drives import Stepper

_LEFT = 0.7  # the share of the squared error that a fault may leave
_RUNOUT_SPAN = 1.5  # rad
_FIRST_PLAY = 0.6  # in the size of that unknown
_WORTH_A_TRY = 0.2  # the share of the squared error that must be beyond noise
_SURE = 3.0  # standard errors
_MOST_SCALE, _MOST_DRIFT = 0.04, 0.05  # a share and rad, below which a fit is hardly harmed


def _with(parameters: Parameters, solution: Solution, extra: dict[str, float], evaluations: int = 8) -> Solution:
    return solve(parameters, solution.windows, solution.x | extra, solution.weights, solution.states, evaluations)


def guess_with_play(parameters: Parameters, solution: Solution) -> dict[str, float] | None:
    """Every unknown of a drive with backlash, if the logs show any."""
    is_driven = any(log.peak for log in solution.windows.logs) and not isinstance(parameters.start.motor, Stepper)
    if parameters.has_play or not is_driven or solution.unexplained < _WORTH_A_TRY:
        return None
    loose = Parameters(parameters.start, has_play=True)
    tried = _with(loose, solution, {BACKLASH: _FIRST_PLAY, MOTOR_SHARE: loose.initial[MOTOR_SHARE]})
    return tried.x if tried.squares < _LEFT * solution.squares else None


def with_runout(parameters: Parameters, solution: Solution) -> Solution:
    """With each sensor's error once a turn, if that explains much. Only a joint that turns far can show it."""
    spans = np.max([np.ptp(log.angles, axis=1) for log in solution.windows.logs], axis=0)
    extra = {key: 0.0 for keys, span in zip(RUNOUT, spans, strict=True) if span > _RUNOUT_SPAN for key in keys}
    if not extra:
        return solution
    tried = _with(parameters, solution, extra)
    return tried if tried.squares < _LEFT * solution.squares else solution


def check_counts(parameters: Parameters, plain: Solution, best: Solution, label: str) -> None:
    """Wrong counts pass for other lengths, and lost ones for noise. `best` may have put either down to a magnet."""
    is_driven = any(log.peak for log in plain.windows.logs)
    tried = _with(parameters, plain, dict.fromkeys((*SCALES[not is_driven :], DRIFT), 0.0), evaluations=12)
    if best is not plain and best.squares < _LEFT * tried.squares:
        return

    def shows(key: str, unit: float, most: float) -> bool:
        return key in tried.x and abs(tried.x[key]) > max(_SURE * tried.error[key], most / unit)

    if shows(DRIFT, DRIFT_UNIT, _MOST_DRIFT) and tried.squares < _LEFT * plain.squares:
        raise InputError(
            f"{label}: the pendulum's zero drifts, by about {abs(tried.x[DRIFT]) * DRIFT_UNIT:.2f} rad in a log. Its "
            "encoder loses counts or slips on its shaft; mend that, and log again"
        )
    for joint, key in (("pendulum", SCALES[1]), ("arm", SCALES[0])):
        if shows(key, SCALE_UNIT, _MOST_SCALE):
            raise InputError(
                f"{label}: the {joint} reads about {1 + tried.x[key] * SCALE_UNIT:.2f} times as far as it turns, so "
                f"hardware.{joint}_counts should be that many times as large. Turn the {joint} once by hand to count "
                "them, correct the rig's file or the program that logs, and log again"
            )
