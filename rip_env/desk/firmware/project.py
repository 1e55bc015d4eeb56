"""The folder that `rip-env firmware` writes."""

import dataclasses
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from neuro.errors import InputError
from neuro.io.config import choose
from neuro.io.outputs import check_output, write_derived
from rip_env.controllers.flashed import as_known_to
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.desk.firmware.boards import AVR_CLOCK, BOARDS, Board
from rip_env.desk.firmware.motions import FOUND, LONGEST_LOG, SELF_TEST_FAULTS, Motions
from rip_env.desk.firmware.pins import LINES, Pins, load_pins
from rip_env.desk.firmware.stream import BAUD, COMMAND_UNITS, Announcement, expectation_text, farthest_target
from rip_env.desk.firmware.timing import Ticks, command_delay, step_seconds
from rip_env.desk.firmware.wiring import cautions, connections, own_turn, with_sensors
from rip_env.evaluation.recorded import Expectation
from rip_env.evaluation.verdict import Verdict
from rip_env.export.program import HEADER, Footprint
from rip_env.export.source import source, template_values, templates
from rip_env.physics.drives import Stepper
from rip_env.physics.linear import check_load
from rip_env.physics.rig import Rig
from rip_env.physics.unknown import outside_the_family

PINS_FILE, HOOKS_FILE, PLATFORMIO_FILE = "pins.toml", "hooks.h", "platformio.ini"
_PREFIXED = ("board.h", "board.cpp", "link.h", "motions.h", "supervisor.h")  # or one would hide a core's own board.h
_SIGNATURE = b"by rip-neuro"  # near the start of a source
_OWN_FLASH = 9_500  # bytes beside the header's
_LAG_CURE = ". If identify found it in a log of this firmware, write lag = {:.4f} at the top of pins.toml instead"


class Project(NamedTuple):
    rig: Rig
    files: dict[str, str]
    wiring: list[tuple[str, str]]  # each pin, and where it goes
    cautions: list[str]
    warnings: list[str]
    verdict: Verdict | None
    expected: str | None  # the line by which the board tells this controller from another


def write_project(
    subject: TracedController | Rig,
    board_name: str,
    out: Path,
    config: Path | None = None,
    force: bool = False,
    overwrite: bool = False,
    lag: float | None = None,
    only_counts: bool = False,
) -> Project:
    """With a rig it is the logger. Without `config`, the folder's own pins.toml holds, if it has one.

    `lag` takes the place of that file's. With `only_counts`, the board sends its counts, and cannot be started.
    """
    board, sketch, own_pins = BOARDS[choose("--board", board_name, BOARDS)], out.resolve().name, out / PINS_FILE
    if not re.fullmatch(r"\w[\w.-]{0,62}", sketch, re.ASCII):
        raise InputError(f"{out}: the Arduino IDE needs a folder's name of letters, digits, _ and -; rename it")
    config = config or (own_pins if own_pins.is_file() else None)
    project = _project(subject, board, sketch, config, force, lag, only_counts)
    files = {name: text for name, text in project.files.items() if not _is_the_users(out / name, text, config)}
    # A folder that was copied or renamed, or is from another release, has sources with which it would not build.
    sources = (path for pattern in ("*.ino", "chip.h", *_PREFIXED) for path in out.glob(pattern))
    old = [path for path in sources if path.name not in project.files and _SIGNATURE in path.read_bytes()[:2000]]
    changed = [out / name for name, text in files.items() if not _holds(out / name, text)]
    for path in (*changed, *old):
        check_output(path, overwrite)
    for name, text in files.items():
        write_derived(out / name, text, overwrite=True)
    for path in old:
        path.unlink()
    return project


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def _is_the_users(path: Path, text: str, config: Path | None) -> bool:
    """Whether the file is there, and is theirs to edit. The first line of platformio.ini names its board."""
    if not path.is_file():
        return False
    if path.name == PLATFORMIO_FILE:
        return path.read_bytes().startswith(text.splitlines()[0].encode())
    return path.name == HOOKS_FILE or bool(config and path.samefile(config))


def _project(
    subject: TracedController | Rig,
    board: Board,
    sketch: str,
    config: Path | None,
    force: bool,
    lag: float | None,
    only_counts: bool,
) -> Project:
    controller = None if isinstance(subject, Rig) else subject
    stated = subject if isinstance(subject, Rig) else subject.rig
    if not controller:
        check_load(stated)
    pins = load_pins(config, stated, board)
    pins = pins if lag is None else dataclasses.replace(pins, lag=lag)
    rig = as_known_to(controller, with_sensors(stated, pins, board))
    footprint = Footprint.of(controller) if controller else None
    busy = step_seconds(footprint, pins, board)
    if controller or not force:
        _check_fits(footprint, busy, rig, board)
    counts = float(rig.hardware.arm_counts or 0), float(rig.hardware.pendulum_counts or 0)
    announcement = Announcement(bool(controller), rig.period, rig.command_limit, *counts, farthest_target(rig))
    wiring, careful = connections(pins), list(cautions(rig, pins, board))
    # The logger always takes a whole period, so that a fitted delay is one that any controller can keep.
    delay = command_delay(rig, busy, pins.lag, _LAG_CURE) if controller else rig.period
    ticks = Ticks.of(rig, rig.motor, pins, board) if isinstance(rig.motor, Stepper) and pins.motor.step else None
    header, verdict = source(controller, HEADER, force, rig) if controller else (None, None)
    expected = verdict and expectation_text(Expectation.of(rig, verdict.trials))
    values: dict[str, Any] = template_values(rig, HEADER) | {
        "controller": controller,
        "only_counts": only_counts,
        "lifted": only_balances(controller),
        "board": board,
        "pins": pins,
        "lines": LINES,
        "sketch": sketch,
        "wiring": wiring,
        "cautions": careful,
        "delay": delay,
        "ticks": ticks,
        "turns": [own_turn(joint, each) for joint, each in zip(pins.joints.values(), counts, strict=True)],
        "steps": [math.tau / each for each in counts],
        "motions": Motions.of(rig),
        "self_test": SELF_TEST_FAULTS,
        "found": FOUND,
        "brakes": bool(rig.hardware.arm_limit) and not isinstance(rig.motor, Stepper),
        "expected": expected,
        "dead_zone": rig.hardware.dead_zone,
        "longest_log": LONGEST_LOG,
        "announcement": announcement,
        "baud": BAUD,
        "command_units": COMMAND_UNITS,
        "avr_clock": AVR_CLOCK,
    }
    sources = {name: name for name in ("README.md", PINS_FILE, HOOKS_FILE, PLATFORMIO_FILE)}
    sources |= {f"rip_{name}": name for name in _PREFIXED}
    sources |= {f"{sketch}.ino": "sketch.ino", "rip_chip.h": f"chips/{board.chip}.h", "controller.h": "guard_alone.h"}
    environment = templates("desk.firmware")
    environment.filters["pins"] = _as_toml
    files = {name: environment.get_template(f"{each}.jinja").render(values) for name, each in sources.items()}
    if header:
        files["controller.h"] = header
    return Project(stated, files, wiring, careful, list(_warnings(busy, rig, pins, board)), verdict, expected)


def _as_toml(names: tuple[str, ...]) -> str:
    text = ", ".join(name if name.isdigit() else f'"{name}"' for name in names)
    return text if len(names) == 1 else f"[{text}]"


def _load(busy: float, rig: Rig, board: Board) -> str:
    return f"{board.title} needs about {1000 * busy:.1f} ms a step, and the period is {1000 * rig.period:g} ms"


def _check_fits(footprint: Footprint | None, busy: float, rig: Rig, board: Board) -> None:
    if busy > rig.period and footprint:
        raise InputError(f"{_load(busy, rig, board)}. Lengthen hardware.period in the rig's file, and evolve again")
    if busy > rig.period:
        raise InputError(
            f"for an evolved controller, {_load(busy, rig, board)}. Lengthen hardware.period in the rig's file before "
            "you record, or use a faster board. For the logger alone, add --force"
        )
    if footprint and footprint.flash + _OWN_FLASH > 1.1 * board.flash:
        raise InputError(f"the controller takes about {footprint.flash / 1000:.0f} kB, too much for {board.title}")


def _warnings(busy: float, rig: Rig, pins: Pins, board: Board) -> Iterator[str]:
    yield from outside_the_family(rig)
    if busy > 0.75 * rig.period:
        yield f"Little time is left for the encoders: {_load(busy, rig, board)}."
    for name, joint in pins.joints.items():
        counts = getattr(rig.hardware, f"{name}_counts")
        if board.avr and joint.sensor == "quadrature" and counts > 8192:
            yield f"The {name}'s encoder gives {counts:,.0f} counts a turn, which may be too many to follow."
