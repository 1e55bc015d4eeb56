import dataclasses
import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from hypothesis import given
from hypothesis import strategies as st

import rip_env
from rip_env import InputError, Realism
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.scenarios import hanging_starts

ID = "rip_env:RotaryPendulum-v0"
RIG = rip_env.load_rig()
OPTIONS = {
    "encoder_counts": 2048,
    "estimated_rates": True,
    "angle_noise": 0.002,
    "rate_noise": 0.1,
    "delay_steps": 2,
    "dead_zone": 0.3,
    "arm_limit": 0.3,
    "pushes": 2.0,
    "variation": 0.1,
    "spring": 2e-3,
    "delay": 0.004,
    "arm_counts": 464.64,
    "pendulum_counts": 1200,
    "zero_error": 0.02,
    "gain_error": 0.2,
    "jitter": 0.001,
}
EVERYTHING = Realism(**OPTIONS | {"arm_limit": 2.0, "delay_steps": 0, "delay": 0.014})


def play(actions, start=(0, 3, 0, 0), seed=0, **realism):
    """Observations and true states, from the reset on."""
    env = gymnasium.make(ID, observation="state", realism=realism)
    steps = [env.reset(seed=seed, options={"state": start})] + [env.step([action]) for action in actions]
    return np.array([step[0] for step in steps], float), np.array([step[-1]["state"] for step in steps])


WAVE = 0.3 * np.sin(np.arange(60) / 4)


@pytest.mark.parametrize("name", OPTIONS)
def test_each_option_changes_a_closed_loop_run_in_the_simulator_and_the_rollout(stored, name):
    controller, realism, start = stored.controller, Realism(**{name: OPTIONS[name]}), np.array([[0, 3.0, 0, 0]])
    ideal, real = (rip_env.simulate(controller, scenario=start[0], realism=r) for r in (None, realism))
    assert real.hit_stop if name == "arm_limit" else np.abs(real.states - ideal.states).max() > 1e-3
    scores = run_episodes(controller, Conditions.of(RIG, realism), start)
    cost = np.inf if scores.hit_stop.item() else scores.cost.item()
    assert cost == pytest.approx(real.cost, rel=1e-9)
    assert cost != pytest.approx(ideal.cost, rel=1e-6)


@pytest.mark.parametrize("rig", ["qube-servo-2", "geared-50hz", "stepper-200hz"])
def test_the_vector_environment_equals_the_synchronous_one(rig):
    settings = {"rig": rig, "realism": dataclasses.replace(EVERYTHING, arm_limit=0.2), "max_episode_steps": 30}
    envs = gymnasium.make_vec(ID, 19, **settings), SyncVectorEnv([lambda: gymnasium.make(ID, **settings)] * 19)
    np.testing.assert_array_equal(*(env.reset(seed=3)[0] for env in envs))
    stops = 0
    for action in np.random.default_rng(0).uniform(-0.5, 1, (80, 19, 1)).astype(np.float32):
        ours, theirs = (env.step(action) for env in envs)
        for mine, other in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(mine, other)
        stops += ours[2].sum()
    assert stops > 19


def test_gymnasium_accepts_it():
    check_env(gymnasium.make(ID, realism="hardware").unwrapped, skip_render_check=True)


def test_encoders_round_to_the_nearest_count_and_rates_follow_from_them():
    seen, true = play(WAVE, start=(0, 0.5, 0, 0), encoder_counts=256, estimated_rates=True)
    angles = np.round(true[:, :2] * 256 / math.tau) * math.tau / 256
    np.testing.assert_allclose(np.exp(1j * seen[:, :2]), np.exp(1j * angles), atol=1e-6)
    rates = [np.zeros(2)]
    for difference in np.diff(angles, axis=0) / 0.01:
        rates.append(0.7 * difference + 0.3 * rates[-1])
    np.testing.assert_allclose(seen[:, 2:], rates, atol=1e-5)


def test_a_delay_shifts_the_actions_and_a_dead_zone_shrinks_them():
    np.testing.assert_allclose(play(WAVE, delay_steps=3)[1], play([0, 0, 0, *WAVE[:-3]])[1], atol=1e-12)
    shrunk = np.sign(WAVE) * np.maximum(np.abs(WAVE) - 0.1, 0)
    np.testing.assert_allclose(play(WAVE, dead_zone=1.0)[1], play(shrunk)[1], atol=1e-9)


def test_each_joint_has_its_own_counts():
    seen, true = play(WAVE, start=(0, 0.5, 0, 0), arm_counts=464.64, encoder_counts=100)
    steps = math.tau / np.array([464.64, 100])
    np.testing.assert_allclose(np.exp(1j * seen[:, :2]), np.exp(1j * np.round(true[:, :2] / steps) * steps), atol=1e-6)


def test_the_zero_the_gain_and_the_jitter_are_drawn_within_their_sizes():
    def first_step(rig="qube-servo-2", **realism):
        envs = gymnasium.make_vec(ID, 2000, rig=rig, observation="state", realism=realism)
        seen, _ = envs.reset(seed=0, options={"state": [0, 0, 0, 0]})
        return seen[:, 1], envs.step(np.full((2000, 1), 0.1))[4]["state"][:, 2]

    zeros, rates = first_step(zero_error=0.03)
    assert (zeros.min(), zeros.max()) == pytest.approx((-0.03, 0.03), rel=0.01) and np.ptp(rates) == 0
    gains = first_step(gain_error=0.3)[1] / rates
    assert (gains.min(), gains.max()) == pytest.approx((0.7, 1.3), rel=0.01)
    seconds = first_step("stepper-200hz", jitter=0.001, gain_error=0.3)[1] / 7.85  # a stepper's gain is exact
    assert (seconds.min(), seconds.max()) == pytest.approx((0.004, 0.006), rel=0.01)


def test_noise_has_its_stated_size_and_leaves_the_true_state_alone():
    seen, true = play(np.zeros(900), start=(0, 0, 0, 0), angle_noise=0.01, rate_noise=0.2)
    assert not true.any()
    np.testing.assert_allclose(seen.std(axis=0), [0.01, 0.01, 0.2, 0.2], rtol=0.1)
    assert np.abs(np.corrcoef(np.hstack([seen[1:], seen[:-1]]).T) - np.eye(8)).max() < 0.15


def test_pushes_come_at_their_rate_and_within_their_size():
    envs = gymnasium.make_vec(ID, 4000, scenario="swing-up", realism={"pushes": 20, "push_size": 1.5})
    envs.reset(seed=0)
    rates = envs.step(np.zeros((4000, 1)))[4]["state"][:, 3]
    assert (np.abs(rates) > 1e-6).mean() == pytest.approx(0.2, abs=0.02)
    assert (rates.min(), rates.max()) == pytest.approx((-1.5, 1.5), abs=0.06)


def test_an_end_stop_terminates_the_episode_at_the_first_step_past_it():
    env = gymnasium.make(ID, scenario="swing-up", realism={"arm_limit": 1.0})
    env.reset(seed=0)
    steps = [env.step([1.0]) for _ in range(14)]
    assert [step[2] for step in steps] == [abs(step[4]["state"][0]) > 1 for step in steps]
    assert steps[-1][2]


def test_each_episode_has_its_own_rig_and_a_seed_repeats_it():
    first, again, other = (play(WAVE, seed=seed, variation=0.1)[1] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.01


@given(st.floats(0, 0.9), st.sampled_from(["qube-servo-2", "srv02"]))
def test_no_redrawn_parameter_is_negative(variation, name):
    rig = rip_env.load_rig(name)
    drawn = Realism(variation=variation).draw(rig, np.random.default_rng(0), 2000)._asdict()
    assert all((drawn[key] > 0).all() for key in ("A", "B", "C", "G", "torque_per_unit", "arm_damping"))
    assert all((values >= 0).all() for values in drawn.values())
    resistance = Plant.of(rig).torque_per_unit / drawn["torque_per_unit"]
    assert (resistance.min(), resistance.max()) == pytest.approx((1 - variation, 1 + variation), abs=0.01)


@pytest.mark.parametrize(
    ("realism", "named"),
    [
        ({"variation": 1}, "variation"),
        ({"delay": 10}, "delay is 10; give seconds"),
        ({"delay": 0.01, "delay_steps": 1}, "both"),
        ({"jitter": 0.006}, "half the period"),
        ({"delay_steps": -1}, "delay_steps"),
        (True, "hardware"),
    ],
)
def test_a_bad_option_is_named(realism, named):
    with pytest.raises(InputError, match=named):
        gymnasium.make(ID, realism=realism)


def test_a_batch_of_episodes_equals_one_at_a_time(stored):
    class Plain:
        reset, act = stored.controller.reset, stored.controller.act

    starts = hanging_starts(np.random.default_rng(0), 3)
    batch, alone = (
        run_episodes(actor, Conditions.of(RIG, EVERYTHING), starts, 1) for actor in (stored.controller, Plain())
    )
    np.testing.assert_array_equal(*(np.where(each.hit_stop, np.inf, each.cost) for each in (batch, alone)))
    np.testing.assert_array_equal(batch.hit_stop, alone.hit_stop)


@pytest.mark.parametrize(("name", "width"), [("typical", 0.5), ("wide", 1)])
def test_an_uncertainty_draws_the_ranges_that_the_manual_gives_for_a_qube(name, width):
    rig = rip_env.load_rig()
    world = rip_env.Realism.of(rig, name).draw(rig, np.random.default_rng(0), 20_000)
    expected = {"delay": (1 - width, 1 + 2 * width), "dead_zone": (0, 0.607 * width)}
    expected |= dict.fromkeys(("arm_friction", "spring"), (0, 1.974e-3 * width))
    expected["zero_error"] = -0.035 * width, 0.035 * width
    for field, (low, high) in expected.items():
        drawn = getattr(world, field)
        np.testing.assert_allclose([drawn.min(), drawn.max()], [low, high], atol=0.002 * high)
    strongest = 0.005 * (1 + 0.3 * width) / (1 - 0.2 * width)  # N·m/V
    assert 0.98 * strongest < world.torque_per_unit.max() <= strongest


def test_a_stepper_has_no_fault_of_its_arm():
    rig = rip_env.load_rig("stepper-200hz")
    world = rip_env.Realism.of(rig, "wide").draw(rig, np.random.default_rng(0), 50)
    assert not np.any([world.dead_zone, world.arm_friction, world.spring]) and np.ptp(world.zero_error) > 0.03
    np.testing.assert_array_equal(world.torque_per_unit, world.A)
