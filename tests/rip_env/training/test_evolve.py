import json
import shutil

import pandas as pd
import pytest

from rip_env import Controller, InputError, evolve_controller
from rip_env.runs.folder import claim
from rip_env.runs.migrations import CHECKPOINT

SHORT = {"founders": 2, "species_generations": 70, "restarts": 0, "starts": 8, "episode_periods": 2}


@pytest.mark.slow
def test_most_seeds_solve_the_task():
    reports = [evolve_controller(seed=seed, preset="ideal").report for seed in range(11, 16)]
    assert sum(report.solved and report.quiet and report.unseen_solved > 0.95 for report in reports) >= 4


def test_every_champion_is_within_the_limit_on_links(evolved):
    assert max(len(champion.network.links) for champion in evolved.champions.values()) <= 32


def test_the_folder_holds_the_results(evolved, run_folder):
    assert Controller.load(run_folder / "controller.json") == evolved.controller
    pd.testing.assert_frame_equal(pd.read_csv(run_folder / "history.csv"), evolved.history)
    summary = json.loads((run_folder / "summary.json").read_text())
    assert summary["cost"] == evolved.report.cost == pytest.approx(evolved.history["champion_cost"].iloc[-1])
    assert {path.name for path in run_folder.glob("*.png")} == {"trajectories.png", "learning.png", "network.png"}


def test_the_seed_alone_decides():
    one, two, other = (
        evolve_controller(seed=seed, threads=threads, config=SHORT) for seed, threads in [(0, 1), (0, 2), (1, 2)]
    )
    assert one.controller == two.controller != other.controller
    pd.testing.assert_frame_equal(one.history, two.history)


def test_the_plan_that_a_callback_gets_comes_true():
    rows = []
    history = evolve_controller(preset="ideal", config=SHORT | {"founders": 3}, callback=rows.append).history
    assert {row["planned"] for row in rows if row["phase"] in ("growing", "pruning", "tuning")} == {len(history)}


@pytest.mark.parametrize("preset", ["ideal", pytest.param("default", marks=pytest.mark.slow), "paper"])
def test_resuming_anywhere_ends_where_an_unbroken_run_does(tmp_path, no_plots, preset):
    config = {} if preset == "paper" else SHORT | {"species_generations": 150, "neat": {"population": 32}}
    last = 60 if preset == "paper" else len(evolve_controller(preset=preset, config=config).history) + 8
    evolve_controller(preset=preset, generations=last, config=config, out=tmp_path / "whole")
    evolve_controller(preset=preset, generations=1, config=config, out=tmp_path / "parts")
    for generations in sorted(max(last - back, 2) for back in (190, 163, 110, 35, 8, 0)):
        evolve_controller(generations=generations, out=tmp_path / "parts", resume=True)
    for name in ("controller.json", "history.csv", "champions.json"):
        assert (tmp_path / "parts" / name).read_text() == (tmp_path / "whole" / name).read_text()


@pytest.mark.parametrize("generations", [3, 120, None])
def test_the_limit_on_links_holds_below_the_minimal_network_and_wherever_the_run_ends(generations):
    config = SHORT | {"founders": 1, "neat": {"max_connections": 10}}
    assert (
        0
        < len(evolve_controller(preset="ideal", generations=generations, config=config).controller.network.links)
        <= 10
    )


def test_the_paper_preset_simulates_every_child_for_exactly_n_generations():
    result = evolve_controller(preset="paper", generations=30)
    assert result.history["evaluations"].tolist() == list(range(200, 3200, 100))
    assert result.history["best_cost"].is_monotonic_decreasing
    assert [item.signal for item in result.controller.inputs] == ["arm", "pendulum", "arm_rate", "pendulum_rate"]


def test_a_stuck_search_starts_again_and_then_gives_up():
    blind = {"inputs": ["arm"], "founders": 1, "species_generations": 5, "restarts": 1, "neat": {"population": 4}}
    result = evolve_controller(preset="ideal", config=SHORT | blind)
    assert result.history["attempt"].unique().tolist() == [1, 2] and not result.report.solved


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "ideal", "uncertainty": "wide"}, "needs --preset default or robust"),
        ({"config": {"uncertainty": None}}, "--preset ideal"),
        ({"config": {"rate_filter": 0}}, "gives no rates"),
        ({"preset": "paper", "config": {"species_generations": 5}}, "one population"),
    ],
)
def test_settings_that_contradict_the_preset_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        evolve_controller(**settings)


def test_a_run_is_replaced_only_when_asked_and_only_by_a_valid_one(evolved, run_folder, tmp_path, no_plots):
    folder = shutil.copytree(run_folder, tmp_path / "copy")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="already holds a run"):
        evolve_controller(out=folder)
    with pytest.raises(InputError, match="seed"):
        evolve_controller(seed=-1, out=folder, overwrite=True)
    assert Controller.load(folder / "controller.json") == evolved.controller
    evolve_controller(generations=1, out=folder, overwrite=True)
    assert Controller.load(folder / "controller.json") != evolved.controller
    assert (folder / "notes.txt").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path):
    with claim(tmp_path, False, False, save=list), pytest.raises(InputError, match="another run"):
        evolve_controller(out=tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 5}, r"another seed \(11\)"),
        ({"rig": "srv02"}, "another rig"),
        ({"preset": "paper"}, "another preset"),
        ({"config": {"starts": 64}}, "another config"),
        ({"generations": 2}, "already at generation"),
    ],
)
def test_a_resume_never_mixes_settings(evolved, run_folder, settings, message):
    with pytest.raises(InputError, match=message):
        evolve_controller(out=run_folder, resume=True, **settings)


def spoil_every_network(document):
    if isinstance(document, dict) and {"nodes", "outputs"} <= set(document):
        document["outputs"] = [10**7]
    elif isinstance(document, dict | list):
        for part in document.values() if isinstance(document, dict) else document:
            spoil_every_network(part)


def test_a_missing_or_damaged_checkpoint_is_named(tmp_path, no_plots):
    with pytest.raises(InputError, match="no checkpoint"):
        evolve_controller(out=tmp_path, resume=True)
    evolve_controller(out=tmp_path, generations=2)
    saved = CHECKPOINT.load_archive(tmp_path / "checkpoint.npz")
    spoil_every_network(saved)
    CHECKPOINT.save_archive(tmp_path / "checkpoint.npz", saved)
    with pytest.raises(InputError, match=r"checkpoint\.npz.*out of range"):
        evolve_controller(out=tmp_path, resume=True)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "c.toml").write_text("[neat]\npopulaton = 50\n")
    with pytest.raises(InputError, match=r"c\.toml: unknown key 'neat\.populaton'; did you mean 'population'"):
        evolve_controller(config=tmp_path / "c.toml")
