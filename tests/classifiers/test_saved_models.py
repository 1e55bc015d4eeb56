"""Models as format version 2 was first written. These samples are never rewritten."""

import json
from pathlib import Path

import numpy as np
import pytest

from classifiers import TableModel

SAMPLES = Path(__file__).parents[1] / "data/formats/2/models"


@pytest.mark.parametrize("method", ["neat", "bais", "gap-elm"])
def test_a_model_reads_its_units_dates_and_sentinel_and_gives_the_probabilities_that_it_gave(method):
    predicted = TableModel.load(SAMPLES / f"{method}.npz").predict(SAMPLES / "new.csv", probabilities=True)
    expected = json.loads((SAMPLES / "expected.json").read_text())[method]
    np.testing.assert_allclose(predicted["probability_yes"], expected, atol=1e-5)
