"""The numbers that motion can show, and the rig nearest to the start that has them.

Scaling every inertia and torque alike changes no motion, and the pendulum's mass, centre and inertia act only through
two sums. So the mass and all but one of the motor's constants are kept, and each number is written to one key.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

DELAY, DEAD_ZONE = "hardware.delay", "hardware.dead_zone"
CENTER, BACK_EMF = "pendulum.center_of_mass", "motor.back_emf_constant"
# Multiples of a size that would matter on this rig, since each may be zero.
LOSSES = ("arm.damping", "arm.spring", "arm.friction", "pendulum.damping", "pendulum.friction", DEAD_ZONE)
# By drive: logarithms of a ratio to the start, and the keys that no log determines apart from the others.
_SHAPE = ("arm.length", "arm.inertia_about_axis", "pendulum.inertia_about_com")
_RATIOS = {
    "voltage": (*_SHAPE, "motor.resistance"),
    "current": (*_SHAPE, "motor.torque_constant"),
    "stepper": _SHAPE[::2],
}
_GEARS = ("motor.gear_ratio", "motor.efficiency")
_REDUNDANT = {"voltage": ("motor.torque_constant", BACK_EMF, *_GEARS), "current": _GEARS, "stepper": ()}
_ROOM = 0.1  # about the share of its start to which an inertia may fall before the centre of mass moves


def value_of(rig: Rig, key: str) -> float:
    table, name = key.split(".")
    return rig.delay if key == DELAY else getattr(getattr(rig, table), name)


def redundant(rig: Rig) -> tuple[str, ...]:
    return ("pendulum.mass", CENTER, *_REDUNDANT[rig.motor.kind])


class Parameters:
    def __init__(self, start: Rig) -> None:
        self.start, self.plant, self.ratios = start, Plant.of(start), _RATIOS[start.motor.kind]
        p = self.plant
        omega = math.sqrt(p.G / p.B)  # rad/s, of the pendulum on a fixed arm
        self.sizes = {
            "arm.damping": p.arm_damping + 0.1 * p.A * omega,
            "arm.spring": p.spring + 0.1 * p.A * omega**2,
            "arm.friction": p.arm_friction + 0.03 * p.torque_per_unit * p.command_limit,
            "pendulum.damping": p.pendulum_damping + 0.05 * p.B * omega,
            "pendulum.friction": p.pendulum_friction + 0.01 * p.G,
            DEAD_ZONE: start.hardware.dead_zone + 0.05 * p.command_limit,
            DELAY: 0.01,
        }
        losses = [key for key in LOSSES if key.startswith("pendulum") or not isinstance(start.motor, Stepper)]
        # The arm's damping includes the back-EMF here.
        first = {key: p.arm_damping if key == "arm.damping" else value_of(start, key) for key in losses}
        # A log need not show the rig's delay, so that is measured from 0.
        self.initial = dict.fromkeys(self.ratios, 0.0) | {key: first[key] / self.sizes[key] for key in losses}
        self.initial[DELAY] = 0.0

    def hardware(self, x: Mapping[str, float], key: str) -> float:
        """The delay or the dead zone that acts in the logs."""
        return x.get(key, self.initial.get(key, 0.0)) * self.sizes[key]

    def values(self, x: Mapping[str, float], center: float) -> dict[str, float]:
        """The keys in `x`, for this centre of mass. They are smooth in `x`, so a damping or inertia may be negative."""
        start, p, mass = self.start, self.plant, self.start.pendulum.mass
        (r, swing, rest), scale = self._lengths(x), center / start.pendulum.center_of_mass
        strength = scale / math.exp(x.get("motor.resistance", x.get("motor.torque_constant", 0)))
        values = {
            key: x[key] * size * (1 if key in (DELAY, DEAD_ZONE) else scale)
            for key, size in self.sizes.items()
            if key in x
        }
        values |= {
            "arm.length": r,
            "arm.inertia_about_axis": mass * center * (rest + r * r / swing) - mass * r * r,
            "pendulum.inertia_about_com": mass * center * (swing - center),
        }
        if isinstance(start.motor, Motor):
            values["motor.resistance"] = start.motor.resistance / strength
            if "arm.damping" in x:
                back_emf = p.arm_damping - value_of(start, "arm.damping")
                values["arm.damping"] -= back_emf * (strength if "motor.resistance" in x else 1)
        elif not isinstance(start.motor, Stepper):
            values["motor.torque_constant"] = start.motor.torque_constant * strength
        return {key: values[key] for key in self.initial if key in x}

    def rig(self, x: Mapping[str, float]) -> Rig:
        """A key that `x` lacks keeps the start's value, and so does all of [hardware]."""
        start, center = self.start, self._center(x)
        values = self.values(x, center) | {CENTER: center}
        if (key := "arm.inertia_about_axis") in x:
            values[key] = max(values[key], 1e-3 * value_of(start, key))
        if (damping := values.get("arm.damping", 0)) < 0 and isinstance(start.motor, Motor):
            total = x["arm.damping"] * self.sizes["arm.damping"] * center / start.pendulum.center_of_mass
            values[BACK_EMF] = start.motor.back_emf_constant * max(total, 0) / (max(total, 0) - damping)

        def of(table: str) -> dict:
            return {key.split(".")[1]: max(value, 0.0) for key, value in values.items() if key.startswith(table)}

        arm, pendulum = replace(start.arm, **of("arm")), replace(start.pendulum, **of("pendulum"))
        return replace(start, arm=arm, pendulum=pendulum, motor=replace(start.motor, **of("motor")))

    def _lengths(self, x: Mapping[str, float]) -> tuple[float, float, float]:
        """The arm's; B / (m l), which is that of the simple pendulum of the same period; and (A − C²/B) / (m l)."""
        p, first_moment = self.plant, self.start.pendulum.mass * self.start.pendulum.center_of_mass
        return (
            self.start.arm.length * math.exp(x.get("arm.length", 0)),
            p.B / first_moment * math.exp(x.get("pendulum.inertia_about_com", 0)),
            (p.A - p.C**2 / p.B) / first_moment * math.exp(x.get("arm.inertia_about_axis", 0)),
        )

    def _center(self, x: Mapping[str, float]) -> float:
        """The start's centre of mass, unless it nears `low` or `high`, where the arm or the pendulum has no inertia."""
        p, mass, center = self.plant, self.start.pendulum.mass, self.start.pendulum.center_of_mass
        if "pendulum.inertia_about_com" not in x:
            return center
        r, high, rest = self._lengths(x)
        low = r * r / (rest + r * r / high)
        below, above = p.A / (mass * self.start.arm.length**2), p.B / (mass * center**2)
        if "arm.inertia_about_axis" not in x:
            return min(center, high / above**_ROOM)
        return min(max(center, low * min(high / low, below) ** _ROOM), high / min(high / low, above) ** _ROOM)
