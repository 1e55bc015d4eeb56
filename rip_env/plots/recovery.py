"""A map of the starts that a controller recovers from."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from neuro.errors import InputError
from neuro.io.plots import axes_grid, plain
from rip_env.controllers.agent import ControllerLike
from rip_env.controllers.own import quickest
from rip_env.evaluation.episodes import run_episodes
from rip_env.evaluation.trajectory import rig_for
from rip_env.physics.plant import Plant
from rip_env.physics.rig import RigLike
from rip_env.plots.time_series import pi_ticks
from rip_env.simulation.conditions import Conditions

_FAILED, _STOPPED = "#F2C4C4", "#BDBDBD"


def plot_recovery(controller: ControllerLike, rig: RigLike | None = None, ax: Any = None, cells: int = 61) -> Figure:
    """Map the starts that a controller recovers from, in two slices that are coloured by cost.

    A start counts only if the arm stays within the rig's end stops.

    Parameters
    ----------
    controller : controller or callable
        An object with ``reset()`` and ``act(state)``, or a function from observation to action.
    rig : Rig, str or path, optional
        The rig to run on. By default the controller's own, or else "qube-servo-2".
    ax : two Axes, optional
        Where to draw. By default a new figure is made.
    cells : int, default 61
        Starts along each side of a slice.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    if not 2 <= cells <= 500:
        raise InputError(f"cells is {cells}; give a number from 2 to 500")
    rig = rig_for(controller, rig)
    plant, span = Plant.of(rig), np.linspace(-1, 1, cells)
    top_rate = 3 * np.sqrt(plant.G / plant.B)  # half as much again as carries it from hanging to upright
    slices = (("at rest", 0, np.pi, "arm θ (rad)"), ("arm centred and still", 3, top_rate, "dα/dt (rad/s)"))
    starts = np.zeros((2, cells, cells, 4))
    starts[..., 1] = np.pi * span
    for plane, (_, column, extent, _) in zip(starts, slices, strict=True):
        plane[..., column] = extent * span[:, None]
    scores = run_episodes(quickest(controller, rig), Conditions.of(rig), starts.reshape(-1, 4))
    stop = rig.hardware.arm_limit or np.inf
    stopped = scores.peak_arm > stop if stop < np.inf else np.zeros_like(scores.solved)
    solved, costs = scores.solved & ~stopped, scores.cost
    shown = np.ma.masked_array(costs, ~solved).reshape(2, cells, cells)
    scale = {"vmin": 0, "vmax": np.percentile(costs[solved], 99) if solved.any() else 1}
    figure, (panels,) = axes_grid(ax, 1, 2, (12, 5.2))
    colours = colormaps["viridis"].with_extremes(bad=_FAILED)
    grey = np.ma.masked_array(np.zeros(len(costs)), ~stopped).reshape(shown.shape)
    for axes, plane, over, (title, _, extent, label) in zip(panels, shown, grey, slices, strict=True):
        mesh = axes.pcolormesh(np.pi * span, extent * span, plane, cmap=colours, rasterized=True, **scale)
        axes.pcolormesh(np.pi * span, extent * span, over, cmap=ListedColormap([_STOPPED]), rasterized=True)
        axes.set(xlabel="pendulum α (rad, 0 is upright)", ylabel=label)
        axes.set_title(f"{title}: {np.ma.count(plane):,} of {plane.size:,} solved")
        pi_ticks(axes, "x")
    pi_ticks(panels[0], "y")
    figure.colorbar(mesh, ax=list(panels), label="cost, where solved", extend="max")
    keys: list[Any] = [Patch(color=_FAILED, label="not solved")] if (~solved & ~stopped).any() else []
    if stopped.any():
        keys.append(Patch(color=_STOPPED, label="hits an end stop"))
    if stop < np.pi:
        keys.append(panels[0].axhline(stop, color="k", linestyle="--", linewidth=1.2, label="end stop"))
        panels[0].axhline(-stop, color="k", linestyle="--", linewidth=1.2)
    if keys:
        panels[1].legend(handles=keys, loc="upper right")
    if ax is None:
        figure.suptitle(plain(f"Starts recovered from on {rig.name}"))
    return figure
