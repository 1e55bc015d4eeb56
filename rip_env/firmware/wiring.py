"""The wiring in words: where each pin goes, and what a builder could miss."""

from collections.abc import Iterator

from rip_env.firmware.boards import Board
from rip_env.firmware.pins import LINES, Pins
from rip_env.physics.rig import Rig

_SENSORS = {"quadrature": "encoder", "as5600": "AS5600", "analog": "analog sensor"}


def connections(pins: Pins) -> list[tuple[str, str]]:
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
        through = "" if joint.channel is None else f", through channel {joint.channel} of the multiplexer"
        lines = zip(joint.pins, LINES[joint.sensor], strict=True)
        rows += [(pin, f"the {name}'s {_SENSORS[joint.sensor]}: {line}{through}") for pin, line in lines]
        if joint.sensor == "as5600":
            rows.append(("GND", f"the {name}'s AS5600: DIR, since its direction is random if that floats"))
    rows += [(name, f"whatever is held {level}") for level in ("high", "low") for name in getattr(pins, level)]
    return rows + [(name, "a button to GND, if you want one") for name in pins.button]


def cautions(rig: Rig, pins: Pins, board: Board) -> Iterator[str]:
    motor, sensors = pins.motor, {joint.sensor for joint in pins.joints.values()}
    yield "The pins float while the board resets, so give the driver's inputs resistors of 10 kΩ that keep it off."
    if motor.full_scale and not motor.hook:
        yield f"The largest duty is taken to give {motor.full_scale:g} {rig.motor.unit}: see full_scale in pins.toml."
    if rig.motor.kind == "voltage" and len(motor.direction) == 2:
        yield (
            "The bridge must brake while its PWM is off, as a TB6612 does. An L298N coasts then, so give its IN1 and "
            "IN2 as motor.pwm, and its ENA as motor.enable."
        )
    if "as5600" in sensors:
        yield "Many AS5600 boards are built for 3.3 V alone, with VDD5V and VDD3V3 joined. 5 V would harm those."
    if "analog" in sensors:
        yield "If an analog sensor's track has a gap, turn it so that the gap is where the pendulum is level."
    if board.chip not in ("avr", "arduino"):
        yield "This board's pins take 3.3 V. Do not join one to a 5 V output unless its data sheet allows that."
    if board.chip == "arduino":
        yield "The Arduino API has no watchdog, and its PWM has 8 bits at the core's own frequency."
        yield "For PlatformIO, name your board in platformio.ini."
    if motor.hook or "hook" in sensors:
        yield "Fill in hooks.h, which is yours and is never written over."
