"""What linear theory says of a rig: its LQR gain, and whether its motor can balance it."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

# Bryson's rule: an error of this size weighs as much as the full command.
_TOLERATED = (1.0, 0.5, 10.0, 10.0)  # θ, α, θ̇, α̇


def lqr_gain(rig: Rig, tolerated: tuple[float, ...] = _TOLERATED) -> NDArray[np.float64]:
    """K (4,) of the discrete-time regulator u = −K x."""
    A, B = Plant.of(rig).linearize()
    # A zero-order hold. To import scipy.signal for it would add a tenth to a training run.
    Ad, Bd = np.hsplit(scipy.linalg.expm(rig.period * np.block([[A, B * rig.command_limit], [np.zeros(5)]]))[:4], [4])
    try:
        P = scipy.linalg.solve_discrete_are(Ad, Bd, np.diag(np.power(tolerated, -2.0)), np.eye(1))
    except (ValueError, np.linalg.LinAlgError):
        raise InputError(f"rig {rig.name}: no controller can balance it; check that it is in SI units") from None
    return (Bd.T @ P @ Ad / (1 + Bd.T @ P @ Bd))[0] * rig.command_limit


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
    if 0 < plant.max_speed < (speed := 0.2 * np.sqrt(plant.G * plant.B) / plant.C):  # Δθ̇ = Δα̇ · B/C
        raise InputError(
            f"rig {rig.name}: the stepper is too slow to balance the pendulum. Catching a lean of 0.2 rad takes over "
            f"{speed:.3g} rad/s, and motor.max_speed is {plant.max_speed:g}. Check that it is in rad/s of the arm"
        )
