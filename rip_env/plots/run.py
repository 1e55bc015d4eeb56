"""Pictures of a training run: its learning curve and its network."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuro import InputError
from neuro.network import picture as network_plot
from neuro.support import plots
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import PLAIN, SIGNALS
from rip_env.policy.network import Policy

if TYPE_CHECKING:
    import pandas as pd

    from rip_env.training.evolve import EvolutionResult

_SYMBOLS = ("θ", "α", "dθ/dt", "dα/dt", "sin α", "cos α")


def plot_network(controller: object, ax: Axes | None = None) -> Figure:
    """The network of an evolved `Controller` or `Policy`."""
    if isinstance(controller, Policy):
        inputs = [f"observation {i}" for i in range(controller.network.n_inputs)]
        return network_plot.plot_network(
            controller.network, inputs, [f"out {i}" for i in range(controller.actions.n)], ax
        )
    if not isinstance(controller, Controller):
        raise InputError(f"{controller!r:.60} has no network to draw; give an evolved controller")
    parts = [SIGNALS[item.signal] for item in controller.inputs]
    names = [f"{_SYMBOLS[PLAIN.index(plain)]} {zone or ''}".replace("_", " ").strip() for plain, zone in parts]
    return network_plot.plot_network(controller.network, names, ["action"], ax)


def plot_learning(history: "pd.DataFrame", ax: Any = None) -> Figure:
    """Costs and the share solved, by generation, with the phases shaded. `ax` is two axes."""
    figure, ((costs,), (shares,)) = plots.axes_grid(ax, 2, 1, (10, 6.5), sharex=True, height_ratios=[2, 1])
    generation = history["generation"]
    costs.plot(generation, history["best_cost"], color="0.55", linewidth=0.8, label="training cost of the best")
    costs.step(generation, history["champion_cost"], "k", where="post", label="champion's four-scenario cost")
    costs.set_ylabel("cost")
    plots.log_costs(costs)
    shares.step(generation, 25 * history["champion_solved"], "k", where="post", label="four scenarios")
    if history["champion_starts_solved"].notna().any():
        validation = 100 * history["champion_starts_solved"]
        shares.step(generation, validation, "--", color=plots.NEGATIVE, where="post", label="validation starts")
    shares.set_xscale("symlog", linthresh=10, linscale=0.5)  # the four phases pass in a few generations
    shares.xaxis.set_major_formatter("{x:g}")
    shares.set(xlabel="generation (log scale)", ylabel="champion solves (%)", ylim=(-5, 105), xlim=(0, len(history)))
    colours = {name: f"C{index}" for index, name in enumerate(history["phase"].unique())}
    for (attempt, name), rows in history.groupby(["attempt", "phase"], sort=False)["generation"]:
        first = not (history["phase"].eq(name) & history["attempt"].lt(attempt)).any()
        span = {
            "xmin": rows.min() - 1,
            "xmax": rows.max(),
            "color": colours[name],
            "alpha": 0.15,
            "linewidth": 0,
        }
        costs.axvspan(**span, label=f"phase: {name}" if first else None)
        shares.axvspan(**span)
    for axes in (costs, shares):
        axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
        axes.grid(alpha=0.25)
    return figure


def save_run_plots(result: "EvolutionResult", paths: Sequence[Path]) -> None:
    trajectories, learning, network = paths
    plots.save_figure(result.report.plot(), trajectories)
    plots.save_figure(plot_learning(result.history), learning)
    plots.save_figure(plot_network(result.controller), network)
