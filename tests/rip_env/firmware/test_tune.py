"""`record any-rig`, `identify` with no start rig, and `tune`, on desks whose physics is not ours."""

import contextlib
import dataclasses
import math
import os
import signal
import sys
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import strange_desk
from desk import Desk
from desks import Clock
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.desk.devices import pacing
from rip_env.desk.devices.resuming import Resumed, TurningPoints
from rip_env.desk.devices.supervisor import SupervisorPhase
from rip_env.desk.firmware.boards import BOARDS
from rip_env.desk.firmware.upload import failure_of, upload_commands
from rip_env.desk.tune import measuring, procedure, stations
from rip_env.evaluation.recorded import Expectation
from rip_env.physics.family import CENTRE
from rip_env.physics.plant import Plant
from rip_env.physics.unknown import unknown_rig, with_ratios

DEVICE = "--device strange_desk:Desk"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(pacing, "time", Clock())
    return lambda line, typed=None: CliRunner().invoke(app, line, input=typed, catch_exceptions=False)


@pytest.fixture
def world(monkeypatch):
    def made(seed):
        monkeypatch.setattr(strange_desk.Desk, "world", strange_desk.World(seed))
        return strange_desk.Desk.world

    return made


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_log_of_any_rig_gives_the_rig_with_no_start(run, world, seed):
    desk = world(seed)
    recorded = run(f"record any-rig {DEVICE} {desk.flags} --seconds 10 --out log.csv")
    assert recorded.exit_code == 0 and desk.peak < desk.stop and not desk.is_open
    assert run(f"identify log.csv {desk.flags} --volts-scale 1 --out mine.toml").exit_code == 0
    rig = rip_env.load_rig("mine.toml")
    p = Plant.of(rig)
    np.testing.assert_allclose([p.G / p.B, p.C / p.B], [desk.G / desk.B, desk.C / desk.B], rtol=0.06)
    if desk.kind != "stepper":
        top = desk.torque / (desk.A - desk.C**2 / desk.B)
        assert p.torque_per_unit * desk.limit / p.lightest == pytest.approx(top, rel=0.15)
    table = rig.hardware
    assert (table.arm_counts, table.pendulum_counts) == pytest.approx([math.tau / x for x in desk.steps], rel=1e-3)
    assert (table.arm_limit, table.uncertainty, table.period) == (desk.stop, "typical", 0.01)


def test_with_no_start_a_doubtful_scale_is_refused(run, world):
    desk = world(0)
    run(f"record any-rig {DEVICE} {desk.flags} --seconds 6 --out log.csv")
    log = pd.read_csv("log.csv")
    for changed, message in [
        (log.assign(command=log.command / desk.limit), "share of the limit"),
        (log.assign(command=0.0), "the motor is off"),
        (log.assign(time=log.time * 5), "--time-unit"),
    ]:
        with pytest.raises(rip_env.InputError, match=message):
            rip_env.identify(changed, limit=desk.limit)
    with pytest.raises(rip_env.InputError, match="one or the other"):
        rip_env.identify(log, "srv02", limit=desk.limit)


def test_the_middle_of_a_dying_swing_is_its_zero():
    turns, time = TurningPoints(), np.arange(0, 3, 0.01)
    for angle in 0.7 + np.exp(-0.2 * time) * np.cos(8 * time + 1):
        turns.add(angle)
    assert turns.middles == pytest.approx([0.7, 0.7], abs=0.003)


@pytest.mark.parametrize("lean", [0.01, -0.05, 0.2])
def test_a_fall_that_drags_the_arm_is_calmed_away_from_the_stops(world, lean):
    desk = world(200)
    inertia = desk.A - desk.C**2 / desk.B
    ratios = CENTRE._replace(
        falling_rate=math.sqrt(desk.G / desk.B),
        reach=desk.C / desk.B,
        coupling=1 - inertia / desk.A,
        strength=desk.torque * desk.C / (inertia * desk.G),
        free_speed=desk.torque / desk.back_emf,
    )
    rig = with_ratios(unknown_rig(desk.limit), ratios)
    rig = dataclasses.replace(rig, hardware=dataclasses.replace(rig.hardware, arm_limit=desk.stop))
    earlier = types.SimpleNamespace(zeros=desk.readings(), signs={"motor": 1.0, "pendulum": -1.0})
    desk.state[1], resumed = lean, Resumed(rip_env.Controller.load("any-rig").on(rig), earlier)
    while resumed.phase < SupervisorPhase.RUNNING and desk.seconds < 20:
        desk.advance()
        desk.command = resumed.step(desk.readings())
    assert resumed.phase is SupervisorPhase.RUNNING and 0.5 < desk.peak / desk.stop < 0.85


def test_a_hand_gives_the_counts_and_the_stops(monkeypatch):
    monkeypatch.setattr(measuring, "ask", lambda _: "")
    readings = iter([(0, 5), (0, -2397), (-400, 0), (377, 0), (600, 0), (-590, 0)])
    found = measuring.measured(lambda: next(readings), measuring.Measured(None, None, None), True, True)
    assert found == (1554, 2400, round(0.95 * 595 / 1554 * math.tau, 2))
    with pytest.raises(rip_env.InputError, match="check its wires"):
        measuring.measured(lambda: (0, 0), measuring.Measured(None, None, None), True, False)


def test_a_device_is_asked_for_its_limit_and_pushed_to_its_stops(run, world, monkeypatch):
    desk, seen = world(0), []
    desk.advance = lambda: None

    def push(question):
        for place in np.linspace(desk.motor, -2.4 if "one stop" in question else 2.4 * ("other" in question), 6):
            desk.motor = place
            stations.time.sleep(0.02)
        return ""

    def end(_, controller, *__):
        seen.append(controller.rig)
        raise rip_env.InputError("far enough")

    monkeypatch.setattr(measuring, "ask", push)
    monkeypatch.setattr(procedure, "tune", end)
    run(f"tune {DEVICE} --out tuned", "12\n\n")
    assert (seen[0].command_limit, seen[0].hardware.arm_limit) == (12, 2.28) and not desk.is_open


@pytest.mark.skipif(os.name == "nt", reason="the stand-in tools are shell scripts")
def test_each_installed_tool_is_offered_and_its_failure_is_told(tmp_path, monkeypatch):
    for name, code in (("pio", 3), ("arduino-cli", 0)):
        (tool := tmp_path / name).write_text(f'#!/bin/sh\necho "$@"\nexit {code}\n')
        tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    first, second = upload_commands(tmp_path / "desk", BOARDS["uno"], "COM3")
    assert "--upload-port COM3" in failure_of(first) and failure_of(second) is None and "arduino:avr:uno" in second
    assert not list(upload_commands(tmp_path, BOARDS["arduino"], "COM3"))


def test_ctrl_c_leaves_the_drive_off_and_the_log(run, world):
    desk = world(1)
    advance = desk.advance
    desk.advance = lambda: signal.raise_signal(signal.SIGINT) if desk.seconds > 5 else advance()
    assert run(f"tune {DEVICE} {desk.flags} --out tuned").exit_code == 130
    assert not desk.is_open and not desk.command and len(pd.read_csv("tuned/any-rig.csv")) > 100
    assert "already holds" in run(f"tune {DEVICE} {desk.flags} --out tuned").output


class Scripted:
    """A station whose runs end at these leans of the pendulum."""

    def __init__(self, leans):
        self.leans = iter(leans)

    def run(self, controller, log, seconds):
        rows = {"time": np.arange(300) / 100, "command": 0.1, "arm": 0.0, "pendulum": next(self.leans)}
        pd.DataFrame(rows).to_csv(log, index=False)
        quiet = {"late": [], "problem": None, "interrupted": False, "target": None, "target_at": 0.0, "losses": ""}
        return types.SimpleNamespace(out=log, rows=300, elapsed=3.0, expectation=Expectation(10.0), **quiet)


@pytest.mark.parametrize(
    ("leans", "order"),
    [
        ((0.05, 0.01), ["tuned-1", "any-rig"]),
        ((0.05, 3.0, 0.01), ["tuned-2", "any-rig", "tuned-1"]),
        ((0.01, 0.05, 3.0), ["any-rig", "tuned-1", "tuned-2"]),
        ((3.0, 0.5, 1.0), ["tuned-1", "tuned-2", "any-rig"]),
    ],
)
def test_a_poor_run_is_fitted_again_once_and_the_best_is_kept(tmp_path, monkeypatch, leans, order):
    def evolved(tried, out, _):
        out.mkdir()
        (out / "controller.json").write_text(out.name)

    monkeypatch.setattr(procedure, "_evolved", evolved)
    tried = procedure.tune(Scripted(leans), rip_env.Controller.load("any-rig"), tmp_path, None)
    kept = (tmp_path / "controller.json").read_text()
    assert [each.name for each in tried] == order
    assert kept == order[0] or (order[0] == "any-rig" and rip_env.Controller.load(tmp_path).uncertainty == "any")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 3])
def test_tune_ends_with_a_run_that_is_held(run, world, seed):
    desk = world(seed)
    outcome = run(f"tune {DEVICE} {desk.flags} --out tuned")
    assert outcome.exit_code == 0 and desk.peak < desk.stop and desk.seconds < 60
    for name in ("controller.json", "rig.toml", "report.html", "any-rig.csv", "tuned-1.csv"):
        assert Path("tuned", name).exists()


@pytest.mark.slow
def test_tune_measures_uploads_and_tunes_a_simulated_uno(run, monkeypatch):
    truth, desks = rip_env.load_rig(Path(__file__).parents[3] / "examples/real-qube.toml"), []
    places = {"hangs again": (0, 2050), "one side": (-500, 2050), "half a turn": (520, 2050)}
    places |= {"one stop": (780, 2050), "the other": (-780, 2050)}

    def upload(_):
        running.close()
        desks.append(Desk(Path("tuned/firmware").resolve(), "uno", truth, signs=(-1, 1, -1)))
        Path("port").unlink(missing_ok=True)
        Path("port").symlink_to(running.enter_context(desks[-1].port()))

    def move(question):
        desks[-1].frozen[:] = True
        goal = next((place for words, place in places.items() if words in question), desks[-1].goals.copy())
        for place in np.linspace(desks[-1].goals, goal, 60):
            desks[-1].goals[:] = place
            stations.time.sleep(0.02)
        stations.time.sleep(0.3)
        return ""

    monkeypatch.setattr(stations, "upload_commands", lambda *_: [["pio"]])
    monkeypatch.setattr(stations, "failure_of", upload)
    monkeypatch.setattr(measuring, "ask", move)
    with contextlib.ExitStack() as running:
        outcome = run("tune --port port --board uno --limit 10 --out tuned", "\n" * 3)
    table = rip_env.load_rig("tuned/rig.toml").hardware
    assert outcome.exit_code == 0 and (table.arm_counts, table.pendulum_counts, table.arm_limit) == (2048, 2048, 2.27)
    assert not np.array(desks[0].history)[:, 4].any() and Path("tuned/tuned-1.csv").exists()


@pytest.mark.parametrize(("delay", "lag"), [(0.0098, 0.0), (0.01, 0.0), (0.013, 0.003)])
def test_a_fitted_delay_leaves_a_lag_only_beyond_the_period(delay, lag, make_rig):
    assert stations._lag(make_rig(hardware={"delay": delay})) == pytest.approx(lag)
