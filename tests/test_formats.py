"""Files as a release wrote them. A new format version adds samples; these are never rewritten."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rip_env
from classifiers import TableModel
from neuro.support.experiments.store import RESULT
from rip_env.training.evolve import SUMMARY

SAMPLES = Path(__file__).parent / "data/formats/1"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


# The robust one's rig has dry friction, and its summary is of a model in which that did not stick.
@pytest.mark.parametrize(("run", "tolerance"), [("default", 1e-6), ("robust", 0.25)])
def test_a_controller_scores_what_its_summary_says(run, tolerance):
    report = rip_env.evaluate(rip_env.Controller.load(SAMPLES / run / "controller.json"), starts=1)
    summary = SUMMARY.load_json(SAMPLES / run / "summary.json")
    assert report.solved and report.cost == pytest.approx(summary["cost"], rel=tolerance)


def test_earlier_champions_open():
    history = pd.read_csv(SAMPLES / "default/history.csv")
    first = rip_env.Controller.load(SAMPLES / "default", generation=1)
    assert len(first.network.links) == history["champion_connections"][0]


def test_a_checkpoint_resumes(tmp_path, no_plots):
    before = pd.read_csv(SAMPLES / "default/history.csv")
    after = rip_env.evolve_controller(
        out=shutil.copytree(SAMPLES / "default", tmp_path / "run"), resume=True, generations=len(before) + 3
    )
    pd.testing.assert_frame_equal(after.history[:-3], before)
    assert after.report.solved


def test_a_rig_opens():
    assert rip_env.load_rig(SAMPLES / "rig.toml").arm.friction == EXPECTED["arm friction"]


def test_a_policy_acts_as_it_did():
    policy = rip_env.Policy.load(SAMPLES / "policy.json")
    assert [policy(observation) for observation in EXPECTED["observations"]] == EXPECTED["actions"]


@pytest.mark.parametrize("method", ["neat", "bais", "gap-elm"])
def test_a_model_gives_the_probabilities_that_it_gave(method):
    predicted = TableModel.load(SAMPLES / f"{method}.npz").predict(SAMPLES / "table.csv", probabilities=True)
    np.testing.assert_allclose(predicted.iloc[:5, -1], EXPECTED[method], atol=1e-5)


def test_a_jobs_result_opens():
    saved = RESULT.load_json(SAMPLES / "result.json")
    assert saved["settings"]["dataset"] == "iris" and 0.9 < saved["result"]["accuracy"] <= 1


@pytest.mark.parametrize("run", [pytest.param("robust-attempt", marks=pytest.mark.slow), "robust-polish"])
def test_a_checkpoint_from_the_middle_of_a_robust_run_resumes(run, tmp_path, no_plots):
    released = pd.read_csv(SAMPLES / run / "history.csv")  # it goes on for one generation after the checkpoint
    shutil.copy(SAMPLES / run / "checkpoint.npz", tmp_path)
    result = rip_env.evolve_controller(out=tmp_path, resume=True)
    pd.testing.assert_frame_equal(result.history[: len(released) - 1], released[:-1])
    following, expected = result.history.iloc[len(released) - 1], released.iloc[-1]
    assert following[:4].tolist() == expected[:4].tolist()
    assert result.report.uncertainty == "narrow"
    assert (result.history["phase"] == "polish").sum() >= 150
    assert result.report.solved and result.report.hardware.held > 0.9
