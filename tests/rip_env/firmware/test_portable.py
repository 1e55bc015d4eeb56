"""The portable board file on this computer, under UBSan, with the pendulum on its pins."""

import dataclasses
import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from desks import desk_for, drive_is_off, events, started
from processors import Host

import rip_env
from rip_env.desk.firmware.stream import Sample

SAMPLES = Path(__file__).parents[2] / "data/formats/2"
QUBE, STEPPER = (rip_env.Controller.load(SAMPLES / f"{rig}.json") for rig in ("qube-servo-2", "stepper-200hz"))
MULTIPLEXED = """arm = {sensor = "as5600", pins = [20, 21], channel = 1}
pendulum = {sensor = "as5600", pins = [20, 21], channel = 0}"""
TWO_BUSES = 'arm = {sensor = "as5600", pins = [2, 3]}\npendulum = {sensor = "as5600", pins = [4, 5]}'
pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="it needs a C++ compiler")


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("controller", "board", "pins", "flags"),
    [
        (QUBE, "arduino", "motor.pwm = [9, 10]", ()),
        (STEPPER, "arduino", MULTIPLEXED, ()),
        slow(QUBE, "pico", "motor.inverted = true", ()),
        slow(STEPPER, "pico", TWO_BUSES, ()),
        slow(QUBE, "esp32", "motor.pwm = [18, 19]", ["-DESP_ARDUINO_VERSION_MAJOR=2"]),
        slow(QUBE, "esp32", "motor.pwm = [18, 19]", ["-DESP_ARDUINO_VERSION_MAJOR=3"]),
        slow(STEPPER, "esp32", "", ["-DESP_ARDUINO_VERSION_MAJOR=2"]),
        slow(STEPPER, "esp32", 'arm.sensor = "steps"', ["-DESP_ARDUINO_VERSION_MAJOR=3"]),
        slow(QUBE, "stm32", 'motor.direction = ["PB12", "PB13"]', ()),
        slow(STEPPER, "stm32", 'pendulum = {sensor = "analog", pins = "PA7"}', ()),
        slow(QUBE, "teensy", "", ()),
        slow(STEPPER, "teensy", TWO_BUSES + "\nmotor.pulse = 30e-6", ()),
    ],
)
def test_it_swings_up_holds_and_stops(controller, board, pins, flags, tmp_path):
    desk = started(desk_for(tmp_path, controller, board, pins, processor=lambda at: Host(at, board, *flags)), 5)
    desk.send(b"target 0.5\n")
    desk.run(2.5, ping=True)
    assert np.cos(np.array(desk.history)[-2000:, 1]).min() > 0.99 and desk.state[0] == pytest.approx(0.5, abs=0.15)
    assert not events(desk, "late") and not desk.decoder.damaged
    assert list(desk.wires.filters) == [3 * ("as5600" in pins)] * 2
    assert desk.wires.shortest_pulse >= 1e6 * desk.pins.motor.pulse
    desk.send(b"stop\n")
    assert drive_is_off(desk) and events(desk, "stopped") == ["by the host"]


def test_a_bridge_with_two_inputs_brakes_between_pulses_and_held_pins_stay(tmp_path):
    desk = started(desk_for(tmp_path, "qube-servo-2", "arduino", "motor.pwm = [9, 10]\nhigh = [4, 5]\nlow = 6"), 3)
    volts = desk.messages[-2].command / 1000
    assert max(desk.duty(9), desk.duty(10)) == 1 and 10 * (desk.duty(9) - desk.duty(10)) == pytest.approx(
        volts, abs=0.03
    )
    assert [desk.duty(pin) for pin in (4, 5, 6)] == [1, 1, 0] and volts


@pytest.mark.parametrize(("stated", "pins", "kept"), [(0.004, "", 4), (0.0135, "", 10), (0.02, "lag = 0.015", 5)])
def test_a_command_comes_after_the_delay_that_was_judged(stated, pins, kept, tmp_path, make_rig, monkeypatch):
    monkeypatch.setattr("rip_env.evaluation.verdict.Verdict.passes", True)
    late = dataclasses.replace(QUBE, rig=make_rig(hardware={"delay": stated}))
    desk = started(desk_for(tmp_path, late, "pico", pins), 2)
    while not (
        desk.run(0.001, ping=True)
        and isinstance(desk.messages[-1], Sample)
        and abs(desk.messages[-1].command / 1000 - desk.history[-1][4]) > 0.3
    ):
        assert desk.time < 10
    volts = desk.messages[-1].command / 1000
    desk.run(0.012)
    assert np.isclose(np.array(desk.history)[-12:, 4], volts, atol=0.05).argmax() in (kept - 1, kept)


def test_a_geared_magnetic_sensor_keeps_the_rigs_counts(tmp_path):
    rig = rip_env.load_rig(SAMPLES.parents[1] / "rigs/geared-as5600.toml")
    desk = started(desk_for(tmp_path, rig, "pico", TWO_BUSES), 6)
    assert events(desk, "rig")[0].split()[4:6] == ["16384", "4096"] and not events(desk, "fault")
    assert np.ptp([each.arm for each in desk.messages if isinstance(each, Sample)]) > 1000
    assert desk.messages[-1].arm / 16384 * math.tau == pytest.approx(desk.state[0], abs=0.05)


def test_a_noisy_analog_sensor_comes_to_rest_and_passes_the_self_test(tmp_path, make_rig):
    rig = make_rig(hardware={"pendulum_counts": 4096, "angle_noise": 0.003})
    desk = started(desk_for(tmp_path, rig, "stm32", 'pendulum = {sensor = "analog", pins = "PA7"}'), 5)
    assert isinstance(desk.messages[-1], Sample) and not events(desk, "fault")


def test_hooks_drive_the_motor_and_read_a_joint_and_are_never_written_over(tmp_path):
    pins = 'motor.hook = true\narm.sensor = "hook"'
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk/hooks.h").write_text(HOOKS)
    desk = desk_for(tmp_path, QUBE, "teensy", pins)
    desk.wires.pins[:2], desk.wires.pins[7:9], desk.wires.kinds[0] = [22, 23], [0, 1], 1
    desk.pins = dataclasses.replace(desk.pins, motor=dataclasses.replace(desk.pins.motor, pwm=("22", "23")))
    started(desk, 5)
    assert math.cos(desk.state[1]) > 0.999 and (tmp_path / "desk/hooks.h").read_text() == HOOKS
    desk.send(b"stop\n")
    assert drive_is_off(desk)


HOOKS = """
static int32_t mine;
static float wanted, on;
static void edge() {
    static int last;
    const int phase = 2 * digitalRead(1) + (digitalRead(0) ^ digitalRead(1));
    mine += (phase - last + 5) % 4 - 1, last = phase;
}
static void hook_setup() {
    attachInterrupt(0, edge, CHANGE), attachInterrupt(1, edge, CHANGE), pinMode(22, OUTPUT), pinMode(23, OUTPUT);
}
static void hook_poll() {
    analogWrite(22, on * (255 + 25.5f * fminf(wanted, 0))), analogWrite(23, on * (255 - 25.5f * fmaxf(wanted, 0)));
}
static void hook_drive(float value) { wanted = value, on = 1; }
static void hook_release() { on = 0; }
static bool hook_read(uint8_t, int32_t &counts) { return counts = mine, true; }
"""


def test_an_lqr_waits_until_the_pendulum_is_lifted_and_then_holds_it(tmp_path):
    desk = started(desk_for(tmp_path, rip_env.LQR(), "pico"), 4)
    assert isinstance(desk.messages[-1], Sample) and not np.array(desk.history)[-1000:, 4].any()
    for angle in np.linspace(desk.state[1], 0.2, 1500):
        desk.state[1:] = angle, 0, 0
        desk.run(0.001, ping=True)
    desk.run(2, ping=True)
    assert math.cos(desk.state[1]) > 0.999 and not events(desk, "fault")


def test_a_pendulum_that_stands_at_power_up_is_not_taken_for_a_reversed_sensor(tmp_path, make_rig):
    stuck = make_rig(pendulum={"friction": 2e-5})
    desk = started(desk_for(tmp_path, "qube-servo-2", "pico", truth=stuck, swing=-math.pi), 2)
    assert "it must hang" in events(desk, "fault")[0] and drive_is_off(desk)
    assert not any(isinstance(each, Sample) for each in desk.messages)


@pytest.mark.slow
def test_the_energy_swing_up_runs_as_firmware(tmp_path):
    desk = started(desk_for(tmp_path, rip_env.EnergySwingUp(uncertainty="typical"), "esp32"), 7)
    assert np.cos(np.array(desk.history)[-2000:, 1]).min() > 0.995 and not events(desk, "fault")


@pytest.mark.parametrize("signs", [(-1, 1, 1), slow((1, -1, 1)), slow((1, 1, -1)), slow((-1, -1, -1))])
@pytest.mark.parametrize(("controller", "pins"), [(QUBE, ""), (STEPPER, ""), slow(STEPPER, 'arm.sensor = "steps"')])
def test_the_self_test_finds_the_signs_and_uses_them(controller, pins, signs, tmp_path):
    desk = started(desk_for(tmp_path, controller, "teensy", pins, signs=signs), 6)
    assert np.cos(np.array(desk.history)[-1000:, 1]).min() > 0.99 and not events(desk, "fault")
    arm = signs[0] if pins else signs[1]  # counted steps follow the motor
    assert len(events(desk, "found")) == (signs[0] != arm) + (signs[2] != arm)


def test_after_a_fault_the_board_brakes_and_then_lets_go(tmp_path):
    desk = started(desk_for(tmp_path, QUBE, "teensy"), 1.5)
    while abs(desk.state[2]) < 8:
        assert desk.time < 6
        desk.run(0.001, ping=True)
    desk.frozen[1] = True
    desk.run(4, ping=True)
    assert events(desk, "braking") and events(desk, "fault") and drive_is_off(desk) and not desk.duty(7)
    assert np.abs(np.array(desk.history)[:, 0]).max() < 2.39


@pytest.mark.parametrize("flag", ["ESP32C3", "ESP32 -DBOARD_HAS_PSRAM", "ESP32H2"])
def test_an_esp32_whose_memory_has_the_pins_does_not_compile(flag, tmp_path, capfd):
    flags = f"-DESP_ARDUINO_VERSION_MAJOR=3 -DCONFIG_IDF_TARGET_{flag}".split()
    with pytest.raises(subprocess.CalledProcessError):
        desk_for(tmp_path, "qube-servo-2", "esp32", processor=lambda at: Host(at, "esp32", *flags))
    assert "memory" in capfd.readouterr().err
