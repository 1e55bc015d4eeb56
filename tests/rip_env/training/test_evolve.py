import dataclasses
import itertools
import json
import shutil
import threading

import numpy as np
import pandas as pd
import pytest

from neuro.checkpoint import Checkpointer
from neuro.compiled.threads import Threads
from neuro.network import Network, Node
from neuro.support.config import override
from rip_env import Controller, InputError, evolve_controller, load_rig
from rip_env.training.checkpoint import CHECKPOINT
from rip_env.training.config import PRESETS
from rip_env.training.folder import claim
from rip_env.training.search import Search
from rip_env.training.setup import Setup
from rip_env.training.spare_nodes import with_spare_nodes
from rip_env.training.stages import Attempt

SHORT = {
    "attempts": 2,
    "random_generations": 24,
    "heat_generations": 6,
    "polish_generations": 12,
    "patience": 60,
    "neat": {"population": 40},
}


def test_it_solves_the_task_through_the_phases_in_order(evolved):
    assert evolved.report.solved and evolved.report.quiet
    assert evolved.report.unseen_solved > 0.95
    phases = evolved.history["phase"].unique().tolist()
    assert phases == [
        "stabilize",
        "stabilize-arm",
        "swing-up",
        "swing-up-arm",
        "random starts",
        "heat",
        "polish",
    ]


def test_the_folder_holds_the_results(evolved, run_folder):
    assert Controller.load(run_folder / "controller.json") == evolved.controller
    pd.testing.assert_frame_equal(pd.read_csv(run_folder / "history.csv"), evolved.history)
    summary = json.loads((run_folder / "summary.json").read_text())
    assert summary["cost"] == evolved.report.cost == pytest.approx(evolved.history["champion_cost"].iloc[-1])
    assert {path.name for path in run_folder.glob("*.png")} == {
        "trajectories.png",
        "learning.png",
        "network.png",
    }


def test_the_seed_alone_decides():
    one, two, other = (
        evolve_controller(seed=seed, threads=threads, generations=70, config=SHORT)
        for seed, threads in [(0, 1), (0, 2), (1, 2)]
    )
    assert one.controller == two.controller != other.controller
    pd.testing.assert_frame_equal(one.history, two.history)


def test_attempts_side_by_side_change_nothing_even_after_an_interruption(tmp_path, no_plots, monkeypatch):
    config = SHORT | {"attempts": 3, "rounds": 1}
    alone, together = (evolve_controller(config=config, threads=threads) for threads in (1, 3))

    def interrupt(row):
        if row["attempt"] == 2 and row["phase"] != "stabilize":
            raise KeyboardInterrupt

    before = threading.active_count()
    monkeypatch.setattr("rip_env.training.evolve.Checkpointer", lambda save: lambda _: save())
    with pytest.raises(KeyboardInterrupt):
        evolve_controller(config=config, threads=2, out=tmp_path, callback=interrupt)
    monkeypatch.setattr("rip_env.training.evolve.Checkpointer", Checkpointer)
    assert threading.active_count() == before
    assert CHECKPOINT.load_archive(tmp_path / "checkpoint.npz")["search"]["attempts_made"] == 1
    for other in (together, evolve_controller(out=tmp_path, resume=True)):
        assert other.champions == alone.champions
        pd.testing.assert_frame_equal(other.history, alone.history)


def first_polish(preset, config):
    """The generation at which it starts, which depends on luck."""
    with Threads() as threads:
        search = Search(Setup(load_rig(), override(PRESETS[preset], config, "the test"), 0, threads))
        return next(row["generation"] for row in search.generations() if row["phase"] == "polish")


@pytest.mark.parametrize(
    ("preset", "config"), [("default", SHORT), pytest.param("robust", SHORT, marks=pytest.mark.slow), ("paper", {})]
)
def test_resuming_in_every_phase_ends_where_an_unbroken_run_does(tmp_path, no_plots, preset, config):
    last = 60 if preset == "paper" else first_polish(preset, config) + 15
    evolve_controller(preset=preset, generations=last, config=config, out=tmp_path / "whole")
    evolve_controller(preset=preset, generations=1, config=config, out=tmp_path / "parts")
    for generations in sorted((last // 5, last // 2, last - 25, last - 18, last - 9, last)):
        evolve_controller(generations=generations, out=tmp_path / "parts", resume=True)
    for name in ("controller.json", "history.csv", "champions.json"):
        assert (tmp_path / "parts" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_the_paper_preset_simulates_every_child_for_exactly_n_generations():
    result = evolve_controller(preset="paper", generations=30)
    assert result.history["evaluations"].tolist() == list(range(200, 3200, 100))
    assert result.history["best_cost"].is_monotonic_decreasing
    assert [item.signal for item in result.controller.inputs] == [
        "arm",
        "pendulum",
        "arm_rate",
        "pendulum_rate",
    ]


def test_a_stuck_search_starts_again_and_then_gives_up():
    result = evolve_controller(
        config={"inputs": ["arm"], "patience": 5, "attempts": 4, "rounds": 1}
    )  # blind to the pendulum
    assert result.history["attempt"].tolist() == [1] * 5 + [2] * 5 + [3] * 5 + [4] * 5
    assert not result.report.solved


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


def test_a_missing_or_damaged_checkpoint_is_named(tmp_path, no_plots):
    with pytest.raises(InputError, match="no checkpoint"):
        evolve_controller(out=tmp_path, resume=True)
    evolve_controller(out=tmp_path, generations=2)
    saved = CHECKPOINT.load_archive(tmp_path / "checkpoint.npz")
    saved["search"]["stage"]["loop"]["optimizer"]["genes"]["links"]["target"][0, 0] = 10**7
    CHECKPOINT.save_archive(tmp_path / "checkpoint.npz", saved)
    with pytest.raises(InputError, match=r"checkpoint\.npz.*index out of range"):
        evolve_controller(out=tmp_path, resume=True)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "c.toml").write_text("[neat]\npopulaton = 50\n")
    with pytest.raises(InputError, match=r"c\.toml: unknown key 'neat\.populaton'; did you mean 'population'"):
        evolve_controller(config=tmp_path / "c.toml")


def test_each_attempt_has_its_own_seed_and_goes_the_same_way_alone_as_within_a_run():
    config = dataclasses.replace(
        PRESETS["default"], attempts=3, random_generations=3, heat_generations=0, polish_generations=0
    )
    with Threads(1) as threads:
        setup = Setup(load_rig(), config, 0, threads)
        history = pd.DataFrame(itertools.takewhile(lambda row: row["attempt"] <= 3, Search(setup).generations()))
        attempt, alone = Attempt(setup, 2), []
        while not attempt.over:
            alone.append(attempt.step()[0]["best_cost"])
    assert history.loc[history["attempt"] == 3, "best_cost"].tolist() == alone
    assert history.groupby("attempt")["best_cost"].first().nunique() == 3


@pytest.mark.parametrize("delays", [False, True])
def test_spare_nodes_keep_to_the_limit_and_change_nothing_until_they_get_weight(evolved, delays):
    loop = Node("linear", ((0, 0.5), (15, 0.2), (16, -0.3)))
    network = Network(14, (Node("abs", ((2, 1.0), (16, 0.4))), loop), (16,))
    config = dataclasses.replace(PRESETS["default"], spare_nodes=9, memory_nodes=1, spare_delays=delays)
    wider = with_spare_nodes(network, config, 0.01, np.random.default_rng(0))
    assert 40 < len(wider.links) <= 60 and wider.nodes[1].time_constant == 100
    at, nodes = wider.outputs[0] - 15, list(wider.nodes)
    nodes[at] = Node("linear", tuple((source, w * (not 16 <= source < 15 + at)) for source, w in nodes[at].links))
    muted = dataclasses.replace(wider, nodes=tuple(nodes))
    before, after = (dataclasses.replace(evolved.controller, network=n) for n in (network, muted))
    states = np.random.default_rng(0).normal(0, 0.1, (20, 4))
    assert [before.act(state) for state in states] == [after.act(state) for state in states]
