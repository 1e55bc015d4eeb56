from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from rip_env import InputError, linearize, load_rig
from rip_env.physics.dynamics import State, accelerations
from rip_env.physics.plant import Plant
from rip_env.simulation.world import step

DATA = Path(__file__).parents[1] / "data"  # rows computed by MuJoCo 4.2
STATE = ["arm", "pendulum", "arm_rate", "pendulum_rate"]
RIGS = ["qube-servo-2", "qube-servo-3", "srv02"]
LOSSLESS = {"arm": {"damping": 0}, "pendulum": {"damping": 0}, "motor": {"back_emf_constant": 0}}


def probe(plant, state, volts):
    """The next state, and the accelerations at this one. The functions run as they are, on numbers."""
    x = State.of(*map(float, state))
    return np.array(step(plant, x, volts)[:4]), np.array(accelerations(plant, x, volts, x))


def run(plant, state, volts):
    states = [np.array(state, float)]
    for held in volts:
        states.append(probe(plant, states[-1], held)[0])
    return np.array(states)


def inertia(rig, alpha):
    m, r, com = rig.pendulum.mass, rig.arm.length, rig.pendulum.center_of_mass
    B, coupling = rig.pendulum.inertia_about_com + m * com**2, -m * r * com * np.cos(alpha)
    return np.array([[rig.arm.inertia_about_axis + m * r**2 + B * np.sin(alpha) ** 2, coupling], [coupling, B]])


def lagrange(rig, state, volts):
    """ẋ from the inertia matrix alone, differentiated by a complex step: no hand-derived Coriolis terms."""
    (theta, alpha), rates, motor = state[:2], state[2:], rig.motor
    slope = inertia(rig, alpha + 1e-20j).imag / 1e-20
    current = (volts - motor.gear_ratio * motor.back_emf_constant * rates[0]) / motor.resistance
    torque = motor.efficiency * motor.gear_ratio * motor.torque_constant * current
    gravity = rig.pendulum.mass * 9.81 * rig.pendulum.center_of_mass * np.sin(alpha)
    forces = np.array([torque - rig.arm.spring * theta, gravity + rates @ slope @ rates / 2])
    forces -= [rig.arm.damping, rig.pendulum.damping] * rates + rates[1] * slope @ rates
    return np.concatenate([rates, np.linalg.solve(inertia(rig, alpha), forces)])


def exact(rig, state, volts, seconds):
    return solve_ivp(lambda _, x: lagrange(rig, x, volts), (0, seconds), state, "DOP853", rtol=1e-12, atol=1e-12).y[
        :, -1
    ]


def test_accelerations_match_mujoco():
    for _, row in pd.read_csv(DATA / "mujoco-accelerations.csv").iterrows():
        found = probe(Plant.of(row["rig"]), row[STATE], row["volts"])[1]
        np.testing.assert_allclose(found, [row["arm_acceleration"], row["pendulum_acceleration"]], rtol=0, atol=1e-6)


def test_trajectories_match_mujoco():
    for name, rows in pd.read_csv(DATA / "mujoco-trajectories.csv").groupby("rig"):
        found = run(Plant.of(name), rows[STATE].iloc[0], rows["volts"].iloc[:-1])
        assert (np.abs(found - rows[STATE].to_numpy()) < [1e-4, 1e-4, 1e-3, 1e-3]).all()


@given(st.sampled_from(RIGS), st.lists(st.floats(-10, 10), min_size=5, max_size=5))
def test_accelerations_follow_from_the_lagrangian(make_rig, name, numbers):
    rig, state = make_rig(name, arm={"spring": 2e-3}), np.array(numbers[:4])
    expected = lagrange(rig, state, numbers[4])[2:]
    np.testing.assert_allclose(probe(Plant.of(rig), state, numbers[4])[1], expected, atol=1e-9)


@pytest.mark.parametrize("name", RIGS)
def test_half_a_second_matches_scipy(name):
    start = [0.3, 2.0, 1.0, -3.0]
    np.testing.assert_allclose(
        run(Plant.of(name), start, [2.0] * 50)[-1], exact(load_rig(name), start, 2.0, 0.5), atol=1e-3
    )


def test_the_error_falls_with_the_fourth_power_of_the_step():
    start, rig = [0.3, 2.0, 1.0, -3.0], load_rig()
    truth = exact(rig, start, 2.0, 0.3)
    errors = [np.abs(run(Plant.of(rig)._replace(substeps=n), start, [2.0] * 30)[-1] - truth).max() for n in (2, 4, 8)]
    np.testing.assert_allclose(-np.diff(np.log2(errors)), 4, atol=0.3)


@pytest.mark.parametrize("spring", [0, 2e-3])
def test_energy_is_conserved_without_damping(make_rig, spring):
    rig = make_rig(**LOSSLESS | {"arm": {"damping": 0, "spring": spring}})
    plant = Plant.of(rig)
    energy = [
        x[2:] @ inertia(rig, x[1]) @ x[2:] / 2 + plant.G * np.cos(x[1]) + spring * x[0] ** 2 / 2
        for x in run(plant, [0.5, 1.0, 2.0, 0.0], [0.0] * 1000)
    ]
    assert np.ptp(energy) < 1e-5 * plant.G


def test_dry_friction_is_a_constant_torque_in_motion_and_stays_stable_at_rest(make_rig):
    rig = make_rig(arm={"friction": 2e-3}, pendulum={"friction": 1e-3})
    state = [0, 2.0, 5.0, -5.0]
    extra = probe(Plant.of(rig), state, 0)[1] - probe(Plant.of("qube-servo-2"), state, 0)[1]
    np.testing.assert_allclose(inertia(rig, 2.0) @ extra, [-2e-3, 1e-3], rtol=1e-9)
    rates = run(Plant.of(rig), [0, np.pi, 1, 1], [0.0] * 300)[-50:, 2:]
    assert np.abs(rates).max() < 0.02
    assert np.abs(np.diff(rates, axis=0)).max() < 1e-4  # no chatter


def test_a_stiff_rig_takes_sub_steps_and_stays_accurate(make_rig):
    rig, start = make_rig("srv02", motor={"gear_ratio": 400}), [0, 2.0, 0, 0]
    assert Plant.of(rig).substeps > 1 == Plant.of("srv02").substeps
    np.testing.assert_allclose(run(Plant.of(rig), start, [5.0] * 20)[-1], exact(rig, start, 5.0, 0.2), atol=1e-4)
    with pytest.raises(InputError, match="too stiff"):
        Plant.of(make_rig("srv02", motor={"gear_ratio": 40_000}))


def test_the_voltage_is_clipped():
    plant = Plant.of("qube-servo-2")
    np.testing.assert_array_equal(probe(plant, [0, 1, 0, 0], 500)[0], probe(plant, [0, 1, 0, 0], 10)[0])


def test_the_linearisation_matches_a_third_partys():
    A, B = linearize("qube-servo-3")
    np.testing.assert_allclose(A[2:], [[0, 55.1525, -4.5471, -0.1816], [0, 168.5810, -4.4942, -0.5551]], rtol=5e-4)
    np.testing.assert_allclose(B, [[0], [0], [20.6755], [20.4351]], rtol=5e-4)


def test_the_linearisation_is_the_slope_of_the_dynamics(make_rig):
    rig = make_rig("srv02", arm={"spring": 0.01})
    slopes = np.array([lagrange(rig, nudge[:4], nudge[4]) / 1e-6 for nudge in 1e-6 * np.eye(5)]).T
    np.testing.assert_allclose(np.hstack(linearize(rig)), slopes, atol=1e-6)
