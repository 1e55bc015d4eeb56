"""The wired sensors' counts. The rig's own hold, unless no sensor of that kind could give them."""

import math

from neuro.errors import InputError
from neuro.support.config import override
from rip_env.firmware.boards import Board
from rip_env.firmware.pins import Joint, Pins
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
