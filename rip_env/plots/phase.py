"""Phase portraits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuro.io.plots import axes_grid, plain
from rip_env.physics.plant import Plant
from rip_env.plots.time_series import entitle, pi_ticks, wrapped
from rip_env.simulation.recording import Recording


def plot_phase(runs: Sequence[Recording], ax: Any = None) -> Figure:
    """Draw rate against angle, for the pendulum and for the arm.

    Parameters
    ----------
    runs : sequence of Trajectory
        What `simulate` gave.
    ax : two Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    figure, ((pendulum, arm),) = axes_grid(ax, 1, 2, (12, 5.2))
    plant, angles = Plant.of(runs[0].rig), np.linspace(-np.pi, np.pi, 201)
    separatrix = 2 * np.sqrt(plant.G / plant.B) * np.sin(angles / 2)  # ½ B α̇² = G (1 − cos α)
    pendulum.plot(angles, separatrix, ":", color="0.5", label="the energy of upright")
    pendulum.plot(angles, -separatrix, ":", color="0.5")
    for index, run in enumerate(runs):
        theta, alpha, theta_dot, alpha_dot = run.states.T
        for axes, (x, y) in ((pendulum, wrapped(alpha, alpha_dot)), (arm, (theta, theta_dot))):
            axes.plot(x, y, color=f"C{index}", label=run.name)
            axes.plot(x[0], y[0], "o", color=f"C{index}")
            steps = np.rint(np.arange(0.08, 2, 0.16) / run.rig.period).astype(int)  # arrows show which way time runs
            for step in steps[steps < len(x) - 1]:
                if np.hypot(x[step + 1] - x[step], (y[step + 1] - y[step]) / 10) > 3 * run.rig.period:
                    head = {"arrowstyle": "-|>", "color": f"C{index}", "shrinkA": 0, "shrinkB": 0}
                    axes.annotate("", (x[step + 1], y[step + 1]), (x[step], y[step]), arrowprops=head)
    pendulum.plot([], [], "o", color="0.4", label="start")
    for axes, target in ((pendulum, 0), (arm, runs[0].targets[-1])):
        axes.plot(target, 0, "k+", markersize=12, label="target")
        axes.grid(alpha=0.25)
    pendulum.set(xlabel="pendulum α (rad, 0 is upright)", ylabel="dα/dt (rad/s)")
    arm.set(xlabel="arm θ (rad)", ylabel="dθ/dt (rad/s)")
    pi_ticks(pendulum, "x")
    arm.legend(*pendulum.get_legend_handles_labels(), fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    if ax is None:
        entitle(figure, plain(f"Phase portraits on {runs[0].rig.name}"), runs[0])
    return figure
