"""What a researcher changes: the period, the target, the reward, the rig and the state."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import rip_env
from rip_env import InputError
from rip_env.env import RotaryPendulumEnv
from rip_env.simulation.draws import SEEDS
from rip_env.simulation.scenarios import RANDOM_RANGE

ID = "rip_env:RotaryPendulum-v0"
NOISY = {"delay": 0.025, "angle_noise": 0.01, "pushes": 20, "estimated_rates": True, "ranges": {"mass": (0.5, 2)}}
ACTIONS = np.random.default_rng(0).uniform(-1.2, 1.2, (40, 5, 1))


def reward(state, action, target):
    return state[:, 1] - np.abs(state[:, 0] - target) + action


def pair(mode=AutoresetMode.NEXT_STEP, **settings):
    settings |= {"max_episode_steps": 11, "disable_env_checker": True}
    native = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **settings)
    return native, gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **settings)


def assert_same(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in ours], [theirs[key] for key in ours]
    if isinstance(ours, list | tuple) or (isinstance(ours, np.ndarray) and ours.dtype.hasobject):
        for each in zip(ours, theirs, strict=True):
            assert_same(*each)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("realism", [None, "wide", NOISY])
def test_the_vector_equals_sync_with_every_new_setting_and_with_rigs_assigned_on_the_way(mode, realism):
    native, sync = pair(mode, period=0.005, observation="scaled", target="random", reward=reward, realism=realism)
    assert_same(native.reset(seed=3), sync.reset(seed=3))
    for step, actions in enumerate(ACTIONS):
        assert_same(native.step(actions), sync.step(actions))
        if step == 4:
            for envs in (native, sync):
                envs.set_attr("rig", ["srv02", "stepper-200hz", "srv02", "qube-servo-2", "current-200hz"])
                envs.set_attr("target", [None, 0.5, None, "random", 0.0])
                envs.set_attr("realism", [realism, None, realism, realism, "hardware"])
            mask = np.array([1, 0, 0, 1, 1], bool)
            assert_same(*(envs.reset(options={"reset_mask": mask}) for envs in (native, sync)))
    assert native.get_attr("dt") == sync.get_attr("dt") == (0.005,) * 5 and native.call("rig") == sync.call("rig")


def test_an_episode_draws_what_its_generators_own_methods_would():
    env, rng = (
        gymnasium.make(ID, realism={"variation": 0.2, "gain_error": 0.1}, target="random"),
        np.random.default_rng(9),
    )
    for seed in (9, None, None):
        info = env.reset(seed=seed)[1]
        start, factors, *_ = rng.uniform(-1, 1, 4), rng.uniform(0.8, 1.2, 7), rng.random(), rng.integers(SEEDS)
        assert info["state"] == pytest.approx(start * RANDOM_RANGE) and info["parameters"]["mass"] == pytest.approx(
            factors[1]
        )
        assert (info["parameters"]["gain"], info["target"]) == pytest.approx(
            (rng.uniform(0.9, 1.1), rng.uniform(-1, 1))
        )


def test_a_period_is_the_rigs_own_with_that_key(make_rig):
    ours, by_rig = gymnasium.make(ID, period=0.004), gymnasium.make(ID, rig=make_rig(hardware={"period": 0.004}))
    ours.reset(seed=0), by_rig.reset(seed=0)
    assert_same(ours.step(ACTIONS[0, 0]), by_rig.step(ACTIONS[0, 0]))
    assert (ours.unwrapped.dt, ours.metadata["render_fps"]) == (0.004, 250)


def test_a_target_moves_the_observation_and_the_cost_and_not_the_state():
    aimed, plain = gymnasium.make(ID, target=0.5), gymnasium.make(ID)
    aimed.reset(options={"state": [0.7, 0.1, 0, 0]}), plain.reset(options={"state": [0.2, 0.1, 0, 0]})
    (seen, paid, *_, info), expected = aimed.step(ACTIONS[0, 0]), plain.step(ACTIONS[0, 0])
    np.testing.assert_allclose([*seen, paid, info["cost"]], [*expected[0], expected[1], expected[4]["cost"]], rtol=1e-6)
    assert info["target"] == 0.5 and info["state"][0] == pytest.approx(expected[4]["state"][0] + 0.5)
    assert "target" not in expected[4]


def test_a_reward_gets_the_true_state_the_clipped_action_and_the_target():
    env = gymnasium.make(ID, target=-0.3, reward=reward, realism=NOISY)
    env.reset(seed=0)
    _, paid, *_, info = env.step(np.float32([3]))
    assert paid == info["state"][1] - abs(info["state"][0] + 0.3) + 1


def test_scaled_is_trig_over_its_ranges():
    scaled, start = gymnasium.make(ID, observation="scaled"), {"state": [1, 2, -45, 6]}
    check_env(scaled.unwrapped, skip_render_check=True)
    np.testing.assert_allclose(scaled.reset(options=start)[0], [1 / np.pi, np.sin(2), np.cos(2), -1, 0.2], rtol=1e-6)


def test_an_assigned_rig_waits_for_the_reset_and_a_named_realism_follows_it():
    env, fresh = RotaryPendulumEnv(realism="hardware"), RotaryPendulumEnv("geared-50hz", realism="hardware")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    env.rig = rip_env.load_rig("geared-50hz")
    assert_same(env.step(0.5), twin.step(0.5))
    assert_same(env.reset(seed=1), fresh.reset(seed=1))
    assert_same(env.step(0.5), fresh.step(0.5))
    assert env.realism.dead_zone == 1.2


def test_the_info_has_the_values_that_were_drawn(make_rig):
    env = gymnasium.make(ID, scenario="stabilize", realism={"ranges": {"mass": (0.5, 2), "spring": (0, 0.01)}})
    drawn = env.reset(seed=0)[1]["parameters"]
    twin = gymnasium.make(
        ID,
        rig=make_rig(pendulum={"mass": 0.024 * drawn["mass"]}, arm={"spring": drawn["spring"]}),
        scenario="stabilize",
    )
    twin.reset()
    for action in ACTIONS[:10, 0]:
        np.testing.assert_allclose(env.step(action)[4]["state"], twin.step(action)[4]["state"], atol=1e-3)
    assert 0.5 < drawn["mass"] < 2 and drawn["mass"] != 1 == drawn["gain"]


@pytest.mark.parametrize("count", [None, 5])
def test_a_saved_state_gives_the_same_future_here_and_in_another_environment(count):
    def make():
        settings = {"realism": NOISY, "target": "random"}
        return (
            gymnasium.make_vec(ID, count, max_episode_steps=9, **settings) if count else RotaryPendulumEnv(**settings)
        )

    def future(env):
        return [*(env.step(each if count else each[0]) for each in ACTIONS[:14]), env.reset()]

    env, other = make(), make()
    env.reset(seed=0)
    future(env), env.step(ACTIONS[0] if count else 1.0)
    saved = env.get_state()
    expected = future(env)
    for each, state in ((env, saved), (env, saved), (other, pickle.loads(pickle.dumps(saved)))):
        each.set_state(state)
        assert_same(future(each), expected)


def test_a_planner_can_copy_one_state_into_every_pendulum():
    env, envs = RotaryPendulumEnv(realism=NOISY), gymnasium.make_vec(ID, 5)
    env.reset(seed=0), env.step(1.0)
    saved = env.get_state()
    envs.call("set_state", saved)
    found = [envs.step(actions)[0] for actions in ACTIONS[:6]][-1]
    env.set_state(saved)
    np.testing.assert_array_equal(found[3], [env.step(actions[3])[0] for actions in ACTIONS[:6]][-1])


def test_a_batch_of_start_states_and_the_seeded_generator():
    envs, states = gymnasium.make_vec(ID, 4), np.arange(16.0).reshape(4, 4)
    np.testing.assert_array_equal(envs.reset(seed=7, options={"state": states})[1]["state"], states)
    assert envs.np_random.random() == np.random.default_rng(7).random()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda state, action, target: state[:, :1], r"<lambda> returned an array of shape \(5, 1\)"),
        (lambda state, action, target: 1.0, r"shape \(\); return an array of shape \(5,\)"),
        (lambda state, action, target: None, "returned None"),
        (lambda state, action, target: action * np.nan, "NaN"),
        (lambda state: state, "raised TypeError"),
    ],
)
def test_a_faulty_reward_is_named(function, message):
    envs = gymnasium.make_vec(ID, 5, reward=function)
    envs.reset()
    with pytest.raises(InputError, match=message):
        envs.step(ACTIONS[0])


def test_misuse_is_refused():
    envs = gymnasium.make_vec(ID, 4)
    envs.reset()
    for call, message in [
        (lambda: envs.step(np.zeros((2, 2))), r"shape \(2, 2\)"),
        (lambda: envs.reset(options={"state": np.zeros((3, 4))}), r"\(4, 4\)"),
        (lambda: envs.set_attr("colour", 1), "choose from rig"),
        (lambda: envs.set_state(np.zeros(4)), "get_state"),
        (lambda: gymnasium.make(ID, period=5), "period"),
        (lambda: gymnasium.make(ID, target="left"), "random"),
        (lambda: gymnasium.make(ID, target=3, realism="hardware"), "end stops"),
        (lambda: gymnasium.make(ID, render_size=10**5), "render_size"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(ResetNeeded):
        RotaryPendulumEnv().step(0.0)
