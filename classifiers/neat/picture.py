"""The network that NEAT-DBM grew, and its search."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from classifiers.common.picture import plot_history
from neuro.io.plots import axes_grid
from neuro.network import Network
from neuro.network.picture import plot_network


def plot_neat(network: Network, inputs: list[str], classes: list[str], history: pd.DataFrame, ax: Any) -> Figure:
    figure, ((diagram,), (curve,)) = axes_grid(ax, 2, 1, (12, 10), height_ratios=(3.2, 1))
    plot_network(network, inputs, classes, diagram)
    plot_history(curve, history, "The search")
    return figure
