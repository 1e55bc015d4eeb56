"""Standard errors that allow for correlated residuals, an imperfect model, and logs that disagree."""

from collections.abc import Callable, Mapping

import numpy as np

from rip_env.identification.fit import PRIOR, Solution
from rip_env.identification.logs import Floats

BLOCKS = 8  # stretches of time that the jackknife leaves out in turn
NOISE_MARGIN = 1.2  # a residual's variance may be this many times the sensors' by chance
DIRECTIONS = 50.0  # among which the model's hidden error is shared; set from parts of real logs
_NUDGE = 1e-5


def standard_errors(
    solution: Solution, full: Mapping[str, float], values: Callable[[Mapping[str, float]], dict[str, float]]
) -> dict[str, float]:
    """Of each of `values(x)`. `full` is the fit from before any unknown was put back to its start."""
    x, centre = solution.x, values(solution.x)

    def change(other: Mapping[str, float]) -> Floats:
        moved = values(other)
        return np.array([moved[key] - value for key, value in centre.items()])

    slopes = np.array([change(x | {key: x[key] + _NUDGE}) for key in x]).T / _NUDGE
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
