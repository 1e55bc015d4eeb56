"""From jobs' results to means, ranks and tests."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from scipy import stats

from classifiers.benchmark.protocols import Protocol
from classifiers.table.metrics import METRICS
from neuro.support.experiments.runner import Outcome
from neuro.support.experiments.significance import compare_columns, corrected, mann_whitney, resampled_t, signed_rank
from neuro.support.experiments.store import Job

COLUMNS = ["dataset", "method", "run", "accuracy", "fit_seconds", "size", "neurons", "members", "diversity", "seed"]
COLUMNS += [metric.column for metric in METRICS.values() if metric.column not in COLUMNS]


def results_table(jobs: Sequence[Job], outcome: Outcome) -> pd.DataFrame:
    rows = [{**job.settings, **outcome.results[job]} for job in jobs if job in outcome.results]
    counts = dict.fromkeys(["size", "neurons", "members"], "Int64")
    return pd.DataFrame(rows, columns=COLUMNS).astype(counts | {metric.column: float for metric in METRICS.values()})


@dataclass(frozen=True)
class Analysis:
    results: pd.DataFrame
    protocol: Protocol
    blocks: pd.DataFrame | None = None  # of a test file's rows, which the tests then use in place of the runs

    def grid(self, column: str, statistic: str = "mean") -> pd.DataFrame:
        """(data sets, methods), in the order of the results."""
        values = self.results.astype({column: float}).groupby(["dataset", "method"])[column].agg(statistic).unstack()
        return values.reindex(index=self.results["dataset"].unique(), columns=self.results["method"].unique())

    def _by_run(self, column: str) -> pd.DataFrame:
        table = self.results.pivot(index=["dataset", "run"], columns="method", values=column)
        return table[self.results["method"].unique()]

    def shared(self, column: str) -> pd.DataFrame:
        """Means (data sets, methods) over the runs that every method has, so that all are on the same splits."""
        return self._by_run(column)[self._by_run("accuracy").notna().all(axis=1)].groupby("dataset").mean().round(12)

    @cached_property
    def shared_means(self) -> pd.DataFrame:
        return self.shared(self.protocol.metric.column)

    @property
    def mean_ranks(self) -> pd.Series:
        return self.shared_means.rank(axis=1, ascending=self.protocol.metric.sign < 0).mean()

    @property
    def friedman(self) -> float | None:
        """The p-value for "all methods rank alike", if there are enough of both to test."""
        means = self.shared_means
        if means.shape[0] < 2 or means.shape[1] < 3 or (means.nunique(axis=1) == 1).all():
            return None
        return float(stats.friedmanchisquare(*means.to_numpy().T).pvalue)

    @cached_property
    def tests_within(self) -> pd.DataFrame:
        """Pairs of methods on each data set, over the runs that both have."""
        t_test = functools.partial(resampled_t, test_share=self.protocol.test_share if self.blocks is None else 0)
        test = mann_whitney if self.protocol.mann_whitney else t_test
        tables = {
            name: compare_columns(runs if self.blocks is None else self.blocks, test, self.protocol.against)
            for name, runs in self._by_run(self.protocol.metric.column).groupby("dataset")
        }
        return pd.concat(tables, names=["dataset"]).reset_index("dataset").reset_index(drop=True)

    @cached_property
    def tests_across(self) -> pd.DataFrame:
        """Pairs of methods over the data sets, each of which gives their mean difference on the same splits."""
        pairs = self.tests_within.groupby(["first", "second"], sort=False)["difference"]
        return corrected([(a, b, len(gaps), gaps.mean(), signed_rank(gaps.to_numpy())) for (a, b), gaps in pairs])

    @property
    def tests(self) -> pd.DataFrame:
        """Both kinds; those across data sets have no `dataset`."""
        both = pd.concat([self.tests_within, self.tests_across], ignore_index=True)
        return both.assign(metric=self.protocol.metric.column)
