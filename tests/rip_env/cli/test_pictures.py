import json
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from rip_env import InputError, simulate
from rip_env.cli import app
from rip_env.cli.arguments import parse_start


@pytest.fixture
def rip_env(evolved, run_folder, tmp_path, monkeypatch):
    shutil.copytree(run_folder, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "file", "magic"),
    [
        ("plot run", "trajectories.png", b"\x89PNG"),
        ("plot run/controller.json --kind Phase --out new/p.SVG", "new/p.SVG", b"<?xml"),
        ("plot lqr --kind recovery --rig srv02 --out r.pdf", "r.pdf", b"%PDF"),
        ("plot run --kind network --generation 5", "network.png", b"\x89PNG"),
        ("plot run --kind step --hardware --uncertainty typical", "step.png", b"\x89PNG"),
        ("animate run@5 --until 0.2 --size 100 --target 1", "animation.gif", b"GIF8"),
    ],
)
def test_each_picture_is_written(rip_env, tmp_path, line, file, magic):
    assert rip_env(line).exit_code == 0
    assert (tmp_path / file).read_bytes().startswith(magic)


def test_the_csv_holds_the_run_that_was_asked_for(rip_env, evolved):
    assert (
        rip_env("plot run --start '0.5, 3, 0, 0' --push 1.5 --push-at 4 --rig qube-servo-3 --csv t.csv").exit_code == 0
    )
    expected = simulate(evolved.controller, "qube-servo-3", [0.5, 3, 0, 0], push=(4, 1.5)).to_pandas()
    pd.testing.assert_frame_equal(pd.read_csv("t.csv").drop(columns="scenario"), expected)


def test_compare_prints_one_table_and_keeps_a_formula_as_text(rip_env, evolved, tmp_path):
    shutil.copytree("run", "=1+1")
    rows = json.loads(rip_env("compare =1+1 run@1 lqr --json --csv c.csv").stdout)
    assert [row["controller"] for row in rows] == ["=1+1", "run@1", "lqr", "EnergySwingUp"]
    assert rows[0]["cost"] == evolved.report.runs["swing-up"].cost != rows[1]["cost"]
    assert pd.read_csv("c.csv")["controller"][0] == "'=1+1"
    table = rip_env("compare run --no-baselines").stdout
    assert f"{evolved.report.cost:.3f}" in table and "LQR" not in table


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plot run --out a.jpg", ".png, .svg, .pdf"),
        ("plot lqr --kind network", "no network"),
        ("plot run --kind recovery --push 1", "leave out"),
        ("plot run --kind phase --until 2", "leave out"),
        ("plot run --target-at 2", "needs --target"),
        ("plot run --uncertainty wide", "needs --hardware"),
        ("plot run --csv a.png", ".csv"),
        ("evolve --overwrite", "needs --out"),
        ("plot run --until 0", "until is 0"),
        ("plot run --start sideways", "unknown scenario"),
        ("compare run --push-at 12", "push"),
        ("compare --no-baselines", "at least one"),
        ("animate run --out a.mp4", ".gif"),
        ("evaluate run/summary.json", "not a rip-neuro controller"),
    ],
)
def test_bad_input_is_named(rip_env, line, message):
    result = rip_env(line)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("text", ["0.5,-pi,0,2", "0.5 -PI 0 2", "0,5; -π; 0; 2", "[0.5, −3.141592653589793, 0, 2]"])
def test_a_start_as_people_type_it(text):
    assert parse_start(text) == [0.5, -np.pi, 0, 2]


@pytest.mark.parametrize("text", ["0 3,14 0", "0,5 3,14 0 0", "0,3,14,0,0", "1,2,3", "0,nan,0,0"])
def test_an_ambiguous_start_is_refused(text):
    with pytest.raises(InputError, match="four numbers"):
        parse_start(text)
