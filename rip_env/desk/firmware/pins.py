"""pins.toml: how the drive, the sensors and the button are wired."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Finite, Natural, Positive, Share, override, parse
from neuro.io.files import PathLike, read_toml
from rip_env.desk.firmware.boards import Board
from rip_env.physics.rig import Rig

LINES = {"quadrature": ("A", "B"), "as5600": ("SDA", "SCL"), "analog": ("output",), "steps": (), "hook": ()}
_PWM_KEYS, _STEP_KEYS = ("pwm", "inverted", "full_scale", "frequency", "duty"), ("step", "pulse")
_DRIVE_PINS = ("pwm", "step", "direction", "enable")


def _listed(given: object) -> list[str]:
    return [str(pin) for pin in given] if isinstance(given, list | tuple) else [str(given)]


_Pins = Annotated[tuple[str, ...], BeforeValidator(_listed)]
_ANY_CASE = BeforeValidator(lambda text: str(text).strip().lower())


@dataclass(frozen=True, config=CHECKED)
class MotorPins:
    pwm: _Pins = ()
    step: _Pins = ()
    direction: _Pins = ()  # a second pin is always the opposite of the first
    enable: _Pins = ()
    enable_level: Annotated[Literal["high", "low"], _ANY_CASE] = "high"
    reversed: bool = False
    full_scale: Positive | None = None  # V or A at the largest duty
    frequency: Annotated[Finite, Field(ge=500, le=40_000)] = 20_000  # Hz
    duty: tuple[Share, Share] = (0.0, 1.0)
    inverted: bool = False  # whether the PWM drives while it is low
    pulse: Annotated[Finite, Field(gt=0, le=1e-3)] = 2.5e-6  # s, of a step
    hook: bool = False  # whether hooks.h drives it


@dataclass(frozen=True, config=CHECKED)
class Joint:
    sensor: Annotated[Literal["quadrature", "as5600", "analog", "steps", "hook"], _ANY_CASE]
    pins: _Pins
    reversed: bool = False
    channel: Annotated[Natural, Field(le=7)] | None = None  # of an AS5600 behind a multiplexer
    gear: Positive | None = None  # the sensor's turns in one of the joint


@dataclass(frozen=True, config=CHECKED)
class Pins:
    button: _Pins
    motor: MotorPins
    arm: Joint
    pendulum: Joint
    high: _Pins = ()
    low: _Pins = ()
    multiplexer: Annotated[Natural, Field(ge=0x70, le=0x77)] = 0x70  # a TCA9548A's address
    lag: Annotated[Finite, Field(ge=0, le=1)] | None = None  # s of the rig's delay that its own parts cause

    @property
    def joints(self) -> dict[str, Joint]:
        return {"arm": self.arm, "pendulum": self.pendulum}

    @property
    def share_a_bus(self) -> bool:
        channels = {joint.channel for joint in self.joints.values()} - {None}
        return len(channels) == 2 and self.arm.pins == self.pendulum.pins

    def uses(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each key that holds pins, and its pins."""
        yield from ((f"motor.{key}", getattr(self.motor, key)) for key in _DRIVE_PINS)
        yield "arm.pins", self.arm.pins
        yield "pendulum.pins", () if self.share_a_bus else self.pendulum.pins
        yield from (("button", self.button), ("high", self.high), ("low", self.low))


def load_pins(path: PathLike | None, rig: Rig, board: Board) -> Pins:
    """The board's defaults for this rig, with what the file changes."""
    given, source, stepper = read_toml(path) if path else {}, path or "the default pins", rig.motor.kind == "stepper"
    usual = board.defaults
    motor = {"step": usual["step"], "enable_level": "low"} if stepper else {"pwm": usual["pwm"]}
    motor |= {key: usual[key] for key in ("direction", "enable")}
    motor["full_scale"] = None if stepper else rig.command_limit
    joints = {name: {"sensor": "quadrature", "pins": usual[name]} for name in ("arm", "pendulum")}
    defaults = parse(Pins, {"button": usual["button"], "motor": motor, **joints}, source)
    implied = _implied(override(defaults, given, source), given, rig)
    pins = _as_the_board_names_them(override(override(defaults, implied, source), given, source), board)
    if stray := [key for key in given.get("motor", ()) if key in (_PWM_KEYS if stepper else _STEP_KEYS)]:
        raise InputError(f"{source}: motor.{stray[0]} does not belong to a {rig.motor.kind} drive; remove it")
    for problem in (*_drive_problems(pins, rig), *_sensor_problems(pins), *_pin_problems(pins, board)):
        assumed = stepper and "arm.pins" in problem and "arm" not in given
        hint = '. If the arm has no encoder, write sensor = "steps" under [arm]' * assumed
        raise InputError(f"{source}: {problem}{hint}")
    return pins


def _implied(asked: Pins, given: Mapping[str, Any], rig: Rig) -> dict[str, Any]:
    """The defaults that the file's other choices rule out."""
    implied: dict[str, Any] = {name: {"pins": []} for name, joint in asked.joints.items() if not LINES[joint.sensor]}
    if asked.motor.hook:
        implied["motor"] = {key: [] for key in _DRIVE_PINS}
    elif len(asked.motor.pwm) == 2:
        implied["motor"] = {"direction": []}
    has_sensor = rig.hardware.arm_counts or rig.hardware.encoder_counts or given.get("arm", {}).keys() - {"reversed"}
    if rig.motor.kind == "stepper" and not has_sensor:
        implied["arm"] = {"sensor": "steps", "pins": []}
    return implied


def _as_the_board_names_them(pins: Pins, board: Board) -> Pins:
    def named(table: Any, *keys: str) -> Any:
        return dataclasses.replace(table, **{key: tuple(map(board.pin, getattr(table, key))) for key in keys})

    joints = {name: named(joint, "pins") for name, joint in pins.joints.items()}
    return dataclasses.replace(named(pins, "button", "high", "low"), motor=named(pins.motor, *_DRIVE_PINS), **joints)


def _drive_problems(pins: Pins, rig: Rig) -> Iterator[str]:
    motor, kind = pins.motor, rig.motor.kind
    counts = len(motor.pwm), len(motor.direction)
    if len(motor.enable) > 1 or len(pins.button) > 1:
        yield "give one pin each for motor.enable and the button, or [] for none"
    if motor.hook:
        if motor.pwm or motor.step or motor.direction:
            yield "with motor.hook, hooks.h drives the motor; leave out motor.pwm, motor.step and motor.direction"
        return
    if kind == "stepper" and (len(motor.step), len(motor.direction)) != (1, 1):
        yield "give one pin for motor.step, and one for motor.direction"
    if kind != "stepper" and counts not in ((1, 1), (1, 2), (2, 0) if kind == "voltage" else (1, 0)):
        other = "two for motor.pwm" if kind == "voltage" else "one for motor.pwm"
        yield f"give one pin for motor.pwm with one or two for motor.direction, or {other} with direction = []"
    if kind != "stepper" and counts == (1, 0) and not motor.enable:
        yield "with no direction pin, a low motor.pwm is full reverse, as it is after a reset; give motor.enable"
    if motor.full_scale and motor.full_scale < rig.command_limit:
        yield (
            f"motor.full_scale is {motor.full_scale:g} {rig.motor.unit}, and the rig asks for up to "
            f"{rig.command_limit:g}; correct it, or lower the rig's motor.max_{rig.motor.quantity} and evolve again"
        )
    if motor.duty[0] >= motor.duty[1]:
        yield f"motor.duty is {list(motor.duty)}; give the lowest duty and then the highest, like [0.1, 0.9]"


def _sensor_problems(pins: Pins) -> Iterator[str]:
    for name, joint in pins.joints.items():
        lines = LINES[joint.sensor]
        if joint.sensor == "steps" and (name != "arm" or not pins.motor.step or joint.reversed):
            yield f'{name}.sensor is "steps", which is only for a stepper\'s arm with a step pin, and is not reversed'
        if len(joint.pins) != len(lines):
            wanted = ("no pins", "one pin", "two pins")[len(lines)]
            yield f"give {wanted} for {name}.pins" + f": its {' and '.join(lines)}" * bool(lines)
        if joint.channel is not None and joint.sensor != "as5600":
            yield f"{name}.channel is for an AS5600 behind a multiplexer; remove it"
        if joint.gear and joint.sensor not in ("as5600", "analog"):
            yield f"{name}.gear is for an AS5600 or an analog sensor; an encoder's gear is part of the rig's counts"
    is_pair = pins.arm.sensor == pins.pendulum.sensor == "as5600"
    if is_pair and pins.arm.pins == pins.pendulum.pins and not pins.share_a_bus:
        yield "both AS5600s have one address; give each its own pins, or its own channel of a multiplexer"


def _pin_problems(pins: Pins, board: Board) -> Iterator[str]:
    taken: dict[str, str] = {}
    sensors = {f"{name}.pins": joint.sensor for name, joint in pins.joints.items()}
    needs = {
        "motor.pwm": ("fine PWM", board.pwm),
        "quadrature": ("interrupt", board.interrupts),
        "analog": ("analog input", board.analog),
    }
    for key, names in pins.uses():
        job, able = needs.get(sensors.get(key, key), ("", board.pins))
        for name in names:
            if name not in (*board.pins, *able):
                yield f"{key} has {name!r:.20}, which is no pin of {board.title}; write one like {board.pins[9]}"
            elif name in board.reserved:
                yield f"{key} has pin {name}, but {board.reserved[name]}; choose another"
            elif key == "button" and name in board.without_pull_up:
                yield f"the button has pin {name}, which has no pull-up, so noise would start the motor; choose another"
            elif name in taken:
                yield f"pin {name} is in both {taken[name]} and {key}, by the file or by default; give each its own"
            elif name not in able:
                *others, last = (each for each in able if each not in board.reserved)
                yield f"{key} has pin {name}, which has no {job} on {board.title}; use {', '.join(others)} or {last}"
            taken[name] = key
    edges = [name for joint in pins.joints.values() if joint.sensor == "quadrature" for name in joint.pins]
    if board.chip == "stm32" and len({name[2:] for name in edges}) < len(edges):
        yield f"an STM32's pins of one number share an interrupt, and the encoders are on {', '.join(edges)}; move one"
