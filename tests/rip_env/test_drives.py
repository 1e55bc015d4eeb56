"""Each drive, and sticking and slipping, against SciPy's integrator with events."""

import itertools
from pathlib import Path

import equations
import gymnasium
import numpy as np
import pytest

import rip_env
from rip_env import linearize, load_rig

WORN = {"arm": {"friction": 3e-3, "spring": 1e-3}, "pendulum": {"friction": 1e-3}}
CASES = {
    "voltage": ("geared-50hz", {}),
    "current": ("current-200hz", {}),
    "stepper": ("stepper-200hz", {}),
    "a long period": ("qube-servo-2", {"hardware": {"period": 0.05}}),
    "a short period": ("srv02-geared", {"hardware": {"period": 0.001}}),
    "a stepper at its top speed": ("stepper-200hz", {"motor": {"max_speed": 1.0}}),
    "a stepper with a sticky pendulum": ("stepper-200hz", {"motor": {"max_speed": 2.0}, "pendulum": WORN["pendulum"]}),
    "a sticky arm": ("qube-servo-2", {"arm": {"friction": 5e-3}}),
    "two sticky joints": ("qube-servo-2", WORN),
    "a sticky current drive": ("current-200hz", WORN),
    "a sticky geared drive": ("geared-50hz", WORN),
}


def play(rig, start, commands, **settings):
    env = gymnasium.make("rip_env:RotaryPendulum-v0", rig=rig, max_episode_steps=-1, **settings)
    env.reset(seed=0, options={"state": start})
    return np.array([env.step([command / rig.command_limit])[4]["state"] for command in commands])


def random_commands(rig, seed):
    """A second of steps, and then rest."""
    time = np.arange(0, 1.5, rig.period)
    levels = 0.25 * rig.command_limit * np.random.default_rng(seed).uniform(-1, 1, 16)
    return np.where(time < 1, levels[(10 * time).astype(int)], 0)


@pytest.mark.parametrize("case", CASES)
def test_it_agrees_with_an_integrator_that_has_events(make_rig, case):
    rig = make_rig(CASES[case][0], **CASES[case][1])
    commands, expected = random_commands(rig, 0), [np.array([0, 2.7, 0, 0])]
    for command in commands:
        expected.append(equations.advance(rig, expected[-1], command, rig.period))
    found, expected = play(rig, expected[0], commands), np.array(expected[1:])
    assert (np.abs(found - expected) < [3e-4, 3e-4, 3e-3, 3e-3]).all()
    if rig.arm.friction:
        assert (expected[:, 2] == 0).any() and ((found[:, 2] == 0) == (expected[:, 2] == 0)).mean() > 0.98


def test_an_arm_stays_exactly_where_it_is_until_the_torque_passes_its_friction(make_rig):
    rig = make_rig(arm={"friction": 0.005})  # 1 V gives 0.005 N·m
    assert not play(rig, [0, np.pi, 0, 0], [0.8] * 1000)[:, 0].any()
    assert play(rig, [0, np.pi, 0, 0], [1.02] * 100)[-1, 0] > 0.01


def test_a_stepper_follows_its_command_up_to_its_top_speed_whatever_the_arm_weighs(make_rig):
    light, heavy = (
        load_rig("stepper-200hz"),
        make_rig("stepper-200hz", arm={"inertia_about_axis": 9.0, "friction": 9.0}),
    )
    states = play(light, [0, 1, 0, 0], [78.5] * 200)
    np.testing.assert_allclose(states[:, 2], np.minimum(78.5 * 0.005 * np.arange(1, 201), 58.9), atol=1e-8)
    np.testing.assert_array_equal(states, play(heavy, [0, 1, 0, 0], [78.5] * 200))


@pytest.mark.parametrize("name", ["current-200hz", "stepper-200hz"])
def test_the_linearisation_is_in_the_drives_unit(name):
    slopes = [equations.slope(nudge[:4], 0, load_rig(name), nudge[4]) for nudge in 1e-6 * np.eye(5)]
    np.testing.assert_allclose(np.hstack(linearize(name)), np.transpose(slopes) / 1e-6, atol=1e-6)


@pytest.mark.parametrize(("name", "delay"), [("geared-50hz", 0.007), ("current-200hz", 0.0135), ("srv02", 0.03)])
def test_a_delay_is_any_fraction_of_a_period_and_the_dead_zone_follows_it(name, delay):
    rig = load_rig(name)
    commands, zone, (whole, part) = random_commands(rig, 1)[:60], 0.03 * rig.command_limit, divmod(delay, rig.period)
    applied = np.r_[np.zeros(int(whole) + 1), np.sign(commands) * np.maximum(np.abs(commands) - zone, 0)]
    x = [0, 2.7, 0, 0]
    for earlier, later in itertools.pairwise(applied[:61]):
        x = equations.advance(rig, equations.advance(rig, x, earlier, part), later, rig.period - part)
    found = play(rig, [0, 2.7, 0, 0], commands, realism={"delay": delay, "dead_zone": zone})[-1]
    np.testing.assert_allclose(found, x, atol=1e-3)


def test_a_stepper_stalls_where_its_command_needs_more_than_its_torque(make_rig):
    load = {"inertia_about_axis": 1e-3, "damping": 2e-3, "friction": 5e-3}
    rig, realism = make_rig("stepper-200hz", arm=load), {"delay_steps": 0}
    free = rip_env.simulate(lambda observation: 0.1, rig, realism=realism)
    # A current drive with that arm and 1 N·m/A shows, by its own accelerations, which torque the run needs.
    motor = {"kind": "current", "torque_constant": 1, "max_current": 1}
    driven = rip_env.Rig("driven", rig.arm, rig.pendulum, motor, rig.hardware)
    for limit in (0.02, 0.03):
        run = rip_env.simulate(lambda observation: 0.1, rig, realism={"max_torque": limit})
        stall = np.flatnonzero(np.diff(run.states[:, 2]) < 0)[0]
        np.testing.assert_allclose(run.states[: stall + 1], free.states[: stall + 1], atol=1e-12)
        assert np.abs(run.states[stall + 1 :, 2]).max() < 1e-9
        reached = [
            rip_env.simulate(lambda _, u=limit: u, driven, free.states[row]).states for row in (stall - 4, stall + 4)
        ]
        before, after = ((each[1, 2] - each[0, 2]) / rig.period for each in reached)
        assert before > 7.85 > after


def test_trials_have_the_rigs_torque_and_noise(make_rig):
    controller = rip_env.Controller.load(Path(__file__).parents[1] / "data/formats/2/stepper-200hz.json")

    def trials(**tables):
        return rip_env.evaluate(controller, make_rig("stepper-200hz", **tables), starts=48).hardware

    strong, weak = (trials(arm={"inertia_about_axis": 1e-3}, motor={"max_torque": each}) for each in (1, 0.05))
    assert strong == trials() and (strong.held, weak.held) == (1, 0)
    assert trials(hardware={"angle_noise": 0.002}).rms_volts > 3 * strong.rms_volts


def test_a_load_that_would_be_ignored_or_cannot_be_moved_is_refused(make_rig):
    heavy = rip_env.load_rig(Path(__file__).parents[1] / "data/rigs/heavy-stepper.toml")
    with pytest.raises(rip_env.InputError, match=r"would be ignored\. Add motor\.max_torque"):
        rip_env.evolve_controller(heavy)
    with pytest.raises(rip_env.InputError, match="too weak for its arm"):
        rip_env.evolve_controller(make_rig(heavy, motor={"max_torque": 0.4}))
    with pytest.raises(ValueError, match="inertia_about_axis"):
        make_rig("stepper-200hz", motor={"max_torque": 0.4})
