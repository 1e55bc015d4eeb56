"""A benchmark's report."""

import math
from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from classifiers.benchmark.analysis import Standings
from classifiers.benchmark.jobs import splits_of
from classifiers.benchmark.protocols import Protocol
from classifiers.table import Dataset
from classifiers.table.metrics import METRICS, Metric, all_scores, baseline
from neuro.experiments.page import Section, box_plot, p_text
from neuro.experiments.significance import LEVEL
from neuro.io.plots import plain
from neuro.tables.table import listing

_MOST_CLASSES, _MOST_COLUMNS = 12, 30  # shown


def baselines(datasets: Mapping[str, Dataset], protocol: Protocol, seed: int) -> pd.DataFrame:
    """(data sets, metrics): the mean over the splits of always giving the training rows' largest class."""
    means = {}
    for name, data in datasets.items():
        parts = ((data.labels[a], data.labels[b]) for a, b in splits_of(name, data, protocol, seed))
        runs = [all_scores(y, truth, baseline(y, len(truth), len(data.classes)), data.classes) for y, truth in parts]
        means[name] = pd.DataFrame(runs, dtype=float).mean()
    return pd.DataFrame(means).T


def split_notes(datasets: Mapping[str, Dataset], protocol: Protocol, seed: int) -> list[str]:
    """Where the splits give less than was asked for."""
    notes = []
    for name, data in datasets.items():
        counts = [
            np.bincount(data.labels[test], None, len(data.classes)) for _, test in splits_of(name, data, protocol, seed)
        ]
        if len(counts) < protocol.most_runs(name):
            notes.append(f"{name}: its rows allow only {len(counts)} of the {protocol.most_runs(name)} splits.")
        if untested := [label for label, count in zip(data.classes, np.sum(counts, 0), strict=True) if not count]:
            notes.append(f"{name}: no test row is of the class{'es' * (len(untested) > 1)} {listing(untested)}.")
    return notes


def describe_run(protocol: Protocol, data: Dataset) -> str:
    """What one run is. The data sets are all split in the same way, so any of them tells."""
    share = f"{protocol.test_share:.0%}"
    if data.test_rows:
        text = (
            f"Every run learns the whole table with another seed, and tests on the test file's {data.test_rows:,} rows."
        )
    elif data.order is not None:
        text = f"A run tests on one stretch of rows in the order of {data.order.name!r:.60}, and learns all before it."
    elif data.groups is not None:
        text = f"A run tests on {share} of the groups in {data.groups.name!r:.60}, and learns the other groups."
    else:
        split = (
            f"one fold of a {1 / protocol.test_share:.0f}-fold cross-validation"
            if protocol.folds
            else "a shuffled split"
        )
        text = f"A run is {split}, stratified, with {share} of the rows for testing."
    return (
        f"{text} Preprocessing is fitted to the training rows."
        + " Every class counts alike in training." * protocol.balance
    )


def data_sections(analysis: Standings, datasets: Mapping[str, Dataset]) -> list[Section]:
    counts, rows = analysis.grid("accuracy", "count").reindex(list(datasets)).fillna(0).astype(int), {}
    for name, data in datasets.items():
        low, high = counts.loc[name].min(), counts.loc[name].max()
        rows[name] = {
            "rows": f"{len(data.labels):,}",
            "columns": data.features.shape[1],
            "runs": high if low == high else f"{low} to {high}, by method",
            "target": data.target[:40],
            "classes": len(data.classes),
            "class shares": _shares(data),
        }
    table = pd.DataFrame.from_dict(rows, "index").rename_axis("data set")
    left_out = [(name, *pair) for name, data in datasets.items() for pair in _shortened(data.left_out)]
    warnings = [(name, note) for name, data in datasets.items() for note in data.notes if "Warning" in note]
    return [
        Section("Data", table=table, prose=("class shares",)),
        _listed("Columns left out", left_out, "column", "why") if left_out else Section("Columns left out", "None."),
        *([_listed("Warnings about the data", warnings, "message")] if warnings else []),
    ]


def _shares(data: Dataset) -> str:
    shares = pd.Series(np.bincount(data.labels) / len(data.labels), data.classes)
    shares = shares.sort_values(ascending=False, kind="stable")
    texts = [f"{label[:40]}: {share:.1%}" for label, share in shares[:_MOST_CLASSES].items()]
    more = f", and {len(shares) - len(texts):,} more, down to {shares.min():.1%}"
    return ", ".join(texts) + more * (len(shares) > len(texts))


def _shortened(left_out: Mapping[str, str]) -> list[tuple[str, str]]:
    more = len(left_out) - _MOST_COLUMNS
    return [*left_out.items()][:_MOST_COLUMNS] + [(f"and {more:,} more", "")] * (more > 0)


def _listed(title: str, rows: list, *columns: str) -> Section:
    return Section(title, table=pd.DataFrame(rows, columns=["data set", *columns]).set_index("data set"), prose=columns)


_BASELINE = "majority baseline"
_MOST_PAIRS = 15  # shown; tests.csv has them all
_MEANS = {
    "size": ("Model size", "Weights, a tree's nodes, or the numbers in the rows that are kept.", "{:,.0f}"),
    "fit_seconds": ("Fit time", "Seconds on one thread.", "{:.3f}"),
    "neurons": ("Hidden neurons", "", "{:.1f}"),
    "members": ("Ensemble size", "", "{:.1f}"),
    "diversity": ("Ensemble diversity", "The share of rows that just one of two members gets right.", "{:.3f}"),
}


def summary(analysis: Standings) -> pd.DataFrame:
    """A row a method, best first, as text. The chosen metric comes first."""
    ranks = analysis.mean_ranks.sort_values(kind="stable")
    columns = {
        "mean rank": _text(ranks, "{:.2f}"),
        **{m.heading: _figures(analysis.shared(m.column).mean(), m, 2) for m in _metrics(analysis)},
        "median size": _text(analysis.grid("size").median(), "{:,.0f}"),
        "fit (s)": _text(analysis.grid("fit_seconds").mean(), "{:.3f}"),
    }
    return pd.DataFrame(columns).loc[ranks.index].rename_axis("method")


def findings(
    analysis: Standings, datasets: Mapping[str, Dataset], notes: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[Section]]:
    """The summary with the baseline as its last row, and the report."""
    protocol, friedman, metric = analysis.protocol, analysis.friedman, analysis.protocol.metric
    seed = int(analysis.results["seed"].iloc[0])
    guesses, table = baselines(datasets, protocol, seed), summary(analysis)
    means = guesses.loc[analysis.shared_means.index].mean()
    row = {m.heading: _figures(means, m, 2)[m.column] for m in METRICS.values()}
    table.loc[_BASELINE] = [row.get(heading, "–") for heading in table]
    overview = (
        f"{describe_run(protocol, next(iter(datasets.values())))} Every method gets the same runs, from seed {seed}. "
        f"Ranks (1 is best) are by {metric.title}, and they and these means are over the runs that all methods have. "
        f"The {_BASELINE} always gives the training rows' largest class, with the class shares as its probabilities."
    )
    if friedman is not None:
        overview += f" Friedman's test that all rank alike: p {'' if friedman < 0.001 else '= '}{p_text(friedman)}."
    parts = [Section("Summary", " ".join([overview, *notes]), table), _scores(analysis, guesses[metric.column])]
    if protocol.published:
        published = pd.DataFrame(protocol.published).reindex(list(datasets)).rename_axis("data set")
        parts.append(Section("Published figures", "From the paper, on its own splits.", _text(published, "{:g}")))
    text = f"Test {metric.heading} over the runs. A dashed line is the {_BASELINE}, where a method comes near it."
    parts.append(Section("Box plots", text, figure=_boxes(analysis.results, metric, guesses[metric.column])))
    parts += _pairs(analysis) + data_sections(analysis, datasets)
    for column, (title, text, form) in _MEANS.items():
        if not (grid := analysis.grid(column).dropna(axis=1, how="all")).empty:
            parts.append(Section(title, f"The mean over the runs. {text}", _text(grid, form).rename_axis("data set")))
    return table, parts


def _metrics(analysis: Standings) -> list[Metric]:
    return sorted(METRICS.values(), key=lambda metric: metric != analysis.protocol.metric)


def _text(values: pd.DataFrame | pd.Series, form: str) -> pd.DataFrame:
    return values.map(lambda value: "–" if pd.isna(value) else form.format(value))


def _figures(values: pd.DataFrame | pd.Series, metric: Metric, digits: int = 1) -> pd.DataFrame:
    """`digits` is for a percentage."""
    return _text(metric.scale * values, f"{{:.{digits if metric.percent else 3}f}}")


def _scores(analysis: Standings, guesses: pd.Series) -> Section:
    metric, against = analysis.protocol.metric, analysis.protocol.against
    means, spreads, counts = (analysis.grid(metric.column, statistic) for statistic in ("mean", "std", "count"))
    fewer = counts.lt(counts.max(axis=1), axis=0)
    cells = _figures(means, metric) + (" ± " + _figures(spreads, metric)).where(spreads.notna(), "")
    cells += _text(counts, " (n = {:.0f})").where(fewer, "")
    rivals = (metric.sign * means).mask(fewer).round(11)  # a mean over fewer splits may only have had easier ones
    best = rivals.idxmax(axis=1)
    for test in analysis.tests_within.query("p_holm < @LEVEL").itertuples():
        reference = against or best[test.dataset]
        if reference in (test.first, test.second):
            other, sign = (test.first, 1) if reference == test.second else (test.second, -1)
            cells.loc[test.dataset, other] += " ▲" if sign * metric.sign * test.difference > 0 else " ▼"
    name = "Mann-Whitney test" if analysis.protocol.mann_whitney else "paired t-test, allowing for overlapping splits"
    text = (
        f"Mean ± standard deviation{' (%)' * metric.percent} on the test parts, with the best in bold. "
        f"{'Higher' if metric.sign > 0 else 'Lower'} is better. ▲ and ▼ mark those better and worse than "
        f"{against or 'the best'} at p < {LEVEL} ({name if analysis.blocks is None else 'jackknife over the test rows'}"
        "; Holm's correction within each data set)."
    )
    if fewer.any(axis=None):
        text += " A mean with an n has only that many of the runs, so it is never bold; the tests use the same splits."
    strong = rivals.eq(rivals.max(axis=1), axis=0).assign(**{_BASELINE: False})
    cells[_BASELINE] = _figures(guesses, metric)
    return Section(metric.title[0].upper() + metric.title[1:], text, cells.rename_axis("data set"), strong)


def _pairs(analysis: Standings) -> list[Section]:
    tests = analysis.tests_across.sort_values("p", kind="stable").head(_MOST_PAIRS)
    if tests.empty or tests["n"].max() < 2:
        return []
    metric = analysis.protocol.metric
    heading, form = ("difference (points)", "{:+.2f}") if metric.percent else ("difference", "{:+.4f}")
    columns = {
        heading: _text(metric.scale * tests["difference"], form),
        "data sets": tests["n"],
        "p": tests["p"].map(p_text),
        "p, corrected": tests["p_holm"].map(p_text),
    }
    table = pd.DataFrame(columns).set_axis((tests["first"] + " − " + tests["second"]).rename("pair"))
    text = (
        f"Wilcoxon's signed-rank test on each data set's mean difference in {metric.title}, with Holm's correction for "
        f"{len(analysis.tests_across)} pairs. It takes six data sets to reach p < {LEVEL} even before the correction. "
        f"These are the {len(tests)} with the lowest p; all, on each data set too, are in tests.csv."
    )
    strong = pd.DataFrame(dict.fromkeys(table, tests["p_holm"] < LEVEL))
    return [Section("Tests across the data sets", text, table, strong)]


def _boxes(results: pd.DataFrame, metric: Metric, guesses: pd.Series) -> Figure:
    groups, methods = results.groupby("dataset", sort=False), results["method"].unique()
    columns = min(len(groups), 4)
    rows = math.ceil(len(groups) / columns)
    size = 0.075 * max(21, *map(len, methods)) + 2.9 * columns, rows * (0.8 + 0.22 * len(methods))
    figure, grid = plt.subplots(rows, columns, figsize=size, sharey=True, squeeze=False, layout="constrained")
    for axes, (name, runs) in zip(grid.flat, groups, strict=False):
        scores, guess = metric.scale * runs[metric.column], metric.scale * guesses[name]
        box_plot(axes, {method: scores[runs["method"] == method] for method in methods})
        if (metric.sign * (scores - guess)).min() <= scores.max() - scores.min():  # or it would squeeze the boxes
            axes.axvline(guess, color="0.4", linestyle="--", linewidth=1)
        axes.set_title(plain(name), fontsize=11)
    for axes in grid.flat[len(groups) :]:
        axes.set_axis_off()
    return figure
