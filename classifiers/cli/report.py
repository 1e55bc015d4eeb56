"""What the commands found, printed."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from classifiers.table import Dataset
from classifiers.table.holdout import MOST_SHUFFLED, HeldOut
from classifiers.table.metrics import ACCURACY, METRICS
from neuro.io.console import print_table, say, show

_MOST_NAMES, _MOST_CLASSES, _MOST_MISTAKES, _MOST_IMPORTANT = 60, 30, 20, 15
_HEADINGS_WIDTH = 70  # longer labels head the matrix by number


def print_overview(name: str, data: Dataset) -> None:
    n_text = len(data.features.select_dtypes("category").columns)
    tested = f", and {data.test_rows:,} to test on" * bool(data.test_rows)
    say(
        f"{name}: {len(data.labels) - data.test_rows:,} rows{tested}; {data.features.shape[1] - n_text} columns of "
        f"numbers and {n_text} of categories; {len(data.classes)} classes in {data.target!r:.60}."
    )
    for note in data.notes:
        say(f"{name}: {note}", "yellow")


def print_columns(dataset: Dataset) -> None:
    features = dataset.features
    sizes = zip(dataset.classes, np.bincount(dataset.labels), strict=True)
    show(f"Rows: {len(features):,}")
    show(f"Target: {_plain(dataset.target)}")
    _show_list("Classes", (f"{_plain(label)} ({count:,})" for label, count in sizes))
    _show_list("Numeric columns", map(_plain, features.select_dtypes("number")))
    categorical = features.select_dtypes("category").items()
    _show_list("Categorical columns", (f"{_plain(name)} ({column.nunique():,} values)" for name, column in categorical))
    _show_list("Columns left out", map(_plain, dataset.left_out))
    gaps = features.isna().sum()
    _show_list("Columns with missing cells", (f"{_plain(name)} ({count:,})" for name, count in gaps[gaps > 0].items()))


def print_held_out(held: HeldOut) -> None:
    data, counts, scores = held.dataset, held.counts, held.scores
    show("")
    if data.groups is not None:
        tested = data.groups.iloc[held.split[1]].nunique()
        show(f"Held out: {tested:,} of the {data.groups.nunique():,} groups in {_plain(str(data.groups.name))}")
    elif data.order is not None:
        show(f"Held out: the last {counts.sum():,} rows in the order of {_plain(str(data.order.name))}")
    if (metric := held.metric) is not ACCURACY:
        ours, guess = map(metric.text, scores.loc[metric.column])
        show(f"Held-out {metric.title}: {ours} (the majority baseline gives {guess})")
    ours, guess = map(ACCURACY.text, scores.loc["accuracy"])
    show(
        f"Held-out accuracy: {ours} ({np.trace(counts):,} of {counts.sum():,} rows; "
        f"the largest class alone gives {guess})"
    )
    rows = ([m.title, *("–" if pd.isna(v) else m.text(v) for v in scores.loc[m.column])] for m in METRICS.values())
    print_table(["metric"], ["model", "majority baseline"], rows)
    show("")
    _print_confusion(data.classes, counts)
    _print_importance(held)


def _print_importance(held: HeldOut) -> None:
    if held.importance is None:
        show(f"No permutation importance: there are over {MOST_SHUFFLED} columns.\n")
        return
    metric, top = held.metric, held.metric.scale * held.importance.head(_MOST_IMPORTANT)
    which = f", for the top {len(top)} of {len(held.importance)}" * (len(top) < len(held.importance))
    change = f"{'fall' if metric.sign > 0 else 'rise'} in {metric.title}{' (points)' * metric.percent}"
    show(f"Permutation importance, the {change} when a column is shuffled{which}:")
    form = "{:z.1f}" if metric.percent else "{:z.3f}"
    print_table(["column"], ["mean", "sd"], ([_plain(name), *map(form.format, row)] for name, *row in top.itertuples()))
    show("")


def _print_confusion(classes: Sequence[str], counts: np.ndarray) -> None:
    names = [_plain(label) for label in classes]
    if len(names) > _MOST_CLASSES:
        mistakes = counts - np.diag(np.diag(counts))
        worst = np.argsort(-mistakes, axis=None, kind="stable")[: min(_MOST_MISTAKES, np.count_nonzero(mistakes))]
        pairs = (divmod(place, len(names)) for place in worst)
        show("Confusion matrix, its most frequent mistakes:")
        print_table(["true", "predicted"], ["rows"], ([names[a], names[b], str(counts[a, b])] for a, b in pairs))
    else:
        headings = names
        if len(" ".join(names)) > _HEADINGS_WIDTH:
            headings = [f"#{number}" for number in range(1, len(names) + 1)]
            names = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
        show("Confusion matrix, a row for each true class and a column for each predicted one:")
        print_table(["true"], headings, ([name, *map(str, row)] for name, row in zip(names, counts, strict=True)))
    show("")


def _show_list(title: str, texts: Iterable[str]) -> None:
    if items := list(texts):
        more = f" and {len(items) - _MOST_NAMES:,} more" if len(items) > _MOST_NAMES else ""
        show(f"{title} ({len(items):,}): {', '.join(items[:_MOST_NAMES])}{more}")


def _plain(text: str) -> str:
    """A user's text, with no line break or terminal code left to act."""
    return text if text.isprintable() else repr(text)
