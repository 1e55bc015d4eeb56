import json
import signal
import subprocess
import sys
import time
from importlib import resources

import pytest

from rip_env.runs.migrations import CHECKPOINT

COMMAND = [sys.executable, "-m", "rip_env.cli"]


def rip_env(*arguments, cwd=None):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False)


def test_evaluate_prints_the_table_or_json(evolved, run_folder):
    table = rip_env("evaluate", run_folder / "controller.json")
    assert table.returncode == 0
    assert f"{evolved.report.cost:.3f}" in table.stdout and "Unseen starts solved" in table.stdout
    other = json.loads(rip_env("evaluate", run_folder, "--rig", "qube-servo-3", "--json").stdout)
    assert other["rig"] == "qube-servo-3"
    assert other["cost"] == pytest.approx(sum(run["cost"] for run in other["scenarios"].values()))
    assert other["cost"] != evolved.report.cost


def test_an_unsolved_run_says_so_and_exits_1_without_touching_an_earlier_one(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/controller.json").write_text("earlier")
    result = rip_env("evolve", "--preset", "paper", "--generations", 1, cwd=tmp_path)
    assert result.returncode == 1
    assert "Not solved" in result.stdout and "NOT FIT" in result.stdout
    assert (tmp_path / "run/controller.json").read_text() == "earlier"
    assert (tmp_path / "run-2/controller.json").exists()


def test_bad_input_exits_2_with_a_message_and_leaves_nothing(tmp_path):
    rig = (resources.files("rip_env.physics") / "rigs/qube-servo-2.toml").read_text()
    (tmp_path / "weak.toml").write_text(rig.replace("max_voltage = 10.0", "max_voltage = 0.5"))
    (tmp_path / "[red]cut.json").write_text('{"format": "rip-neuro contr')
    for arguments, message in [
        (["evolve", "--rig", "weak.toml"], "too weak"),
        (["evolve", "--threads", 0], "threads is 0"),
        (["evaluate", "[red]cut.json"], "[red]cut.json: not a whole controller file"),
    ]:
        result = rip_env(*arguments, cwd=tmp_path)
        assert (result.returncode, result.stdout) == (2, "")
        assert message in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_after_ctrl_c_and_kill_it_ends_where_an_unbroken_run_does(evolved, run_folder, tmp_path):
    (tmp_path / "c.toml").write_text('preset = "ideal"\nfounders = 2\nspecies_generations = 300\nrestarts = 0\n')
    checkpoint, reached = tmp_path / "run/checkpoint.npz", -1
    for arguments, stop, code in [
        (["--seed", "11", "--config", "c.toml"], signal.SIGINT, 130),
        (["--resume"], signal.SIGKILL, -signal.SIGKILL),
    ]:
        command = [*COMMAND, "evolve", "--threads", "1", *arguments]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            before = reached
            while reached <= before and process.poll() is None:
                time.sleep(0.02)
                if checkpoint.exists():
                    reached = len(CHECKPOINT.load_archive(checkpoint)["run"]["history"])
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode == code
    assert rip_env("evolve", "--resume", cwd=tmp_path).returncode == 0
    for name in ("controller.json", "history.csv"):
        assert (tmp_path / "run" / name).read_text() == (run_folder / name).read_text()
