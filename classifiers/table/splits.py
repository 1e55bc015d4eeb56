"""Training and test rows: shuffled, by group, in order, or as a test file gives them."""

import hashlib
import itertools
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit, RepeatedStratifiedKFold, StratifiedShuffleSplit

from classifiers.common.rows import originals
from classifiers.table.dataset import Dataset
from classifiers.table.metrics import Metric
from neuro.errors import InputError

Rows = NDArray[np.intp]
Split = tuple[Rows, Rows]
_DRAWS = 200  # so many in vain, and there is taken to be no other split by group


def splits(data: Dataset, runs: int, test_share: float, folds: bool, seed: int) -> Iterator[Split]:
    """Fewer than `runs` where the groups or the order allow no more. Only those in order depend on `runs`."""
    if data.test_rows:
        rows = np.arange(len(data.labels))
        return itertools.repeat((rows[: -data.test_rows], rows[-data.test_rows :]), runs)
    if data.order is not None:
        return _in_order(data.order.to_numpy(), runs, test_share)
    if data.groups is not None:
        return itertools.islice(_by_group(data, data.groups, test_share, seed), runs)
    return itertools.islice(_stratified(data, runs, test_share, folds, seed), runs)


def check_split(data: Dataset, split: Split, metric: Metric, where: str) -> None:
    training, truth = (data.labels[rows] for rows in split)
    if np.ptp(training) == 0:
        raise InputError(
            f"{where}: every training row is of the class {data.classes[training[0]]!r:.60}, so there is nothing to "
            "learn; split the rows in another way"
        )
    if fault := metric.fault(training, truth, data.classes):
        raise InputError(
            f"{where}: {metric.title} is undefined, because {fault}; choose another --metric, or split the rows in "
            "another way"
        )


def digest(rows: Rows) -> str:
    return hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest()[:16]


def _stratified(data: Dataset, runs: int, test_share: float, folds: bool, seed: int) -> Iterator[Split]:
    """A class of one row is never tested. A copy goes where its original does."""
    first = originals(data.features)
    distinct = first == np.arange(len(first))
    paired = distinct & (np.bincount(data.labels, distinct)[data.labels] > 1)
    rows, labels = np.flatnonzero(paired), np.array(data.classes)[data.labels[paired]]
    if len(np.unique(data.labels[paired])) < 2:
        raise InputError(
            f"{data.source}: a class of one row cannot be tested, which leaves under two classes; add rows"
        )
    if folds:
        splitter = RepeatedStratifiedKFold(n_splits=round(1 / test_share), n_repeats=runs, random_state=seed)
    else:
        splitter = StratifiedShuffleSplit(runs, test_size=test_share, random_state=seed)
    try:
        for training, test in splitter.split(rows, labels):
            tested = np.isin(first, rows[test])
            yield (
                np.append(rows[training], np.flatnonzero(~paired & ~tested)),
                np.append(rows[test], np.flatnonzero(~paired & tested)),
            )
    except ValueError:
        raise InputError(f"{data.source}: too few rows to put each class in the test part; add rows") from None


def _in_order(order: NDArray[np.float64], runs: int, test_share: float) -> Iterator[Split]:
    """As scikit-learn's TimeSeriesSplit, with each cut moved to the nearest place that parts no equal values."""
    rows = np.argsort(order, kind="stable")
    places = np.flatnonzero(np.diff(order[rows])) + 1
    size = max(min(len(rows) // (runs + 1), round(len(rows) * test_share)), 1)
    cuts = np.unique([places[np.abs(places - (len(rows) - size * back)).argmin()] for back in range(1, runs + 1)])
    for start, end in itertools.pairwise([*cuts, len(rows)]):
        yield rows[:start], rows[start:end]


def _by_group(data: Dataset, groups: pd.Series, test_share: float, seed: int) -> Iterator[Split]:
    """If the groups allow it, only the splits that train on every class and test on two or more."""
    codes = pd.factorize(groups, sort=True)[0]

    def draws(fewest_trained: int, fewest_tested: int) -> Iterator[Split]:
        def usable(split: Split) -> bool:
            trained, tested = (np.count_nonzero(np.bincount(data.labels[rows])) for rows in split)
            return bool(trained >= fewest_trained and tested >= fewest_tested)

        splitter = GroupShuffleSplit(2**31, test_size=test_share, random_state=seed)
        return _distinct(splitter.split(codes, groups=codes), usable)

    for fewest in ((len(data.classes), 2), (2, 1)):
        if first := next(found := draws(*fewest), None):
            return itertools.chain([first], found)
    raise InputError(
        f"{data.source}: no split by {groups.name!r:.60} leaves two classes to learn from; add groups, or give "
        "--group another column"
    )


def _distinct(drawn: Iterator[Split], usable: Callable[[Split], bool]) -> Iterator[Split]:
    """A split that came twice would count as more evidence than it is."""
    seen: set[str] = set()
    while split := next((s for s in itertools.islice(drawn, _DRAWS) if digest(s[1]) not in seen and usable(s)), None):
        seen.add(digest(split[1]))
        yield split
