"""The folder that `rip-env firmware` writes."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from neuro.errors import InputError
from neuro.support.config import choose
from neuro.support.files import atomic, check_writable
from rip_env.controllers.neural import Controller
from rip_env.evaluation.verdict import Verdict
from rip_env.export.footprint import Footprint
from rip_env.export.languages import C
from rip_env.export.source import guard_values, source, templates
from rip_env.export.writing import check_generated
from rip_env.firmware.boards import BOARDS, CLOCK, Board
from rip_env.firmware.motions import Motions
from rip_env.firmware.pins import Joint, Pins, load_pins, with_sensors
from rip_env.firmware.stream import BAUD, COMMAND_UNITS, Announcement
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import Rig

PINS_FILE = "pins.toml"
LONGEST_LOG = 300  # s
_FILES = ("board.h", "board.cpp", "link.h", "motions.h", "supervisor.h", "platformio.ini", "README.md")
_OWN_SECONDS, _OWN_FLASH = 0.6e-3, 11_000  # the firmware's, beside the header's
_LOGGER_SECONDS, _AS5600_SECONDS = 0.5e-3, 0.25e-3
_STEP_RATES = 10_000, 32_000  # Hz: the least and the most for the stepper's timer


class Project(NamedTuple):
    files: dict[str, str]
    wiring: list[tuple[str, str]]  # each pin, and where it goes
    pins: Pins
    notes: list[str]
    verdict: Verdict | None


def write_project(
    subject: Controller | Rig, board_name: str, out: Path, config: Path | None = None, force: bool = False
) -> Project:
    """With a rig it is the logger. Without `config`, the folder's own pins.toml holds, if it has one."""
    board, sketch, own_pins = BOARDS[choose("--board", board_name, BOARDS)], out.resolve().name, out / PINS_FILE
    if not re.fullmatch(r"\w[\w.-]{0,62}", sketch, re.ASCII):
        raise InputError(f"{out}: the Arduino IDE needs a folder's name of letters, digits, _ and -; rename it")
    config = config or (own_pins if own_pins.is_file() else None)
    project = _project(subject, board, sketch, config, force)
    if config and own_pins.exists() and own_pins.samefile(config):
        del project.files[PINS_FILE]
    for name in project.files:
        check_writable(out / name)
        if name != PINS_FILE:
            check_generated(out / name)
    for name, text in project.files.items():
        with atomic(out / name) as file:
            file.write(text.encode())
    return project


def _project(subject: Controller | Rig, board: Board, sketch: str, config: Path | None, force: bool) -> Project:
    controller, stated = (subject, subject.rig) if isinstance(subject, Controller) else (None, subject)
    pins = load_pins(config, stated, board)
    rig = with_sensors(stated, pins)
    counts = float(rig.hardware.arm_counts or 0), float(rig.hardware.pendulum_counts or 0)
    notes, wiring = _check_load(controller, rig, pins, board), _wiring(pins)
    announcement = Announcement(bool(controller), rig.period, rig.command_limit, *counts, farthest_target(rig))
    values = guard_values(rig) | _timer(rig, pins) | _interrupts(pins, board)
    values |= {"controller": controller, "board": board, "pins": pins, "sketch": sketch, "wiring": wiring}
    values |= {"motions": Motions.of(rig), "dead_zone": rig.hardware.dead_zone, "longest_log": LONGEST_LOG}
    values |= {"steps": [math.tau / each for each in counts], "farthest": announcement.farthest, "clock": CLOCK}
    values |= {"announcement": announcement.text, "baud": BAUD, "command_units": COMMAND_UNITS}
    environment = templates("firmware")
    environment.filters |= {"channel": lambda pin: "AB"[board.pwm.index(pin)], "pins": _as_toml}
    sources = {name: name for name in (*_FILES, PINS_FILE)} | {f"{sketch}.ino": "sketch.ino"}
    sources["controller.h"] = "guard_alone.h"
    files = {name: environment.get_template(f"{each}.jinja").render(values) for name, each in sources.items()}
    verdict = None
    if controller:
        files["controller.h"], verdict = source(controller, C, force, rig)
    return Project(files, wiring, pins, notes, verdict)


def farthest_target(rig: Rig) -> float:
    return round(0.75 * (rig.hardware.arm_limit or 2 * math.tau), 2)


def _as_toml(names: tuple[str, ...]) -> str:
    text = ", ".join(name if name.isdigit() else f'"{name}"' for name in names)
    return text if len(names) == 1 else f"[{text}]"


def _wiring(pins: Pins) -> list[tuple[str, str]]:
    motor, rows = pins.motor, []
    inputs = [
        (motor.pwm, ("IN1", "IN2") if len(motor.pwm) == 2 else ("PWM input",)),
        (motor.step, ("STEP",)),
        (motor.direction, ("IN1", "IN2") if len(motor.direction) == 2 else ("direction input",)),
        (motor.enable, (f"enable input, which is on when {motor.enable_level}, if it has one",)),
    ]
    for names, uses in inputs:
        rows += [(name, f"the driver's {use}") for name, use in zip(names, uses, strict=False)]
    for name, joint in pins.joints.items():
        lines = ("AS5600: SDA", "AS5600: SCL") if joint.sensor == "as5600" else ("encoder: A", "encoder: B")
        rows += [(pin, f"the {name}'s {line}") for pin, line in zip(joint.pins, lines, strict=False)]
    return rows + [(name, "a button to GND, if you want one") for name in pins.button]


def _timer(rig: Rig, pins: Pins) -> dict[str, Any]:
    if not isinstance(rig.motor, Stepper):
        return {"top": round(CLOCK / pins.motor.frequency) - 1}
    per_radian = rig.motor.steps / math.tau
    if (needed := 1.05 * rig.motor.max_speed * per_radian) > _STEP_RATES[1]:
        raise InputError(
            f"rig {rig.name}: at motor.max_speed the stepper takes {needed / 1.05:,.0f} steps a second, which is too "
            f"many for the board. Lower it to {_STEP_RATES[1] / 1.06 / per_radian:.3g}, or use fewer microsteps"
        )
    cycles = int(CLOCK / max(needed, _STEP_RATES[0]))
    return {"top": cycles - 1, "step_scale": 65_536 * per_radian * cycles / CLOCK}


def _interrupts(pins: Pins, board: Board) -> dict[str, Any]:
    encoders = {number: joint for number, joint in enumerate(pins.joints.values()) if joint.sensor == "quadrature"}
    vectors: dict[str | None, dict[int, Joint]] = {}
    for number, joint in encoders.items():
        for name in joint.pins:
            vectors.setdefault(board.pins[name].interrupt, {})[number] = joint
    pulled_up = [*(name for joint in encoders.values() for name in joint.pins), *pins.button]
    return {"encoders": encoders, "vectors": vectors, "pulled_up": pulled_up}


def _check_load(controller: Controller | None, rig: Rig, pins: Pins, board: Board) -> list[str]:
    """Refuse what cannot fit, and give notes on what may not."""
    _, flash, seconds = Footprint.of(controller) if controller else (0, 0, _LOGGER_SECONDS)
    seconds += _OWN_SECONDS + _AS5600_SECONDS * sum(joint.sensor == "as5600" for joint in pins.joints.values())
    load = f"an {board.title} needs about {1000 * seconds:.1f} ms a step, and the period is {1000 * rig.period:g} ms"
    if seconds > rig.period:
        raise InputError(f"{load}. Lengthen hardware.period in the rig's file{', and evolve again' * bool(controller)}")
    if flash + _OWN_FLASH > 1.1 * board.flash:
        raise InputError(f"the controller takes about {flash / 1000:.0f} kB, which is too much for an {board.title}")
    notes = [f"Little time is left for the encoders: {load}."] if seconds > 0.75 * rig.period else []
    table = rig.hardware
    for (name, joint), counts in zip(pins.joints.items(), (table.arm_counts, table.pendulum_counts), strict=True):
        if joint.sensor == "quadrature" and (counts or 0) > 8192:
            notes.append(f"The {name}'s encoder gives {counts:,.0f} counts a turn, which may be too many to follow.")
    if controller and rig.delay < 0.5 * rig.period:
        notes.append(
            f"The firmware delays each command by one period, and the controller was evolved for "
            f"{1000 * rig.delay:.1f} ms. Fit the rig to a log of this firmware, and evolve again."
        )
    return notes
