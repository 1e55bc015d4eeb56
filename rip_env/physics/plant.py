"""A rig reduced to the coefficients of its equations of motion, and its linearisation."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.physics.rig import Rig, RigLike, load_rig

GRAVITY = 9.81  # m/s²
MAX_SUBSTEPS = 200
# The largest |λ|·h for the fastest linear mode. RK4 is stable up to 2.78, and dry friction adds up to 1.
ACCURATE, STABLE = 0.5, 1.5


class Factors(NamedTuple):
    """On the parameters that a data sheet gets wrong. Each is a number, or an array of them."""

    arm_inertia: Any = 1.0
    mass: Any = 1.0
    center_of_mass: Any = 1.0
    pendulum_inertia: Any = 1.0
    arm_damping: Any = 1.0
    pendulum_damping: Any = 1.0
    resistance: Any = 1.0


class Plant(NamedTuple):
    A: float  # kg·m²: Ja + m r²
    B: float  # kg·m²: Jp + m l²
    C: float  # kg·m²: m r l
    G: float  # N·m: m g l
    torque_per_unit: float  # N·m for a command of 1
    command_limit: float
    arm_damping: float  # bearings and back-EMF together
    pendulum_damping: float
    spring: float
    arm_friction: float
    pendulum_friction: float
    arm_friction_slope: float  # N·m·s/rad: the slope of dry friction through zero rate
    pendulum_friction_slope: float
    period: float  # s between commands
    substeps: int

    @classmethod
    def of(cls, rig: RigLike, step_limit: float = ACCURATE) -> Self:
        rig = load_rig(rig)
        return cls.scaled(rig, Factors(), rig.arm.spring).with_substeps(step_limit, rig.name)

    @classmethod
    def scaled(cls, rig: Rig, by: Factors, spring: Any) -> Self:
        """With no sub-steps. Arrays in `by` give arrays of coefficients."""
        arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
        mass, center = by.mass * pendulum.mass, by.center_of_mass * pendulum.center_of_mass
        A = by.arm_inertia * arm.inertia_about_axis + mass * arm.length**2
        B = by.pendulum_inertia * pendulum.inertia_about_com + mass * center**2
        C = mass * arm.length * center
        determinant = A * B - C * C
        if not np.min(determinant) > 1e-24:
            raise InputError(f"rig {rig.name}: its inertias are too small to simulate; check that they are in kg·m²")
        torque_per_unit = (
            motor.efficiency * motor.gear_ratio * motor.torque_constant / (by.resistance * motor.resistance)
        )
        return cls(
            A,
            B,
            C,
            mass * GRAVITY * center,
            torque_per_unit,
            rig.command_limit,
            by.arm_damping * arm.damping + torque_per_unit * motor.gear_ratio * motor.back_emf_constant,
            by.pendulum_damping * pendulum.damping,
            spring,
            arm.friction,
            pendulum.friction,
            # Friction takes two steps to stop a joint at its least inertia, which keeps RK4 stable.
            determinant / B / (2 * rig.period),
            determinant / A / (2 * rig.period),
            rig.period,
            1,
        )

    def with_substeps(self, step_limit: float, name: str) -> Self:
        fastest_mode = np.abs(np.linalg.eigvals(self.linearize()[0])).max()
        # A spinning arm makes the pendulum oscillate at about the arm's rate; 10 s of torque bounds that.
        top_speed = self.torque_per_unit * self.command_limit / max(self.arm_damping, self.A / 10)
        substeps = max(1, math.ceil(self.period * max(fastest_mode, top_speed / 2) / step_limit))
        if substeps > MAX_SUBSTEPS:
            raise InputError(
                f"rig {name}: too stiff to simulate ({substeps} sub-steps a step; the limit is {MAX_SUBSTEPS}). "
                "Check that inertias, damping and motor constants are in SI units"
            )
        return self._replace(substeps=substeps)

    def linearize(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        inertia = [[self.A, -self.C], [-self.C, self.B]]
        torques = [
            [-self.spring, 0, -self.arm_damping, 0, self.torque_per_unit],
            [0, self.G, 0, -self.pendulum_damping, 0],
        ]
        system = np.vstack([np.eye(2, 5, k=2), np.linalg.solve(inertia, torques)])
        return system[:, :4].copy(), system[:, 4:].copy()


def linearize(rig: RigLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Linearise a rig about upright, as ẋ = A x + B u with x = (θ, α, θ̇, α̇). Dry friction is left out.

    Parameters
    ----------
    rig : Rig, str or path
        The rig, its built-in name or its file.

    Returns
    -------
    A : ndarray of shape (4, 4)
        The state matrix, in continuous time.
    B : ndarray of shape (4, 1)
        The input matrix, for a command u in the drive's unit.

    Examples
    --------
    >>> import rip_env
    >>> A, B = rip_env.linearize("qube-servo-3")
    >>> B.round(1).ravel().tolist()
    [0.0, 0.0, 20.7, 20.4]
    """
    return Plant.of(rig).linearize()
