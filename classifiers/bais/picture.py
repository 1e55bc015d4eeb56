"""An ensemble's members, their disagreement, and the two stages of its search."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from classifiers.bais.member import ACTIVATIONS
from classifiers.bais.radial import SHAPE_NAMES
from classifiers.common.picture import plot_history
from neuro.io.plots import axes_grid

_LINEAR = 50  # neurons; a member that is not layered has far more


def plot_bais(
    members: list[Any], pool_size: int, disagreement: NDArray, diversity: float, history: pd.DataFrame, ax: Any
) -> Figure:
    figure, ((neurons, pairs), stages) = axes_grid(ax, 2, 2, (11, 8))
    kinds = [*ACTIVATIONS[1:], "fourier", "step", "radial"]
    counts = pd.DataFrame([member.neurons for member in members], columns=kinds).fillna(0)
    counts = counts.loc[:, counts.any()].rename(columns={"fourier": "Fourier", "step": "trees' cuts"})
    counts.astype(int).plot.bar(ax=neurons, stacked=True, rot=0, legend=False)
    most = counts.sum(axis=1).max()
    logarithmic = most > 4 * _LINEAR
    if logarithmic:
        neurons.set_yscale("symlog", linthresh=_LINEAR, linscale=2)
        neurons.yaxis.set_major_formatter("{x:g}")
    else:
        neurons.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for place, member in enumerate(members):
        if hasattr(member, "shape"):
            neurons.text(place, 3, SHAPE_NAMES[member.shape], rotation=90, ha="center", color="white", fontsize=8)
    neurons.legend(ncols=7, loc="upper center", frameon=False, fontsize=8, handlelength=1, columnspacing=1)
    neurons.set(
        xlabel="member, best first",
        ylabel=f"hidden neurons (logarithmic above {_LINEAR})" if logarithmic else "hidden neurons",
        ylim=(0, (3 if logarithmic else 1.2) * most),
    )
    neurons.set_title(f"{len(counts)} members, chosen from {pool_size}")
    image = pairs.imshow(disagreement, vmin=0, vmax=max(disagreement.max(), 0.01))
    figure.colorbar(image, ax=pairs, label="share of rows that just one gets right")
    pairs.set(xlabel="member", ylabel="member", title=f"Disagreement: {diversity:.3f} on average")
    for axis in (pairs.xaxis, pairs.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for number, (stage, rows) in enumerate(history.groupby("stage", sort=False)):
        plot_history(stages[number], rows, f"Stage {number + 1}: {stage}")
    return figure
