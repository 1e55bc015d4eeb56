"""The equations of motion written out a second time, for SciPy's integrator. The tests use them too."""

import itertools

import numpy as np
from scipy.integrate import solve_ivp

from rip_env import Rig


def _terms(x, rig: Rig, command):
    """The inertias (arm, coupling, pendulum), and the torques on the two joints but for dry friction."""
    arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
    theta, alpha, theta_dot, alpha_dot = x
    m, r, length, s, c = pendulum.mass, arm.length, pendulum.center_of_mass, np.sin(alpha), np.cos(alpha)
    B, C = pendulum.inertia_about_com + m * length**2, m * r * length
    second = m * 9.81 * length * s - pendulum.damping * alpha_dot + B * s * c * theta_dot**2
    if motor.kind == "stepper":
        return (None, C * c, B), (None, second)
    current = command
    if motor.kind == "voltage":
        current = (command - motor.gear_ratio * motor.back_emf_constant * theta_dot) / motor.resistance
    first = motor.efficiency * motor.gear_ratio * motor.torque_constant * current - arm.damping * theta_dot
    first -= arm.spring * theta + 2 * B * s * c * theta_dot * alpha_dot + C * s * alpha_dot**2
    return (arm.inertia_about_axis + m * r**2 + B * s * s, C * c, B), (first, second)


def slope(x, _, rig: Rig, command):
    """For motion that never stops: dry friction is a tanh here, and a stepper has no top speed."""
    (A, coupling, B), (first, second) = _terms(x, rig, command)
    second -= rig.pendulum.friction * np.tanh(x[3] / 0.05)
    if A is None:
        return x[2], x[3], command + 0 * second, (second + coupling * command) / B
    first -= rig.arm.friction * np.tanh(x[2] / 0.05)
    determinant = A * B - coupling**2
    return x[2], x[3], (B * first + coupling * second) / determinant, (coupling * first + A * second) / determinant


def _in_mode(x, rig: Rig, command: float, mode: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Accelerations, and the friction torques, where each joint is stuck (0) or slides one way (±1)."""
    (A, coupling, B), (first, second) = _terms(x, rig, command)
    system, right = np.zeros((4, 4)), np.array([command if A is None else first, second, 0, 0], float)
    system[0], system[1] = [1, 0, 0, 0] if A is None else [A, -coupling, 1, 0], [-coupling, B, 0, 1]
    for joint, friction in enumerate((rig.arm.friction, rig.pendulum.friction)):
        system[2 + joint, joint + 2 * abs(mode[joint])], right[2 + joint] = 1, mode[joint] * friction
    return np.split(np.linalg.solve(system, right), 2)


def advance(rig: Rig, x, command: float, seconds: float) -> np.ndarray:
    """The state after a held command. Events end each smooth stretch: a stop, a breakaway, a stepper's top speed."""
    x, now, stepper = np.array(x, float), 0.0, rig.motor.kind == "stepper"
    frictions = np.array([0 if stepper else rig.arm.friction, rig.pendulum.friction])
    while now < seconds:
        flat_out = stepper and x[2] * np.sign(command) >= rig.motor.max_speed - 1e-9
        held = 0.0 if flat_out else command
        choices = [
            (1,) if not f else (int(np.sign(v)),) if v else (0, 1, -1) for f, v in zip(frictions, x[2:], strict=True)
        ]
        for mode in itertools.product(*choices):  # until one is consistent
            change, torque = _in_mode(x, rig, held, mode)
            fits = np.where(mode, change * mode > 0, np.abs(torque) <= frictions)
            if (fits | (frictions == 0) | (x[2:] != 0)).all():
                break

        def margin(_, y, joint, mode=mode, held=held):
            if joint == 0 and stepper:
                return rig.motor.max_speed - y[2] * np.sign(held)
            if not frictions[joint]:
                return 1.0
            if mode[joint]:
                return mode[joint] * y[2 + joint] + 1e-13
            return (1 + 1e-9) * frictions[joint] - abs(_in_mode(y, rig, held, mode)[1][joint])

        def motion(_, y, mode=mode, held=held):
            return [*y[2:], *_in_mode(y, rig, held, mode)[0] * np.abs(mode)]

        events = [lambda t, y, joint=joint, margin=margin: margin(t, y, joint) for joint in (0, 1)]
        for event in events:
            event.terminal, event.direction = True, -1
        run = solve_ivp(motion, (now, seconds), x, events=events, rtol=1e-10, atol=1e-12, max_step=2e-3)
        x, now = run.y[:, -1], run.t[-1]
        x[2:][(frictions > 0) & [len(times) > 0 for times in run.t_events]] = 0
    return x


def mismatch(rig: Rig, truth: Rig, states: np.ndarray, volts: np.ndarray) -> float:
    """The worse joint's RMS error, as a share of its RMS acceleration."""
    found, true = (np.array(slope(states, 0, each, volts)[2:]) for each in (rig, truth))
    return (np.linalg.norm(found - true, axis=1) / np.linalg.norm(true, axis=1)).max()
