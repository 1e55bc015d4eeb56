"""Several controllers' runs on the same axes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuro.support.plots import axes_grid, plain
from rip_env.drawing.time_series import (
    arm_band,
    command_label,
    command_limits,
    entitle,
    finish_time_axes,
    pi_ticks,
    target_band,
    time_shown,
    title,
    verdict,
    wrapped,
)
from rip_env.simulation.recording import Recording

_LABELS = ("pendulum α (rad)", "arm θ (rad)", "dα/dt (rad/s)", "dθ/dt (rad/s)")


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
    leading = [run for run in runs.values() if run.solved] or list(runs.values())
    first = leading[0]
    for index, (name, run) in enumerate(runs.items()):
        style = {"color": f"C{index}"} | ({"zorder": 3} if run in leading else {"alpha": 0.35, "linewidth": 0.8})
        pendulum.plot(*wrapped(run.states[:, 1], run.time)[::-1], label=plain(f"{name}: {verdict(run)}"), **style)
        for axes, column in ((arm, 0), (arm_rate, 2), (pendulum_rate, 3)):
            axes.plot(run.time, run.states[:, column], **style)
        volts.step(run.time, run.volts, where="post", **style)
    for axes, column in ((arm, 0), (arm_rate, 2), (pendulum_rate, 3)):
        axes.set_ylim(1.1 * max(0.15, *(np.abs(run.states[:, column]).max() for run in leading)) * np.array([-1, 1]))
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
