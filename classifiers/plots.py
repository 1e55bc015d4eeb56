"""What each estimator learned."""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from classifiers.bais.member import ACTIVATIONS
from neuro.network.picture import plot_network
from neuro.support.plots import NEGATIVE, POSITIVE, axes_grid

if TYPE_CHECKING:
    from classifiers.bais.estimator import BAISClassifier
    from classifiers.elm.estimators import ELMClassifier
    from classifiers.neat.estimator import NEATClassifier


def plot_neat(estimator: "NEATClassifier", ax: Any) -> Figure:
    if ax is None:
        ax = plt.subplots(2, 1, figsize=(12, 10), height_ratios=(3.2, 1), layout="constrained")[1]
    figure, ((network,), (curve,)) = axes_grid(ax, 2, 1, (12, 10))
    inputs = getattr(estimator, "feature_names_in_", [f"x{i}" for i in range(estimator.n_features_in_)])
    plot_network(estimator.network_, list(inputs), [str(label) for label in estimator.classes_], network)
    _plot_history(curve, estimator.history_, "The search")
    return figure


def plot_bais(estimator: "BAISClassifier", ax: Any) -> Figure:
    figure, ((neurons, pairs), stages) = axes_grid(ax, 2, 2, (11, 8))
    counts = pd.DataFrame([member.neurons for member in estimator.members_], columns=ACTIVATIONS[1:]).fillna(0)
    counts.astype(int).plot.bar(ax=neurons, stacked=True, rot=0, legend=False)
    neurons.legend(ncols=4, loc="upper center", frameon=False)
    neurons.set(xlabel="member, best first", ylabel="hidden neurons", ylim=(0, 1.2 * counts.sum(axis=1).max()))
    neurons.set_title(f"{len(counts)} members, chosen from {estimator.pool_size_}")
    image = pairs.imshow(estimator.disagreement_, vmin=0, vmax=max(estimator.disagreement_.max(), 0.01))
    figure.colorbar(image, ax=pairs, label="share of rows that just one gets right")
    pairs.set(xlabel="member", ylabel="member", title=f"Disagreement: {estimator.diversity_:.3f} on average")
    for axis in (pairs.xaxis, pairs.yaxis, neurons.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for number, (stage, history) in enumerate(estimator.history_.groupby("stage", sort=False)):
        _plot_history(stages[number], history, f"Stage {number + 1}: {stage}")
    return figure


def plot_elm(estimator: "ELMClassifier", ax: Any) -> Figure:
    history = getattr(estimator, "history_", None)
    panels = 1 if history is None else 2
    figure, (axes,) = axes_grid(ax, 1, panels, (5.5 * panels, 4))
    numbers = np.arange(len(estimator.kept_))
    axes[0].bar(numbers[estimator.kept_], np.linalg.norm(estimator.output_weights_, axis=1), color=POSITIVE)
    pruned = numbers[~estimator.kept_]
    if len(pruned):
        axes[0].plot(pruned, 0 * pruned, "x", color=NEGATIVE, clip_on=False, label="pruned")
        axes[0].legend(frameon=False)
    axes[0].set(xlabel="neuron", ylabel="norm of its output weights", title=estimator.describe())
    if history is not None and "press" in history:
        axes[1].plot(history["neurons"], history["press"], color=POSITIVE)
        axes[1].axvline(estimator.n_hidden_, color=NEGATIVE, linestyle="--")
        axes[1].set(xlabel="neurons, in ranked order", ylabel="PRESS", title="The prefix kept")
    elif history is not None:
        _plot_history(axes[1], history, "The search")
    return figure


def _plot_history(axes: Axes, history: pd.DataFrame, title: str) -> None:
    axes.plot(history["generation"], history["median_cost"], color="0.6", label="median")
    axes.plot(history["generation"], history["best_cost"], color=POSITIVE, label="best")
    axes.set(xlabel="generation", ylabel="cost", title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
