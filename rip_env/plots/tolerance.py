"""A picture of how much of each fault a controller can take."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from neuro.io.plots import NEGATIVE, POSITIVE, axes_grid, plain
from rip_env.controllers.agent import ControllerLike
from rip_env.evaluation.tolerance import OURS, Sweep, Tolerance
from rip_env.physics.rig import RigLike
from rip_env.simulation.ranges import none


def plot_tolerance(
    controller: ControllerLike, rig: RigLike | None = None, ax: Any = None, uncertainty: str | None = None
) -> Figure:
    """Draw the share of hardware trials held against each fault's size, beside the energy swing-up's.

    One fault is varied at a time. Those with the least margin come first, and are the ones to measure better.

    Parameters
    ----------
    controller : controller or callable
        An object with ``reset()`` and ``act(state)``, or a function from observation to action.
    rig : Rig, str or path, optional
        The rig to run on. By default the controller's own, or else "qube-servo-2".
    ax : fifteen Axes, or eight for a stepper, optional
        Where to draw. By default a new figure is made.
    uncertainty : {"narrow", "typical", "wide"}, optional
        What the baseline is tuned for. By default what the controller was evolved for, or else "typical".

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    return draw_tolerance(Tolerance.of(controller, rig, uncertainty), ax)


def draw_tolerance(tolerance: Tolerance, ax: Any = None) -> Figure:
    rows, columns = (3, 5) if len(tolerance.sweeps) > 8 else (2, 4)
    figure, grid = axes_grid(ax, rows, columns, (3.3 * columns, 2.7 * rows + 1), sharey=True)
    for axes, sweep in zip(grid.flat, tolerance.sweeps, strict=True):
        draw_sweep(axes, sweep)
    for axes in grid[:, 0]:
        axes.set_ylabel("trials held (%)")
    if ax is None:
        keys = max((axes.get_legend_handles_labels() for axes in grid.flat), key=lambda keys: len(keys[0]))
        figure.legend(*keys, loc="outside lower center", ncols=4, frameon=False, title=tolerance.method)
        figure.suptitle(plain(f"What it can take on {tolerance.rig.name}, with the least margin first"))
    return figure


def draw_sweep(axes: Axes, sweep: Sweep) -> None:
    for (name, ends), shade in zip(sweep.ranges.items(), ("0.8", "0.92"), strict=False):
        low, high = sweep.shown * np.clip(ends, sweep.sizes[0], None)
        axes.axvspan(low, high, color=shade, linewidth=0, zorder=-float(shade), label=f"{name} range")
    for (name, held), colour, width in zip(sweep.held.items(), (POSITIVE, NEGATIVE), (2.2, 1.3), strict=True):
        axes.plot(sweep.shown * sweep.sizes, 100 * held, ".-", color=colour, linewidth=width, label=name)
    if none(sweep.key) and sweep.sizes[0]:
        axes.set_xscale("log")
        axes.set_xticks([0.5, 0.7, 1, 1.4, 2], ["0.5", "0.7", "1", "1.4", "2"])
        axes.xaxis.set_minor_locator(NullLocator())
    limits = sweep.tolerated(OURS)
    axes.set_title(f"{sweep.title}\n" + (f"takes {sweep.span(limits)}" if limits else "holds too few anyway"), size=10)
    axes.set(xlabel=sweep.unit, ylim=(-4, 104))
    axes.spines[["top", "right"]].set_visible(False)
