"""A model's own picture, above its calibration and its most important columns on the test rows."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from classifiers.table.holdout import HeldOut
from classifiers.table.model import TableModel
from neuro.io.plots import POSITIVE, plain

_MOST_COLUMNS, _MOST_BINS, _ROWS_A_BIN, _HEIGHT = 15, 10, 15, 4.2


def plot_fit(model: TableModel, held: HeldOut | None) -> Figure:
    # The estimator itself was fitted to a bare matrix and class numbers.
    figure = model.estimator._plot(None, *([*map(_label, each)] for each in (model.encoder.input_names, model.classes)))
    if held is None:
        return figure
    # The model's picture keeps its own layout, in the upper part of a taller figure.
    width, height = figure.get_size_inches()
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    share = _HEIGHT / (height + _HEIGHT)
    for axes in figure.axes:
        box = axes.get_position(original=True)
        axes.set_position((box.x0, share + box.y0 * (1 - share), box.width, box.height * (1 - share)))
    figure.set_size_inches(width, height + _HEIGHT)
    plot_calibration(figure.add_axes((0.07, 0.14 * share, 0.36, 0.72 * share)), held)
    if held.importance is not None:
        _plot_importance(figure.add_axes((0.64, 0.14 * share, 0.34, 0.72 * share)), held.importance, held)
    return figure


def plot_calibration(axes: Axes, held: HeldOut) -> None:
    """Of the second class if there are two, and else of the predicted one. Rows are binned by equal numbers."""
    scores, classes = np.asarray(held.answers.scores), held.dataset.classes
    if len(classes) == 2:
        said, came, what = scores[:, 1], held.truth == 1, plain(_label(classes[1]))
    else:
        said, came, what = scores.max(axis=1), held.truth == held.answers.predicted, "the predicted class"
    edges = np.quantile(said, np.linspace(0, 1, np.clip(len(said) // _ROWS_A_BIN, 2, _MOST_BINS) + 1))
    bins = pd.DataFrame({"said": said, "came": came}).groupby(np.searchsorted(edges[1:-1], said))
    means = bins.mean()
    spans = [stats.binomtest(int(c.sum()), len(c)).proportion_ci(method="wilson") for _, c in bins["came"]]
    errors = np.abs(np.transpose(spans) - means["came"].to_numpy())
    axes.errorbar(means["said"], means["came"], errors, fmt="o-", color=POSITIVE, elinewidth=0.8, label="95% intervals")
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", zorder=0, label="perfect")
    axes.set(xlabel=f"probability given to {what}", ylabel="share that were of that class")
    axes.set(title=f"Calibration on {len(said):,} test rows", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.legend(frameon=False, loc="upper left")


def _plot_importance(axes: Axes, importance: pd.DataFrame, held: HeldOut) -> None:
    top, metric = held.metric.scale * importance.head(_MOST_COLUMNS), held.metric
    places = range(len(top), 0, -1)
    axes.barh(places, top["mean"], xerr=top["sd"], color=POSITIVE, error_kw={"elinewidth": 0.8})
    axes.set_yticks(places, [plain(_label(name)) for name in top.index], fontsize=9)
    axes.axvline(0, color="0.3", linewidth=0.8)
    change = f"{'fall' if metric.sign > 0 else 'rise'} in {metric.title}{' (points)' * metric.percent}"
    axes.set(title="Permutation importance", xlabel=f"{change} when shuffled")


def _label(text: str) -> str:
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= 24 else f"{text[:23]}…"
