"""A rig whose gears have play, with none of the package's physics. The teeth are a stiff spring with a damper."""

import numba
import numpy as np

from rip_env import Rig

_STEP, _RATE = 1e-5, 5000.0  # s, and the teeth's rad/s


@numba.njit
def _run(torques, steps, gap, motor, drag, friction, A, B, C, G, damping, spring, swing_damping):
    theta, alpha, phi, theta_dot, alpha_dot, phi_dot = 0.0, np.pi, 0.0, 0.0, 0.0, 0.0
    rows, inertia = np.empty((len(torques), 3)), 1 / (1 / motor + 1 / (A - C * C / B))
    for row, drive in enumerate(torques):
        rows[row] = phi, alpha, theta
        for _ in range(steps):
            depth = phi - theta - min(max(phi - theta, -gap / 2), gap / 2)
            teeth = inertia * _RATE * (_RATE * depth + 2 * (phi_dot - theta_dot))
            teeth *= teeth * depth > 0 or gap == 0
            momentum = motor * phi_dot + _STEP * (drive - teeth)
            phi_dot = np.sign(momentum) * max(abs(momentum) - _STEP * friction, 0) / (motor + _STEP * drag)
            s, c = np.sin(alpha), np.cos(alpha)
            arm = teeth - damping * theta_dot - spring * theta - (2 * B * c * theta_dot + C * alpha_dot) * s * alpha_dot
            pendulum = G * s - swing_damping * alpha_dot + B * s * c * theta_dot**2
            determinant = (A + B * s * s) * B - (C * c) ** 2
            theta_dot += _STEP * (B * arm + C * c * pendulum) / determinant
            alpha_dot += _STEP * (C * c * arm + (A + B * s * s) * pendulum) / determinant
            theta, alpha, phi = theta + _STEP * theta_dot, alpha + _STEP * alpha_dot, phi + _STEP * phi_dot
    return rows


def with_gears(rig: Rig, commands: np.ndarray) -> np.ndarray:
    """The motor's, the pendulum's and the arm's angles before each command, from hanging."""
    arm, pendulum, motor, table = rig.arm, rig.pendulum, rig.motor, rig.hardware
    m, r, length = pendulum.mass, arm.length, pendulum.center_of_mass
    gain, drag = motor.efficiency * motor.gear_ratio * motor.torque_constant, 0.0
    if motor.kind == "voltage":
        gain /= motor.resistance
        drag = gain * motor.gear_ratio * motor.back_emf_constant
    own = table.motor_share * arm.inertia_about_axis
    shape = arm.inertia_about_axis - own + m * r * r, pendulum.inertia_about_com + m * length**2, m * r * length
    numbers = table.backlash, own, drag, arm.friction, *shape, m * 9.81 * length, arm.damping, arm.spring
    return _run(gain * commands, round(rig.period / _STEP), *map(float, (*numbers, pendulum.damping))).T
