import configparser
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from rip_env.cli import app

RUN = Path(__file__).parents[2] / "data/formats/2/qube-servo-2.json"


def firmware(folder, subject="qube-servo-2", board="uno", pins=None, name="desk"):
    if pins is not None:
        (folder / "mine.toml").write_text(pins)
    config = ["--config", str(folder / "mine.toml")] * (pins is not None)
    return CliRunner().invoke(app, ["firmware", str(subject), "--board", board, "--out", str(folder / name), *config])


def test_a_rig_gives_the_logger_and_a_run_the_controller(tmp_path):
    for subject, has_controller in (("qube-servo-2", False), (RUN, True)):
        assert firmware(tmp_path, subject, "Mega").exit_code == 0
        assert ("rip_controller_step" in (tmp_path / "desk/supervisor.h").read_text()) == has_controller
    (settings := configparser.ConfigParser()).read(tmp_path / "desk/platformio.ini")
    assert settings["env:megaatmega2560"]["framework"] == "arduino" and (tmp_path / "desk/desk.ino").exists()


def test_pins_may_be_typed_in_any_way_and_the_folder_remembers_them(tmp_path):
    typed = 'Button = []\n[Motor]\nPWM = ["D10", "9"]\nreversed = true\n[arm]\nsensor = "AS5600"\npins = ["a4", "A5"]'
    assert firmware(tmp_path, pins=typed).exit_code == 0
    board, pins = ((tmp_path / "desk" / name).read_text() for name in ("board.cpp", "pins.toml"))
    assert tomllib.loads(pins)["motor"] | {"pwm": [10, 9], "direction": []} == tomllib.loads(pins)["motor"]
    (tmp_path / "desk/pins.toml").write_text(edited := pins + "# my note\n")
    assert firmware(tmp_path).exit_code == 0
    assert [(tmp_path / "desk" / name).read_text() for name in ("board.cpp", "pins.toml")] == [board, edited]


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
        ("qube-servo-2", "teensy", "", "choose from uno, mega"),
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
        ("qube-servo-2", "encoder_counts", "period = 0.001\nencoder_counts", "hardware.period"),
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
