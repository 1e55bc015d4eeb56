"""A rig reduced to the coefficients of its equations of motion, and its linearisation."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.rig import Rig, RigLike, load_rig

GRAVITY = 9.81  # m/s²
MAX_SUBSTEPS = 200
ACCURATE, STABLE = 0.5, 1.5  # the largest |λ|·h for the fastest mode; RK4 is stable up to 2.78
_SWING_RATE = 50.0  # 1/s: the least that counts as that mode, since the linear model does not show a fast swing
_STICKING_RATE = 200.0  # the same for an accurate plant with dry friction, whose stops are only of second order
_TOP_SPEED = 200.0  # rad/s that the sub-steps allow for, where no back-EMF bounds the arm's speed
_RIGID = 2.0**40  # a stepper's arm has this many times the pendulum's inertia, so that no load moves it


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
    sticks: bool  # whether either joint has dry friction
    max_speed: float  # rad/s of a stepper; 0 for other drives
    period: float  # s between commands
    substeps: int

    @classmethod
    def of(cls, rig: RigLike, step_limit: float = ACCURATE) -> Self:
        rig = load_rig(rig)
        return cls.scaled(rig, Factors(), rig.arm.spring).with_substeps(step_limit, rig)

    @classmethod
    def scaled(cls, rig: Rig, by: Factors, spring: Any) -> Self:
        """With no sub-steps. Arrays in `by` give arrays of coefficients."""
        arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
        mass, center = by.mass * pendulum.mass, by.center_of_mass * pendulum.center_of_mass
        B, C = by.pendulum_inertia * pendulum.inertia_about_com + mass * center**2, mass * arm.length * center
        if isinstance(motor, Stepper):
            A = torque_per_unit = _RIGID * B
            damping = spring = 0 * B
            friction, max_speed = 0.0, motor.max_speed
        else:
            A = by.arm_inertia * arm.inertia_about_axis + mass * arm.length**2
            torque_per_unit = motor.efficiency * motor.gear_ratio * motor.torque_constant
            damping, friction, max_speed = by.arm_damping * arm.damping, arm.friction, 0.0
            if isinstance(motor, Motor):
                torque_per_unit /= by.resistance * motor.resistance
                damping += torque_per_unit * motor.gear_ratio * motor.back_emf_constant
        if not np.min(A * B - C * C) > 1e-24:
            raise InputError(f"rig {rig.name}: its inertias are too small to simulate; check that they are in kg·m²")
        return cls(
            A=A,
            B=B,
            C=C,
            G=mass * GRAVITY * center,
            torque_per_unit=torque_per_unit,
            command_limit=rig.command_limit,
            arm_damping=damping,
            pendulum_damping=by.pendulum_damping * pendulum.damping,
            spring=spring,
            arm_friction=friction,
            pendulum_friction=pendulum.friction,
            sticks=friction + pendulum.friction > 0,
            max_speed=max_speed,
            period=rig.period,
            substeps=1,
        )

    def with_substeps(self, step_limit: float, rig: Rig) -> Self:
        def needed(rate: float) -> int:
            return max(1, math.ceil(self.period * rate / step_limit - 1e-9))

        # A spinning arm makes the pendulum oscillate at about the arm's rate; 10 s of torque bounds that.
        top_speed = self.torque_per_unit * self.command_limit / max(self.arm_damping, self.A / 10)
        if not isinstance(rig.motor, Motor) or needed(top_speed / 2) > MAX_SUBSTEPS:
            top_speed = min(top_speed, self.max_speed or math.inf, _TOP_SPEED)
        least = _STICKING_RATE if self.sticks and step_limit <= ACCURATE else _SWING_RATE
        substeps = needed(max(np.abs(np.linalg.eigvals(self.linearize()[0])).max(), top_speed / 2, least))
        if substeps > MAX_SUBSTEPS:
            raise InputError(
                f"rig {rig.name}: too stiff to simulate ({substeps} sub-steps a step; the limit is {MAX_SUBSTEPS}). "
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
    if hasattr(rig, "act"):
        raise InputError("linearize takes a rig; for a controller's closed loop, use rip_env.analyze(controller)")
    return Plant.of(rig).linearize()
