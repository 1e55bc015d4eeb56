import math

import gymnasium
import numpy as np
import protocol
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import rip_env
from rip_env import InputError
from rip_env.physics.family import SPANS, TEST_RIGS

BALANCE, TRACKING, ANY_RIG = (f"rip_env:RotaryPendulum{name}-v0" for name in ("Balance", "Tracking", "AnyRig"))
CASES = [
    (BALANCE, {}),
    (TRACKING, {}),
    (TRACKING, {"target": lambda t: 0.3 * math.sin(9 * t), "history": 2}),
    (ANY_RIG, {}),
    (ANY_RIG, {"split": "test"}),
]


def actions(steps, count):
    return np.random.default_rng(0).uniform(-1, 1, (steps, count, 1)).astype(np.float32)


@pytest.mark.parametrize("name", [BALANCE, TRACKING, ANY_RIG])
def test_it_passes_gymnasiums_checker_and_has_a_threshold(name):
    env = gymnasium.make(name)
    check_env(env.unwrapped, skip_render_check=True)
    assert 0 < env.spec.reward_threshold < env.spec.max_episode_steps == 1000


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_the_native_vector_equals_the_synchronous_one(name, settings, mode):
    settings = settings | {"max_episode_steps": 12}
    native = gymnasium.make_vec(name, 5, autoreset_mode=mode, **settings)
    singles = SyncVectorEnv([lambda: gymnasium.make(name, **settings)] * 5, autoreset_mode=mode)
    assert isinstance(native, rip_env.vector.RotaryPendulumVectorEnv)
    np.testing.assert_equal(native.reset(seed=3), singles.reset(seed=3))
    for action in actions(40, 5):
        ours, theirs = native.step(action), singles.step(action)
        np.testing.assert_equal(ours[:4], theirs[:4])
        for key in theirs[4].keys() & {"state", "target", "parameters"}:
            np.testing.assert_equal(ours[4][key], theirs[4][key])


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_a_saved_state_gives_the_same_future_in_another_environment(name, settings):
    def future(env):
        return [env.step(action)[:2] for action in 0.1 * actions(5, 1)[:, 0]], env.reset()

    first, second = (gymnasium.make(name, **settings) for _ in range(2))
    first.reset(seed=1)
    first.step([0.1])
    second.unwrapped.set_state(first.unwrapped.get_state())
    np.testing.assert_equal(future(first), future(second))


def test_a_fall_ends_a_balancing_episode():
    env = gymnasium.make(BALANCE)
    leans = [env.reset(seed=0)[1]["state"][1]]
    terminated = False
    while not terminated:
        _, _, terminated, truncated, info = env.step([0.0])
        leans.append(info["state"][1])
        assert not truncated
    assert abs(leans[0]) <= 0.1 and abs(leans[-2]) <= 0.5 < abs(leans[-1])


def test_the_moving_targets_are_steps_and_slow_sines():
    envs = gymnasium.make_vec(TRACKING, 120, fall_angle=None)
    targets = [envs.reset(seed=0)[1]["target"], *(envs.step(np.zeros(120))[4]["target"] for _ in range(999))]
    slopes = np.abs(np.diff(targets, axis=0)) / 0.01
    jumps = (slopes > 0.5 * math.tau * 0.5 + 1e-6).sum(axis=0)  # steeper than 0.5 rad at 0.5 Hz
    assert 0.45 < np.abs(targets).max() <= 0.5 and jumps.max() <= 4
    only_steps, only_sines = np.median(slopes, axis=0) == 0, jumps == 0
    assert 20 < only_steps.sum() < 60 and 20 < only_sines.sum() < 60


def test_a_step_is_paid_by_the_target_that_was_shown():
    env = gymnasium.make(TRACKING, target=lambda t: 10 * t)
    assert env.reset(seed=0)[1]["target"] == 0
    for step in range(3):
        seen, reward, _, _, info = env.step([0.0])
        theta, alpha = info["state"][:2]
        assert reward == pytest.approx(0.5 * (1 + math.cos(alpha)) / (1 + ((theta - 0.1 * step) / 0.2) ** 2))
        assert info["target"] == pytest.approx(0.1 * (step + 1))
        assert seen[0] == pytest.approx(theta - info["target"], abs=1e-6)


def test_any_rig_shows_only_what_the_sensors_give_and_tells_the_ratios():
    envs = gymnasium.make_vec(ANY_RIG, 200)
    seen, info = envs.reset(seed=0)
    counts = seen[:, 0] * info["parameters"]["arm_counts"] / math.tau
    assert seen.shape == (200, 3) and (seen[:, 2] < -0.98).all()
    np.testing.assert_allclose(counts, np.round(counts), atol=1e-3)
    for name, span in SPANS._asdict().items():
        assert span[0] <= info["parameters"][name].min() <= info["parameters"][name].max() <= span[1]


def test_the_test_rigs_are_fixed_and_no_training_seed_draws_one():
    def strengths(count, seed, **settings):
        return gymnasium.make_vec(ANY_RIG, count, **settings).reset(seed=seed)[1]["parameters"]["strength"]

    fixed = strengths(TEST_RIGS, 0, split="test")
    assert len(set(fixed)) == TEST_RIGS and not set(fixed) & set(strengths(3000, 0))
    np.testing.assert_array_equal(strengths(TEST_RIGS, 1_000_000, split="test"), fixed)
    env = gymnasium.make(ANY_RIG, split="test")
    assert [env.reset(seed=seed)[1]["parameters"]["strength"] for seed in (7, None, None)] == fixed[7:10].tolist()


def test_a_built_in_rig_takes_the_familys_place_at_its_period():
    env = gymnasium.make(ANY_RIG, rig="geared-50hz").unwrapped
    assert (env.rig.name, env.dt, env.observation_space.shape) == ("geared-50hz", 0.01, (3,))
    assert "strength" not in env.reset(seed=0)[1]["parameters"]


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        (BALANCE, {"split": "test"}, 'rig="any"'),
        (ANY_RIG, {"split": "validation"}, "split"),
        (ANY_RIG, {"realism": "wide"}, "faults of its own"),
        (BALANCE, {"fall_angle": 30}, "rad from upright"),
        (TRACKING, {"target": "sine"}, "function of time"),
        (TRACKING, {"target": lambda t: math.nan}, "target"),
    ],
)
def test_a_bad_setting_is_named(name, settings, reason):
    with pytest.raises(InputError, match=reason):
        gymnasium.make(name, **settings).reset()


@pytest.mark.parametrize(
    ("name", "controller"), [(protocol.BALANCE, "LQR"), (protocol.TRACKING, "LQR"), (protocol.ANY_RIG, "any-rig")]
)
def test_a_good_controller_reaches_the_threshold_and_doing_nothing_does_not(name, controller):
    class Idle:
        def predict(self, observations, memory, deterministic):
            return np.zeros(len(observations)), None

    good = rip_env.LQR() if controller == "LQR" else rip_env.Controller.load(controller)
    idle, reached = (protocol.score(name, each, episodes=60).mean_return for each in (Idle(), good))
    assert 2 * idle < gymnasium.spec(name).reward_threshold < reached
