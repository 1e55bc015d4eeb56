"""Learning curves: of a training run, and over seeds."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.io.plots import axes_grid, log_costs, plain
from rip_env.simulation.scenarios import SCENARIOS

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


if TYPE_CHECKING:
    import pandas as pd

_PHASES = dict(zip(SCENARIOS, ("#C6DBEF", "#9ECAE1", "#4292C6", "#08519C"), strict=True))
_PHASES |= {"random starts": "#74C476", "growing": "#FEE391", "pruning": "#FDAE6B", "tuning": "#E6550D"}


def plot_learning(history: "pd.DataFrame | Sequence[pd.DataFrame] | Mapping[str, Any]", ax: Any = None) -> Figure:
    """Draw how a run's champion improved, under a ribbon of the phases. The cost is grey until all four are solved.

    Parameters
    ----------
    history : pandas.DataFrame, a list of them, or a dict of such lists
        The history of an evolution or of `train_ppo`, a run's history.csv, or Stable-Baselines3's ``load_results``.
        Each list is drawn as the median and the range of its runs.
    ax : two Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    import pandas as pd  # here, since `evolve` draws its own curve without it

    from neuro.evolution.picture import plot_history

    if not isinstance(history, pd.DataFrame) or "generation" not in history:
        return plot_seeds(history if isinstance(history, Mapping) else {"": history}, ax)
    return plot_phases(history.to_dict("records"), ax) if "phase" in history else plot_history(history, ax)


def plot_phases(rows: Sequence[Mapping[Any, Any]], ax: Any = None) -> Figure:
    keys = "generation", "champion_cost", "champion_solved", "champion_starts_solved"
    history = {key: np.array([row.get(key) for row in rows], float) for key in keys}
    figure, ((costs,), (shares,)) = axes_grid(ax, 2, 1, (10, 6), sharex=True, height_ratios=[3, 1])
    generation, cost, solved = history["generation"], history["champion_cost"], history["champion_solved"] == 4
    costs.step(generation, cost, color="0.65", where="post")
    costs.step(generation, np.where(solved, cost, np.nan), "k", where="post", linewidth=2)
    log_costs(costs)
    marks = {len(rows) - 1: (f"final cost {cost[-1]:.2f}", "right")}
    if solved.any():
        # The first, wild champions would flatten the rest.
        costs.set_ylim(0.9 * np.nanmin(cost), 1.6 * cost[solved].max())
        marks.setdefault(int(solved.argmax()), (f"  solves all four, at a cost of {cost[solved][0]:.2f}", "left"))
    for row, (text, side) in marks.items():
        point = generation[row], cost[row]
        costs.plot(*point, "ko", clip_on=False)
        costs.annotate(
            text, point, (0, 12), textcoords="offset points", ha=side, bbox={"color": "white", "alpha": 0.85}
        )
    column, unit = (
        ("champion_starts_solved", 100) if (history["champion_starts_solved"] > 0).any() else ("champion_solved", 25)
    )
    shares.step(generation, unit * history[column], "k", where="post")
    what = "validation cases" if unit == 100 else "scenarios"
    shares.set(xlabel="generation", ylabel=f"{what}\nsolved (%)", ylim=(-8, 108), xlim=(0, len(rows)))
    costs.set_ylabel("the champion's four-scenario cost")
    ribbon = costs.inset_axes((0, 1.02, 1, 0.06), sharex=costs)
    spells: dict[str, list[tuple[int, int]]] = {}
    for name, spell in itertools.groupby(rows, lambda row: row["phase"]):
        generations = [row["generation"] for row in spell]
        spells.setdefault(name, []).append((generations[0] - 1, len(generations)))
    for name, spans in spells.items():
        ribbon.broken_barh(spans, (0, 1), color=_PHASES.get(name, "0.8"), linewidth=0, label=name)
    ribbon.set_axis_off()
    ribbon.legend(title="phase", loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    for axes in (costs, shares):
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
