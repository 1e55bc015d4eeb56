"""Learning curves over seeds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.io.plots import axes_grid, log_costs, plain

# Each axis takes the first of its columns that every history has.
_ACROSS = {"steps": "environment steps", "evaluations": "networks evaluated", "generation": "generation"}
_UP = {
    "champion_cost": "the champion's four-scenario cost",
    "champion_return": "the champion's return",
    "return": "an episode's return",
    "best_cost": "the best cost",
}
_POINTS = 400


def plot_seeds(groups: Mapping[str, Sequence[pd.DataFrame]], ax: Any) -> Figure:
    groups = {name: [_as_curve(each) for each in _runs(runs)] for name, runs in groups.items()}
    every = [history for runs in groups.values() for history in runs]
    across, up = (next((key for key in keys if all(key in each for each in every)), None) for keys in (_ACROSS, _UP))
    if not (every and up):
        raise InputError(f"the histories have no column in common to draw; give each one of {', '.join(_UP)}")
    shares = "champion_starts_solved"
    columns = {up: _UP[up]}
    if all(shares in each and each[shares].notna().any() for each in every):
        columns[shares] = "validation cases\nsolved (%)"
    figure, grid = axes_grid(ax, len(columns), 1, (9, 3 + 1.5 * len(columns)), sharex=True)
    for axes, (column, label) in zip(grid.flat, columns.items(), strict=True):
        for number, (name, runs) in enumerate(groups.items()):
            places = [np.asarray(each[across] if across else np.linspace(0, 100, len(each))) for each in runs]
            x = np.linspace(max(each[0] for each in places), max(each[-1] for each in places), _POINTS)
            # A run that has ended keeps its last value.
            rows = [
                run[column].to_numpy(float)[at.searchsorted(x, "right") - 1]
                for run, at in zip(runs, places, strict=True)
            ]
            low, middle, high = np.quantile(np.minimum(rows, 1e9), [0, 0.5, 1], axis=0) * (
                100 if column == shares else 1
            )
            count = f"{len(runs)} run{'s' * (len(runs) > 1)}"
            axes.plot(
                x,
                middle,
                color=f"C{number}",
                label=plain(f"{name} ({count})" if name else count),
            )
            axes.fill_between(x, low, high, color=f"C{number}", alpha=0.2, linewidth=0)
        axes.set_ylabel(label)
        axes.grid(alpha=0.25)
    top = grid[0, 0]
    if up.endswith("cost") and (least := min(each[up].min() for each in every)) > 0:
        log_costs(top)
        top.set_ylim(0.9 * least, min(max(each[up].max() for each in every), 1e3 * least) * 1.1)
    top.legend(title="median and range", frameon=False)
    grid[-1, 0].set_xlabel(_ACROSS[across] if across else "share of each run (%)")
    return figure


def _runs(runs: Any) -> Sequence[pd.DataFrame]:
    runs = [runs] if isinstance(runs, pd.DataFrame) else list(runs)
    if not runs or not all(isinstance(each, pd.DataFrame) and len(each) for each in runs):
        raise InputError("give a history, a list of histories, or a dict of such lists; each is a DataFrame with rows")
    return runs


def _as_curve(history: pd.DataFrame) -> pd.DataFrame:
    """Stable-Baselines3's Monitor has each episode's return and length."""
    if not {"r", "l"} <= set(history):
        return history
    recent = history["r"].rolling(max(len(history) // 50, 1), min_periods=1).mean()
    return pd.DataFrame({"steps": history["l"].cumsum(), "return": recent})
