"""The response to a step of the arm's target."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.support.plots import axes_grid, plain
from rip_env.drawing import time_series as series
from rip_env.simulation.recording import Recording

_BEFORE = 0.5  # s that are shown before the step


def plot_step(run: Recording, ax: Any = None, until: float | None = None) -> Figure:
    """Draw the arm, the pendulum and the command around a step of the target, with the figures of the response.

    Parameters
    ----------
    run : Trajectory
        What ``simulate(controller, target=0.5, target_at=4)`` gave.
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
    if not task.target or end <= task.target_time:
        raise InputError("there is no step to draw; give a target other than 0, at a time before the figure ends")
    start = max(task.target_time - _BEFORE, 0) if run.time[-1] > task.target_time else 0  # or it ended before the step
    shown = (run.time >= start) & (run.time <= end)
    time, states = run.time[shown], run.states[shown]
    figure, grid = axes_grid(ax, 3, 1, (9, 7), sharex=True, height_ratios=[2, 1, 1])
    arm, pendulum, command = grid.flat
    series.arm_band(arm, run, series.ARM, "target band")
    arm.step(time, run.targets[shown], "k--", where="post", linewidth=1, label="target")
    arm.plot(time, states[:, 0], color=series.ARM, label="arm θ")
    arm.legend(loc="best")
    arm.set_title(_figures(run), fontsize=10)
    series.target_band(pendulum, task.pendulum_band, series.PENDULUM)
    pendulum.plot(*series.wrapped(states[:, 1], time)[::-1], color=series.PENDULUM)
    command.step(time, run.volts[shown], where="post", color=series.COMMAND, linewidth=1)
    series.finish_time_axes(grid, ("arm θ (rad)", "pendulum α (rad)", series.command_label(run)), [run], end)
    for axes in grid.flat:
        axes.set_xlim(left=start)
    if ax is None:
        figure.suptitle(plain(f"A step of {task.target:g} rad at {task.target_time:g} s on {run.rig.name}"))
    return figure


def _figures(run: Recording) -> str:
    if not run.complete:
        return series.verdict(run)
    after = run.targets != 0
    time, share = run.time[after] - run.task.target_time, run.states[after, 0] / run.task.target
    rise = f"reaches 90% after {time[np.argmax(share >= 0.9)]:.2f} s" if share.max() >= 0.9 else "never reaches 90%"
    settled = run.settling_time
    settling = "does not settle" if settled is None else f"in band after {max(settled - run.task.target_time, 0):.2f} s"
    return f"{rise}; overshoot {max(share.max() - 1, 0):.0%}; {settling}"
