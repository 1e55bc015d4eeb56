"""Without `overwrite`, only a file that we wrote, that is unedited and that we can make again is replaced."""

import io
import re
import shutil
import subprocess
import sys
import urllib.error
from pathlib import Path

import pytest
from typer.testing import CliRunner

import rip_env
from classifiers.cli import app as classify
from neuro import InputError
from neuro.cma import CMA
from neuro.neat import evolve
from rip_env.cli import app

DATA = Path(__file__).parent / "data"
LOG, TABLE = DATA / "faults/logs/cut-last-line.csv", DATA / "faults/tables/money-km.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    program, *arguments = line.format(log=LOG, table=TABLE, model=DATA / "formats/2/models/neat.npz").split()
    return CliRunner().invoke(classify if program == "classify" else app, arguments)


@pytest.mark.parametrize(
    ("line", "name", "again"),
    [
        ("rip plot lqr --csv a.csv", "a.csv", True),
        ("rip plot lqr", "trajectories.png", True),
        ("rip animate lqr --until 0.2 --size 100", "animation.gif", True),
        ("rip export lqr --rig srv02", "controller.h", True),
        ("rip firmware qube-servo-2 --board uno --out fw", "fw/rip_board.cpp", True),
        ("rip identify {log} --rig qube-servo-2 --out a.toml", "a.toml", False),
        ("classify fit {table} --method gap-elm --out a.npz", "a.npz", False),
        ("classify export {model} --out a.py", "a.py", True),
        ("classify benchmark {table} --methods elm --runs 2 --jobs 1", "benchmark/results.csv", True),
    ],
)
def test_a_command_keeps_what_it_could_not_make_again(line, name, again):
    assert run(line).exit_code == 0
    assert run(line).exit_code == (0 if again else 2)
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"\n# mine")
    assert "--overwrite" in run(line).stderr and Path(name).read_bytes() == edited
    assert run(f"{line} --overwrite").exit_code == 0 and Path(name).read_bytes() != edited


def test_a_picture_that_was_not_named_is_never_replaced():
    Path("a.png").write_text("a photo")
    assert run("rip identify {log} --rig qube-servo-2 --out a.toml --overwrite").exit_code == 0
    assert Path("a.png").read_text() == "a photo"


def test_firmware_keeps_edited_pins_and_builds_in_a_copied_folder():
    run("rip firmware qube-servo-2 --board uno --out one")
    shutil.copytree("one", "two")
    Path("two/pins.toml").write_text(mine := Path("one/pins.toml").read_text() + "# mine\n")
    assert run("rip firmware qube-servo-2 --board uno --out two --config one/pins.toml").exit_code == 2
    assert run("rip firmware qube-servo-2 --board uno --out two").exit_code == 0
    assert Path("two/pins.toml").read_text() == mine and [path.name for path in Path("two").glob("*.ino")] == [
        "two.ino"
    ]


def test_functions_follow_the_rule():
    def search(path, **options):
        return evolve(lambda network: abs(network([1])[0]), 1, 1, generations=1, checkpoint=path, **options)

    controller, policy = (
        rip_env.Controller.load(DATA / "formats/3"),
        rip_env.Policy.load(DATA / "formats/2/policy.json"),
    )
    writers = [controller.save, policy.save, search(None).network.save, search]
    for write in (*writers, lambda path, **options: rip_env.export_c(rip_env.LQR(), path, **options)):
        Path("mine.h").write_text("// by rip-neuro, and then by me")
        with pytest.raises(rip_env.InputError, match="overwrite=True"):
            write("mine.h")
        assert Path("mine.h").read_text().endswith("by me")
        write("mine.h", overwrite=True)
        assert not Path("mine.h").read_bytes().endswith(b"by me")


@pytest.mark.parametrize("arguments", [([0], 1, 1), ([], 1, 8), ([0], 0, 8), ([float("nan")], 1, 8)])
def test_cma_refuses_what_it_cannot_search(arguments):
    with pytest.raises(rip_env.InputError):
        CMA(*arguments)


@pytest.mark.parametrize(("fault", "words"), [(404, "answered 404"), (503, "try again later"), (None, "cut short")])
def test_openmls_failure_is_named(fault, words, monkeypatch, tmp_path):
    class Reply(io.BytesIO):
        def info(self):
            return {"Content-Encoding": "gzip"}

    def answer(request, *_, **__):
        if fault:
            raise urllib.error.HTTPError(request.full_url, fault, "no", {}, io.BytesIO())
        return Reply(b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xab")

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", answer)
    assert words in run("classify benchmark openml:61").stderr


def test_a_cut_off_kernel_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    Path("own.py").write_text("from neuro.compiled.jit import kernel\n@kernel\ndef f(x):\n    return x + 1\n")
    for pattern in ("none", "*.nbc", "*.nbi"):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(path.read_bytes()[:40])
        assert subprocess.check_output([sys.executable, "-c", "import own; print(own.f(1))"]).strip() == b"2"
    assert list(tmp_path.rglob("*.nbc"))


def test_workers_end_when_their_parent_is_killed():
    code = (
        "import os, time, joblib; from neuro.io.workers import local_workers\n"
        "job = joblib.delayed(lambda: print(os.getpid(), flush=True) or time.sleep(60) or print(0))\n"
        "with local_workers(): joblib.Parallel(2)([job(), job()])"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert len({parent.stdout.readline(), parent.stdout.readline()}) == 2
        parent.kill()
        assert parent.stdout.read() == b""  # the pipe closes with its last writer


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_replaced_file_keeps_its_mode_and_its_links(link, stored, tmp_path):
    real, other = tmp_path / "real.json", tmp_path / "other.json"
    real.write_text("old")
    real.chmod(0o600)
    link(other, real)
    stored.controller.save(other, overwrite=True)
    assert other.samefile(real) and real.stat().st_mode & 0o777 == 0o600
    assert rip_env.Controller.load(real).network == stored.controller.network and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("key", ["output_scale", "weight", "syntax"])
def test_resuming_does_not_replace_an_edited_controller(key, evolved, run_folder, tmp_path):
    file = shutil.copytree(run_folder, tmp_path / "run") / "controller.json"
    edits = {
        "output_scale": r'("output_scale": )[\d.]+',
        "weight": r'("links": \[\s*\[\s*\d+,\s*)[-\d.e]+',
        "syntax": "^()",
    }
    edited, count = re.subn(edits[key], r"\g<1>0.123", file.read_text(), count=1)
    file.write_text(edited)
    with pytest.raises(InputError, match="not as this run wrote it"):
        rip_env.evolve_controller(out=file.parent, resume=True)
    assert count == 1 and file.read_text() == edited
