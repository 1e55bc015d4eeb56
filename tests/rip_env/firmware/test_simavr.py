"""The compiled firmware in simavr, with the pendulum on its pins."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from avr_step import run_on_avr, steps_on_avr, swing_up
from desk import ROTOR, Desk
from desks import desk_for, drive_is_off, events, started
from exported import Twin
from five_commands import five_commands, true_rig
from processors import Avr, build, sizes
from random_controllers import random_controller
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.desk.firmware.boards import BOARDS
from rip_env.desk.firmware.project import write_project
from rip_env.desk.firmware.stream import Sample
from rip_env.export.program import Footprint

SAMPLES = Path(__file__).parents[2] / "data/formats/2"
QUBE, STEPPER = (rip_env.Controller.load(SAMPLES / f"{rig}.json") for rig in ("qube-servo-2", "stepper-200hz"))
MAGNETS = 'arm = {sensor = "as5600", pins = ["A4", "A5"]}\npendulum = {sensor = "as5600", pins = [4, 5]}'
MULTIPLEXED = MAGNETS.replace("[4, 5]", '["A4", "A5"], channel = 0').replace('"A5"]}', '"A5"], channel = 5}')
ARITHMETIC = """
#include <avr/io.h>
#include "controller.h"
static const float rows[] PROGMEM = {%s};
int main() {
    UCSR0B = _BV(TXEN0);
    for (const float *at = rows;; at += 3) {
        float out[4] = {rip_add(pgm_read_float(at), pgm_read_float(at + 1), pgm_read_float(at + 2))};
        out[1] = rip_sin(rip_clip(pgm_read_float(at + 1), 3.1415927f));
        out[2] = rip_cos(rip_clip(pgm_read_float(at + 1), 3.1415927f));
        out[3] = rip_tanh(pgm_read_float(at + 2));
        for (unsigned i = 0; i < sizeof out; i++) {
            while (!(UCSR0A & _BV(UDRE0))) {}
            UDR0 = ((const uint8_t *)out)[i];
        }
    }
}
"""
pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("controller", "board", "pins"),
    [
        (QUBE, "uno", ""),
        (QUBE, "mega", "motor.direction = [22, 42]\nmotor.full_scale = 12"),
        (QUBE, "mega", "motor.pwm = [12, 11]\narm.pins = [20, 21]\npendulum.pins = [50, 51]"),
        (STEPPER, "uno", MAGNETS),
        (STEPPER, "uno", ""),
        (STEPPER, "mega", 'arm.sensor = "steps"'),
        (STEPPER, "nano", MULTIPLEXED),
    ],
)
def test_it_swings_up_takes_a_set_point_and_stops_when_the_host_goes_silent(controller, board, pins, tmp_path):
    desk = started(desk_for(tmp_path, controller, board, pins), 5)
    desk.send(b"target 40\nTarget 0.5\r\n")
    desk.run(3, ping=True)
    assert math.cos(desk.state[1]) > 0.999 and desk.state[0] == pytest.approx(0.5, abs=0.15)
    assert len(events(desk, "ignored")) == 1 and not events(desk, "late") and not desk.decoder.damaged
    assert board != "uno" or (sizes(desk.processor.elf)[0] < 27_000 and desk.processor.library.board_free_ram() > 500)
    desk.run(1.1)
    assert events(desk, "fault") == ["the host went silent"] and drive_is_off(desk)


@pytest.mark.parametrize(
    ("signs", "frozen", "cause"),
    [
        ((1, 1, 1), (1, 0), "the arm's reading"),
        ((1, 1, 1), (0, 1), "the pendulum's reading"),
        ((0, 1, 1), (0, 0), "nothing moves|the arm is blocked"),
    ],
)
@pytest.mark.parametrize("rig", ["qube-servo-2", "stepper-200hz"])
def test_the_self_test_names_what_is_miswired_and_refuses_to_start(rig, signs, frozen, cause, tmp_path):
    desk = desk_for(tmp_path, rig, signs=signs)
    desk.frozen[:] = frozen
    started(desk, 1)
    assert re.search(cause, events(desk, "fault")[0]) and drive_is_off(desk) and abs(desk.state[0]) < 0.6
    assert not any(isinstance(each, Sample) for each in desk.messages)


@pytest.mark.parametrize(
    ("rig", "pins", "signs"),
    [
        ("stepper-200hz", "motor.reversed = true\narm.reversed = true", (-1, -1, 1)),
        ("geared-50hz", "motor.reversed = true\npendulum.reversed = true", (-1, 1, -1)),
        ("current-200hz", "motor = {direction = [], duty = [0.1, 0.9], frequency = 4000, full_scale = 2}", (1, 1, 1)),
        ("srv02-geared", "", (-1, 1, -1)),
    ],
)
def test_the_loggers_log_gives_identify_the_true_rig(rig, pins, signs, tmp_path):
    (tmp_path / "pins.toml").write_text(pins)
    start, log = rip_env.load_rig(rig), tmp_path / "log.csv"
    write_project(start, "uno", tmp_path / "desk", tmp_path / "pins.toml")
    desk = Desk(tmp_path / "desk", "uno", truth := true_rig(start, 1), signs)
    with desk.port() as port:
        outcome = CliRunner().invoke(app, ["record", "--port", port, "--out", str(log), "--seconds", "12"])
    assert outcome.exit_code == 0 and drive_is_off(desk), outcome.stderr
    assert pd.read_csv(log).arm.abs().max() < 0.75 * (start.hardware.arm_limit or 3)
    fitted = rip_env.identify(log, start).rig
    np.testing.assert_allclose(rip_env.linearize(fitted)[1], rip_env.linearize(truth)[1], rtol=0.05)
    rotor_lag = 1.6 / ROTOR * (start.motor.kind == "stepper")
    assert fitted.hardware.delay == pytest.approx(start.period + rotor_lag, abs=1.5e-3)


def test_the_zero_is_taken_from_a_still_pendulum_and_the_button_needs_no_host(tmp_path):
    desk = desk_for(tmp_path, QUBE, swing=0.05)
    for pressed in (False, True, False):
        desk.wires.button = pressed
        desk.run(0.1)
    while not events(desk, "testing"):
        assert desk.time < 20 and not desk.history[-1][4]
        desk.run(0.01)
    assert desk.time > 3
    desk.run(6)
    hanging = round((desk.state[1] - math.pi) / math.tau * 2048)
    assert math.cos(desk.state[1]) > 0.999 and desk.messages[-1].pendulum == pytest.approx(hanging, abs=3)
    desk.wires.button = True
    assert drive_is_off(desk) and events(desk, "stopped") == ["by the button"]


def test_a_sensor_that_falls_silent_stops_the_stepper_gently(tmp_path):
    desk = started(desk_for(tmp_path, STEPPER, pins=MAGNETS), 2.5)
    desk.wires.silent[1] = True
    desk.run(0.4, ping=True)
    speeds = np.diff(np.array(desk.history)[-400::20, 0]) / 0.02
    assert "impossible" in events(desk, "fault")[0] and np.abs(np.diff(speeds)).max() < 1.3 * 78.5 * 0.02
    assert drive_is_off(desk) and "no reading" in events(desk, "waiting")[-1]


@pytest.mark.parametrize(("delay", "reported"), [("delay(14)", True), ("delay(500)", False)])
def test_missed_deadlines_are_reported_and_a_hang_cuts_the_drive(delay, reported, tmp_path):
    edit = "    age++;", f"    if (++age > 20 && phase == RUNNING) {delay};"
    desk = started(desk_for(tmp_path, QUBE, edit=edit), 3)
    assert drive_is_off(desk) and bool(events(desk, "late")) == bool(events(desk, "fault")) == reported


def test_it_does_not_compile_for_another_board(tmp_path):
    write_project(QUBE, "mega", tmp_path / "desk")
    with pytest.raises(RuntimeError, match="These pins are for an Arduino Mega"):
        build(tmp_path / "desk", "uno")


@pytest.mark.parametrize(("board", "variant"), [("uno", "standard"), ("mega", "mega")])
def test_the_pins_are_those_of_the_arduino_core(board, variant):
    text = Path(f"/usr/share/arduino/hardware/arduino/avr/variants/{variant}/pins_arduino.h").read_text()
    ports, masks = (
        re.sub(r"//.*|/\*.*?\*/", "", text.split(f"digital_pin_to_{name}_PGM[]")[1].split("}")[0])
        for name in ("port", "bit_mask")
    )
    theirs = zip(re.findall(r"P([A-L])", ports), map(int, re.findall(r"\d", masks)), strict=True)
    assert [pin[:2] for pin in BOARDS[board].avr.values()] == list(theirs)


def test_the_header_gives_the_same_commands_on_an_avr_in_about_the_estimated_cycles(tmp_path):
    angles, twin = swing_up(QUBE), Twin(QUBE, tmp_path)
    cycles, commands, _ = steps_on_avr(QUBE, angles, tmp_path)[0].T
    assert commands == pytest.approx([twin.guard(*row, twin.step(*row)) for row in angles.tolist()], abs=0.01)
    assert cycles.max() / 16e6 == pytest.approx(Footprint.of(QUBE).seconds, rel=0.15)


@pytest.mark.parametrize("rig", ["qube-servo-2", "stepper-200hz"])
def test_the_five_commands_balance_a_rig_that_is_30_percent_off(rig, tmp_path):
    states = five_commands(tmp_path, rig, seed=2)
    assert np.abs(states[:, 0]).max() < 0.25 and np.cos(states[:, 1]).min() > math.cos(0.1)


@pytest.mark.parametrize(("controller", "pins"), [(QUBE, "motor.pwm = 11"), (STEPPER, "")])
def test_the_board_for_any_arduino_runs_on_the_avr_core(controller, pins, tmp_path):
    pins += "\npendulum.pins = [18, 19]"
    desk = desk_for(tmp_path, controller, "arduino", pins, processor=lambda folder: Avr(build(folder, "mega"), "mega"))
    started(desk, 5)
    assert np.cos(np.array(desk.history)[-1000:, 1]).min() > 0.995 and not events(desk, "fault")
    desk.send(b"stop\n")
    assert drive_is_off(desk) and events(desk, "stopped") == ["by the host"]


def test_a_pin_without_an_interrupt_is_named_by_the_board_itself(tmp_path):
    desk = desk_for(tmp_path, "qube-servo-2", "arduino", processor=lambda folder: Avr(build(folder, "uno"), "uno"))
    started(desk, 0.5)
    assert "no interrupt" in events(desk, "fault")[0] and not events(desk, "testing")


@pytest.mark.parametrize("edges", [200, 350])  # a millisecond; the second leaves the loop no time at all
def test_a_storm_of_edges_cannot_leave_the_drive_on(edges, tmp_path):
    desk = started(desk_for(tmp_path, "qube-servo-2", "mega"), 3)
    assert desk.history[-1][4]
    desk.frozen[:] = True
    for _ in range(300):
        desk.goals += edges
        desk.run(0.001)
    assert not np.array(desk.history)[-100:, 4].any() and not desk.duty(7)


def test_an_analog_sensor_and_long_pulses_on_a_nano(tmp_path, make_rig):
    rig = make_rig("stepper-200hz", motor={"max_speed": 20}, hardware={"encoder_counts": None, "pendulum_counts": 1024})
    pins = 'motor.pulse = 30e-6\npendulum = {sensor = "analog", pins = "A7"}'
    desk = started(desk_for(tmp_path, rig, "nano", pins), 4)
    last = desk.messages[-1]
    assert desk.wires.shortest_pulse >= 30 and abs(last.arm - desk.wires.steps) < 10 and not events(desk, "fault")
    assert last.pendulum == pytest.approx((desk.state[1] - math.pi) / math.tau * 1024, abs=10)


def test_the_avrs_own_arithmetic_is_numpys(tmp_path):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 3)) * 10.0 ** rng.integers(-4, 4, (1500, 3)) * (rng.random((1500, 3)) > 0.05)
    rows[:100, 0] = -rows[:100, 1] * rows[:100, 2] * (1 + 10.0 ** rng.integers(-9, 0, 100))  # they nearly cancel
    rows[100:110] *= 1e-25
    rows[110:115, 1] = [0, np.pi / 2, np.pi, -np.pi, -np.pi / 2]
    total, weight, value = np.float32(rows).astype(float).T
    rip_env.export_c(random_controller(0), tmp_path / "controller.h", force=True)
    program = ARITHMETIC % ",".join(f"{each:.9e}" for each in np.float32(rows).ravel())
    added, sine, cosine, tanh = run_on_avr(program, tmp_path, 4 * len(rows)).reshape(-1, 4).T
    assert (np.abs(added - (total + weight * value)) <= 2e-6 * (np.abs(total) + np.abs(weight * value)) + 1e-37).all()
    angle = np.clip(weight, -np.pi, np.pi)
    np.testing.assert_allclose([sine, cosine], [np.sin(angle), np.cos(angle)], atol=3e-5)
    np.testing.assert_allclose(tanh, np.tanh(value), atol=1e-4)
