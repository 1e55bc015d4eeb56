"""A rig reduced to the coefficients of its equations of motion, and its linearisation."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.rig import RigLike, load_rig

DT = 0.01  # s, the control period
GRAVITY = 9.81  # m/s²
MAX_SUBSTEPS = 200
# The largest |λ|·h for the fastest linear mode. RK4 is stable up to 2.78, and dry friction adds up to 1.
ACCURATE, STABLE = 0.5, 1.5


class Plant(NamedTuple):
    A: float  # kg·m²: Ja + m r²
    B: float  # kg·m²: Jp + m l²
    C: float  # kg·m²: m r l
    G: float  # N·m: m g l
    torque_per_volt: float
    max_voltage: float
    arm_damping: float  # bearings and back-EMF together
    pendulum_damping: float
    spring: float
    arm_friction: float
    pendulum_friction: float
    arm_grip: float  # N·m·s/rad: the slope of dry friction through zero rate
    pendulum_grip: float
    substeps: int

    @classmethod
    def of(cls, rig: RigLike, step_limit: float = ACCURATE) -> Self:
        rig = load_rig(rig)
        arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
        A = arm.inertia_about_axis + pendulum.mass * arm.length**2
        B = pendulum.inertia_about_com + pendulum.mass * pendulum.center_of_mass**2
        C = pendulum.mass * arm.length * pendulum.center_of_mass
        determinant = A * B - C * C
        if not determinant > 1e-24:
            raise InputError(f"rig {rig.name}: its inertias are too small to simulate; check that they are in kg·m²")
        torque_per_volt = motor.efficiency * motor.gear_ratio * motor.torque_constant / motor.resistance
        plant = cls(
            A,
            B,
            C,
            pendulum.mass * GRAVITY * pendulum.center_of_mass,
            torque_per_volt,
            motor.max_voltage,
            arm.damping + torque_per_volt * motor.gear_ratio * motor.back_emf_constant,
            pendulum.damping,
            arm.spring,
            arm.friction,
            pendulum.friction,
            # Friction takes two steps to stop a joint at its least inertia, which keeps RK4 stable.
            determinant / B / (2 * DT),
            determinant / A / (2 * DT),
            1,
        )
        substeps = plant._substeps(step_limit)
        if substeps > MAX_SUBSTEPS:
            raise InputError(
                f"rig {rig.name}: too stiff to simulate ({substeps} sub-steps a step; the limit is {MAX_SUBSTEPS}). "
                "Check that inertias, damping and motor constants are in SI units"
            )
        return plant._replace(substeps=substeps)

    def _substeps(self, step_limit: float) -> int:
        fastest_mode = np.abs(np.linalg.eigvals(self.linearize()[0])).max()
        # A spinning arm makes the pendulum oscillate at about the arm's rate; 10 s of torque bounds that.
        top_speed = self.torque_per_volt * self.max_voltage / max(self.arm_damping, self.A / 10)
        return max(1, math.ceil(DT * max(fastest_mode, top_speed / 2) / step_limit))

    def linearize(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        inertia = [[self.A, -self.C], [-self.C, self.B]]
        torques = [
            [-self.spring, 0, -self.arm_damping, 0, self.torque_per_volt],
            [0, self.G, 0, -self.pendulum_damping, 0],
        ]
        system = np.vstack([np.eye(2, 5, k=2), np.linalg.solve(inertia, torques)])
        return system[:, :4].copy(), system[:, 4:].copy()


def linearize(rig: RigLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A (4, 4) and B (4, 1) of ẋ = A x + B V about upright, for x = (θ, α, θ̇, α̇). Dry friction is left out."""
    return Plant.of(rig).linearize()
