"""A log's measured angles against those that a rig predicts."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuro.io.plots import axes_grid, plain
from rip_env.identification.logs import Log
from rip_env.identification.result import Forecast
from rip_env.physics.drives import Drive
from rip_env.plots.time_series import ARM, PENDULUM

CLOSE_UP = 3.0  # s
START, COMMAND = "0.6", "tab:green"


def plot_identification(logs: tuple[Log, ...], ahead: Forecast, heading: str, drive: Drive, ax: Any = None) -> Figure:
    """A row for each angle: the liveliest log, a close-up with its forecasts, and all logs' forecasts."""
    figure, grid = axes_grid(ax, 2, 3, (14, 6.5), width_ratios=(1.1, 1.7, 1))
    changes = [(angles - ahead.unmoved)[..., -1] for angles in (ahead.measured, ahead.before, ahead.after)]
    liveliest = np.abs(changes[0]).sum(axis=1).argmax()
    log, middle = logs[ahead.owner[liveliest]], ahead.time[liveliest, -1]
    begin = max(min(middle - CLOSE_UP / 2, log.time[-1] - CLOSE_UP), log.time[0])
    near = (begin <= log.time) & (log.time <= begin + CLOSE_UP)
    inside = (begin <= ahead.time[:, 0]) & (ahead.time[:, -1] <= begin + CLOSE_UP)
    shown = np.flatnonzero(inside & (ahead.owner == ahead.owner[liveliest]))
    thinned = slice(None, None, 1 + len(log.time) // 20_000)
    for joint, (name, colour) in enumerate((("arm θ", ARM), ("pendulum α", PENDULUM))):
        whole, close, scatter = grid[joint]
        whole.plot(log.time[thinned], log.angles[joint, thinned], color="0.15", linewidth=0.7)
        whole.axvspan(begin, begin + CLOSE_UP, color=colour, alpha=0.15, linewidth=0)
        whole.set(xlabel="time (s)", ylabel=f"{name} (rad)")
        close.plot(log.time[near], log.angles[joint, near], color="0.15", linewidth=0.8, label="measured")
        rigs = ("start", ahead.before, changes[1], START), ("fitted", ahead.after, changes[2], colour)
        for label, predicted, change, shade in rigs:
            for count, each in enumerate(shown):
                future = slice(ahead.origin[each], None)
                line = ahead.time[each, future], predicted[each, joint, future]
                close.plot(*line, "o-", color=shade, markevery=[-1], markersize=4, label=None if count else label)
            error = f"{label}: {1000 * ahead.error(predicted)[joint]:.1f} mrad RMS"
            scatter.plot(changes[0][:, joint], change[:, joint], ".", color=shade, label=error)
        close.set(xlabel="time (s)")
        scatter.axline((0, 0), slope=1, color="0.15", linewidth=0.8)
        scatter.set(xlabel="measured change (rad)", ylabel="predicted change (rad)")
        for axes in (close, scatter):
            axes.legend(fontsize=8, loc="best")
    command, times = grid[0, 1].twinx(), log.time[near]
    held = log.volts[np.maximum(np.searchsorted(log.command_time, times, "right") - 1, 0)]
    command.fill_between(times, held, step="post", color=COMMAND, alpha=0.15, linewidth=0)
    command.set_ylabel(f"{drive.quantity} ({drive.unit})", color=COMMAND)
    titles = plain(Path(log.source).name[:40]), "Forecasts of 0.1 s, on windows that were not fitted", "All forecasts"
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title, fontsize=10)
    for axes in grid.flat:
        axes.grid(alpha=0.25)
    if ax is None:
        figure.suptitle(plain(heading))
    return figure
