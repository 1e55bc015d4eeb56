"""Public builds, each as a pins file. Where `own` is false, the parts are the build's and the pins are our choice."""

from typing import NamedTuple

import pytest
from desks import desk_for, events, started
from processors import Host

from rip_env.desk.firmware.boards import BOARDS
from rip_env.desk.firmware.project import write_project
from rip_env.desk.firmware.stream import Sample


class Build(NamedTuple):
    board: str
    rig: str
    hardware: dict
    own: bool
    pins: str


def magnets(arm, pendulum, more=("", "")):
    lines = zip(("arm", "pendulum"), (arm, pendulum), more, strict=True)
    return "".join(f'{name} = {{sensor = "as5600", pins = {pins}{rest}}}\n' for name, pins, rest in lines if pins)


STEPS, STEPPER, DC = 'arm.sensor = "steps"\n', "stepper-200hz", "qube-servo-2"
BUILDS = {
    "crasni/rotary-inverted-pendulum": Build(
        "nano", STEPPER, {"period": 0.02}, True,
        STEPS + magnets(None, ["A4", "A5"]) + "motor = {step = 9, direction = 2, enable = 5}",
    ),
    "jensen-benard/rotary-inverted-pendulum": Build(
        "uno", STEPPER, {}, True, STEPS + "pendulum.pins = [2, 3]\nmotor = {step = 6, direction = 7, enable = 8}"
    ),
    "ebrahimabdelghfar/Rotary-Inverted-Pendulum": Build("uno", DC, {}, False, "motor = {pwm = [9, 10], enable = 7}"),
    "Piyushiitk24/Rotary-Inverted-Pendulum": Build(
        "mega", STEPPER, {}, True,
        magnets([20, 21], [20, 21], (", channel = 1", ", channel = 0"))
        + "motor = {step = 11, direction = 6, enable = 7}",
    ),
    "TheAstrophile-KingK/Rotary_Inverted_Pendulum": Build(
        "mega", STEPPER, {}, True,
        STEPS + "high = [8, 9]\npendulum.pins = [18, 19]\nmotor = {step = 5, direction = 6, enable = []}",
    ),
    "joseandersons/pendulo-furuta-tcc": Build(
        "esp32", STEPPER, {"period": 0.002}, False, magnets([32, 33], [25, 26])
    ),
    "AlisonTristao/furuta_pendulum_with_chronos": Build(
        "esp32", STEPPER, {"period": 0.02}, False, STEPS + magnets(None, [8, 9])
    ),
    "iiNova17/Furuta-Pendulum": Build(
        "esp32", "geared-50hz", {"pendulum_counts": 4096}, False, magnets(None, [8, 9]) + "motor.direction = [5, 6]"
    ),
    "UFMG's FURUTA-Kit": Build("esp32", DC, {}, False, "motor.inverted = true"),
    "Samarth030312/enr312-rotary-inverted-pendulum": Build("stm32", STEPPER, {"period": 0.002}, False, STEPS),
    "Nocudo/Pendulo-Furuta-Control-Digital": Build(
        "stm32", "srv02", {"period": 0.001, "arm_counts": 80 * 4096}, False,
        magnets(["PB9", "PB8"], ["PC9", "PA8"]) + 'motor.pwm = ["PB6", "PB7"]',
    ),
    "cctsao1008/rotary-inverted-pendulum": Build(
        "stm32", DC, {"period": 0.001, "pendulum_counts": 4274, "angle_noise": 0.001}, True,
        'button = "PA5"\npendulum = {sensor = "analog", pins = "PA7"}\narm.pins = ["PA0", "PA1"]\n'
        'motor = {pwm = "PB1", direction = ["PB13", "PB12"], enable = []}',
    ),
    "t-lefort/FurutaPendulum": Build(
        "teensy", "current-200hz", {"period": 0.001, "arm_counts": 4000, "pendulum_counts": 4000}, True,
        "arm.pins = [0, 1]\npendulum.pins = [2, 3]\nmotor = {hook = true, enable = 5}",
    ),
    "Armandpl/furuta": Build(
        "arduino", "geared-50hz", {}, True,
        "arm.pins = [9, 10]\npendulum.pins = [7, 8]\nmotor = {pwm = [2, 3], enable = []}",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", BUILDS)
def test_its_wiring_can_be_stated(name, make_rig, tmp_path):
    build = BUILDS[name]
    (tmp_path / "pins.toml").write_text(build.pins)
    project = write_project(
        make_rig(build.rig, hardware=build.hardware), build.board, tmp_path / "desk", tmp_path / "pins.toml"
    )
    assert len(project.wiring) >= 5 and not project.warnings


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILDS)
def test_its_logger_passes_the_self_test_and_records(name, make_rig, tmp_path):
    build = BUILDS[name]
    processor = None if BOARDS[build.board].avr else lambda folder: Host(folder, build.board)
    desk = desk_for(
        tmp_path, make_rig(build.rig, hardware=build.hardware), build.board, build.pins, processor=processor
    )
    started(desk, 6)
    if desk.pins.motor.hook:  # test_portable.py fills the hooks in
        assert any(words in events(desk, "fault")[0] for words in ("nothing moves", "blocked"))
    else:
        assert sum(isinstance(each, Sample) for each in desk.messages) > 50
        assert not events(desk, "fault") and not events(desk, "late")
