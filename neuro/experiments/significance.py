"""Tests between methods, corrected for multiple comparisons."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.05
Sample = NDArray[np.float64]
Test = Callable[[Sample, Sample], float]


def holm(p_values: ArrayLike) -> Sample:
    """Holm's step-down correction, which holds the odds of any false finding to the level."""
    p = np.asarray(p_values, np.float64)
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def mann_whitney(a: Sample, b: Sample) -> float:
    return float(stats.mannwhitneyu(a, b).pvalue) if len({*a, *b}) > 1 else 1.0


def signed_rank(differences: Sample) -> float:
    differences = differences.round(12)  # so that rounding breaks no tie
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def resampled_t(a: Sample, b: Sample, test_share: float) -> float:
    """Nadeau and Bengio's paired t-test (2003). Splits share rows, so the plain test's variance is too small."""
    differences = a - b
    if np.ptp(differences) < 1e-9:  # as on a tiny test part. There is no t, so the sign test stands in
        return float(stats.binomtest(0, len(a)).pvalue) if abs(differences[0]) > 1e-9 else 1.0
    variance = differences.var(ddof=1) * (1 / len(a) + test_share / (1 - test_share))
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(a) - 1))


def compare_columns(scores: pd.DataFrame, test: Test, against: str | None) -> pd.DataFrame:
    """Every pair of columns, or each with `against`, on the rows that both have."""
    names: Sequence[str] = list(scores)
    pairs = itertools.combinations(names, 2) if against is None else ((n, against) for n in names if n != against)
    rows = []
    for first, second in pairs:
        a, b = scores.reindex(columns=[first, second]).dropna().to_numpy(np.float64).T
        if len(a):
            rows.append((first, second, len(a), a.mean() - b.mean(), test(a, b) if len(a) > 1 else 1.0))
    return corrected(rows)


def corrected(rows: Sequence[tuple[str, str, int, float, float]]) -> pd.DataFrame:
    """One family of tests as a table. A difference is the first's mean less the second's."""
    table = pd.DataFrame(rows, columns=["first", "second", "n", "difference", "p"])
    table = table.astype({"n": int, "difference": float, "p": float})  # it may be empty
    return table.assign(p_holm=holm(table["p"]))
