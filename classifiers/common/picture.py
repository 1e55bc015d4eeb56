"""A search's learning curve."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neuro.io.plots import POSITIVE


def plot_history(axes: Axes, history: pd.DataFrame, title: str) -> None:
    axes.plot(history["generation"], history["median_cost"], color="0.6", label="median")
    axes.plot(history["generation"], history["best_cost"], color=POSITIVE, label="best")
    axes.set(xlabel="generation", ylabel="cost", title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
