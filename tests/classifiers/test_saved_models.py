"""Models as format versions 2 to 4 were first written. These samples are never rewritten."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from classifiers import TableModel

SAMPLES = Path(__file__).parents[1] / "data/formats"


@pytest.mark.parametrize("version", ["2", "3", "4"])
@pytest.mark.parametrize("method", ["neat", "bais", "gap-elm"])
def test_a_model_reads_its_units_dates_and_sentinel_and_gives_the_probabilities_that_it_gave(method, version):
    folder, new = SAMPLES / version / "models", SAMPLES / "2/models/new.csv"
    predicted = TableModel.load(folder / f"{method}.npz").predict(new, probabilities=True)
    expected = json.loads((folder / "expected.json").read_text())[method]
    np.testing.assert_allclose(predicted["probability_yes"], expected, atol=1e-5)


def test_a_model_reads_its_minutes_and_needs_no_column_that_it_does_not_use():
    model = TableModel.load(SAMPLES / "4/models/unused-columns.npz")
    predicted = model.predict(pd.DataFrame({"time": ["40:00", "1:02:00"]}), probabilities=True)
    np.testing.assert_allclose(predicted["probability_yes"], [0.461054, 0.991244], atol=1e-5)
