"""Angles, rates and voltage against time."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuro.plots import axes_grid, plain
from rip_env.task import ARM_BAND, PENDULUM_BAND
from rip_env.trajectory import Trajectory

ARM, PENDULUM, VOLTAGE = "#0072B2", "#D55E00", "0.25"


def wrapped(angle: NDArray[np.float64], other: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """An angle within ±π, and its partner on the other axis, with a gap wherever the angle wraps."""
    turns = np.round(angle / (2 * np.pi))
    if len(angle) > 1 and np.isclose(abs(angle[0] - 2 * np.pi * turns[0]), np.pi):
        turns[0] = turns[1]  # exactly hanging belongs to the side that it leaves by
    gaps = np.flatnonzero(np.diff(turns)) + 1
    return np.insert(angle - 2 * np.pi * turns, gaps, np.nan), np.insert(other, gaps, np.nan)


def time_shown(runs: Iterable[Trajectory]) -> float:
    """A second past the last settling, since the rest is a flat line; the whole 10 s if any run is not calm."""
    ends = [run.settling_time + 1 if run.settling_time is not None and run.quiet else 10 for run in runs]
    return min(float(np.ceil(max(ends))), 10)


def target_band(axes: Axes, half_width: float, colour: str, label: str | None = None) -> None:
    axes.axhspan(-half_width, half_width, color=colour, alpha=0.2, linewidth=0, label=label)


def voltage_limits(axes: Axes, run: Trajectory) -> None:
    for sign in (-1, 1):
        axes.axhline(sign * run.rig.motor.max_voltage, color="0.6", linestyle=":", linewidth=1)


def verdict(run: Trajectory) -> str:
    if run.diverged:
        return "the simulation diverged"
    return f"cost {run.cost:.3f}, " + (f"settles in {run.settling_time:.2f} s" if run.solved else "not solved")


def plot_trajectories(runs: Sequence[Trajectory], ax: Any = None, until: float | None = None) -> Figure:
    """A column for each run. `ax` is 3 × runs axes, or one for each run to get the angles alone."""
    rows = 1 if ax is not None and np.size(ax) == len(runs) else 3
    figure, grid = axes_grid(ax, rows, len(runs), (max(3.3 * len(runs), 7), 6.5), sharex=True, sharey="row")
    end = until or time_shown(runs)
    for run, (angles, *others) in zip(runs, grid.T, strict=True):
        target_band(angles, ARM_BAND, ARM, "target bands")
        target_band(angles, PENDULUM_BAND, PENDULUM)
        angles.plot(run.time, run.states[:, 0], color=ARM, label="arm θ")
        angles.plot(*wrapped(run.states[:, 1], run.time)[::-1], color=PENDULUM, label="pendulum α (0 is upright)")
        angles.set_title(f"{run.name}\n{verdict(run)}", fontsize=10)
        if others:
            rates, volts = others
            rates.plot(run.time, run.states[:, 2], color=ARM)
            rates.plot(run.time, run.states[:, 3], color=PENDULUM)
            voltage_limits(volts, run)
            volts.step(run.time, run.volts, where="post", color=VOLTAGE, linewidth=1)
    for axes in grid.flat:
        axes.set_xlim(0, end)
        axes.grid(alpha=0.25)
    for axes, label in zip(grid[:, 0], ("angle (rad)", "rate (rad/s)", "voltage (V)"), strict=False):
        axes.set_ylabel(label)
    for axes in grid[-1]:
        axes.set_xlabel("time (s)")
    grid[0, 0].legend(fontsize=8, loc="best")
    if ax is None:
        figure.suptitle(plain(runs[0].rig.name) + (f": the first {end:g} s of 10" if end < 10 else ""))
    return figure
