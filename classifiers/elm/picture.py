"""The neurons that an ELM kept, and how they were chosen."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from classifiers.common.picture import plot_history
from neuro.io.plots import NEGATIVE, POSITIVE, axes_grid


def plot_elm(kept: np.ndarray, output_weights: np.ndarray, history: pd.DataFrame | None, title: str, ax: Any) -> Figure:
    panels = 1 if history is None else 2
    figure, (axes,) = axes_grid(ax, 1, panels, (5.5 * panels, 4))
    numbers = np.arange(len(kept))
    axes[0].bar(numbers[kept], np.linalg.norm(output_weights, axis=1), color=POSITIVE)
    pruned = numbers[~kept]
    if len(pruned):
        axes[0].plot(pruned, 0 * pruned, "x", color=NEGATIVE, clip_on=False, label="pruned")
        axes[0].legend(frameon=False)
    axes[0].set(xlabel="neuron", ylabel="norm of its output weights", title=title)
    if history is not None and "press" in history:
        axes[1].plot(history["neurons"], history["press"], color=POSITIVE)
        axes[1].axvline(kept.sum(), color=NEGATIVE, linestyle="--")
        axes[1].set(xlabel="neurons, in ranked order", ylabel="PRESS", title="The prefix kept")
    elif history is not None:
        plot_history(axes[1], history, "The search")
    return figure
