"""What the wiring means: the sensors' counts, where each pin goes, and what a builder could miss."""

import math
from collections.abc import Iterator

from neuro.errors import InputError
from neuro.io.config import override
from rip_env.desk.firmware.boards import Board
from rip_env.desk.firmware.pins import LINES, Joint, Pins
from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.rig import Rig

AS5600_COUNTS = 4096
_ANALOG_SHARES = 0.5, 1.25  # of the converter's range, in a turn: from a 3.3 V sensor at 5 V, to a track with a gap
_FASTEST = 25.0  # rad/s that a joint must be followed at


def with_sensors(rig: Rig, pins: Pins, board: Board) -> Rig:
    """The rig with both joints' counts a turn."""
    counts = {f"{name}_counts": _counts(rig, name, joint, board) for name, joint in pins.joints.items()}
    return override(rig, {"hardware": counts}, f"rig {rig.name}")


def own_turn(joint: Joint, counts: float) -> int:
    """The counts after which an absolute sensor's reading wraps."""
    return AS5600_COUNTS if joint.sensor == "as5600" else round(counts / (joint.gear or 1))


def _counts(rig: Rig, name: str, joint: Joint, board: Board) -> float:
    key = f"hardware.{name}_counts"
    stated = getattr(rig.hardware, f"{name}_counts") or rig.hardware.encoder_counts
    if joint.sensor == "steps" and isinstance(rig.motor, Stepper):
        return rig.motor.steps
    if joint.sensor in ("quadrature", "hook"):
        if not stated:
            raise InputError(
                f"rig {rig.name} does not say how many counts the {name}'s sensor gives in a turn; "
                f"add {key}, which for an encoder is four times its lines"
            )
        return stated
    own = AS5600_COUNTS if joint.sensor == "as5600" else 2**board.adc_bits
    counts = stated or own * (joint.gear or 1)
    if joint.sensor == "analog":
        fits = _ANALOG_SHARES[0] <= counts / own / (joint.gear or 1) <= _ANALOG_SHARES[1]
    else:
        geared = [getattr(rig.motor, "gear_ratio", 1)] * (name == "arm")
        gears = [joint.gear] if joint.gear else [max(round(counts / own), 1), *geared]
        fits = any(math.isclose(counts, own * gear, rel_tol=1e-3) for gear in gears)
    if not fits:
        raise InputError(
            f"rig {rig.name} has {counts:,.0f} counts a turn for the {name}, and its {joint.sensor} sensor has "
            f"{own:,}. Correct {key} in the rig's file or, if the sensor is geared, set {name}.gear = "
            f"{counts / own:.5g} in pins.toml"
        )
    _check_speed(rig, name, counts / own_turn(joint, counts))
    return counts


def _check_speed(rig: Rig, name: str, gear: float) -> None:
    """A sensor that turns over half a turn in a period would seem to turn the other way."""
    motor, fastest = rig.motor, _FASTEST
    if name == "arm" and isinstance(motor, Stepper):
        fastest = min(fastest, motor.max_speed)
    elif name == "arm" and isinstance(motor, Motor) and motor.back_emf_constant:
        fastest = min(fastest, motor.max_voltage / motor.back_emf_constant / motor.gear_ratio)
    if (longest := math.pi / (1.2 * gear * fastest)) < rig.period:
        raise InputError(
            f"rig {rig.name}: the {name}'s sensor turns {gear:.4g} times as fast as the {name}, and could pass half a "
            f"turn between two readings. Shorten hardware.period to {longest:.2g} s or less"
        )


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
        source = "The driver's supply" if rig.motor.kind == "voltage" else "The current at the largest duty"
        stated = "--limit" if rig.is_unknown else f"motor.max_{rig.motor.quantity} in the rig's file"
        yield (
            f"{source} must be {motor.full_scale:g} {rig.motor.unit}, or the gain is wrong. If it is not, correct "
            f"{stated} and full_scale in pins.toml. Neither caps the command: for that, evolve with --max-command."
        )
    if rig.motor.kind == "voltage" and len(motor.direction) == 2:
        yield (
            "The bridge must brake while its PWM is off, as a TB6612 does. An L298N coasts then, so give its IN1 and "
            "IN2 as motor.pwm, and its ENA as motor.enable."
        )
    if "as5600" in sensors:
        yield "Many AS5600 boards are built for 3.3 V alone, with VDD5V and VDD3V3 joined. 5 V would harm those."
    if bare := [
        pin
        for joint in pins.joints.values()
        if joint.sensor == "quadrature"
        for pin in joint.pins
        if pin in board.without_pull_up
    ]:
        yield f"An encoder with open collectors needs a pull-up resistor on pin {' and '.join(bare)}."
    if "analog" in sensors:
        yield "If an analog sensor's track has a gap, turn it so that the gap is where the pendulum is level."
    if board.chip not in ("avr", "arduino"):
        yield "This board's pins take 3.3 V. Do not join one to a 5 V output unless its data sheet allows that."
    if board.chip == "arduino":
        yield "The Arduino API has no watchdog, and its PWM has 8 bits at the core's own frequency."
        yield "For PlatformIO, name your board in platformio.ini."
    if motor.hook or "hook" in sensors:
        yield "Fill in hooks.h, which is yours and is never written over."
