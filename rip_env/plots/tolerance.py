"""A picture of how much of each fault a controller can take."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from neuro.support.plots import NEGATIVE, POSITIVE, axes_grid, plain
from rip_env.controllers.agent import ControllerLike, as_actor
from rip_env.controllers.classical import EnergySwingUp
from rip_env.evaluation.tolerance import Sweep, shares_held, sweeps
from rip_env.evaluation.trajectory import rig_for
from rip_env.physics.rig import RigLike
from rip_env.simulation.ranges import none

_ENOUGH = 0.9  # the share held, for a size to count as tolerated
_OURS = "this controller"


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
    ax : twelve Axes, or six for a stepper, optional
        Where to draw. By default a new figure is made.
    uncertainty : {"narrow", "typical", "wide"}, optional
        What the baseline is tuned for. By default what the controller was evolved for, or else "typical".

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    rig = rig_for(controller, rig)
    actor, faults = as_actor(controller, rig), sweeps(rig)
    baseline = EnergySwingUp(rig, uncertainty or getattr(controller, "uncertainty", None) or "typical")
    rows, columns = (3, 4) if len(faults) > 6 else (2, 3)
    figure, grid = axes_grid(ax, rows, columns, (3.3 * columns, 2.7 * rows + 0.8), sharey=True)
    panels = [(sweep, shares_held({_OURS: actor, baseline.name: baseline}, rig, sweep)) for sweep in faults]
    panels.sort(key=lambda panel: _margin(panel[0], panel[1][_OURS]))
    for axes, (sweep, held) in zip(grid.flat, panels, strict=True):
        for (name, ends), shade in zip(sweep.ranges.items(), ("0.8", "0.92"), strict=False):
            low, high = sweep.shown * np.clip(ends, sweep.sizes[0], None)
            axes.axvspan(low, high, color=shade, linewidth=0, zorder=-float(shade), label=f"{name} range")
        for name, colour, width in zip(held, (POSITIVE, NEGATIVE), (2.2, 1.3), strict=True):
            axes.plot(sweep.shown * sweep.sizes, 100 * held[name], ".-", color=colour, linewidth=width, label=name)
        if none(sweep.key) and sweep.sizes[0]:
            axes.set_xscale("log")
            axes.set_xticks([0.5, 0.7, 1, 1.4, 2], ["0.5", "0.7", "1", "1.4", "2"])
            axes.xaxis.set_minor_locator(NullLocator())
        limits = _tolerated(sweep, held[_OURS])
        takes = "takes {:.2g} to {:.2g}".format(*sweep.shown * np.array(limits)) if limits else "holds too few anyway"
        axes.set_title(f"{sweep.title}\n{takes}", fontsize=10)
        axes.set(xlabel=sweep.unit, ylim=(-4, 104))
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("trials held (%)")
    if ax is None:
        keys = max((axes.get_legend_handles_labels() for axes in grid.flat), key=lambda keys: len(keys[0]))
        figure.legend(*keys, loc="outside lower center", ncols=4, frameon=False)
        figure.suptitle(plain(f"What it can take on {rig.name}, one fault at a time, with the least margin first"))
    return figure


def _tolerated(sweep: Sweep, held: pd.Series) -> tuple[float, float] | None:
    """The unbroken run of tolerated sizes around no fault at all."""
    good, centre = held.to_numpy() >= _ENOUGH, np.abs(sweep.sizes - none(sweep.key)).argmin()
    run = np.cumsum(~good)
    sizes = sweep.sizes[good & (run == run[centre])]
    return (sizes[0], sizes[-1]) if good[centre] else None


def _margin(sweep: Sweep, held: pd.Series) -> float:
    """The tolerated size over the "wide" one, on the worse side. A side that never fails does not count."""
    limits, centre = _tolerated(sweep, held), none(sweep.key)
    if not limits or not sweep.ranges:
        return np.inf if sweep.key == "encoder" and limits else 0.0
    sides = zip(limits, sweep.ranges["wide"], sweep.sizes[[0, -1]], strict=True)
    return min((abs((size - centre) / (wide - centre)) for size, wide, end in sides if size != end), default=np.inf)
