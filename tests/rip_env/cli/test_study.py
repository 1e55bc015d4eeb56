import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from rip_env import evolve_controller
from rip_env.cli import app
from rip_env.study.variants import DBM_SWEEP, find_variants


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


def test_the_sweep_changes_only_the_difference_based_mutation():
    configs = [request.config for request in find_variants(DBM_SWEEP, None, "paper", None).values()]
    assert [(c.neat.odds.dbm, c.neat.dbm_mean) for c in configs] == [(0, 0.5)] + [
        (0.1, f / 10) for f in (1, 3, 5, 7, 9)
    ]
    assert {(c.generations, c.neat.population) for c in configs} == {(2500, 100)}


def test_an_unknown_variant_is_named(tmp_path):
    assert "no such variant" in study("defualt", "--out", tmp_path / "out", code=2).stderr
    assert not (tmp_path / "out").exists()
