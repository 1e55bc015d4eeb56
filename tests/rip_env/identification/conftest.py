"""Logs made by SciPy's integrator, from equations written out here."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import odeint

import rip_env
from rip_env.linear import lqr_gain

QUANTUM = 2 * np.pi / 2048


def slope(x, _, rig, volts):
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
    determinant = A * B - (C * c) ** 2
    return theta_dot, alpha_dot, (B * first + C * c * second) / determinant, (C * c * first + A * second) / determinant


@pytest.fixture(scope="session")
def truth(make_rig):
    """40% off the QUBE that every fit starts from."""
    return make_rig(
        arm={"inertia_about_axis": 1.4 * 2.288e-4, "damping": 0.6e-3},
        pendulum={"mass": 1.4 * 0.024, "inertia_about_com": 0.6 * 3.328e-5, "damping": 7e-5},
        motor={"resistance": 0.6 * 8.4},
    )


@pytest.fixture(scope="session")
def record(truth):
    """record("hanging" | "balancing" | "swinging" | "free"): a quantised log. `delay` is in samples."""

    @functools.cache
    def make(kind, rig=truth, rate=100, seconds=8, jitter=0.0, delay=0, strength=1.0):
        rng = np.random.default_rng(0)
        times = (np.arange(seconds * rate + 1) + jitter * rng.uniform(-1, 1, seconds * rate + 1)) / rate
        pushes = strength * rng.uniform(-1, 1, 10 * seconds + 1)[np.arange(len(times)) * 10 // rate]
        x = np.array([0, {"balancing": 0.02, "free": 0.5}.get(kind, np.pi), 0, 0])
        gain, rows, queue = lqr_gain(rig, (1.0, 0.5, 5.0, 5.0)), [], [0.0] * delay
        for now, then, push in zip(times, times[1:], pushes, strict=False):
            seen = np.round(x[:2] / QUANTUM) * QUANTUM
            volts = {
                "hanging": 2 * push,
                "balancing": 3 * push - gain @ [*seen, *x[2:]],
                "swinging": 2 * push + 3 * np.sign(x[3] * np.cos(x[1])) * (now % 4 < 2) - seen[0],
                "free": 0.0,
            }[kind]
            queue.append(np.clip(volts, -10, 10))
            rows.append((now, queue[-1], *seen))
            x = odeint(slope, x, [now, then], (rig, queue.pop(0)), rtol=1e-8, atol=1e-9)[-1]
        return pd.DataFrame(rows, columns=["time", "volts", "arm", "pendulum"])

    return lambda *arguments, **options: make(*arguments, **options).copy()


@pytest.fixture(scope="session")
def mismatch():
    """mismatch(rig, other): the worse joint's relative RMS difference in acceleration, over the whole state space."""
    *states, volts = (np.random.default_rng(1).uniform(-1, 1, (2000, 5)) * [1.5, np.pi, 10, 15, 10]).T

    def measure(rig, other):
        found, true = (np.array(slope(states, 0, each, volts)[2:]) for each in (rig, other))
        return (np.linalg.norm(found - true, axis=1) / np.linalg.norm(true, axis=1)).max()

    return measure


@pytest.fixture(scope="session")
def clean(record):
    """clean(kind): the result for that log as it was recorded."""
    return functools.cache(lambda kind: rip_env.identify(record(kind)))
