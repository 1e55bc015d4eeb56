"""What linear theory says of a rig: its LQR gain, and whether its motor can balance it."""

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.signal import cont2discrete

from neuro.errors import InputError
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

# Bryson's rule: an error of this size weighs as much as the full voltage.
_TOLERATED = (1.0, 0.5, 10.0, 10.0)  # θ, α, θ̇, α̇


def lqr_gain(rig: Rig, tolerated: tuple[float, ...] = _TOLERATED) -> NDArray[np.float64]:
    """K (4,) of the discrete-time regulator V = −K x."""
    A, B = Plant.of(rig).linearize()
    Ad, Bd, *_ = cont2discrete((A, B * rig.command_limit, np.eye(4), 0), rig.period)
    try:
        P = scipy.linalg.solve_discrete_are(Ad, Bd, np.diag(np.power(tolerated, -2.0)), np.eye(1))
    except (ValueError, np.linalg.LinAlgError):
        raise InputError(f"rig {rig.name}: no controller can balance it; check that it is in SI units") from None
    return (Bd.T @ P @ Ad / (1 + Bd.T @ P @ Bd))[0] * rig.command_limit


def volts_to_catch(rig: Rig, state: NDArray[np.float64] | tuple[float, ...]) -> float:
    """The least voltage that stops the fall from `state`.

    The falling mode z = wᵀx obeys ż = λ z + wᵀB V, so it can be turned round only if |wᵀB V| > λ |z|.
    """
    A, B = Plant.of(rig).linearize()
    rates, modes = np.linalg.eig(A.T)
    falling = np.argmax(rates.real)
    w = modes[:, falling].real
    with np.errstate(divide="ignore"):
        return float(rates[falling].real * abs(w @ state) / abs(w @ B[:, 0]))


def check_motor(rig: Rig) -> None:
    needed = max(volts_to_catch(rig, state) for state in ((0, 0.2, 0, 0), (np.pi / 2, -0.2, 0, 0)))
    if not needed < rig.command_limit:
        raise InputError(
            f"rig {rig.name}: the motor is too weak to balance the pendulum. Catching a lean of 0.2 rad takes over "
            f"{needed:.3g} V, and motor.max_voltage is {rig.command_limit:g}. Check that the values are in SI "
            "units, or use more voltage, another gear ratio or a lighter pendulum"
        )
