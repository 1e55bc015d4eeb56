"""Least squares over windows, the choice of which parameters to fit, and their standard errors."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from rip_env.identification.logs import Floats
from rip_env.identification.model import DELAY, LOSSES, Model, Parameters, bounds, model_of
from rip_env.identification.windows import Windows

PRIOR = 3.0  # a standard deviation so wide that it only steadies what the data leave free
RATIO_TOLERANCE, LOSS_TOLERANCE = 0.1, 0.25  # the largest standard error, as a share, of what counts as determined
LEAST_GAIN = 0.01  # the share of the squared error that a term must remove, if the start has none of it
LEAST_DELAY, DELAY_TOLERANCE = 1e-4, 1e-3  # s: the shortest that shows, and a standard error that always serves
_NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Solution:
    x: dict[str, float]
    error: dict[str, float]  # standard errors
    worth: dict[str, float]  # the share by which the squared error would grow with this one back at its start
    windows: Windows
    weights: Floats
    states: Floats
    residuals: Floats  # (windows, 2 · samples), weighted
    jacobian: Floats  # (windows, 2 · samples, unknowns)

    @property
    def squares(self) -> float:
        return float((self.residuals**2).sum())

    @property
    def unexplained(self) -> float:
        """The share of the squared error that is beyond the sensors' noise."""
        return _unexplained(self, np.ones(self.windows.count, bool)) / max(self.squares, 1e-300)


def solve(
    parameters: Parameters,
    windows: Windows,
    guess: Mapping[str, float],
    weights: Floats,
    states: Floats | None = None,
    evaluations: int = 25,
) -> Solution:
    """Fit the keys of `guess`. `weights` is one over each window's expected RMS error.

    The windows' starting states are projected out (variable projection, with Kaufman's Jacobian).
    """
    keys = list(guess)
    centre = np.array([parameters.initial.get(key, 0.0) for key in keys])
    low, high = np.transpose([bounds(parameters, key) for key in keys])

    def model(x: Floats) -> Model:
        return model_of(parameters, dict(zip(keys, x.tolist(), strict=True)), windows.logs)

    first = np.array(list(guess.values()))
    accepted = latest = windows.fit_states(model(first), known=states)

    def residuals(x: Floats) -> Floats:
        nonlocal latest
        latest = windows.refine_states(model(x), accepted[0], 3)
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
    fun = found.fun[: -len(keys)].reshape(windows.count, -1)  # less the prior's rows
    jac = found.jac[: -len(keys)].reshape(*fun.shape, -1)
    # Errors within a window are correlated, so each window counts as one observation: the sandwich estimate.
    scores = (jac * fun[..., None]).sum(axis=1)
    variance = np.maximum(np.diag(inverse @ scores.T @ scores @ inverse), np.diag(inverse))
    worth = (x - centre) ** 2 / np.diag(inverse) / max(2 * found.cost, 1.0)
    x, error, worth = (dict(zip(keys, values.tolist(), strict=True)) for values in (x, np.sqrt(variance), worth))
    return Solution(x, error, worth, windows, weights, accepted[0], fun, jac)


def select(parameters: Parameters, solution: Solution) -> Solution:
    """Put the least determined parameter back to its start and fit again, until all that remain are determined."""
    while True:
        x = solution.x
        doubts = {key: _doubt(parameters, solution, key) for key in parameters.initial if key in x}
        if max(doubts.values(), default=0) <= 1:
            # No bearing is perfect: a loss too small to resolve gets its mean, given that it is not negative.
            least = {key: math.sqrt(2 / math.pi) * solution.error[key] for key in LOSSES if key in x}
            return replace(solution, x=x | {key: value for key, value in least.items() if x[key] < value})
        worst = max(doubts, key=doubts.__getitem__)
        guess = {key: value for key, value in x.items() if key != worst}
        solution = solve(parameters, solution.windows, guess, solution.weights, solution.states, evaluations=15)


def shows_no_delay(parameters: Parameters, full: Solution, chosen: Solution) -> bool:
    """Whether the delay was dropped because it is known to be about 0, and not because it is unknown."""
    dropped = DELAY in full.x and DELAY not in chosen.x
    return dropped and full.error[DELAY] * parameters.sizes[DELAY] < DELAY_TOLERANCE


def _doubt(parameters: Parameters, solution: Solution, key: str) -> float:
    """Above 1 where the log does not determine a parameter."""
    value, error, start = solution.x[key], solution.error[key], parameters.initial.get(key, 0.0)
    low, high = bounds(parameters, key)
    if value > high - 1e-3 or (low < 0 and value < low + 1e-3):  # the log asks for more than the search allows
        return math.inf
    if key in parameters.ratios:
        return error / max(RATIO_TOLERANCE, LOSS_TOLERANCE * abs(value))
    if key == DELAY:  # one that does not differ from 0 is taken as 0
        size = parameters.sizes[DELAY]
        if abs(value) < max(2 * error, LEAST_DELAY / size) or -DELAY_TOLERANCE < value * size < 0:
            return math.inf
        return error / max(DELAY_TOLERANCE / size, LOSS_TOLERANCE * abs(value))
    doubt = error / (LOSS_TOLERANCE * max(abs(value), start, 1e-12))
    return doubt if start else max(doubt, math.sqrt(LEAST_GAIN / max(solution.worth[key], 1e-24)))


BLOCKS = 8  # stretches of time that the jackknife leaves out in turn
NOISE_MARGIN = 1.2  # a residual's variance may be this many times the sensors' by chance
DIRECTIONS = 50.0  # among which the model's hidden error is shared; set from parts of real logs
_ERROR_NUDGE = 1e-5


def standard_errors(
    solution: Solution, full: Mapping[str, float], values: Callable[[Mapping[str, float]], dict[str, float]]
) -> dict[str, float]:
    """Of each of `values(x)`. `full` is the fit from before any unknown was put back to its start."""
    x, centre = solution.x, values(solution.x)

    def change(other: Mapping[str, float]) -> Floats:
        moved = values(other)
        return np.array([moved[key] - value for key, value in centre.items()])

    slopes = np.array([change(x | {key: x[key] + _ERROR_NUDGE}) for key in x]).T / _ERROR_NUDGE
    everything = np.ones(solution.windows.count, bool)
    variance = _within(solution, everything, slopes)[1] + _between_logs(solution, slopes)
    # What was put back is seldom exactly right, and the others have made up for it.
    variance += change(full) ** 2
    return dict(zip(centre, np.sqrt(variance).tolist(), strict=True))


def _within(solution: Solution, chosen: np.ndarray, slopes: Floats) -> tuple[Floats, Floats]:
    """How far the values would move if fitted to these windows alone, and their variances."""
    jacobian, residuals = solution.jacobian[chosen], solution.residuals[chosen]
    curvatures, scores = jacobian.mT @ jacobian, (jacobian.mT @ residuals[..., None])[..., 0]
    curvature = curvatures.sum(axis=0) + np.eye(scores.shape[1]) / PRIOR**2
    step = -np.linalg.solve(curvature, scores.sum(axis=0))
    scores = scores + curvatures @ step
    white = np.diag(slopes @ np.linalg.solve(curvature, slopes.T))
    variance = white
    for count in (len(scores), min(BLOCKS, len(scores))):  # the jackknife, linearised, over windows and over blocks
        blocks = np.array_split(np.arange(len(scores)), count)
        moves = np.array(
            [np.linalg.solve(curvature - curvatures[b].sum(axis=0), scores[b].sum(axis=0)) for b in blocks]
        )
        variance = np.maximum(variance, ((moves @ slopes.T) ** 2).sum(axis=0) * (count - 1) / count)
    # A wrong model errs alike all through a log, so that no length of log averages it away. The part that the
    # unknowns have absorbed cannot be seen, and is taken to be as large as the part that is left.
    return slopes @ step, variance + white * _unexplained(solution, chosen) / DIRECTIONS


def _unexplained(solution: Solution, chosen: np.ndarray) -> float:
    """The sum of the squared residuals that is beyond the sensors' noise."""
    windows = solution.windows
    residuals, used = solution.residuals.reshape(windows.measured.shape), windows.used[:, None]
    steps = np.array([log.resolution for log in windows.logs])[windows.owner]
    rounding = (steps * windows.balance[windows.owner] * solution.weights[:, None]) ** 2 / 12 * used.sum(axis=2)
    total = 0.0
    for number in np.unique(windows.owner[chosen]):
        mine = np.flatnonzero(chosen & (windows.owner == number))
        series = np.hstack([residuals[each][:, windows.used[each]] for each in mine])
        noise = np.maximum(rounding[mine].sum(axis=0), (np.diff(series) ** 2).sum(axis=1) / 2)
        total += np.maximum((series**2).sum(axis=1) - NOISE_MARGIN * noise, 0).sum()
    return total


def _between_logs(solution: Solution, slopes: Floats) -> Floats | float:
    """The variance from log to log (DerSimonian and Laird), undivided: the rig's next run may be like any of them."""
    owner = solution.windows.owner
    fits = [_within(solution, owner == number, slopes) for number in np.unique(owner) if (owner == number).sum() > 2]
    if len(fits) < 2:
        return 0.0
    moves, variances = np.array(fits).transpose(1, 0, 2)
    weights = 1 / (variances + 1e-100)
    shares = weights / weights.sum(axis=0)
    excess = (weights * (moves - (shares * moves).sum(axis=0)) ** 2).sum(axis=0) - (len(fits) - 1)
    return np.asarray(np.maximum(excess, 0) / np.maximum((weights * (1 - shares)).sum(axis=0), 1e-100))
