"""Angles, rates and the command against time, for runs side by side or over one another."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.plots import axes_grid, plain
from rip_env.simulation.recording import Recording
from rip_env.simulation.task import targets_of

ARM, PENDULUM, COMMAND = "#0072B2", "#D55E00", "0.25"


def wrapped(angle: NDArray[np.float64], other: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """An angle within ±π, and its partner on the other axis, with a gap wherever the angle wraps."""
    turns = np.round(angle / (2 * np.pi))
    if len(angle) > 1 and np.isclose(abs(angle[0] - 2 * np.pi * turns[0]), np.pi):
        turns[0] = turns[1]  # exactly hanging belongs to the side that it leaves by
    gaps = np.flatnonzero(np.diff(turns)) + 1
    return np.insert(angle - 2 * np.pi * turns, gaps, np.nan), np.insert(other, gaps, np.nan)


def time_shown(runs: Sequence[Recording], until: float | None = None) -> float:
    """`until`, or a second past the last settling, since the rest is flat; the whole episode if any run is not calm."""
    whole = runs[0].task.seconds
    if until is not None and not 0 < until <= whole:
        raise InputError(f"until is {until}; give a time above 0 and up to {whole:g} s")
    if any(run.task.set_points for run in runs):
        return until or whole
    ends = [
        max(run.settling_time or 0, run.push_time or 0, run.task.target_time) + 1 if run.solved and run.quiet else whole
        for run in runs
    ]
    return until or min(float(np.ceil(max(ends))), whole)


def title(text: str, run: Recording, end: float) -> str:
    return plain(text) + (f": the first {end:g} s of {run.task.seconds:g}" if end < run.task.seconds else "")


def entitle(figure: Figure, text: str, run: Recording) -> None:
    """A title above the figure and, for a run with faults, what was drawn below it."""
    figure.suptitle(text)
    if run.drawn:
        letters = round(15 * figure.get_figwidth())
        figure.supxlabel(plain(textwrap.fill(run.drawn.describe(run.rig), letters)), fontsize=8.5, color="0.25")


def pi_ticks(axes: Axes, which: str) -> None:
    """Mark an axis that spans about ±π in quarter turns. A closer view keeps its decimals."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    if 2 < np.abs(axis.get_view_interval()).max() < 4:
        axis.set_ticks(np.pi * np.arange(-2, 3) / 2, ["−π", "−π/2", "0", "π/2", "π"])


def finish_time_axes(grid: NDArray[Any], labels: Sequence[str], runs: Sequence[Recording], end: float) -> None:
    """Label a grid with a column for each run, and mark the pushes."""
    for run, column in zip(runs, grid.T, strict=True):
        for axes in column:
            axes.set_xlim(0, end)
            axes.grid(alpha=0.25)
            if run.push_time is not None:
                axes.axvline(run.push_time, color="0.4", linestyle="--", linewidth=0.8, label="push")
        column[-1].set_xlabel("time (s)")
    for axes, label in zip(grid[:, 0], labels, strict=False):
        axes.set_ylabel(label)


def target_band(axes: Axes, half_width: float, colour: str, label: str | None = None) -> None:
    axes.axhspan(-half_width, half_width, color=colour, alpha=0.2, linewidth=0, label=label)


def arm_band(axes: Axes, run: Recording, colour: str, label: str | None = None) -> None:
    """Around the target, which may move."""
    task, period = run.task, run.rig.period
    centres = targets_of(task, period, task.steps(period)[0] + 1)
    times = period * np.arange(len(centres))
    low, high = centres - task.arm_band, centres + task.arm_band
    axes.fill_between(times, low, high, step="post", color=colour, alpha=0.2, linewidth=0, label=label)


def command_label(run: Recording) -> str:
    return f"{run.rig.motor.quantity} ({run.rig.motor.unit})"


def command_limits(axes: Axes, run: Recording) -> None:
    for sign in (-1, 1):
        axes.axhline(sign * run.rig.command_limit, color="0.6", linestyle=":", linewidth=1)


def verdict(run: Recording) -> str:
    if not run.complete:
        return "hit an end stop" if run.hit_stop else "the simulation diverged"
    if run.task.set_points:
        return f"cost {run.cost:.3f}, RMS error {run.tracking_error:.3f} rad"
    return f"cost {run.cost:.3f}, " + (f"settles in {run.settling_time:.2f} s" if run.solved else "not solved")


def plot_trajectories(runs: Sequence[Recording], ax: Any = None, until: float | None = None) -> Figure:
    """Draw the angles, the rates and the command against time, with a column for each run.

    Parameters
    ----------
    runs : sequence of Trajectory
        What `simulate` gave.
    ax : 3 × runs array of Axes, or one for each run for the angles alone, optional
        Where to draw. By default a new figure is made.
    until : float, optional
        Seconds to show. By default a second past settling, or all if a run does not settle.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    rows = 1 if ax is not None and np.size(ax) == len(runs) else 3
    figure, grid = axes_grid(ax, rows, len(runs), (max(3.3 * len(runs), 7), 6.5), sharex=True, sharey="row")
    end = time_shown(runs, until)
    for run, (angles, *others) in zip(runs, grid.T, strict=True):
        arm_band(angles, run, ARM, "target bands")
        target_band(angles, run.task.pendulum_band, PENDULUM)
        angles.plot(run.time, run.states[:, 0], color=ARM, label="arm θ")
        angles.plot(*wrapped(run.states[:, 1], run.time)[::-1], color=PENDULUM, label="pendulum α (0 is upright)")
        angles.set_title(f"{run.name}\n{verdict(run)}", fontsize=10)
        if others:
            rates, volts = others
            rates.plot(run.time, run.states[:, 2], color=ARM)
            rates.plot(run.time, run.states[:, 3], color=PENDULUM)
            command_limits(volts, run)
            volts.step(run.time, run.volts, where="post", color=COMMAND, linewidth=1)
    pi_ticks(grid[0, 0], "y")
    finish_time_axes(grid, ("angle (rad)", "rate (rad/s)", command_label(runs[0])), runs, end)
    grid[0, 0].legend(fontsize=8, loc="best")
    if ax is None:
        entitle(figure, title(runs[0].rig.name, runs[0], end), runs[0])
    return figure


_LABELS = ("pendulum α (rad)", "arm θ (rad)", "dα/dt (rad/s)", "dθ/dt (rad/s)")


def _does_well(run: Recording) -> bool:
    """Few controllers stay within the band of a target that moves, so there it is enough to end upright."""
    return run.complete and np.cos(run.states[-1, 1]) > 0.9 if run.task.set_points else run.solved


def plot_overlay(runs: Mapping[str, Recording], ax: Any = None, until: float | None = None) -> Figure:
    """Draw several runs over one another. If any is solved, the others are faint and may leave the frame.

    Parameters
    ----------
    runs : mapping of str to Trajectory
        What `simulate` gave, by name.
    ax : five Axes, optional
        Where to draw. By default a new figure is made.
    until : float, optional
        Seconds to show. By default a second past settling, or all if a run does not settle.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    figure, grid = axes_grid(ax, 5, 1, (9, 10), sharex=True)
    pendulum, arm, pendulum_rate, arm_rate, volts = grid.flat
    leading = [run for run in runs.values() if _does_well(run)] or list(runs.values())
    first = leading[0]
    for index, (name, run) in enumerate(runs.items()):
        style = {"color": f"C{index}"} | ({"zorder": 3} if run in leading else {"alpha": 0.35, "linewidth": 0.8})
        pendulum.plot(*wrapped(run.states[:, 1], run.time)[::-1], label=plain(f"{name}: {verdict(run)}"), **style)
        for axes, column in ((arm, 0), (arm_rate, 2), (pendulum_rate, 3)):
            axes.plot(run.time, run.states[:, column], **style)
        volts.step(run.time, run.volts, where="post", **style)
    for axes, column in ((arm, 0), (arm_rate, 2), (pendulum_rate, 3)):
        axes.set_ylim(1.1 * max(0.15, *(np.abs(run.states[:, column]).max() for run in leading)) * np.array([-1, 1]))
    arm.set_ylim(max(arm.get_ylim()[1], 1.1 * np.abs(first.targets).max()) * np.array([-1, 1]))
    target_band(pendulum, first.task.pendulum_band, "0.4", "target band")
    arm_band(arm, first, "0.4")
    pi_ticks(pendulum, "y")
    command_limits(volts, first)
    end = time_shown(list(runs.values()), until)
    finish_time_axes(grid, (*_LABELS, command_label(first)), [first], end)
    # Given by hand, since a legend drops names that begin with an underscore.
    handles = [*pendulum.lines, *pendulum.patches]
    names = [item.get_label() for item in handles]
    pendulum.legend(handles, names, fontsize=9, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    if ax is None:
        entitle(figure, title(f"{first.name} on {first.rig.name}", first, end), first)
    return figure
