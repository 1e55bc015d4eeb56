"""A rig reduced to the coefficients of its equations of motion, and its linearisation."""

import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.symbolic import Real
from neuro.symbolic.derivative import slopes
from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.dynamics import State, derivatives
from rip_env.physics.rig import Rig, RigLike, load_rig

GRAVITY = 9.81  # m/s²
MAX_SUBSTEPS = 200
ACCURATE, STABLE = 0.5, 1.5  # the largest |λ|·h for the fastest mode; RK4 is stable up to 2.78
_SWING_RATE = 50.0  # 1/s: the least that counts as that mode, since the linear model does not show a fast swing
_STICKING_RATE = 200.0  # the same for an accurate plant with dry friction, whose stops are only of second order
_TOP_SPEED = 200.0  # rad/s that the sub-steps allow for, where no back-EMF bounds the arm's speed
_RIGID = 2.0**40  # a stepper's arm has this many times the pendulum's inertia, so that no load moves it


class Factors(NamedTuple):
    """On the parameters that a data sheet gets wrong."""

    arm_inertia: Any = 1.0
    mass: Any = 1.0
    center_of_mass: Any = 1.0
    pendulum_inertia: Any = 1.0
    arm_damping: Any = 1.0
    pendulum_damping: Any = 1.0
    resistance: Any = 1.0


class Parts(NamedTuple):
    """A rig's parameters, as numbers that compiled code can take. A stepper's arm is `rigid`, and has only a length."""

    mass: float
    center_of_mass: float
    pendulum_inertia: float
    pendulum_damping: float
    length: float
    rigid: bool = True
    arm_inertia: float = 0.0
    arm_damping: float = 0.0
    arm_friction: float = 0.0
    torque_per_ampere: float = 0.0  # at the arm
    resistance: float = 0.0  # 0 for a current drive
    gear_ratio: float = 0.0
    back_emf_constant: float = 0.0

    @classmethod
    def of(cls, rig: Rig) -> Self:
        arm: Any = rig.arm  # only a stepper's may lack an inertia and a damping
        pendulum, motor = rig.pendulum, rig.motor
        swinging: tuple[Any, Any, Any, Any, Any]
        swinging = pendulum.mass, pendulum.center_of_mass, pendulum.inertia_about_com, pendulum.damping, arm.length
        if isinstance(motor, Stepper):
            return cls(*swinging)
        torque = motor.efficiency * motor.gear_ratio * motor.torque_constant
        winding = (motor.resistance, motor.gear_ratio, motor.back_emf_constant) if isinstance(motor, Motor) else ()
        return cls(*swinging, False, arm.inertia_about_axis, arm.damping, arm.friction, torque, *winding)


@register_jitable
def coefficients(p: Parts, by: Factors) -> tuple[Any, ...]:
    """A `Plant`'s A, B, C and G, its torque for a command of 1, and its two dampings."""
    mass, center = by.mass * p.mass, by.center_of_mass * p.center_of_mass
    B = by.pendulum_inertia * p.pendulum_inertia + mass * center**2
    A = torque = _RIGID * B
    damping = 0.0
    if not p.rigid:
        A = by.arm_inertia * p.arm_inertia + mass * p.length**2
        torque, damping = p.torque_per_ampere, by.arm_damping * p.arm_damping
    if p.resistance:
        torque = torque / (by.resistance * p.resistance)
        damping = damping + torque * p.gear_ratio * p.back_emf_constant
    return (
        A,
        B,
        mass * p.length * center,
        mass * GRAVITY * center,
        torque,
        damping,
        by.pendulum_damping * p.pendulum_damping,
    )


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
    arm_weight: float = 0.0  # N·m: m g r
    motor_inertia_share: float = 0.0  # of A, on the motor's side of any play
    motor_damping_share: float = 0.0  # of the arm's damping, likewise
    tilt: float = 0.0  # rad of the base. Only a simulation with faults has any

    @classmethod
    def of(cls, rig: RigLike, step_limit: float = ACCURATE) -> Self:
        rig = load_rig(rig)
        return cls.scaled(rig, Factors(), rig.arm.spring).with_substeps(step_limit, rig)

    @classmethod
    def scaled(cls, rig: Rig, by: Factors, spring: Any) -> Self:
        """With no sub-steps."""
        parts, motor = Parts.of(rig), rig.motor
        A, B, C, G, torque_per_unit, damping, pendulum_damping = coefficients(parts, by)
        if not A * B - C * C > 1e-24:
            raise InputError(f"rig {rig.name}: its inertias are too small to simulate; check that they are in kg·m²")
        return cls(
            A=A,
            B=B,
            C=C,
            G=G,
            torque_per_unit=torque_per_unit,
            command_limit=rig.command_limit,
            arm_damping=damping,
            pendulum_damping=pendulum_damping,
            spring=0.0 if parts.rigid else spring,
            arm_friction=parts.arm_friction,
            pendulum_friction=rig.pendulum.friction,
            sticks=parts.arm_friction + rig.pendulum.friction > 0,
            max_speed=motor.max_speed if isinstance(motor, Stepper) else 0.0,
            period=rig.period,
            substeps=1,
            arm_weight=by.mass * parts.mass * GRAVITY * parts.length,
            motor_inertia_share=rig.hardware.motor_share * by.arm_inertia * parts.arm_inertia / A,
            motor_damping_share=1 - by.arm_damping * parts.arm_damping / damping if damping else 0.0,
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
        system = _slopes_at_upright(self._replace(sticks=False))
        return system[:, :4].copy(), system[:, 4:].copy()

    @property
    def kinetic(self) -> float:
        """s²: the pendulum's kinetic energy, over G, for each α̇²."""
        return 0.5 * self.B / self.G

    @property
    def lightest(self) -> float:
        """The inertia that the drive meets with the pendulum upright or hanging, in kg·m²: A - C²/B."""
        return self.A - self.C * (self.C / self.B)

    @property
    def swing_seconds(self) -> float:
        """The pendulum's period, and at least ⅔ s."""
        return max(2 * math.pi * math.sqrt(self.B / self.G), 2 / 3)


@functools.lru_cache(256)
def _slopes_at_upright(plant: Plant) -> NDArray[np.float64]:
    """(4, 5): those of ẋ, on the state and the command."""

    def rates(*values: Real) -> tuple[Real, ...]:
        x = State.of(*values[:4])
        return derivatives(plant, x, values[4], x)

    return slopes(rates, [0.0] * 5)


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
