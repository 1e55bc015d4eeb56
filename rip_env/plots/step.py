"""The response to a step of the arm's target, or to one that moves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.io.plots import axes_grid, plain
from rip_env.plots import time_series as series
from rip_env.simulation.recording import Recording

_BEFORE = 0.5  # s that are shown before the step
_BANDS = (0.05, 0.02)  # shares of the step, for its settling times
_LASTING = 1.0  # s that the arm must stay within one, since a swaying arm passes through


def plot_step(run: Recording, ax: Any = None, until: float | None = None) -> Figure:
    """Draw the arm, the pendulum and the command around a step of the target, with the figures of the response.

    Parameters
    ----------
    run : Trajectory
        What ``simulate(controller, target=0.5, target_at=4)`` gave. With a function as the target, the figure
        is the RMS error.
    ax : three Axes, optional
        Where to draw. By default a new figure is made.
    until : float, optional
        The time at which the figure ends, in seconds. By default the run's end.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    task = run.task
    end = series.time_shown([run], task.seconds if until is None else until)
    if not task.has_target or end <= task.target_time:
        raise InputError("there is no step to draw; give a target other than 0, at a time before the figure ends")
    start = max(task.target_time - _BEFORE, 0) if run.time[-1] > task.target_time else 0  # or it ended before the step
    shown = (run.time >= start) & (run.time <= end)
    time, states = run.time[shown], run.states[shown]
    figure, grid = axes_grid(ax, 3, 1, (9, 7), sharex=True, height_ratios=[2, 1, 1])
    arm, pendulum, command = grid.flat
    if task.target:
        band = task.target * (1 + _BANDS[0] * np.array([-1, 1]))
        arm.fill_between([task.target_time, end], *band, color=series.ARM, alpha=0.2, lw=0, label=f"±{_BANDS[0]:.0%}")
    arm.step(time, run.targets[shown], "k--", where="post", linewidth=1, label="target")
    arm.plot(time, states[:, 0], color=series.ARM, label="arm θ")
    arm.legend(loc="best")
    arm.set_title(step_figures(run), fontsize=10)
    series.target_band(pendulum, task.pendulum_band, series.PENDULUM)
    pendulum.plot(*series.wrapped(states[:, 1], time)[::-1], color=series.PENDULUM)
    command.step(time, run.volts[shown], where="post", color=series.COMMAND, linewidth=1)
    series.finish_time_axes(grid, ("arm θ (rad)", "pendulum α (rad)", series.command_label(run)), [run], end)
    for axes in grid.flat:
        axes.set_xlim(left=start)
    if ax is None:
        asked = f"A step of {task.target:g} rad at {task.target_time:g} s" if task.target else "A moving target"
        series.entitle(figure, plain(f"{asked} on {run.rig.name}"), run)
    return figure


def step_figures(run: Recording) -> str:
    if not run.complete or run.task.set_points:
        return series.verdict(run)
    after = run.targets != 0
    time, share = run.time[after] - run.task.target_time, run.states[after, 0] / run.task.target
    rise = f"reaches 90% after {time[np.argmax(share >= 0.9)]:.2f} s" if share.max() >= 0.9 else "never reaches 90%"
    settling = []
    for band in _BANDS:
        inside = np.flatnonzero(np.abs(share - 1) > band).max(initial=-1) + 1  # for good, from this row on
        lasts = inside < len(time) and time[-1] - time[inside] >= _LASTING
        settling.append(f"settles to {band:.0%} in {time[inside]:.2f} s" if lasts else f"does not settle to {band:.0%}")
    return "; ".join([rise, f"overshoot {max(share.max() - 1, 0):.0%}", *settling])
