"""The learning curve of a training run."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from neuro.io.plots import axes_grid, log_costs
from rip_env.simulation.scenarios import SCENARIOS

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
    from rip_env.plots.seeds import plot_seeds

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
