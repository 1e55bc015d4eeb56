"""Files as a release wrote them. A new format version adds samples; these are never rewritten."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rip_env
from classifiers import TableModel
from neuro.experiments.store import RESULT
from rip_env.runs.result import SUMMARY

SAMPLES = Path(__file__).parent / "data/formats/1"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def test_a_controller_scores_what_its_summary_says():
    report = rip_env.evaluate(rip_env.Controller.load(SAMPLES / "default/controller.json"), starts=1)
    summary = SUMMARY.load_json(SAMPLES / "default/summary.json")
    assert report.solved and report.cost == pytest.approx(summary["cost"], rel=1e-6)


def test_a_robust_controller_gives_the_commands_that_it_gave():
    """Its summary is of a model in which dry friction did not stick, so its costs cannot be compared."""
    controller = rip_env.Controller.load(SAMPLES / "robust")
    commands = [controller.act(state) for state in np.sin(np.arange(16).reshape(4, 4) / 7) / 100]
    assert commands == pytest.approx([-0.04525512103, -0.65449083819, -0.48318782875, -0.20079901075], abs=1e-9)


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


@pytest.mark.parametrize(("run", "phase"), [("robust-attempt", "random starts"), ("robust-polish", "growing")])
def test_a_checkpoint_from_the_middle_of_a_robust_run_resumes_from_its_own_networks(run, phase, tmp_path, no_plots):
    released = pd.read_csv(SAMPLES / run / "history.csv")[:-1]  # it goes on for one generation after the checkpoint
    shutil.copy(SAMPLES / run / "checkpoint.npz", tmp_path)
    result = rip_env.evolve_controller(out=tmp_path, resume=True, generations=len(released) + 5)
    pd.testing.assert_frame_equal(result.history[:-5], released)
    following = result.history.iloc[-5]
    assert (following["attempt"], following["phase"]) == (2, phase)
    assert following["champion_cost"] == pytest.approx(released["champion_cost"].iloc[-1], rel=0.02)
    assert following["best_cost"] < 8  # a new population's is over 15
    assert result.report.uncertainty == "narrow" and result.report.solved


@pytest.mark.slow
def test_it_goes_on_to_a_controller_that_passes(tmp_path, no_plots):
    shutil.copy(SAMPLES / "robust-polish/checkpoint.npz", tmp_path)
    result = rip_env.evolve_controller(out=tmp_path, resume=True)
    assert result.holds and result.history["phase"].iloc[-1] == "tuning"
