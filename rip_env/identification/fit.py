"""Least squares over windows, and the choice of which parameters to fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from rip_env.identification.logs import Floats
from rip_env.identification.parameters import LOSSES, RATIOS, Parameters
from rip_env.identification.windows import Model, Windows
from rip_env.physics.plant import Plant

DELAY = "delay"
DELAY_UNIT, LEAN_UNIT, BIAS_UNIT = 0.01, 0.03, 0.05  # s, rad, and a share of the voltage limit
PRIOR = 3.0  # a standard deviation so wide that it only steadies what the data leave free
RATIO_TOLERANCE, LOSS_TOLERANCE = 0.1, 0.25  # the largest standard error, as a share, of what counts as determined
LEAST_GAIN = 0.01  # the share of the squared error that a term must remove, if the start has none of it
LEAST_DELAY = 1e-4  # s
_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Solution:
    x: dict[str, float]
    error: dict[str, float]  # standard errors
    worth: dict[str, float]  # the share by which the squared error would grow with this one back at its start


def first_guess(parameters: Parameters, logs: int) -> dict[str, float]:
    """Every candidate, with the losses clear of their bound."""
    x = {key: max(value, 0.05) if key in LOSSES else value for key, value in parameters.initial.items()}
    return x | {DELAY: 0.0} | {f"{name} {number}": 0.0 for name in ("lean", "bias") for number in range(logs)}


def model_of(parameters: Parameters, x: Mapping[str, float], logs: int) -> Model:
    plant = Plant.of(parameters.rig(x), math.inf)  # the windows choose their own step
    lean, bias = (np.array([x.get(f"{name} {number}", 0) for number in range(logs)]) for name in ("lean", "bias"))
    return Model(plant, x.get(DELAY, 0) * DELAY_UNIT, lean * LEAN_UNIT, bias * BIAS_UNIT * plant.command_limit)


def solve(
    parameters: Parameters, windows: Windows, guess: Mapping[str, float], weights: Floats, evaluations: int = 25
) -> Solution:
    """Fit the keys of `guess`. `weights` is one over each window's expected RMS error.

    The windows' starting states are projected out (variable projection, with Kaufman's Jacobian).
    """
    keys = list(guess)
    centre = np.array([parameters.initial.get(key, 0.0) for key in keys])
    low, high = np.transpose([_bounds(key) for key in keys])

    def model(x: Floats) -> Model:
        return model_of(parameters, dict(zip(keys, x.tolist(), strict=True)), len(windows.logs))

    first = np.array(list(guess.values()))
    accepted = latest = windows.fit_states(model(first))

    def residuals(x: Floats) -> Floats:
        nonlocal latest
        latest = windows.fit_states(model(x), accepted[0], rounds=2)
        return np.r_[(latest[1] * weights[:, None]).ravel(), (x - centre) / PRIOR]

    def jacobian(x: Floats) -> Floats:  # SciPy asks for it only at the point that it last tried
        nonlocal accepted
        states, errors, basis = accepted = latest
        nudged = [windows.errors(model(x + nudge), states) for nudge in _NUDGE * np.eye(len(x))]
        slopes = (np.stack(nudged, axis=2) - errors[..., None]) / _NUDGE
        slopes = (slopes - basis @ (basis.mT @ slopes)) * weights[:, None, None]
        return np.vstack([slopes.reshape(-1, len(x)), np.eye(len(x)) / PRIOR])

    # From `first`, the trust region would start as small as `first` is; from 1, it starts at about 1.
    shift = 1 / math.sqrt(len(keys)) - first
    found = least_squares(
        lambda y: residuals(y - shift),
        first + shift,
        lambda y: jacobian(y - shift),
        (low + shift + 1e-12, high + shift),
        ftol=1e-4,
        xtol=1e-5,
        max_nfev=evaluations,
    )
    x, inverse = found.x - shift, np.linalg.inv(found.jac.T @ found.jac)
    # Errors within a window are correlated, so each window counts as one observation: the sandwich estimate.
    scores = (found.jac * found.fun[:, None])[: -len(keys)].reshape(windows.count, -1, len(keys)).sum(axis=1)
    variance = np.maximum(np.diag(inverse @ scores.T @ scores @ inverse), np.diag(inverse))
    worth = (x - centre) ** 2 / np.diag(inverse) / max(2 * found.cost, 1.0)
    return Solution(*(dict(zip(keys, values.tolist(), strict=True)) for values in (x, np.sqrt(variance), worth)))


def select(parameters: Parameters, windows: Windows, guess: Mapping[str, float], weights: Floats) -> dict[str, float]:
    """Put the least determined parameter back to its start and fit again, until all that remain are determined."""
    while True:
        solution = solve(parameters, windows, guess, weights, evaluations=15)
        doubts = {key: _doubt(parameters, solution, key) for key in (*RATIOS, *LOSSES, DELAY) if key in guess}
        if max(doubts.values(), default=0) <= 1:
            # No bearing is perfect: a loss too small to resolve gets its mean, given that it is not negative.
            least = {key: math.sqrt(2 / math.pi) * solution.error[key] for key in LOSSES if key in guess}
            return solution.x | {key: value for key, value in least.items() if solution.x[key] < value}
        worst = max(doubts, key=doubts.__getitem__)
        guess = {key: value for key, value in solution.x.items() if key != worst}


def _doubt(parameters: Parameters, solution: Solution, key: str) -> float:
    """Above 1 where the log does not determine a parameter."""
    value, error, start = solution.x[key], solution.error[key], parameters.initial.get(key, 0.0)
    if key in RATIOS:
        return error / max(RATIO_TOLERANCE, LOSS_TOLERANCE * abs(value))
    if key == DELAY and abs(value) * DELAY_UNIT < LEAST_DELAY:
        return math.inf
    doubt = error / (LOSS_TOLERANCE * max(abs(value), start, 1e-12))
    return doubt if start else max(doubt, math.sqrt(LEAST_GAIN / max(solution.worth[key], 1e-24)))


def _bounds(key: str) -> tuple[float, float]:
    if key in RATIOS:
        return (-1.5, 1.5) if key == "arm.length" else (-3.0, 3.0)
    if key in LOSSES:
        return 0.0, 50.0
    return (-6.0, 10.0) if key == DELAY else (-100.0, 100.0)
