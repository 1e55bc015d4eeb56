"""The nine numbers that motion can show, and the rig nearest to the start that has them.

Scaling every inertia and torque alike changes no motion, and the pendulum's mass, centre and inertia act only through
two sums. So the mass and the motor's constants are kept, and each number is written to one key of the rig file.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

# Logarithms of a ratio to the start.
RATIOS = ("arm.length", "arm.inertia_about_axis", "pendulum.inertia_about_com", "motor.resistance")
# Multiples of a size that would matter on this rig, since each may be zero.
LOSSES = ("arm.damping", "arm.spring", "arm.friction", "pendulum.damping", "pendulum.friction")
# No log determines these apart from the others.
REDUNDANT = (
    "pendulum.mass",
    "pendulum.center_of_mass",
    "motor.torque_constant",
    "motor.back_emf_constant",
    "motor.gear_ratio",
    "motor.efficiency",
)


def value_of(rig: Rig, key: str) -> float:
    table, name = key.split(".")
    return getattr(getattr(rig, table), name)


class Parameters:
    def __init__(self, start: Rig) -> None:
        self.start, self.plant = start, Plant.of(start)
        p = self.plant
        self.omega = math.sqrt(p.G / p.B)  # rad/s, of the pendulum on a fixed arm
        self.sizes = {
            "arm.damping": p.arm_damping + 0.1 * p.A * self.omega,
            "arm.spring": p.spring + 0.1 * p.A * self.omega**2,
            "arm.friction": p.arm_friction + 0.03 * p.torque_per_unit * p.command_limit,
            "pendulum.damping": p.pendulum_damping + 0.05 * p.B * self.omega,
            "pendulum.friction": p.pendulum_friction + 0.01 * p.G,
        }
        losses = {key: value_of(start, key) for key in LOSSES} | {"arm.damping": p.arm_damping}  # with back-EMF
        self.initial = dict.fromkeys(RATIOS, 0.0) | {key: losses[key] / self.sizes[key] for key in LOSSES}

    def rig(self, x: Mapping[str, float]) -> Rig:
        """A key that `x` lacks keeps the start's value."""
        arm, pendulum, motor, p = self.start.arm, self.start.pendulum, self.start.motor, self.plant
        mass, first_moment = pendulum.mass, pendulum.mass * pendulum.center_of_mass
        r = arm.length * math.exp(x.get("arm.length", 0))
        # In metres: B / (m l), the length of the simple pendulum of the same period, and (A − C²/B) / (m l).
        swing = p.B / first_moment * math.exp(x.get("pendulum.inertia_about_com", 0))
        rest = (p.A - p.C**2 / p.B) / first_moment * math.exp(x.get("arm.inertia_about_axis", 0))
        center = pendulum.center_of_mass
        if "pendulum.inertia_about_com" in x:
            center = self._center(r * r / (rest + r * r / swing), swing)
            inertia = max(mass * center * (swing - center), 0.0)
            pendulum = replace(pendulum, center_of_mass=center, inertia_about_com=inertia)
        arm, scale = replace(arm, length=r), center / self.start.pendulum.center_of_mass
        if "arm.inertia_about_axis" in x:
            inertia = mass * center * (rest + r * r / swing) - mass * r * r
            arm = replace(arm, inertia_about_axis=max(inertia, 1e-3 * arm.inertia_about_axis))
        if "motor.resistance" in x:
            motor = replace(motor, resistance=motor.resistance * math.exp(x["motor.resistance"]) / scale)

        losses = {key: x[key] * self.sizes[key] * scale for key in LOSSES if key in x}
        if "arm.damping" in losses:
            back_emf = (p.arm_damping - arm.damping) * self.start.motor.resistance / motor.resistance
            if losses["arm.damping"] < back_emf:
                motor = replace(motor, back_emf_constant=motor.back_emf_constant * losses["arm.damping"] / back_emf)
            losses["arm.damping"] = max(losses["arm.damping"] - back_emf, 0.0)

        def of(table: str) -> dict[str, float]:
            return {key.split(".")[1]: value for key, value in losses.items() if key.startswith(table)}

        arm, pendulum = replace(arm, **of("arm")), replace(pendulum, **of("pendulum"))
        return replace(self.start, arm=arm, pendulum=pendulum, motor=motor)

    def _center(self, low: float, high: float) -> float:
        """The start's centre of mass, unless it nears `low` or `high`, where the arm or the pendulum has no inertia."""
        p, center = self.plant, self.start.pendulum.center_of_mass
        mass = self.start.pendulum.mass
        room_below, room_above = p.A / (p.A - self.start.arm.inertia_about_axis), p.B / (mass * center**2)
        room = (high / low) ** 0.1
        return min(max(center, low * min(room, math.sqrt(room_below))), high / min(room, math.sqrt(room_above)))
