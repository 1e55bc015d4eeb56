"""A study's table, tests and plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from neuro.experiments.command import Findings, record
from neuro.experiments.page import Section, box_plot, p_text
from neuro.experiments.significance import LEVEL, compare_columns, mann_whitney
from neuro.io.plots import log_costs, plain
from rip_env.simulation.task import LIMIT


def findings(runs: pd.DataFrame, curves: pd.DataFrame, rig: str, command: str) -> Findings:
    """Each variant is tested against the first."""
    runs_shown = runs.assign(cost=runs["cost"].clip(upper=LIMIT))  # a diverged run is the worst, and has a mean
    costs = runs_shown.pivot(index="seed", columns="variant", values="cost")[runs["variant"].unique()]
    tests = compare_columns(costs, mann_whitney, costs.columns[0])
    corrected = tests.set_index("first")["p_holm"]
    rows = {name: _row(rows, corrected.get(name)) for name, rows in runs_shown.groupby("variant", sort=False)}
    summary = pd.DataFrame.from_dict(rows, "index").rename_axis("variant")
    text = (
        "The cost is the four scenarios' sum, and lower is better. The last four columns are medians, and each "
        "variant's trials are held at its own uncertainty. "
        f"p is from a two-sided Mann-Whitney test of the costs against those of {costs.columns[0]}, with Holm's "
        f"correction; under {LEVEL} the difference is unlikely to be luck."
    )
    sections = [
        Section("Results", text, summary),
        Section("Convergence", "The champion's cost: median and quartiles over seeds.", figure=_curves(runs, curves)),
        Section("Final cost", figure=_boxes(costs)),
        record(command),
    ]
    tables = {"results.csv": runs, "tests.csv": tests, "convergence.csv": curves}
    return Findings(f"Controller study on {rig}", summary, sections, tables)


def _row(runs: pd.DataFrame, p: float | None) -> dict[str, str]:
    cost = runs["cost"]
    return {
        "solved": f"{runs['solved'].sum()} of {len(runs)}",
        "median cost": f"{cost.median():.2f}",
        "mean ± sd": f"{cost.mean():.2f}" + f" ± {cost.std():.2f}" * (len(runs) > 1),
        "best": f"{cost.min():.2f}",
        "p": "–" if p is None else p_text(p),
        "unseen solved": f"{runs['unseen_solved'].median():.1%}",
        "held": f"{runs['hardware_held'].median():.1%}",
        "connections": f"{runs['connections'].median():g}",
        "seconds": f"{runs['seconds'].median():.1f}",
    }


def _curves(runs: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(9, 4.5), layout="constrained")
    lines, names = [], runs["variant"].unique()
    for name in names:
        table = curves[curves["variant"] == name].pivot(index="generation", columns="seed", values="champion_cost")
        last = runs.loc[runs["variant"] == name, "generations"].max()
        table = table.reindex(table.index.union([last])).ffill().clip(upper=LIMIT)
        low, median, high = np.percentile(table, [25, 50, 75], axis=1)
        lines += axes.step(table.index, median, where="post")
        axes.fill_between(table.index, low, high, step="post", color=lines[-1].get_color(), alpha=0.12, linewidth=0)
    axes.set(xscale="log", xlabel="generation", ylabel="four-scenario cost")
    axes.xaxis.set_major_formatter("{x:g}")
    log_costs(axes)
    axes.legend(lines, map(plain, names), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.grid(alpha=0.25)
    return figure


def _boxes(costs: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(7, 1 + 0.35 * costs.shape[1]), layout="constrained")
    box_plot(axes, {name: column.dropna() for name, column in costs.items()})
    axes.set_xlabel("four-scenario cost")
    return figure
