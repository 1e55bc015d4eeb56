"""The rig that was drawn for one episode, in words."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.rig import Rig
from rip_env.simulation.ranges import FACTORS, none

NAMES = {
    "mass": "pendulum's mass",
    "center_of_mass": "pendulum's centre of mass",
    "pendulum_inertia": "pendulum's inertia",
    "pendulum_damping": "pendulum's damping",
    "delay": "delay",
    "zero_error": "error in the pendulum's zero",
    "gain": "drive's gain",
    "arm_inertia": "arm's inertia",
    "arm_damping": "arm's damping",
    "resistance": "motor's resistance",
    "dead_zone": "dead zone",
    "friction": "arm's dry friction",
    "spring": "cable spring",
}
_OF_THE_ARM = ("gain", "arm_inertia", "arm_damping", "resistance", "dead_zone", "friction", "spring")


def errors_of(rig: Rig) -> list[str]:
    """Those that the rig's drive can have."""
    absent = _OF_THE_ARM if isinstance(rig.motor, Stepper) else () if isinstance(rig.motor, Motor) else ("resistance",)
    return [name for name in NAMES if name not in absent]


def unit_of(error: str, rig: Rig) -> tuple[str, float]:
    """The unit in which it is shown, and the factor to that from SI."""
    if error in FACTORS:
        return "times the file's", 1.0
    units = {"delay": "ms added", "friction": "mN·m added", "spring": "mN·m/rad added"}
    if error in units:
        return units[error], 1e3
    return (f"{rig.motor.unit} added", 1.0) if error == "dead_zone" else ("degrees", 180 / math.pi)


class Drawn(NamedTuple):
    seed: int
    uncertainty: str | None  # None for a realism of the user's own
    errors: Mapping[str, float]  # by the names of `draws.ERRORS`

    def describe(self, rig: Rig) -> str:
        parts = []
        for name in errors_of(rig):
            size = self.errors[name] - rig.arm.spring * (name == "spring")
            if size != none(name):
                unit, factor = unit_of(name, rig)
                parts.append(f"{NAMES[name]} " + (f"×{size:.2f}" if name in FACTORS else f"{factor * size:.2g} {unit}"))
        kind = f"A {self.uncertainty} hardware trial" if self.uncertainty else "A run with faults"
        return f"{kind}, from seed {self.seed}" + (f": {', '.join(parts)}." if parts else ".")
