"""pins.toml: how the drive, the sensors and the button are wired."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.support.config import CHECKED, Finite, Positive, Share, override, parse
from neuro.support.files import PathLike, read_toml
from rip_env.firmware.boards import RESERVED, Board
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import Rig

AS5600_COUNTS = 4096
_PWM_KEYS = ("pwm", "full_scale", "frequency", "duty")


def _pin_names(given: object) -> list[str]:
    """From 9, "9", "D9" or "a0", or a list of them."""
    pins = given if isinstance(given, list | tuple) else [given]
    return [re.sub(r"^D(?=\d)", "", str(pin).strip().upper()) for pin in pins]


_Pins = Annotated[tuple[str, ...], BeforeValidator(_pin_names)]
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


@dataclass(frozen=True, config=CHECKED)
class Joint:
    sensor: Annotated[Literal["quadrature", "as5600", "steps"], _ANY_CASE]
    pins: _Pins  # A and B, or SDA and SCL
    reversed: bool = False


@dataclass(frozen=True, config=CHECKED)
class Pins:
    button: _Pins
    motor: MotorPins
    arm: Joint
    pendulum: Joint

    @property
    def joints(self) -> dict[str, Joint]:
        return {"arm": self.arm, "pendulum": self.pendulum}

    def uses(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each key that holds pins, and its pins."""
        yield from ((f"motor.{key}", getattr(self.motor, key)) for key in ("pwm", "step", "direction", "enable"))
        yield from ((f"{name}.pins", joint.pins) for name, joint in self.joints.items())
        yield "button", self.button


def load_pins(path: PathLike | None, rig: Rig, board: Board) -> Pins:
    """The board's defaults for this rig, with what the file changes."""
    given, source, stepper = read_toml(path) if path else {}, path or "the default pins", rig.motor.kind == "stepper"
    motor: dict[str, Any] = {"step": 9, "enable_level": "low"} if stepper else {"pwm": board.pwm[0]}
    motor |= {"direction": 8, "enable": 7, "full_scale": None if stepper else rig.command_limit}
    joints = {
        name: {"sensor": "quadrature", "pins": pins}
        for name, pins in zip(("arm", "pendulum"), board.encoders, strict=True)
    }
    defaults = parse(Pins, {"button": "A0", "motor": motor, **joints}, source)
    asked = override(defaults, given, source)
    # Defaults that the file's other choices rule out.
    implied: dict[str, Any] = {"motor": {"direction": []} if len(asked.motor.pwm) == 2 else {}}
    counted = not (rig.hardware.arm_counts or rig.hardware.encoder_counts or given.get("arm", {}).keys() - {"reversed"})
    if asked.arm.sensor == "steps" or (stepper and counted):
        implied["arm"] = {"sensor": "steps", "pins": []}
    pins = override(override(defaults, implied, source), given, source)
    if stray := [key for key in given.get("motor", ()) if key in (_PWM_KEYS if stepper else ("step",))]:
        raise InputError(f"{source}: motor.{stray[0]} does not belong to a {rig.motor.kind} drive; remove it")
    for problem in (*_drive_problems(pins, rig), *_pin_problems(pins, board)):
        raise InputError(f"{source}: {problem}")
    return pins


def _drive_problems(pins: Pins, rig: Rig) -> Iterator[str]:
    motor, kind = pins.motor, rig.motor.kind
    counts = len(motor.pwm), len(motor.direction)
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
    for name, joint in pins.joints.items():
        if joint.sensor == "steps" and (name, kind, joint.pins, joint.reversed) != ("arm", "stepper", (), False):
            yield f'{name}.sensor is "steps", which is only for a stepper\'s arm, with no pins and not reversed'
        if joint.sensor != "steps" and len(joint.pins) != 2:
            yield f"give two pins for {name}.pins: {'SDA and SCL' if joint.sensor == 'as5600' else 'A and B'}"
    if len(motor.enable) > 1 or len(pins.button) > 1:
        yield "give one pin each for motor.enable and the button, or [] for none"


def _pin_problems(pins: Pins, board: Board) -> Iterator[str]:
    taken: dict[str, str] = {}
    interrupts = [name for name, pin in board.pins.items() if pin.interrupt and name not in RESERVED]
    encoders = [f"{name}.pins" for name, joint in pins.joints.items() if joint.sensor == "quadrature"]
    for key, names in pins.uses():
        for name in names:
            if name not in board.pins:
                yield f'{key} has {name!r:.20}, which is no pin of an {board.title}; write a pin as 9 or "A0"'
            elif name in RESERVED:
                yield f"{key} has pin {name}, but {RESERVED[name]}; choose another"
            elif name in taken:
                yield f"pin {name} is in both {taken[name]} and {key}, by the file or by default; give each its own"
            elif key == "motor.pwm" and name not in board.pwm:
                yield f"{key} has pin {name}, which has no 16-bit PWM on an {board.title}; use {' or '.join(board.pwm)}"
            elif key in encoders and name not in interrupts:
                yield f"{key} has pin {name}, which has no interrupt on an {board.title}; use {', '.join(interrupts)}"
            taken[name] = key


def with_sensors(rig: Rig, pins: Pins) -> Rig:
    """The rig with the counts a turn of the sensors that are wired."""
    counts = {}
    for name, joint in pins.joints.items():
        key, steps = f"{name}_counts", rig.motor.steps if isinstance(rig.motor, Stepper) else None
        stated = getattr(rig.hardware, key) or rig.hardware.encoder_counts
        counts[key] = {"quadrature": stated, "as5600": AS5600_COUNTS, "steps": steps}[joint.sensor]
        if not counts[key]:
            raise InputError(
                f"rig {rig.name} does not say how many counts the {name}'s encoder gives in a turn; "
                f"add hardware.{key}, which is four times its lines"
            )
    return override(rig, {"hardware": counts}, f"rig {rig.name}")
