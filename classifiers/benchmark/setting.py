"""The parts of a report that say what was run: the splits and the data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from classifiers.benchmark.analysis import Analysis
from classifiers.benchmark.jobs import splits_of
from classifiers.benchmark.protocols import Protocol
from classifiers.table import Dataset
from classifiers.table.metrics import all_scores, baseline
from neuro.support.experiments.page import Section
from neuro.support.tables.table import listing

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


def data_sections(analysis: Analysis, datasets: Mapping[str, Dataset]) -> list[Section]:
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
