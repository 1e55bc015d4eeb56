"""Logs made by SciPy's integrator, from equations other than the package's own."""

import functools

import equations
import identify as benchmark
import numpy as np
import pandas as pd
import pytest
from scipy.integrate import odeint

import rip_env
from rip_env.physics.linear import lqr_gain

QUANTUM = 2 * np.pi / 2048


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
            x = odeint(equations.slope, x, [now, then], (rig, queue.pop(0)), rtol=1e-8, atol=1e-9)[-1]
        return pd.DataFrame(rows, columns=["time", "volts", "arm", "pendulum"])

    return lambda *arguments, **options: make(*arguments, **options).copy()


@pytest.fixture(scope="session")
def faulty():
    """faulty(rig, excitation, period): the truth, a start, a log, and its states, with stiction and a zero of 0.03."""

    @functools.cache
    def make(name, excitation="hanging", period=0.01):
        rng = np.random.default_rng(7)
        rig, start = benchmark.draw(rip_env.load_rig(name), period, rng)
        return rig, start, *benchmark.record(rig, excitation, rng, zero=0.03, seconds=8)

    return make


@pytest.fixture(scope="session")
def mismatch():
    """mismatch(rig, other): the worse joint's relative RMS difference in acceleration, over the whole state space."""
    *states, volts = (np.random.default_rng(1).uniform(-1, 1, (2000, 5)) * [1.5, np.pi, 10, 15, 10]).T
    return lambda rig, other: equations.mismatch(rig, other, states, volts)


@pytest.fixture(scope="session")
def clean(record):
    """clean(kind): the result for that log as it was recorded."""
    return functools.cache(lambda kind: rip_env.identify(record(kind)))
