import shlex

import matplotlib.pyplot as plt
import pytest
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app


def test_the_command_writes_the_rig_and_its_plot_and_prints_flags_that_repeat_it(record, clean, tmp_path, mismatch):
    log, out = tmp_path / "$log_{.csv", tmp_path / 'a "b" = $x^$.toml'
    table = record("hanging").eval("pendulum = -pendulum").rename(columns={"time": "t"})
    table.to_csv(log, index=False, sep=";", decimal=",")
    arguments = ["identify", str(log), "--rig", "qube-servo-2", "--out", str(out), "--time", "t"]
    done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 0
    rig = rip_env.load_rig(out)
    assert rig.name == out.stem and rig.hardware.arm_limit == rip_env.load_rig().hardware.arm_limit
    assert mismatch(rig, clean("hanging").rig) < 1e-3
    assert plt.imread(out.with_suffix(".png")).std() > 0.05
    assert "sign is reversed" in done.stderr and "not determined" in done.stdout
    assert f"{1000 * clean('hanging').error_before[0]:.1f}" in done.stdout

    flags = done.stdout.partition(f"Conventions of {log}: ")[2].splitlines()[0]
    again = CliRunner().invoke(app, [*arguments, "--overwrite", *shlex.split(flags)])
    assert again.exit_code == 0 and "sign is reversed" not in again.stderr and rip_env.load_rig(out) == rig


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "start.toml"], "this is the input"),
        (["--out", "log.csv"], "this is the input"),
        (["--out", "log.csv/rig.toml"], "cannot write there"),
        (["--out", "rig.png"], "end it in .toml"),
        (["--out", "rig.toml", "--plot", "rig.gif"], "picture's name"),
        (["--out", "rig.toml", "--counts", "0"], "--counts"),
        (["--out", "rig.toml", "--pendulum-zero", "down"], "--pendulum-zero"),
        (["--out", "rig.toml"], "log.csv: no column is named 'time'"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(clean, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("a,b\n1,2\n")
    clean("hanging").save("start.toml")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = CliRunner().invoke(app, ["identify", "log.csv", "--rig", "start.toml", *flags])
    assert done.exit_code == 2 and message in done.stderr and not done.stdout
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_the_plot_takes_axes_and_shows_the_errors(clean):
    figure, axes = plt.subplots(2, 3)
    result = clean("balancing")
    assert result.plot(axes) is figure
    assert f"{1000 * result.error_after[1]:.1f} mrad" in axes[1, 2].get_legend().get_texts()[1].get_text()
