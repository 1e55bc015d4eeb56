import json

import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from classifiers.cli import app as classify
from rip_env import evolve_controller
from rip_env.cli import app
from rip_env.study.jobs import DBM_SWEEP, find_variants


def study(*arguments, code=0):
    result = CliRunner().invoke(app, ["study", "--jobs", "1", *map(str, arguments)])
    assert result.exit_code == code, (result.stderr, result.exception)
    return result


def test_each_run_is_what_evolve_gives_and_variants_are_tested_against_the_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=<b>.toml").write_text("[neat]\npopulation = 8\n")
    arguments = "paper", "=<b>.toml", "--preset", "paper", "--runs", 3, "--seed", 5, "--generations", 25
    assert "median cost" in study(*arguments).stdout
    runs, tests, curves = (pd.read_csv(f"study/{name}.csv") for name in ("results", "tests", "convergence"))
    assert runs[["variant", "seed"]].to_numpy().tolist() == [[v, s] for v in ("paper", "'=<b>.toml") for s in (5, 6, 7)]
    alone = evolve_controller(seed=6, preset="paper", generations=25, config={"neat": {"population": 8}})
    assert runs["cost"][4] == pytest.approx(alone.report.cost, rel=1e-12)
    assert curves.query("variant != 'paper' and seed == 6")["champion_cost"].iloc[0] == pytest.approx(
        alone.history["champion_cost"][0]
    )
    assert tests["p"].item() == pytest.approx(stats.mannwhitneyu(runs["cost"][:3], runs["cost"][3:]).pvalue)
    assert "=&lt;b&gt;.toml" in (tmp_path / "study/report.html").read_text("utf-8")
    (tmp_path / "=<b>.toml").write_text("[neat]\npopulation = 9\n")
    assert "3 of 6 jobs done, 3 of them" in study(*arguments).stderr


def test_damaged_jobs_and_those_of_other_source_are_run_again(tmp_path, monkeypatch):
    arguments = "paper", "--runs", 4, "--generations", 2, "--out", tmp_path
    study(*arguments)
    for file, change in zip(tmp_path.glob("jobs/*"), [None, {"cost": "1.5"}, {"curve": [[1, "2"]]}], strict=False):
        saved = json.loads(file.read_text())
        file.write_text(json.dumps(saved | {"result": saved["result"] | change if change else {}}))
    assert "1 of 4 jobs done, 1 of them" in study(*arguments).stderr
    assert "rip-env study paper --runs 4 --generations 2" in (tmp_path / "report.html").read_text("utf-8")
    monkeypatch.setattr("rip_env.study.jobs.source_digest", lambda _: "edited")
    assert "0 of 4 jobs done." in study(*arguments).stderr


def test_a_study_and_a_benchmark_do_not_share_a_folder(tmp_path):
    def benchmark(out):
        return CliRunner().invoke(classify, ["benchmark", "iris", "--methods", "knn", "--jobs", "1", "--out", str(out)])

    arguments = "paper", "--runs", 1, "--generations", 2, "--out"
    study(*arguments, tmp_path / "a")
    assert benchmark(tmp_path / "b").exit_code == 0
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.csv")}
    for refused in (benchmark(tmp_path / "a"), study(*arguments, tmp_path / "b", code=2)):
        assert refused.exit_code == 2 and "another command" in refused.stderr
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.csv")} == before


def test_a_variant_given_twice_is_refused(tmp_path):
    assert "given twice" in study("default", "Default", "--out", tmp_path / "out", code=2).stderr


def test_the_sweep_changes_only_the_difference_based_mutation():
    configs = [request.config for request in find_variants(DBM_SWEEP, None, "paper", None).values()]
    assert [(c.neat.odds.dbm, c.neat.dbm_mean) for c in configs] == [(0, 0.5)] + [
        (0.1, f / 10) for f in (1, 3, 5, 7, 9)
    ]
    assert {(c.generations, c.neat.population) for c in configs} == {(2500, 100)}


def test_an_unknown_variant_is_named(tmp_path):
    assert "no such variant" in study("defualt", "--out", tmp_path / "out", code=2).stderr
    assert not (tmp_path / "out").exists()
