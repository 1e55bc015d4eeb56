"""What the jobs answered for each test row: as a table, and as a test file's evidence."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from classifiers.table import Dataset
from classifiers.table.metrics import Answers, Metric
from neuro.support.experiments.runner import Outcome
from neuro.support.experiments.store import Job, Result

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
