"""The equations of motion as linear regressions on smoothed signals.

They are too coarse to fit a rig with, but need no starting values, and their signs show a log's conventions.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from rip_env.identification.logs import Floats, Log
from rip_env.physics.plant import Plant

MOST_ROWS = 4000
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
    gain: float  # the volts that the start rig would need for this motion, over those logged; NaN without volts
    disturbed: Floats  # the times at which the pendulum's equation fails


class _Signals:
    """Means over the cells of an even grid, on which every term of an equation is smoothed alike."""

    def __init__(self, log: Log, width: float) -> None:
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
        self.volts = log.mean_volts(edges)
        slow = gaussian_filter1d(np.abs(self.alpha_dot), self.sigma) * self.step < 0.5  # rad a cell
        rows = np.flatnonzero(inside[:-1] & slow)
        self.rows = rows[:: 1 + len(rows) // MOST_ROWS]
        self.time = edges[self.rows]

    def smooth(self, signal: Floats) -> Floats:
        return gaussian_filter1d(signal, self.sigma, truncate=3)[self.rows]

    def rate(self, signal: Floats) -> Floats:
        return self.smooth(np.gradient(signal, self.step))


def weigh_evidence(log: Log, start: Plant) -> Evidence:
    """For a log in radians, whatever its signs and zero."""
    x = _Signals(log, 0.25 * math.sqrt(start.B / start.G))
    if len(x.rows) < 40:
        return Evidence(0.0, 0.0, 0.0, False, 1.0, (1.0, 1.0), math.nan, x.time)
    upright = 0.0
    for _ in range(5):
        s, c = np.sin(x.alpha - upright), np.cos(x.alpha - upright)
        # α̈ − s c θ̇² = C/B · c θ̈ + G/B · s − b/B · α̇, and the term in c takes up an error in the zero.
        target = x.rate(x.alpha_dot) - x.smooth(s * c * x.theta_dot**2)
        drive = x.rate(c * x.theta_dot) + x.smooth(s * x.alpha_dot * x.theta_dot)
        terms = np.column_stack([drive, x.smooth(s), x.smooth(c), x.smooth(x.alpha_dot)])
        (coupling, gravity, lean, _), weights = _robust(terms, target)
        upright += (turn := math.atan2(-lean, gravity))
        if abs(turn) < 0.02:
            break
    misfit = _misfit(terms, target, weights)

    # d/dt [(A + B s²) θ̇ − C c α̇] + b θ̇ + k θ = τ V, less its mean, which the spring's unknown rest would shift.
    swing = x.rate(s * s * x.theta_dot - coupling * c * x.alpha_dot)
    arm = np.column_stack([x.rate(x.theta_dot), swing, x.smooth(x.theta_dot), x.smooth(x.theta), x.smooth(x.volts)])
    arm = (arm - np.average(arm, axis=0, weights=weights**2)) * weights[:, None]
    arm, volts = arm[:, :4], arm[:, 4]
    gain, misfits = math.nan, [1.0, 1.0]
    if (size := np.linalg.norm(volts)) > 1e-9:
        norms = np.linalg.norm(arm, axis=0) + 1e-300
        fits = [nnls(arm / norms, sign * volts / size) for sign in (1, -1)]
        misfits = [fit[1] for fit in fits]
        # Only the arm's own inertia and damping are compared, since the pendulum's term largely cancels them.
        found = (min(fits, key=lambda fit: fit[1])[0] * size / norms)[::2]
        expected = np.array([start.A, start.arm_damping]) / start.torque_per_unit
        gain = float(np.linalg.norm(arm[:, ::2] @ expected) / (np.linalg.norm(arm[:, ::2] @ found) + 1e-9 * size))
    coupled = _misfit(terms[:, 1:], target, weights) > 1.3 * misfit
    upright = math.remainder(upright, math.tau)
    return Evidence(upright, gravity, coupling, coupled, misfit, (misfits[0], misfits[1]), gain, x.time[weights < 0.3])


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
