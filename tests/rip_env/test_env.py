import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rip_env import InputError, load_rig


def make(**settings):
    return gymnasium.make("rip_env:RotaryPendulum-v0", **settings)


@pytest.mark.parametrize("observation", ["trig", "state", "angles"])
@pytest.mark.parametrize("reward", ["shaped", "paper"])
@pytest.mark.parametrize("scenario", ["random", "swing-up"])
def test_gymnasiums_checker_has_no_warning(observation, reward, scenario):
    check_env(make(observation=observation, reward=reward, scenario=scenario).unwrapped)  # warnings are errors here


@pytest.mark.parametrize("imports", ["rip_env.cli, gymnasium", "gymnasium, rip_env", "rip_env, gymnasium.spaces"])
def test_the_import_registers_the_environment_and_loads_no_compiler(imports):
    code = f"import sys, {imports}; gymnasium.spec('RotaryPendulum-v0'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "pandas", "scipy"} & set(loaded)


@pytest.mark.parametrize(
    ("scenario", "state"),
    [
        ("stabilize", [0, 0.2, 0, 0]),
        ("stabilize-arm", [np.pi / 2, -0.2, 0, 0]),
        ("swing-up", [0, np.pi, 0, 0]),
        ("swing-up-arm", [np.pi / 2, np.pi, 0, 0]),
    ],
)
def test_scenarios(scenario, state):
    assert make(scenario=scenario).reset()[1]["state"].tolist() == state
    assert make().reset(options={"scenario": scenario})[1]["state"].tolist() == state


def test_random_starts_fill_their_ranges():
    env = make(rig=load_rig("srv02"))
    starts = np.array([env.reset(seed=seed)[1]["state"] for seed in range(500)]) / [np.pi / 2, np.pi, 2, 2]
    assert (np.abs(starts) <= 1).all()
    assert (starts.min(axis=0) < -0.95).all() and (starts.max(axis=0) > 0.95).all()


def test_observations_rewards_and_info_over_an_episode():
    envs = make(), make(observation="state", reward="paper"), make(observation="angles")
    for env in envs:
        env.reset(options={"state": [0, 3, 0, 40]})
    for step, action in enumerate(np.random.default_rng(0).uniform(-1, 1, (1000, 1)).astype(np.float32), start=1):
        (trig, shaped, terminated, truncated, info), (state, paper, *_), (angles, *_) = (e.step(action) for e in envs)
        theta, alpha, *rates = info["state"]
        wrapped = (alpha + np.pi) % (2 * np.pi) - np.pi
        np.testing.assert_allclose(trig, [theta, np.sin(alpha), np.cos(alpha), *rates], rtol=1e-6, atol=1e-7)
        np.testing.assert_allclose(state, [theta, wrapped, *rates], rtol=1e-6, atol=1e-7)
        np.testing.assert_array_equal(angles, state[:2])
        cost = 0.01 * ((abs(theta) + abs(wrapped)) / np.pi + np.abs(rates).sum() / 30)
        assert info["cost"] == -paper == pytest.approx(cost)
        assert 0 <= shaped <= 1
        assert (terminated, truncated) == (False, step == 1000)
    assert alpha > 2 * np.pi  # the true state is unwrapped


def test_the_shaped_reward_is_one_upright_and_low_hanging():
    env, rewards = make(), []
    for alpha in (0, np.pi):
        env.reset(options={"state": [0, alpha, 0, 0]})
        rewards.append(env.step(np.zeros(1, np.float32))[1])
    assert rewards[0] == pytest.approx(1)
    assert rewards[1] < 0.35


def test_a_bad_action_is_refused_and_loses_nothing():
    env, twin = make().unwrapped, make().unwrapped
    env.reset(seed=0), twin.reset(seed=0)
    for action in ([np.nan], [np.inf], [0, 1], "left", None):
        with pytest.raises(InputError, match="action"):
            env.step(action)
    np.testing.assert_equal(env.step([1e308]), twin.step([1]))


@pytest.mark.parametrize("setting", ["rig", "scenario", "observation", "reward"])
def test_a_bad_setting_lists_the_good_ones(setting):
    with pytest.raises(InputError, match=r"nonsense.*(choose from|one of)"):
        make(**{setting: "nonsense"})


@pytest.mark.parametrize("options", [{"state": [0, 0]}, {"state": [0, np.nan, 0, 0]}, {"stat": [0] * 4}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        make().reset(options=options)


def test_a_diverging_simulation_ends_the_episode_with_the_worst_cost():
    env = make()
    env.reset(options={"state": [0, 1, 990, 990]})
    for _ in range(10):
        observation, reward, terminated, _, info = env.step(np.ones(1, np.float32))
        assert observation in env.observation_space
        if terminated:
            break
    assert (terminated, reward, info["cost"]) == (True, 0, 1000)
