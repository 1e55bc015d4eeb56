"""From jobs' results to means, ranks, tests and a table of their answers."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from classifiers.benchmark.protocols import Protocol
from classifiers.table import Dataset
from classifiers.table.metrics import METRICS, Answers, Metric
from neuro.experiments.runner import Outcome
from neuro.experiments.significance import compare_columns, corrected, mann_whitney, resampled_t, signed_rank
from neuro.experiments.store import Job, Result

BLOCKS = 20


def prediction_tables(jobs: Sequence[Job], outcome: Outcome, datasets: Mapping[str, Dataset]) -> Iterator[pd.DataFrame]:
    """A table for each job, all with the same columns."""
    every = list(dict.fromkeys(label for data in datasets.values() for label in data.classes))
    for job in filter(outcome.results.__contains__, jobs):
        result, data = outcome.results[job], datasets[job.settings["dataset"]]
        order = np.argsort(result["rows"])
        rows, answers, classes = result["rows"][order], _answers(result).take(order), np.array(data.classes, object)
        known = {key: job.settings[key] for key in ("dataset", "method", "run")} | {
            "row": data.features.index[rows],
            "label": classes[data.labels[rows]],
            "prediction": classes[answers.predicted],
        }
        chances = pd.DataFrame(answers.scores if answers.probabilities else np.nan, range(len(rows)), classes)
        yield pd.concat([pd.DataFrame(known), chances.reindex(columns=every).add_prefix("probability_")], axis=1)


def pseudo_values(jobs: Sequence[Job], outcome: Outcome, data: Dataset, metric: Metric) -> pd.DataFrame:
    """(blocks of test rows, methods), whose mean is the score and whose spread is the jackknife's.

    Runs on one test file differ only in the fits' seeds, so their spread says nothing of other test rows.
    """
    truth = data.labels[-data.test_rows :]
    blocks = np.random.default_rng(0).permutation(len(truth)) % BLOCKS
    count, columns = blocks.max() + 1, {}
    for job in filter(outcome.results.__contains__, jobs):
        answers, parts = _answers(outcome.results[job]), [blocks != block for block in range(count) if count > 1]
        values = [metric(truth[rest], answers.take(rest)) for rest in parts]
        without = pd.Series(values if values and None not in values else [0.0])  # one value allows no test
        key = job.settings["method"], job.settings["run"]
        columns[key] = outcome.results[job][metric.column] + (count - 1) * (without.mean() - without)
    return pd.DataFrame(columns).T.groupby(level=0, sort=False).mean().T


def _answers(result: Result) -> Answers:
    return Answers(*(result[key] for key in Answers._fields))


COLUMNS = ["dataset", "method", "run", "accuracy", "fit_seconds", "size", "neurons", "members", "diversity", "seed"]
COLUMNS += [metric.column for metric in METRICS.values() if metric.column not in COLUMNS]


def results_table(jobs: Sequence[Job], outcome: Outcome) -> pd.DataFrame:
    rows = [{**job.settings, **outcome.results[job]} for job in jobs if job in outcome.results]
    counts = dict.fromkeys(["size", "neurons", "members"], "Int64")
    return pd.DataFrame(rows, columns=COLUMNS).astype(counts | {metric.column: float for metric in METRICS.values()})


@dataclass(frozen=True)
class Standings:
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
