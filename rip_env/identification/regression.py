"""The equations of motion as linear regressions on smoothed signals.

They are too coarse to fit a rig with, but need no starting values, and their signs show a log's conventions.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from rip_env.identification.logs import Floats, Log
from rip_env.physics.plant import Plant

FEWEST_ROWS, MOST_ROWS = 40, 4000
DELAYS = (0.0, 0.02, 0.04, 0.07)  # s
DEAD_ZONES = (0.3, 0.5, 0.7, 0.85)  # shares of a large command
_AWAY = 0.98  # the cosine of the pendulum's angle from its usual one
_ODD = 2.0  # times that a pendulum may differ in length from the start rig's, before other rows are tried
_CELLS = 4  # to a smoothing width


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each `misfit` is the share of an equation's RMS that is left unexplained."""

    upright: float  # rad: the pendulum's reading there, within ±π
    gravity: float  # 1/s²: G/B
    coupling: float  # C/B, negative if just one of the angles is reversed
    coupled: bool  # whether its sign is beyond doubt
    misfit: float  # of the pendulum's equation
    arm_misfits: tuple[float, float]  # with the arm's sign as it is, and reversed
    gain: float  # the commands that the start rig would need for this motion, over those logged; NaN without any
    disturbed: Floats  # the times at which the pendulum's equation fails
    arm: tuple[float, ...] = (0.0, 0.0, 0.0)  # A, the arm's damping and B, each over the torque for a command of 1


class _ArmFit(NamedTuple):
    gain: float = math.nan
    misfits: tuple[float, float] = (1.0, 1.0)
    terms: tuple[float, ...] = (0.0, 0.0, 0.0)


class _Signals:
    """Means over the cells of an even grid, on which every term of an equation is smoothed alike."""

    def __init__(self, log: Log, width: float, only_swings: bool) -> None:
        self.step = max(log.period, width / _CELLS)
        self.sigma = max(width / self.step, 1.0)
        margin = math.ceil(3 * self.sigma)
        grids = [np.arange(log.time[part][0], log.time[part][-1], self.step) for part in log.stretches()]
        grids = [grid for grid in grids if len(grid) > 2 * margin + 2] or [np.zeros(0)]
        edges = np.concatenate(grids)
        inside = np.concatenate([np.minimum(place := np.arange(len(g)), place[::-1]) > margin for g in grids])
        angles = np.array([np.interp(edges, log.time, angle) for angle in log.angles])
        self.theta, self.alpha = (angles[:, 1:] + angles[:, :-1]) / 2
        self.theta_dot, self.alpha_dot = np.diff(angles) / np.diff(edges)
        self.edges = edges
        slow = gaussian_filter1d(np.abs(self.alpha_dot), self.sigma) * self.step < 0.5  # rad a cell
        rows = np.flatnonzero(inside[:-1] & slow)
        # On a whirling arm the pendulum stands out sideways, and gravity is lost in the centrifugal term.
        calm = rows[gaussian_filter1d(np.abs(self.theta_dot), self.sigma)[rows] * width < 1]
        rows = calm if len(calm) >= FEWEST_ROWS else rows
        # Play in the gears swamps the small motions of balancing, so a swing-up is better evidence where there is one.
        away = rows[np.cos(self.alpha[rows] - np.median(self.alpha[rows] if len(rows) else 0)) < _AWAY]
        rows = away if only_swings and len(away) >= FEWEST_ROWS else rows
        self.rows = rows[:: 1 + len(rows) // MOST_ROWS]
        self.time = edges[self.rows]

    def smooth(self, signal: Floats) -> Floats:
        return gaussian_filter1d(signal, self.sigma, truncate=3)[self.rows]

    def rate(self, signal: Floats) -> Floats:
        return self.smooth(np.gradient(signal, self.step))


def weigh_evidence(log: Log, start: Plant, dead_zone: float) -> Evidence:
    """For a log in radians, whatever its signs and zero."""
    found = _evidence(log, start, dead_zone, only_swings=False)
    if 1 / _ODD < found.gravity * start.B / start.G < _ODD and found.misfit < 0.3:
        return found
    other = _evidence(log, start, dead_zone, only_swings=True)
    return other if other.misfit < 0.5 * found.misfit else found


def _evidence(log: Log, start: Plant, dead_zone: float, only_swings: bool) -> Evidence:
    x = _Signals(log, 0.25 * math.sqrt(start.B / start.G), only_swings)
    if len(x.rows) < FEWEST_ROWS:
        return Evidence(0.0, 0.0, 0.0, False, 1.0, (1.0, 1.0), math.nan, x.time)
    upright = 0.0
    for _ in range(5):
        s, c = np.sin(x.alpha - upright), np.cos(x.alpha - upright)
        # α̈ − s c θ̇² = C/B · c θ̈ + G/B · s − b/B · α̇, and the terms in c and `spin` take up an error in the zero.
        target = x.rate(x.alpha_dot) - x.smooth(s * c * x.theta_dot**2)
        drive = x.rate(c * x.theta_dot) + x.smooth(s * x.alpha_dot * x.theta_dot)
        spin = x.smooth((c * c - s * s) * x.theta_dot**2)
        terms = np.column_stack([drive, x.smooth(s), x.smooth(c), x.smooth(x.alpha_dot), spin])
        (coupling, gravity, lean, *_), weights = _robust(terms, target)
        upright += (turn := math.atan2(-lean, gravity))
        if abs(turn) < 0.02:
            break
    misfit = _misfit(terms, target, weights)

    arm = _ArmFit()
    if np.ptp(log.volts) > 0:
        swing = x.rate(s * s * x.theta_dot - coupling * c * x.alpha_dot)

        def fit(delay: float, zone: float) -> _ArmFit:
            command = x.smooth(log.mean_command(x.edges - delay, zone))
            return _stepper(x, command, weights, start) if start.max_speed else _arm(x, command, swing, weights, start)

        fits = {delay: fit(delay, min(dead_zone, log.peak / 4)) for delay in DELAYS}
        # Feedback and periodic commands echo themselves with the other sign, so a delay has to fit much better.
        delay = min(fits, key=lambda delay: min(fits[delay].misfits) + (delay > 0) * 0.15)
        arm = fits[delay]
        if not start.max_speed:  # a dead zone or stiction that swallows most commands would pass for a weak motor
            large = min(np.quantile(np.abs(log.volts[log.volts != 0]), 0.95), start.command_limit / 2)
            least, doubt = min(min(each.misfits) for each in fits.values()), min(arm.misfits) / max(arm.misfits)
            rivals = (fit(delay, share * large) for share in DEAD_ZONES)
            better = [each for each in rivals if min(each.misfits) < min(0.8 * least, doubt * max(each.misfits))]
            arm = min(better, key=lambda each: min(each.misfits), default=arm)
    coupled = not log.arm_still and _misfit(terms[:, 1:], target, weights) > 1.3 * misfit
    upright = math.remainder(upright, math.tau)
    return Evidence(
        upright, gravity, coupling, coupled, misfit, arm.misfits, arm.gain, x.time[weights < 0.3], arm.terms
    )


def _arm(x: _Signals, command: Floats, swing: Floats, weights: Floats, start: Plant) -> _ArmFit:
    """The gain, and the misfit with either sign, of d/dt [(A + B s²) θ̇ − C c α̇] + b θ̇ + k θ + f sign θ̇ = τ u."""
    columns = x.rate(x.theta_dot), x.smooth(x.theta_dot), swing, x.smooth(x.theta), x.smooth(np.sign(x.theta_dot))
    arm = np.column_stack([*columns, command])
    arm = (arm - np.average(arm, axis=0, weights=weights**2)) * weights[:, None]  # the spring's rest is unknown
    arm, command = arm[:, :-1], arm[:, -1]
    if (size := np.linalg.norm(command)) < 1e-9:
        return _ArmFit()
    norms = np.linalg.norm(arm, axis=0) + 1e-300
    fits = [nnls(arm / norms, sign * command / size) for sign in (1, -1)]
    # Only the arm's own inertia and damping are compared, since the pendulum's term largely cancels them.
    found = min(fits, key=lambda fit: fit[1])[0] * size / norms
    expected = np.array([start.A, start.arm_damping]) / start.torque_per_unit
    gain = np.linalg.norm(arm[:, :2] @ expected) / (np.linalg.norm(arm[:, :2] @ found[:2]) + 1e-9 * size)
    return _ArmFit(float(gain), (fits[0][1], fits[1][1]), tuple(found[:3].tolist()))


def _stepper(x: _Signals, command: Floats, weights: Floats, start: Plant) -> _ArmFit:
    """The same of θ̈ = u, away from the top speed."""
    fast = x.smooth((np.abs(x.theta_dot) > 0.9 * start.max_speed).astype(float)) > 0.02
    weights = weights * ~fast if fast.mean() < 0.9 else weights
    seen, asked = x.rate(x.theta_dot) * weights, command * weights
    if (size := np.linalg.norm(asked)) < 1e-9:
        return _ArmFit()
    normal, flipped = (nnls(seen[:, None], sign * asked / size)[1] for sign in (1, -1))
    return _ArmFit(float(np.linalg.norm(seen) / size), (normal, flipped))


def _solve(terms: Floats, target: Floats, weights: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(terms * weights[:, None], target * weights)[0], float)


def _misfit(terms: Floats, target: Floats, weights: Floats) -> float:
    error = target - terms @ _solve(terms, target, weights)
    return float((np.linalg.norm(error * weights) + 1e-12) / (np.linalg.norm(target * weights) + 1e-12))


def _robust(terms: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Coefficients and row weights. A hand has great leverage, so each part of the log gets a turn as the seed."""
    scale, place = 0.3 * np.std(target) + 1e-12, np.linspace(0, 1, len(target))
    fits = []
    for first, last in ((0, 1), (0.5, 1), (0, 0.3), (0.25, 0.55), (0.45, 0.75), (0.7, 1)):
        weights = ((first <= place) & (place <= last)).astype(float)
        for _ in range(4):
            coefficients = _solve(terms, target, weights)
            weights = 1 / (1 + ((target - terms @ coefficients) / scale) ** 2)
        fits.append((coefficients, weights))
    return max(fits, key=lambda fit: fit[1].sum())
