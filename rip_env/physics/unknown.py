"""A rig of which only the drive, the sensors and the stops are known. The family's centre stands in for the rest."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import Any

from neuro.errors import InputError
from neuro.io.config import choose
from rip_env.physics.drives import DRIVES, Stepper
from rip_env.physics.family import ARM_LIMIT, CENTRE, SPANS, Ratios, rig_with
from rip_env.physics.rig import ANY, DEFAULT_PERIOD, Hardware, Rig, RigLike, check_arm_limit, load_rig

_CLEAN = CENTRE._replace(spring=0.0, friction=0.0)


def unknown_rig(
    limit: float,
    drive: str | None = None,
    arm_limit: float | None = None,
    counts: float | None = None,
    pendulum_counts: float | None = None,
    steps: float | None = None,
    max_speed: float | None = None,
) -> Rig:
    """The arguments are the flags of those names. `counts` serve both joints, unless the pendulum's are given."""
    kind, stepper = choose("--drive", drive or "voltage", DRIVES), {"steps": steps, "max_speed": max_speed}
    sizes = {"limit": limit, "arm_limit": arm_limit, "counts": counts, "pendulum_counts": pendulum_counts} | stepper
    for name, size in sizes.items():
        if size is not None and not 0 < size < math.inf:
            raise InputError(f"--{name.replace('_', '-')} is {size:g}; give a number above 0")
    if kind == "stepper" and None in stepper.values():
        raise InputError("a stepper needs --steps, in a turn of the arm, and --max-speed, in rad/s")
    if kind != "stepper" and any(stepper.values()):
        raise InputError(f"--steps and --max-speed are for --drive stepper, and this is a {kind} drive")
    check_arm_limit(arm_limit, "--arm-limit", "give --arm-limit none")
    motor = {"kind": kind, f"max_{DRIVES[kind].quantity}": limit} | (stepper if kind == "stepper" else {})
    sensors = {"arm_counts": counts, "pendulum_counts": pendulum_counts or counts}
    return rig_with(_CLEAN, "unknown", motor, {"arm_limit": arm_limit, **sensors, "uncertainty": ANY})


@functools.cache
def central_rig() -> Rig:
    """The one that a controller for any rig is evolved around. Its sensors are the family's coarsest."""
    return unknown_rig(10.0, "voltage", ARM_LIMIT, SPANS.arm_counts[0], SPANS.pendulum_counts[0])


def rig_or_family(rig: RigLike) -> Rig:
    """As `load_rig`, where "any" names the one that stands for the family."""
    return central_rig() if isinstance(rig, str) and rig.lower() == ANY else load_rig(rig)


def with_ratios(rig: Rig, ratios: Ratios = _CLEAN) -> Rig:
    """It keeps the drive's kind and limits, and the [hardware] table."""
    motor: dict[str, Any] = {"kind": rig.motor.kind, f"max_{rig.motor.quantity}": rig.command_limit}
    if isinstance(rig.motor, Stepper):
        motor |= {"steps": rig.motor.steps, "max_speed": rig.motor.max_speed}
    return dataclasses.replace(rig_with(ratios, rig.name, motor, {}), hardware=rig.hardware)


def forgotten(rig: Rig) -> Rig:
    """With only its drive's limits, its sensors, its end stops and its period."""
    kept = ("encoder_counts", "arm_counts", "pendulum_counts", "angle_noise", "arm_limit", "period")
    table = Hardware(**{key: getattr(rig.hardware, key) for key in kept}, uncertainty=ANY)
    return with_ratios(dataclasses.replace(rig, hardware=table))


def outside_the_family(rig: Rig) -> Iterator[str]:
    """Warnings about what is known of an unknown rig."""
    if not rig.is_unknown:
        return
    for joint in ("arm", "pendulum"):
        counts, fewest = getattr(rig.hardware, f"{joint}_counts"), getattr(SPANS, f"{joint}_counts")[0]
        if counts and counts < fewest:
            yield f"The {joint}'s sensor has {counts:,.0f} counts a turn, and the trials had {fewest:,.0f} or more."
    if (rig.hardware.arm_limit or math.inf) < ARM_LIMIT:
        yield f"The end stops are at {rig.hardware.arm_limit:g} rad, and the trials had them at {ARM_LIMIT:g}."


def at_default_period(rig: Rig) -> Rig:
    """A delay in periods stays so, since it is the loop's own."""
    return dataclasses.replace(rig, hardware=dataclasses.replace(rig.hardware, period=DEFAULT_PERIOD))
