"""The history of a run on a user's problem, as a picture."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neuro.io.plots import NEGATIVE, POSITIVE, axes_grid

_LINES = {
    "median": ("the population's median", "0.6"),
    "best": ("the best", POSITIVE),
    "champion": ("the champion, on validation episodes", NEGATIVE),
}


def plot_history(history: pd.DataFrame, ax: Any = None) -> Figure:
    """The columns of costs or of returns and, below them, the best network's size."""
    what = "cost" if "best_cost" in history else "return"
    rows = 1 if "connections" not in history or (ax is not None and np.size(ax) == 1) else 2
    figure, grid = axes_grid(ax, rows, 1, (8, 5), sharex=True, height_ratios=[3, 1][:rows])
    axes, generation, values = grid[0, 0], history["generation"], history.filter(like=f"_{what}")
    for name, (label, colour) in _LINES.items():
        if f"{name}_{what}" in values:
            axes.plot(
                generation, values[f"{name}_{what}"], ".-" if len(history) < 30 else "-", color=colour, label=label
            )
    if values.min(axis=None) > 0 and values.max(axis=None) > 30 * values.min(axis=None) and what == "cost":
        axes.set_yscale("log")
    axes.set_ylabel(what)
    axes.legend()
    if rows == 2:
        grid[1, 0].step(generation, history["connections"], "k", where="post")
        grid[1, 0].set_ylabel("connections")
        grid[1, 0].yaxis.set_major_locator(MaxNLocator(4, integer=True))
    grid[-1, 0].set_xlabel("generation")
    for axes in grid.flat:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.25)
    return figure
