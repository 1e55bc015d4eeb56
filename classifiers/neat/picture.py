"""The network that NEAT-DBM grew, and its search."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from classifiers.common.picture import plot_history
from neuro.io.plots import axes_grid
from neuro.network import Network
from neuro.network.picture import plot_network

_ROW, _COLUMN, _CURVE, _LARGEST = 0.33, 0.85, 2.4, 36  # inches


def plot_neat(network: Network, inputs: list[str], classes: list[str], history: pd.DataFrame, ax: Any) -> Figure:
    rows = len({source for source, _, _ in network.links}) + 1.6 * len(network.nodes)
    width = min(max(12, 3 + _COLUMN * len(network.nodes)), _LARGEST)
    height = min(max(7.6, _ROW * rows), _LARGEST)
    figure, ((diagram,), (curve,)) = axes_grid(ax, 2, 1, (width, height + _CURVE), height_ratios=(height, _CURVE))
    plot_network(network, inputs, classes, diagram)
    plot_history(curve, history, "The search")
    return figure
