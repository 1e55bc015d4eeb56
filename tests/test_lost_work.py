"""No accident, and no slip of a path, costs a user what was there before."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import rip_env
from neuro.compiled.threads import Threads
from rip_env.cli import app
from rip_env.runs.migrations import CHECKPOINT


@pytest.fixture
def run(tmp_path, no_plots):
    rip_env.evolve_controller(generations=3, out=tmp_path / "run")
    return tmp_path / "run"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def test_an_overwritten_run_stays_until_the_new_one_has_saved(run, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(run)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(rip_env.InputError, match=r"checkpoint\.npz.*No space"):
        rip_env.evolve_controller(seed=1, generations=3, out=run, overwrite=True)
    assert contents(run) == before


@pytest.mark.parametrize("command", ["plot", "compare"])
def test_trajectories_do_not_replace_a_runs_history(command, run):
    before, outputs = contents(run), ["--csv", str(run / "history.csv"), "--out", str(run / "a.png")]
    assert CliRunner().invoke(app, [command, str(run), *outputs]).exit_code == 2 and contents(run) == before


def test_many_may_save_to_one_path(run):
    controller, path = rip_env.Controller.load(run), run / "shared.json"
    with ThreadPoolExecutor(4) as pool:
        loaded = list(
            pool.map(lambda _: controller.save(path, overwrite=True) or rip_env.Controller.load(path), range(60))
        )
    assert loaded == [controller] * 60 and not list(run.glob("*.partial"))


@pytest.mark.parametrize("damage", ["champions", "genes", "phase"])
def test_a_checkpoint_that_makes_no_sense_is_refused(damage, run):
    saved = CHECKPOINT.load_archive(run / "checkpoint.npz")
    if damage == "champions":
        saved["run"]["champions"] = []
    elif damage == "genes":
        saved["run"]["search"]["population"]["loop"]["optimizer"]["genes"]["links"]["target"][0, 0] = 10**7
    else:
        saved["run"]["search"]["population"]["phase"] = 9
    CHECKPOINT.save_archive(run / "checkpoint.npz", saved)
    with pytest.raises(rip_env.InputError, match="damaged"):
        rip_env.evolve_controller(out=run, resume=True, generations=6)


def test_a_rigs_name_stays_text(tmp_path):
    text = (Path(rip_env.__file__).parent / "physics/rigs/qube-servo-2.toml").read_text()
    (rig := tmp_path / "rig.toml").write_text(text.replace('"qube-servo-2"', r'"a\u001b[2J\nb\u0000"'))
    assert r"a\x1b[2J\nb\x00" in CliRunner().invoke(app, ["evaluate", "lqr", "--rig", str(rig)]).stdout
    CliRunner().invoke(app, ["plot", "lqr", "--rig", str(rig), "--out", str(tmp_path / "a.svg")])
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_sigterm_says_how_to_resume(tmp_path):
    command = [sys.executable, "-m", "rip_env.cli", "evolve", "--out", str(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("generation"))
        process.send_signal(signal.SIGTERM)
        assert "--resume" in process.stderr.read() and process.wait() == 130


def test_the_threads_heed_a_limit_on_the_processor(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib takes the least of this, the affinity and the quota
    assert Threads().count == 1
