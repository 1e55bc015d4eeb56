"""A benchmark's report."""

import math
from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from classifiers.benchmark.analysis import Analysis
from classifiers.table import Dataset
from neuro.support.experiments.page import Section, box_plot, p_text
from neuro.support.experiments.significance import LEVEL
from neuro.support.plots import plain

_MOST_PAIRS = 15  # shown; tests.csv has them all
_MEANS = {
    "size": ("Model size", "Weights, a tree's nodes, or the numbers in the rows that are kept.", "{:,.0f}"),
    "fit_seconds": ("Fit time", "Seconds on one thread.", "{:.3f}"),
    "neurons": ("Hidden neurons", "", "{:.1f}"),
    "members": ("Ensemble size", "", "{:.1f}"),
    "diversity": ("Ensemble diversity", "The share of rows that just one of two members gets right.", "{:.3f}"),
}


def summary(analysis: Analysis) -> pd.DataFrame:
    """A row a method, best first, as text."""
    ranks = analysis.mean_ranks.sort_values(kind="stable")
    columns = {
        "mean rank": _text(ranks, "{:.2f}"),
        "accuracy (%)": _text(100 * analysis.shared_means.mean(), "{:.2f}"),
        "median size": _text(analysis.grid("size").median(), "{:,.0f}"),
        "fit (s)": _text(analysis.grid("fit_seconds").mean(), "{:.3f}"),
    }
    return pd.DataFrame(columns).loc[ranks.index].rename_axis("method")


def sections(analysis: Analysis, datasets: Mapping[str, Dataset], notes: Sequence[str] = ()) -> list[Section]:
    protocol, friedman = analysis.protocol, analysis.friedman
    fold = f"one fold of a {1 / protocol.test_share:.0f}-fold cross-validation"
    split = fold if protocol.folds else "a shuffled split"
    seed = analysis.results["seed"].iloc[0]
    overview = (
        f"A run is {split}, stratified, with {protocol.test_share:.0%} of the rows for testing and preprocessing "
        f"fitted to the rest. Every method gets the same ones, from seed {seed}. Ranks (1 is best) and this accuracy "
        "are over the runs that all methods have."
    )
    if friedman is not None:
        overview += f" Friedman's test that all rank alike: p {'' if friedman < 0.001 else '= '}{p_text(friedman)}."
    parts = [Section("Summary", " ".join([overview, *notes]), summary(analysis)), _accuracy(analysis)]
    if protocol.published:
        published = pd.DataFrame(protocol.published).reindex(list(datasets)).rename_axis("data set")
        parts.append(Section("Published figures", "From the paper, on its own splits.", _text(published, "{:g}")))
    parts.append(Section("Box plots", "Test accuracy (%) over the runs.", figure=_boxes(analysis.results)))
    parts += _pairs(analysis)
    for column, (title, text, form) in _MEANS.items():
        if not (grid := analysis.grid(column).dropna(axis=1, how="all")).empty:
            parts.append(Section(title, f"The mean over the runs. {text}", _text(grid, form).rename_axis("data set")))
    return [*parts, _data(analysis, datasets)]


def _text(values: pd.DataFrame | pd.Series, form: str) -> pd.DataFrame:
    return values.map(lambda value: "–" if pd.isna(value) else form.format(value))


def _accuracy(analysis: Analysis) -> Section:
    means, against = 100 * analysis.grid("accuracy"), analysis.protocol.against
    spreads = (100 * analysis.grid("accuracy", "std")).map(lambda sd: "" if pd.isna(sd) else f" ± {sd:.1f}")
    counts = analysis.grid("accuracy", "count")
    fewer = counts.lt(counts.max(axis=1), axis=0)
    cells = _text(means, "{:.1f}") + spreads + _text(counts, " (n = {:.0f})").where(fewer, "")
    rivals = means.mask(fewer).round(9)  # a mean over fewer splits may only have had easier ones
    best = rivals.idxmax(axis=1)
    for test in analysis.tests_within.query("p_holm < @LEVEL").itertuples():
        reference = against or best[test.dataset]
        if reference in (test.first, test.second):
            other, sign = (test.first, 1) if reference == test.second else (test.second, -1)
            cells.loc[test.dataset, other] += " ▲" if sign * test.difference > 0 else " ▼"
    name = "Mann-Whitney test" if analysis.protocol.mann_whitney else "paired t-test, allowing for overlapping splits"
    text = (
        f"Mean ± standard deviation (%) on the test parts, with the best in bold. ▲ and ▼ mark those above and below "
        f"{against or 'the best'} at p < {LEVEL} ({name}; Holm's correction within each data set)."
    )
    if fewer.any(axis=None):
        text += " A mean with an n has only that many of the runs, so it is never bold; the tests use the same splits."
    return Section("Accuracy", text, cells.rename_axis("data set"), rivals.eq(rivals.max(axis=1), axis=0))


def _pairs(analysis: Analysis) -> list[Section]:
    tests = analysis.tests_across.sort_values("p", kind="stable").head(_MOST_PAIRS)
    if tests.empty or tests["n"].max() < 2:
        return []
    columns = {
        "difference (points)": _text(100 * tests["difference"], "{:+.2f}"),
        "data sets": tests["n"],
        "p": tests["p"].map(p_text),
        "p, corrected": tests["p_holm"].map(p_text),
    }
    table = pd.DataFrame(columns).set_axis((tests["first"] + " − " + tests["second"]).rename("pair"))
    text = (
        f"Wilcoxon's signed-rank test on each data set's mean difference, with Holm's correction for "
        f"{len(analysis.tests_across)} pairs. It takes six data sets to reach p < {LEVEL} even before the correction. "
        f"These are the {len(tests)} with the lowest p; all, on each data set too, are in tests.csv."
    )
    strong = pd.DataFrame(dict.fromkeys(table, tests["p_holm"] < LEVEL))
    return [Section("Tests across the data sets", text, table, strong)]


def _boxes(results: pd.DataFrame) -> Figure:
    groups, methods = results.groupby("dataset", sort=False), results["method"].unique()
    columns = min(len(groups), 4)
    rows = math.ceil(len(groups) / columns)
    size = 1.6 + 2.9 * columns, rows * (0.8 + 0.22 * len(methods))
    figure, grid = plt.subplots(rows, columns, figsize=size, sharey=True, squeeze=False, layout="constrained")
    for axes, (name, runs) in zip(grid.flat, groups, strict=False):
        box_plot(axes, {method: 100 * runs.loc[runs["method"] == method, "accuracy"] for method in methods})
        axes.set_title(plain(name), fontsize=11)
    for axes in grid.flat[len(groups) :]:
        axes.set_axis_off()
    return figure


def _data(analysis: Analysis, datasets: Mapping[str, Dataset]) -> Section:
    counts, rows = analysis.grid("accuracy", "count").reindex(list(datasets)).fillna(0).astype(int), {}
    for name, data in datasets.items():
        low, high = counts.loc[name].min(), counts.loc[name].max()
        rows[name] = {
            "rows": f"{len(data.labels):,}",
            "columns": data.features.shape[1],
            "runs": high if low == high else f"{low} to {high}, by method",
            "target": data.target[:40],
            "classes": len(data.classes),
            "labels": ", ".join(label[:40] for label in data.classes[:4]) + ", …" * (len(data.classes) > 4),
        }
    return Section("Data", table=pd.DataFrame.from_dict(rows, "index").rename_axis("data set"))
