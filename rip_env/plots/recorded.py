"""A recorded run, over the same run in simulation."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.io.plots import axes_grid, plain
from rip_env.controllers import Actor
from rip_env.evaluation.trajectory import Trajectory, simulate
from rip_env.identification.logs import Log
from rip_env.physics.rig import Rig
from rip_env.plots import time_series
from rip_env.simulation.realism import stated_realism

_SIMULATED: list[dict[str, Any]] = [{"color": "0.7", "linewidth": 2.5}] * 3
_RECORDED: list[dict[str, Any]] = [
    {"color": each, "linewidth": 1} for each in (time_series.PENDULUM, time_series.ARM, "k")
]


def simulate_like(log: Log, actor: Actor, rig: Rig, **aim: Any) -> Trajectory:
    """From the log's first state, on the rig as its file has it."""
    ahead = min(3, len(log.time) - 1)
    rates = (log.angles[:, ahead] - log.angles[:, 0]) / (log.time[ahead] - log.time[0])
    hanging = math.cos(log.angles[1, 0]) < -0.99  # the firmware starts from rest, and then kicks the arm at once
    realism = stated_realism(rig)
    return simulate(actor, rig, np.r_[log.angles[:, 0], rates * (not hanging)], realism=realism, **aim)


def plot_recorded(log: Log, run: Trajectory, until: float | None = None) -> Figure:
    if until is not None and not 0 < until < math.inf:
        raise InputError(f"until is {until}; give a time above 0")
    figure, grid = axes_grid(None, 3, 1, (9, 7), sharex=True)
    pendulum, arm, command = grid.flat
    sources = (
        (run.time, run.states.T, run.time, run.volts, _SIMULATED, f"simulated: {time_series.verdict(run)}"),
        (log.time, log.angles, log.command_time, log.volts, _RECORDED, "recorded"),
    )
    for time, angles, command_time, commands, styles, label in sources:
        pendulum.plot(*time_series.wrapped(angles[1], time)[::-1], label=label, **styles[0])
        arm.plot(time, angles[0], **styles[1])
        command.step(command_time, commands, where="post", **styles[2])
    time_series.pi_ticks(pendulum, "y")
    time_series.command_limits(command, run)
    labels = "pendulum α (rad)", "arm θ (rad)", time_series.command_label(run)
    time_series.finish_time_axes(grid, labels, [run], until or log.time[-1])
    pendulum.legend(fontsize=9, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    figure.suptitle(plain(f"{log.source[-60:]} over its simulation on {run.rig.name}"))
    return figure
