import configparser
import dataclasses
import shutil
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

import rip_env
from neuro.io.outputs import write_derived
from rip_env.cli import app

RUN = Path(__file__).parents[2] / "data/formats/2/qube-servo-2.json"
RIGS, JOINTS = Path(__file__).parents[2] / "data/rigs", ("arm", "pendulum")


def firmware(folder, subject="qube-servo-2", board="uno", pins=None, name="desk"):
    if pins is not None:
        (folder / "mine.toml").write_text(pins)
    config = ["--config", str(folder / "mine.toml")] * (pins is not None)
    return CliRunner().invoke(app, ["firmware", str(subject), "--board", board, "--out", str(folder / name), *config])


def test_a_rig_gives_the_logger_and_a_run_the_controller(tmp_path):
    for subject, has_controller in (("qube-servo-2", False), (RUN, True)):
        assert firmware(tmp_path, subject, "Mega").exit_code == 0
        assert ("rip_controller_step" in (tmp_path / "desk/rip_supervisor.h").read_text()) == has_controller
    (settings := configparser.ConfigParser()).read(tmp_path / "desk/platformio.ini")
    assert settings["env:megaatmega2560"]["framework"] == "arduino" and (tmp_path / "desk/desk.ino").exists()


def test_pins_may_be_typed_in_any_way_and_the_folder_remembers_them(tmp_path):
    typed = 'Button = []\n[Motor]\nPWM = ["D10", "9"]\nreversed = true\n'
    typed += '[arm]\nsensor = "AS5600"\ngear = 0.5\npins = ["a4", "A5"]'
    assert firmware(tmp_path, pins=typed).exit_code == 0
    board, pins = ((tmp_path / "desk" / name).read_text() for name in ("rip_board.cpp", "pins.toml"))
    assert tomllib.loads(pins)["motor"] | {"pwm": [10, 9], "direction": []} == tomllib.loads(pins)["motor"]
    (tmp_path / "desk/pins.toml").write_text(edited := pins + "# my note\n")
    assert firmware(tmp_path).exit_code == 0
    assert [(tmp_path / "desk" / name).read_text() for name in ("rip_board.cpp", "pins.toml")] == [board, edited]


@pytest.mark.parametrize(
    ("rig", "board", "pins", "message"),
    [
        ("qube-servo-2", "uno", "pendulum.pins = [18, 19]", "no pin of an Arduino Uno"),
        ("qube-servo-2", "mega", "pendulum.pins = [4, 5]", "no interrupt"),
        ("qube-servo-2", "uno", "motor.pwm = 6", "use 9 or 10"),
        ("qube-servo-2", "uno", "motor.direction = 1", "serial port"),
        ("qube-servo-2", "uno", "motor.enable = 13", "bootloader"),
        ("qube-servo-2", "uno", "arm.pins = [2, 8]", "pin 8 is in both"),
        ("qube-servo-2", "uno", "arm.pins = 2", "two pins"),
        ("qube-servo-2", "uno", "arm = 2", "table"),
        ("qube-servo-2", "uno", "motor.step = 4", "does not belong"),
        ("qube-servo-2", "uno", "motor.full_scale = 6", "motor.max_voltage"),
        ("qube-servo-2", "uno", "motor.revresed = true", "did you mean 'reversed'"),
        ("qube-servo-2", "uno", 'arm.sensor = "steps"', "only for a stepper"),
        ("current-200hz", "uno", "motor.direction = []\nmotor.enable = []", "full reverse"),
        ("stepper-200hz", "uno", "motor.pwm = 9", "does not belong"),
        ("qube-servo-2", "due", "", "choose from uno, nano, mega"),
        ("qube-servo-2", "stm32", 'arm.pins = ["PA0", "PB6"]\nmotor.pwm = "PB7"', "share an interrupt"),
        ("qube-servo-2", "stm32", 'motor.pwm = "PA5"', "no fine PWM"),
        ("qube-servo-2", "stm32", 'motor.pwm = "PA9"', "serial port"),
        ("qube-servo-2", "stm32", 'motor.enable = "pa2"', "serial port"),
        ("qube-servo-2", "esp32", "button = 35", "no pull-up"),
        ("lqr", "uno", "", "--rig"),
        ("energy-swing-up", "uno", "", "--rig"),
        ("qube-servo-2", "pico", "motor.enable = 25", "no pin of a Raspberry Pi Pico"),
        ("qube-servo-2", "pico", 'pendulum = {sensor = "analog", pins = 5}', "use 26, 27 or 28"),
        ("qube-servo-2", "uno", 'arm = {sensor = "as5600", pins = [4, 5]}', "set arm.gear = 0.5"),
        ("stepper-200hz", "uno", 'pendulum = {sensor = "analog", pins = "A1"}', "analog sensor has 1,024"),
        ("stepper-200hz", "uno", "arm.gear = 2", "part of the rig's counts"),
        ("stepper-200hz", "uno", "arm.channel = 2", "behind a multiplexer"),
        ("stepper-200hz", "uno", "motor.pulse = 1e-4", "pulses of 100 µs"),
        ("stepper-200hz", "uno", "motor.pulse = 30", "pulse"),
        (
            "stepper-200hz",
            "uno",
            "\n".join(f"{j} = {{sensor = 'as5600', pins = [4, 5]}}" for j in JOINTS),
            "one address",
        ),
        ("qube-servo-2", "uno", "motor = {hook = true, pwm = 9}", "leave out motor.pwm"),
        ("qube-servo-2", "uno", "high = [9]", "pin 9 is in both"),
        (RIGS / "nano-encoder-counts.toml", "nano", (RIGS / "nano-pins.toml").read_text(), 'sensor = "steps"'),
        (RIGS / "heavy-stepper.toml", "uno", "", "motor.max_torque"),
        ("qube", "uno", "", "no such rig"),
    ],
)
def test_what_cannot_work_is_refused_and_nothing_is_written(rig, board, pins, message, tmp_path):
    outcome = firmware(tmp_path, rig, board, pins)
    assert outcome.exit_code == 2 and message in outcome.stderr and not (tmp_path / "desk").exists()


@pytest.mark.parametrize(
    ("rig", "old", "new", "message"),
    [
        ("qube-servo-2", "encoder_counts = 2048", "", "hardware.arm_counts"),
        ("qube-servo-2", "encoder_counts", "period = 0.0015\nencoder_counts", "for an evolved controller"),
        ("stepper-200hz", "steps = 1600", "steps = 25600", "microsteps"),
    ],
)
def test_a_rig_that_the_board_cannot_serve_is_refused(rig, old, new, message, tmp_path):
    text = (Path(__file__).parents[3] / f"rip_env/physics/rigs/{rig}.toml").read_text()
    (tmp_path / "rig.toml").write_text(text.replace(old, new))
    outcome = firmware(tmp_path, tmp_path / "rig.toml")
    assert outcome.exit_code == 2 and message in outcome.stderr


def test_somebody_elses_sketch_is_kept_and_a_name_that_the_ide_refuses_is_refused(tmp_path):
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk/desk.ino").write_text("mine")
    assert firmware(tmp_path).exit_code == firmware(tmp_path, name="my desk").exit_code == 2
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


@pytest.mark.parametrize(
    ("hardware", "message"),
    [
        ({"delay_steps": 2}, "lag = 0.0100"),
        ({"delay": 0.03}, "lag = 0.0200"),
        ({"delay": 0, "period": 0.004}, "a step takes"),
    ],
)
def test_a_delay_that_the_firmware_cannot_have_is_refused(hardware, message, tmp_path, make_rig):
    dataclasses.replace(rip_env.Controller.load(RUN), rig=make_rig(hardware=hardware)).save(tmp_path / "c.json")
    outcome = firmware(tmp_path, tmp_path / "c.json")
    assert outcome.exit_code == 2 and message in outcome.stderr


def test_a_sensor_that_would_outrun_the_period_is_refused(tmp_path):
    text = (RIGS / "geared-as5600.toml").read_text()
    pins = (RIGS / "geared-as5600-pins.toml").read_text()
    for counts, message in ((80 * 4096, "Shorten hardware.period"), (10_000, "arm.gear = 2.4414")):
        (tmp_path / "rig.toml").write_text(text.replace("16384", str(counts)))
        assert message in firmware(tmp_path, tmp_path / "rig.toml", pins=pins).stderr
    printed = firmware(tmp_path, RIGS / "geared-as5600.toml", pins=pins).stdout
    assert "AS5600: DIR" in printed and "3.3 V" in printed


def test_every_key_comes_back_from_the_folders_own_file(tmp_path):
    typed = """high = ["GP6", "gpio7"]\nlow = 12\nlag = 0.001\nmultiplexer = 0x72\nmotor.pulse = 2e-5
    arm = {sensor = "as5600", pins = [20, 21], channel = 3, gear = 1}
    pendulum = {sensor = "analog", pins = "A1", reversed = true}"""
    assert firmware(tmp_path, "stepper-200hz", "pico", typed).exit_code == 0
    first = {path.name: path.read_text() for path in (tmp_path / "desk").iterdir()}
    assert firmware(tmp_path, "stepper-200hz", "pico").exit_code == 0
    assert first == {path.name: path.read_text() for path in (tmp_path / "desk").iterdir()}
    assert "select(0x72, 3)" in first["rip_board.cpp"] and "analogRead(27)" in first["rip_board.cpp"]


def test_the_users_files_are_kept_and_a_copied_folder_has_one_sketch(tmp_path):
    firmware(tmp_path, board="esp32")
    for name in ("hooks.h", "platformio.ini"):
        with (tmp_path / "desk" / name).open("a") as file:
            file.write("mine")
    copy = shutil.copytree(tmp_path / "desk", tmp_path / "copy")
    assert firmware(tmp_path, RUN, "esp32", name="copy").exit_code == 0
    assert [path.name for path in copy.glob("*.ino")] == ["copy.ino"]
    assert all((copy / name).read_text().endswith("mine") for name in ("hooks.h", "platformio.ini"))


def test_it_names_its_rig_and_its_supply_and_clears_the_sources_of_another_release(tmp_path):
    write_derived(tmp_path / "desk/board.h", "// All that depends on the board, written by rip-neuro.", False)
    (tmp_path / "desk/mine.h").write_text("mine")
    outcome = firmware(tmp_path)
    assert "for rig qube-servo-2" in outcome.stderr and "supply must be 10 V" in " ".join(outcome.stdout.split())
    headers = {path.name for path in (tmp_path / "desk").glob("*.h") if not path.name.startswith("rip_")}
    assert headers == {"controller.h", "hooks.h", "mine.h"}
