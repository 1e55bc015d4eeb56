"""What linear theory says of a rig: its LQR gain, and whether its motor can balance it."""

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from rip_env.physics.drives import Stepper
from rip_env.physics.plant import Factors, Plant
from rip_env.physics.rig import Rig

# Bryson's rule: an error of this size weighs as much as the full command.
_TOLERATED = (1.0, 0.5, 10.0, 10.0)  # θ, α, θ̇, α̇


def held(rig: Rig, seconds: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A (4, 4) and B (4,) of x ← A x + B u, where the command u is held for so long."""
    A, B = Plant.scaled(rig, Factors(), rig.arm.spring).linearize()
    # To import scipy.signal for this would add a tenth to a training run.
    both = scipy.linalg.expm(seconds * np.block([[A, B], [np.zeros(5)]]))
    return both[:4, :4], both[:4, 4]


def regulator(rig: Rig, Q: NDArray[np.float64], R: float) -> NDArray[np.float64]:
    """K (4,) of the u = −K x that minimises Σ xᵀQ x + R u². Raises LinAlgError or ValueError if there is none."""
    A, B = held(rig, rig.period)
    B = B / np.sqrt(R)  # so that the solver sees R = 1, whatever the drive's unit
    P = scipy.linalg.solve_discrete_are(A, B[:, None], Q, np.eye(1))
    return B @ P @ A / (1 + B @ P @ B) / np.sqrt(R)


def lqr_gain(rig: Rig, tolerated: tuple[float, ...] = _TOLERATED) -> NDArray[np.float64]:
    try:
        return regulator(rig, np.diag(np.power(tolerated, -2.0)), rig.command_limit**-2)
    except (ValueError, np.linalg.LinAlgError):
        raise InputError(f"rig {rig.name}: no controller can balance it; check that it is in SI units") from None


def own_gain(rig: Rig, Q: ArrayLike, R: float | None) -> NDArray[np.float64]:
    """`regulator`, for a user's weights."""
    try:
        weights, effort = np.array(Q, np.float64), np.array(1.0 if R is None else R, np.float64).item()
    except (TypeError, ValueError):
        raise InputError(f"Q is {Q!r:.80} and R is {R!r:.40}; give numbers, and for R just one") from None
    if weights.shape not in ((4,), (4, 4)) or not np.isfinite(weights).all():
        raise InputError(f"Q is {Q!r:.80}; give 4 weights, for θ, α and their rates, or a 4 × 4 matrix")
    weights = np.diag(weights) if weights.ndim == 1 else weights
    if not np.allclose(weights, weights.T, atol=0) or np.linalg.eigvalsh(weights)[0] < -1e-12 * weights.trace():
        raise InputError("Q must be symmetric, and have no negative weight or eigenvalue")
    if not 0 < effort < np.inf:
        raise InputError(f"R is {effort:g}; give a weight above 0")
    try:
        return regulator(rig, (weights + weights.T) / 2, effort)
    except (ValueError, np.linalg.LinAlgError):
        raise InputError(f"no regulator for rig {rig.name} has this Q and R; give the arm a weight above 0") from None


def command_to_catch(rig: Rig, state: NDArray[np.float64] | tuple[float, ...]) -> float:
    """The least command that stops the fall from `state`.

    The falling mode z = wᵀx obeys ż = λ z + wᵀB u, so it can be turned round only if |wᵀB u| > λ |z|.
    """
    A, B = Plant.of(rig).linearize()
    rates, modes = np.linalg.eig(A.T)
    falling = np.argmax(rates.real)
    w = modes[:, falling].real
    with np.errstate(divide="ignore"):
        return float(rates[falling].real * abs(w @ state) / abs(w @ B[:, 0]))


def check_load(rig: Rig, acceleration: float = 0.0) -> None:
    """Refuse a stepper whose load would be ignored, or which stalls at this acceleration."""
    arm, motor = rig.arm, rig.motor
    if not isinstance(motor, Stepper):
        return
    stated = [f"arm.{key}" for key in ("inertia_about_axis", "damping", "spring", "friction") if getattr(arm, key)]
    if stated and not motor.max_torque:
        raise InputError(
            f"rig {rig.name}: a stepper is taken to move any load unless it has motor.max_torque, so {stated[0]} would "
            "be ignored. Add motor.max_torque, in N·m at the arm, or leave the arm only its length"
        )
    needed = (arm.inertia_about_axis or 0) * acceleration + arm.friction
    if motor.max_torque and needed >= motor.max_torque:
        raise InputError(
            f"rig {rig.name}: the stepper is too weak for its arm. Catching a lean of 0.2 rad takes over {needed:.3g} "
            f"N·m, and motor.max_torque is {motor.max_torque:g}. Check that the arm's values are in SI units"
        )


def check_motor(rig: Rig) -> None:
    """Refuse a rig that no controller could balance, and name the key that is to blame."""
    plant, motor, limit = Plant.of(rig), rig.motor, rig.command_limit
    limit_text = f"motor.max_{motor.quantity} is {limit:g}"
    needed = max(command_to_catch(rig, state) for state in ((0, 0.2, 0, 0), (np.pi / 2, -0.2, 0, 0)))
    if not needed < limit:
        raise InputError(
            f"rig {rig.name}: the motor is too weak to balance the pendulum. Catching a lean of 0.2 rad takes over "
            f"{needed:.3g} {motor.unit}, and {limit_text}. Check that the values are in SI "
            f"units, or use more {motor.quantity}, another gear ratio or a lighter pendulum"
        )
    losses = {"arm.friction": plant.arm_friction / plant.torque_per_unit, "hardware.dead_zone": rig.hardware.dead_zone}
    if not needed + sum(losses.values()) < limit:
        key = max(losses, key=losses.__getitem__)
        raise InputError(
            f"rig {rig.name}: the arm can hardly move, if at all. {key} uses up {losses[key]:.3g} {motor.unit}, "
            f"catching a lean of 0.2 rad takes {needed:.3g} more, and {limit_text}. Check that {key} is in SI units"
        )
    if plant.pendulum_friction >= 0.2 * plant.G:
        raise InputError(
            f"rig {rig.name}: the pendulum cannot swing freely. pendulum.friction is {plant.pendulum_friction:g} N·m, "
            f"which holds it still at a lean of 0.2 rad, where gravity gives {0.2 * plant.G:.3g}. Check its unit"
        )
    if isinstance(motor, Stepper):
        check_load(rig, needed)
    if 0 < plant.max_speed < (speed := 0.2 * np.sqrt(plant.G * plant.B) / plant.C):  # Δθ̇ = Δα̇ · B/C
        raise InputError(
            f"rig {rig.name}: the stepper is too slow to balance the pendulum. Catching a lean of 0.2 rad takes over "
            f"{speed:.3g} rad/s, and motor.max_speed is {plant.max_speed:g}. Check that it is in rad/s of the arm"
        )
