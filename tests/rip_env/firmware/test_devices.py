"""`record --device`, on a fake of Quanser's driver and on classes of a user's."""

import functools
import json
import math
import os
import signal
import sys
import time
from pathlib import Path

import fake_quanser
import numpy as np
import pandas as pd
import pytest
from desks import Clock, desk_for, started
from five_commands import true_rig
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.desk.devices import DeviceFault, pacing
from rip_env.desk.firmware.stream import Sample

SAMPLES = Path(__file__).parents[2] / "data/formats/2"
RUN = SAMPLES / "qube-servo-2.json"
OWN = """
import math, fake_quanser, rip_env
class Mine:
    paced, made = True, []
    def __init__(self):
        self.pendulum, self.command, self.closed = fake_quanser.Pendulum(rip_env.load_rig("{rig}")), 0.0, False
        self.made.append(self)
    def read(self):
        self.pendulum.step(self.command)
        arm, pendulum = self.pendulum.state[:2]
        return {reading}
    def write(self, command):
        self.command = command
    def close(self):
        self.closed = True
"""


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(pacing, "time", clock := Clock())
    return clock


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda line: CliRunner().invoke(app, line, catch_exceptions=False)
    sys.modules.pop("mine", None)


@pytest.fixture
def quanser(monkeypatch):
    put = functools.partial(monkeypatch.setitem, sys.modules)
    return lambda rig="qube-servo-2": fake_quanser.install(rip_env.load_rig(rig), put)


def is_off(card):
    return not card.volts and not card.enabled and card.endings == ["task_stop", "task_delete", "close"]


def test_a_controller_swings_a_qube_up_and_takes_a_set_point(run, quanser):
    driver = quanser()
    outcome = run(f"record {RUN} --device qube-servo-2 --out log.csv --seconds 8 --target 0.5 --target-at 4")
    log, (card,) = pd.read_csv("log.csv"), driver.cards
    assert outcome.exit_code == 0 and is_off(card) and card.options is None and len(log) == 801
    assert np.cos(log.pendulum[-300:]).min() > 0.995 and log.arm.iloc[-1] == pytest.approx(0.5, abs=0.1)
    states = np.array(card.pendulum.history)[-802:-1]
    np.testing.assert_allclose(log[["arm", "pendulum"]], states[:, :2], atol=0.004)
    np.testing.assert_allclose(log.command[:-2], states[2:, 4], atol=1e-4)  # written a period later, and then held


def test_the_loggers_log_gives_identify_the_true_rig(run, quanser):
    driver = quanser(truth := true_rig(rip_env.load_rig("qube-servo-3"), 1))
    assert run("record --device QUBE_servo_3 --out log.csv --seconds 12").exit_code == 0
    fitted = rip_env.identify("log.csv", "qube-servo-3").rig
    np.testing.assert_allclose(rip_env.linearize(fitted)[1], rip_env.linearize(truth)[1], rtol=0.05)
    assert fitted.delay == pytest.approx(0.01, abs=1e-3) and "pwm_en=0" in driver.cards[0].options


def test_the_logger_moves_as_the_firmwares_does(run, quanser, tmp_path):
    quanser()
    run("record --device qube-servo-2 --out log.csv --seconds 1")
    desk = started(desk_for(tmp_path, "qube-servo-2", "teensy"), 3.5)
    theirs = [each.command / 1000 for each in desk.messages if isinstance(each, Sample)][:100]
    assert np.std(theirs) > 0.2 and np.abs(pd.read_csv("log.csv").command[:100] - theirs).max() < 0.2  # a count's worth


def fail(error):
    raise error


@pytest.mark.parametrize(
    ("event", "code", "message"),
    [
        (lambda card, clock: fail(fake_quanser.HILError("the buffer overflowed")), 1, "driver says: the buffer"),
        (lambda card, clock: fail(ZeroDivisionError("oops")), 1, "ZeroDivisionError was raised: oops"),
        (lambda card, clock: os.kill(os.getpid(), signal.SIGINT) or time.sleep(5), 130, "Interrupted"),
        (lambda card, clock: os.kill(os.getpid(), signal.SIGTERM) or time.sleep(5), 130, "Interrupted"),
        (lambda card, clock: os.kill(os.getpid(), signal.SIGQUIT) or time.sleep(5), 130, "Interrupted"),
        (lambda card, clock: os.kill(os.getpid(), signal.SIGTSTP) or time.sleep(5), 130, "Interrupted"),
        (lambda card, clock: card.inputs.__setitem__(0, 1), 1, "amplifier"),
        (lambda card, clock: setattr(card, "watchdog", None), 1, "watchdog"),
        (lambda card, clock: clock.sleep(0.2), 1, "stale"),
        (lambda card, clock: clock.sleep(0.015), 1, "stale"),
        (lambda card, clock: card.pendulum.state.__setitem__(0, card.pendulum.state[0] + 0.1), 1, "impossible"),
    ],
)
def test_whatever_ends_a_run_leaves_the_drive_off_and_keeps_the_log(event, code, message, run, quanser, clock):
    driver = quanser()
    driver.on_read = lambda card: len(card.pendulum.history) > 700 and event(card, clock)
    outcome = run(f"record {RUN} --device qube-servo-2 --out log.csv --seconds 20")
    assert outcome.exit_code == code and message in outcome.stderr, outcome.stderr
    assert is_off(driver.cards[0]) and 300 < len(pd.read_csv("log.csv")) < 500


def test_one_late_tick_is_reported_and_ridden_out(run, quanser, clock):
    driver = quanser()
    driver.on_read = lambda card: len(card.pendulum.history) == 600 and clock.sleep(0.025)
    outcome = run(f"record {RUN} --device qube-servo-2 --out log.csv --seconds 5")
    assert outcome.exit_code == 0 and "2 ticks were late, by up to 15.0 ms" in outcome.stderr


def test_a_device_that_does_not_keep_time_is_read_once_a_period(clock):
    metronome, times = pacing.Metronome(0.01, paced=False), []
    for work in (0.001, 0.004, 0.025, 0.001, 0.001):
        metronome.wait()
        times.append((clock.now, metronome.check(driving=True)))
        clock.sleep(work)
    np.testing.assert_allclose(times, [(0.01, 0), (0.02, 0), (0.03, 0), (0.055, 1), (0.06, 0)], atol=2e-4)
    with pytest.raises(DeviceFault, match="cannot keep the period"):
        for _ in range(100):
            metronome.wait(), metronome.check(driving=True), clock.sleep(0.0171)


def test_a_stepper_of_ones_own_with_wrapped_angles_holds_and_is_brought_to_rest(run):
    reading = "(arm + 6) % math.tau, pendulum % math.tau"
    Path("mine.py").write_text(OWN.format(rig="stepper-200hz", reading=reading))
    assert run(f"record {SAMPLES / 'stepper-200hz.json'} --device mine:Mine --out log.csv --seconds 0.4").exit_code == 1
    assert run(f"record {SAMPLES / 'stepper-200hz.json'} --device mine.py:Mine --out 2.csv --seconds 5").exit_code == 0
    (moving,), (held,) = (sys.modules[name].Mine.made for name in ("mine", "_users_mine"))
    assert abs(moving.pendulum.state[2]) < 1e-3 < abs(moving.pendulum.history[-6][2]) and moving.closed
    assert math.cos(held.pendulum.state[1]) > 0.999


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ("arm, 0", "the pendulum's reading does not"),
        ("0, 0", "nothing moves|blocked"),
        ("arm", "must give the arm's and the pendulum's angles"),
        ("math.nan, 0", "never stood still"),
    ],
)
def test_a_wrong_device_is_named_and_nothing_is_recorded(reading, message, run):
    Path("mine.py").write_text(OWN.format(rig="qube-servo-2", reading=reading))
    outcome = run("record qube-servo-2 --device mine:Mine --out log.csv")
    (device,) = sys.modules["mine"].Mine.made
    assert outcome.exit_code == 1 and any(each in outcome.stderr for each in message.split("|"))
    assert device.closed and not device.command and not Path("log.csv").exists()


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("--device qube-servo-2", 2, "Quanser's SDK"),
        ("--device qube-servo-2 --port x", 2, "either --port"),
        ("qube-servo-2 --port x", 2, "leave out the run"),
        ("stepper-200hz --device qube-servo-2", 2, "takes up to 15 V"),
        ("qube-servo-2 --device qube", 2, "MODULE:CLASS"),
        ("qube-servo-2 --device absent:Mine", 2, "cannot load it"),
        ("qube-servo-2 --device pathlib:Path", 2, "it has no read()"),
        ("--device mine:Mine", 2, "needs to know its rig"),
        ("--device qube-servo-2 --target 1", 2, "no set-point"),
        ("srv02 --device qube-servo-3", 1, "does not move as a qube-servo-3"),
        (f"{SAMPLES.parents[1] / 'rigs/srv02-seed5.json'} --device qube-servo-3", 1, "On the qube-servo-3 it holds"),
        ("qube-servo-2 --device mine:Mine --card 1", 2, "identifier of a QUBE"),
        (f"{SAMPLES.parent / '1/default'} --device qube-servo-2", 1, "fails its verdict"),
    ],
)
def test_bad_input_moves_nothing(line, code, message, run):
    outcome = run(f"record {line} --out log.csv")
    assert outcome.exit_code == code and message in outcome.stderr and not Path("log.csv").exists()


@pytest.mark.slow
def test_four_commands_balance_a_qube_that_is_30_percent_off(run, quanser):
    driver = quanser(true_rig(rip_env.load_rig(), 3))
    for line in (
        "record --device qube-servo-2 --out log.csv",
        "identify log.csv --rig qube-servo-2 --out fitted.toml",
        "evolve --rig fitted.toml --out run",
        "record run --device qube-servo-2 --out balance.csv --seconds 10",
    ):
        assert run(line).exit_code == 0
    states = np.array(driver.cards[-1].pendulum.history)[-200:]
    assert np.abs(states[:, 0]).max() < 0.25 and np.cos(states[:, 1]).min() > math.cos(0.1)


@pytest.mark.parametrize("rig", ["qube-servo-2", "stepper-200hz"])
@pytest.mark.parametrize(
    ("reading", "found"),
    [("-arm, pendulum", ["motor", "pendulum"]), ("arm, -pendulum", ["pendulum"]), ("-arm, -pendulum", ["motor"])],
)
def test_the_self_test_finds_the_signs_and_the_arms_sensor_sets_the_direction(rig, reading, found, run):
    Path("mine.py").write_text(OWN.format(rig=rig, reading=reading))
    outcome = run(f"record {SAMPLES / rig}.json --device mine:Mine --out log.csv --seconds 9 --target 0.5")
    (device,) = sys.modules["mine"].Mine.made
    assert (
        outcome.exit_code == 0
        and [part for part in ("motor", "pendulum") if f"that the {part}" in outcome.stderr] == found
    )
    assert device.pendulum.history[-50][0] == pytest.approx(-0.5 if reading[0] == "-" else 0.5, abs=0.15)
    log = pd.read_csv("log.csv")[:100]
    assert np.corrcoef(log.command[:-3], np.diff(log.arm, 2)[1:])[0, 1] > 0.3


def test_a_run_gets_a_verdict_of_its_own_which_evaluate_repeats(run, quanser):
    driver = quanser()
    driver.identifier = "0@virtual"
    good = run(f"record {RUN} --device qube-servo-2 --card 0@virtual --out good.csv --seconds 5")
    again = run(f"evaluate {RUN} --log good.csv")
    assert good.exit_code == again.exit_code == 0 and "This run: held." in again.stdout and again.stdout in good.stdout
    log, figures = pd.read_csv("good.csv"), json.loads(run(f"evaluate {RUN} --log good.csv --json").stdout)
    assert figures["peak_arm"] == pytest.approx(log.arm.abs().max()) and 0.3 < figures["up_at"] < 2
    assert figures["rms_volts"] == pytest.approx(np.sqrt((log.command[-201:] ** 2).mean()), rel=0.01)
    edits = {
        "end stop": {"arm": log.arm.mask(log.time.between(0.5, 0.6), 2.38)},
        "from upright": {"pendulum": log.pendulum + 0.2 * (log.time > 4.5)},
        "from its target": {"arm": log.arm + 0.4},
        "shook": {"command": 4.0 * (-1) ** log.index},
    }
    for reason, edit in edits.items():
        log.assign(**edit).to_csv("bad.csv", index=False)
        outcome = run(f"evaluate {RUN} --log bad.csv")
        assert outcome.exit_code == 1 and reason in outcome.stdout


def test_a_run_that_ends_hanging_fails(run, quanser, make_rig):
    quanser(make_rig(pendulum={"damping": 1.5e-3}))
    outcome = run(f"record {RUN} --device qube-servo-2 --out log.csv --seconds 4")
    assert outcome.exit_code == 1 and "never up" in outcome.stdout and "NOT HELD" in outcome.stdout
