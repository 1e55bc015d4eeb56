"""`record` against a scripted board on a pseudo-terminal. test_simavr.py has the real firmware."""

import contextlib
import math
import os
import select
import signal
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.desk.firmware import recorder
from rip_env.desk.firmware.stream import Announcement, Decoder, Event, Sample
from rip_env.identification.runs import read_run
from rip_env.plots.recorded import plot_recorded, simulate_like

tty = pytest.importorskip("tty")
RUN = Path(__file__).parents[2] / "data/formats/2/qube-servo-2.json"
HELLO = "#rig 1 controller 0.01 10 2048 1024 1.79", "#ready"


def line(text):
    low = high = 0
    for byte in text.encode():
        low = (low + byte) % 256
        high = (high + low) % 256
    return f"{text}*{high:02X}{low:02X}\n".encode()


def samples(ticks):
    return [line(f"{tick},-2500,{tick},256") for tick in ticks]


def record(tmp_path, run, *flags, then=None, hello=HELLO):
    """The board announces itself until it is started, sends `run`, and does `then` once the log has it all."""
    (master, slave), done, heard, out = os.openpty(), threading.Event(), bytearray(), tmp_path / "log.csv"
    tty.setraw(slave)

    def board(run=run, then=then):
        while not done.is_set():
            while select.select([master], [], [], 0.02)[0]:
                heard.extend(os.read(master, 1000))
            if b"start" not in heard or heard.endswith(b"stop\n"):
                os.write(master, b"".join(map(line, hello)))
            elif run:
                os.write(master, line("#testing") + b"".join(run))
                rows, run = len(run), None
            elif then and out.exists() and out.read_text().count("\n") > rows:
                if then == "unplug":
                    return os.close(master)
                os.kill(os.getpid(), then)
                then = None

    (thread := threading.Thread(target=board)).start()
    outcome = CliRunner().invoke(app, ["record", "--port", os.ttyname(slave), "--out", str(out), *flags])
    done.set(), thread.join(), os.close(slave)
    with contextlib.suppress(OSError):
        os.close(master)
    return outcome, pd.read_csv(out) if out.exists() else None, heard.decode().split("\n")


def test_a_log_is_in_the_projects_units_and_damaged_lines_are_counted(tmp_path):
    run = samples(range(200))
    run[5], run[9], run[20] = run[5].replace(b"25", b"26"), run[9][4:], b"\xff\x00\n"
    outcome, log, heard = record(tmp_path, [line("#late 3100"), *run], "--seconds", "1", "--target", "-0.5")
    assert outcome.exit_code == 1 and "NOT HELD" in outcome.stdout
    assert "3 damaged lines, 3 samples lost" in outcome.stderr and "3.1 ms" in outcome.stderr
    assert len(log) == 98 and dict(log.iloc[-1]) == pytest.approx(
        {"time": 1, "command": -2.5, "arm": 100 * math.tau / 2048, "pendulum": 1.5 * math.pi}
    )
    assert "target -0.5000" in heard and heard[-2] == "stop"


@pytest.mark.parametrize(("then", "code"), [("unplug", 1), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_an_early_end_keeps_the_log_and_stops_the_motor(then, code, tmp_path):
    outcome, log, heard = record(tmp_path, samples(range(50)), then=then)
    assert outcome.exit_code == code and len(log) == 50 and ("stop" in heard) == (then != "unplug")


def test_a_fault_is_passed_on_and_an_older_log_is_kept(tmp_path):
    (tmp_path / "log.csv").write_text("old\n1\n")
    assert record(tmp_path, samples(range(5)))[0].exit_code == 2
    outcome, log, _ = record(tmp_path, [line("#fault self-test: the motor is reversed")], "--overwrite")
    assert outcome.exit_code == 1 and "the motor is reversed" in outcome.stderr and list(log) == ["old"]


@pytest.mark.parametrize(
    ("hello", "flags", "message"),
    [
        ((), (), "it sent nothing"),
        (("#rig 2 logger",), (), "upgrade"),
        (HELLO, ("--target", "30"), "up to 1.79"),
        (HELLO, ("--port", "nowhere"), "cannot open"),
    ],
)
def test_a_wrong_board_or_target_starts_nothing(hello, flags, message, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "_BOOT", 1 if hello else 0.1)
    outcome, log, heard = record(tmp_path, [], *flags, hello=hello)
    assert outcome.exit_code == 2 and message in outcome.stderr and log is None and "start" not in heard


_TEXT = st.text("0123456789,-. #e", max_size=30) | st.from_regex(
    r"#rig 1 logger( [-0-9.einaf]{1,5}){5}", fullmatch=True
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(max_size=300) | _TEXT.map(line), max_size=8), st.integers(1, 50))
def test_any_bytes_decode_alike_in_any_pieces(parts, size):
    data, whole, pieces = b"".join(parts) + b"\n" + line("7,1,-2,3"), Decoder(), Decoder()
    messages = whole.feed(data)
    assert messages == [each for at in range(0, len(data), size) for each in pieces.feed(data[at : at + size])]
    assert messages[-1] == Sample(7, 1, -2, 3)
    for message in messages:
        with contextlib.suppress(rip_env.InputError):
            assert (
                not isinstance(message, Event) or np.isfinite(Announcement.parse(message.text).row(messages[-1])).all()
            )


def test_a_recorded_run_lies_on_its_simulation_and_degrees_are_refused(tmp_path):
    controller = rip_env.Controller.load(RUN)
    realism = {"encoder_counts": 2048, "delay_steps": 1}
    table = rip_env.simulate(controller, realism=realism).to_pandas().rename(columns={"volts": "command"})
    table.to_csv(path := tmp_path / "log.csv", index=False)
    log = read_run(path, controller.rig, [])
    simulated, recorded = plot_recorded(log, simulate_like(log, controller, controller.rig)).axes[1].lines
    np.testing.assert_allclose(simulated.get_ydata()[:100], recorded.get_ydata()[:100], atol=1e-6)
    command = ["plot", str(RUN), "--log", str(path), "--out", str(tmp_path / "both.png")]
    assert CliRunner().invoke(app, command).exit_code == 0 and (tmp_path / "both.png").exists()
    table.assign(arm=np.degrees(table.arm), pendulum=np.degrees(table.pendulum)).to_csv(path, index=False)
    assert "in rad" in CliRunner().invoke(app, command).stderr


@pytest.mark.parametrize(("arm", "code"), [(10, 0), (770, 1)])
def test_a_boards_run_is_judged_by_what_the_board_expects(arm, code, tmp_path):
    run = [line(f"{tick},500,{arm * (tick == 9)},512") for tick in range(320)]
    outcome, *_ = record(tmp_path, run, "--seconds", "3", hello=(HELLO[0], "#expected 0.42 2.39 0 V", HELLO[1]))
    assert outcome.exit_code == code and "0.50 V RMS, where the trials predict 0.42 V" in outcome.stdout
