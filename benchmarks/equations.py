"""The equations of motion written out a second time, for SciPy's integrator. The tests of `identify` use them too."""

import numpy as np

from rip_env import Rig


def slope(x, _, rig: Rig, volts):
    """Dry friction is a tanh here, which is not the package's form."""
    arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
    theta, alpha, theta_dot, alpha_dot = x
    m, r, length, s, c = pendulum.mass, arm.length, pendulum.center_of_mass, np.sin(alpha), np.cos(alpha)
    B, C = pendulum.inertia_about_com + m * length**2, m * r * length
    A = arm.inertia_about_axis + m * r**2 + B * s * s
    current = (volts - motor.gear_ratio * motor.back_emf_constant * theta_dot) / motor.resistance
    first = motor.efficiency * motor.gear_ratio * motor.torque_constant * current - arm.damping * theta_dot
    first -= arm.spring * theta + arm.friction * np.tanh(theta_dot / 0.05)
    first -= 2 * B * s * c * theta_dot * alpha_dot + C * s * alpha_dot**2
    second = m * 9.81 * length * s - pendulum.damping * alpha_dot + B * s * c * theta_dot**2
    second -= pendulum.friction * np.tanh(alpha_dot / 0.05)
    determinant = A * B - (C * c) ** 2
    return theta_dot, alpha_dot, (B * first + C * c * second) / determinant, (C * c * first + A * second) / determinant


def mismatch(rig: Rig, truth: Rig, states: np.ndarray, volts: np.ndarray) -> float:
    """The worse joint's RMS error, as a share of its RMS acceleration."""
    found, true = (np.array(slope(states, 0, each, volts)[2:]) for each in (rig, truth))
    return (np.linalg.norm(found - true, axis=1) / np.linalg.norm(true, axis=1)).max()
