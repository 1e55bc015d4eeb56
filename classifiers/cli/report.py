"""What the commands found, printed."""

from collections.abc import Iterable, Sequence

import numpy as np

from classifiers.table import Dataset
from neuro.support.console import print_table, say, show

_MOST_NAMES, _MOST_CLASSES, _MOST_MISTAKES = 60, 30, 20
_HEADINGS_WIDTH = 70  # longer labels head the matrix by number


def print_overview(name: str, data: Dataset) -> None:
    n_text = len(data.features.select_dtypes("category").columns)
    say(
        f"{name}: {len(data.labels):,} rows; {data.features.shape[1] - n_text} columns of numbers and {n_text} of "
        f"categories; {len(data.classes)} classes in {data.target!r:.60}."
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


def print_held_out(classes: Sequence[str], counts: np.ndarray) -> None:
    right, total, names = np.trace(counts), counts.sum(), [_plain(label) for label in classes]
    show(
        f"\nHeld-out accuracy: {right / total:.1%} ({right:,} of {total:,} rows; "
        f"the largest class alone gives {counts.sum(axis=1).max() / total:.1%})"
    )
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
