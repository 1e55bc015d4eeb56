"""What a controller's slow nodes learn, on a weak, a nominal and a strong drive."""

from typing import Any

from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.io.plots import NEGATIVE, POSITIVE, axes_grid, plain
from rip_env.controllers.agent import on_rig
from rip_env.controllers.neural import Controller
from rip_env.evaluation.adaptation import learning_of
from rip_env.evaluation.trajectory import rig_for
from rip_env.physics.rig import RigLike
from rip_env.plots.time_series import wrapped

_DRIVES = {"weak": (0.7, POSITIVE), "nominal": (1.0, "0.15"), "strong": (1.5, NEGATIVE)}  # the gain, and the colour
_STYLES = ("-", "--", ":", "-.")  # of the slow nodes
_SECONDS = 6.0  # that are shown


def plot_adaptation(controller: object, rig: RigLike | None = None, ax: Any = None) -> Figure:
    """Draw the pendulum, the slow nodes and the gain in a swing-up on a weak, a nominal and a strong drive.

    Parameters
    ----------
    controller : Controller
        One that adapts, as those that are evolved for the uncertainty "wide" do.
    rig : Rig, str or path, optional
        By default the controller's own.
    ax : three Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    if not (isinstance(controller, Controller) and controller.law.adapts):
        raise InputError("this controller has no slow node, so it learns nothing; evolve one with --uncertainty wide")
    rig = rig_for(controller, rig)
    controller = on_rig(controller, rig)
    figure, grid = axes_grid(ax, 3, 1, (8, 7), sharex=True)
    pendulum, slow, gain = grid.flat
    for name, (strength, colour) in _DRIVES.items():
        learning = learning_of(controller, rig, strength)
        time = learning.run.time
        label = f"a {name} drive (×{strength:g})"
        pendulum.plot(*wrapped(learning.run.states[:, 1], time)[::-1], color=colour, label=label)
        for place, values in enumerate(learning.slow.values()):
            slow.plot(time[: len(values)], values, _STYLES[place % len(_STYLES)], color=colour)
        if learning.gain is not None:
            gain.plot(time[: len(learning.gain)], learning.gain, color=colour)
    pendulum.set(ylabel="pendulum α (rad)")
    pendulum.legend(loc="upper right")
    slow.set(ylabel=f"slow node {', '.join(learning.slow)}")
    gain.set(ylabel="the command's gain", xlabel="time (s)")
    gain.set_ylim(bottom=0)
    for axes in grid.flat:
        axes.set_xlim(0, _SECONDS)
        axes.grid(alpha=0.3)
    if ax is None:
        figure.suptitle(plain(f"What the controller learns as it swings up {rig.name}"))
    return figure
