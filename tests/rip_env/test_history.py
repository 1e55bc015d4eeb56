"""Histories and observations of the user's own, in the environments and in agents."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.stats import binomtest

import rip_env
from neuro.errors import InputWarning
from rip_env import Agent, InputError, evaluate, simulate
from rip_env.controllers.layers import Layers
from rip_env.evaluation.trials import interval

ID = "rip_env:RotaryPendulum-v0"
GAINS = np.array([0.3, -4.5, 0.2, -0.4])


def energy(measured):
    return np.column_stack([measured[:, 0], np.cos(measured[:, 1]) + 0.005 * measured[:, 3] ** 2])


def test_a_history_is_gymnasiums_frame_stack_with_the_actions():
    settings = {"realism": "typical", "observation": "angles", "target": "random"}
    ours, peer = gymnasium.make(ID, history=3, **settings), gymnasium.make(ID, **settings)
    peer, actions = gymnasium.wrappers.FrameStackObservation(peer, 3), [0.0] * 3
    found, expected = ours.reset(seed=1)[0], peer.reset(seed=1)[0]
    for action in (0.5, -3.0, 0.25, 0.125, 0.0):
        np.testing.assert_array_equal(found, np.column_stack([expected, actions[-3:]]).ravel())
        assert found in ours.observation_space
        found[:] = 9  # the caller's array is its own
        found, expected = ours.step([action])[0], peer.step([action])[0]
        actions.append(max(action, -1))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("observation", ["scaled", energy])
def test_the_vector_environment_gives_what_single_ones_give(mode, observation):
    settings = {"history": 4, "observation": observation, "realism": "hardware", "max_episode_steps": 30}
    native = gymnasium.make_vec(ID, 40, autoreset_mode=mode, **settings)
    sync = gymnasium.make_vec(ID, 40, "sync", {"autoreset_mode": mode}, **settings)
    np.testing.assert_array_equal(native.reset(seed=3)[0], sync.reset(seed=3)[0])
    for actions in np.random.default_rng(0).uniform(0, 1.2, (70, 40, 1)):
        (*found, info), (*expected, peers) = native.step(actions), sync.step(actions)
        np.testing.assert_equal(found, expected)
        np.testing.assert_equal(list(info.get("final_obs", ())), list(peers.get("final_obs", ())))


def test_a_function_gets_what_the_sensors_report():
    own, plain = (gymnasium.make(ID, observation=each, realism="wide", target=0.3) for each in (energy, "state"))
    np.testing.assert_allclose(own.reset(seed=2)[0], energy(plain.reset(seed=2)[0][None])[0], atol=1e-6)
    check_env(gymnasium.make(ID, observation=energy, history=2).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"history": 0}, "history is 0"),
        ({"history": 2.5}, "history is 2.5"),
        ({"observation": lambda measured: measured[:, 0]}, r"return a row for each, \(n, k\)"),
        ({"observation": lambda measured: 1 / 0}, "observation function <lambda> raised ZeroDivisionError"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(ID, **settings)


def test_three_rollouts_from_one_state_are_equal_up_to_the_time_limit():
    env = gymnasium.make(ID, history=2, realism={"angle_noise": 0.01})
    env.reset(seed=0)
    env.step([0.3])
    saved, rollouts = env.unwrapped.get_state(), []
    for _ in range(3):
        env.unwrapped.set_state(saved)
        rollouts.append([env.step([0.1])[:4] for _ in range(999)])
    np.testing.assert_equal(rollouts[1:], rollouts[:2])
    assert [step[3] for step in rollouts[2]] == [False] * 998 + [True]


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_draws_from_generators_of_its_own(copied):
    envs = gymnasium.make_vec(ID, 3, realism="typical", history=2)
    envs.reset(seed=0)
    twin = copied(envs)
    np.testing.assert_equal(*([each.reset(), each.step(np.ones((3, 1)))] for each in (envs, twin)))


@pytest.mark.parametrize("observation", ["trig", "scaled", "angles"])
def test_an_agent_and_its_network_see_the_history_that_the_environment_shows(observation):
    env = gymnasium.make(ID, observation=observation, history=3, scenario="swing-up-arm")
    weights = np.random.default_rng(0).normal(0, 0.02, env.observation_space.shape)
    seen, states = env.reset()[0], []
    for _ in range(30):
        seen, *_, info = env.step([seen @ weights])
        states.append(info["state"])
    layers = Layers.observing(observation, 3)
    layers.linear(weights[None], 0.0)
    network = rip_env.Controller(rip_env.load_rig(), layers.inputs, False, layers.network())
    for controller in (Agent(lambda seen: seen @ weights, observation=observation, history=3), network):
        for _ in range(2):
            np.testing.assert_allclose(simulate(controller, scenario="swing-up-arm").states[1:31], states, atol=1e-4)


class Recurrent:
    def __init__(self):
        self.sizes, self.steps = [], 10**6

    def reset(self, size=None):
        self.sizes.append(size)
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        return (self.steps <= 1000) * (observation @ GAINS)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("part", [lambda policy: policy, lambda policy: policy.act])
def test_an_object_or_its_method_is_reset_for_each_run(part, vectorized):
    policy, plain = Recurrent(), Agent(lambda batch: batch @ GAINS, observation="state", vectorized=True)
    report = evaluate(Agent(part(policy), observation="state", vectorized=vectorized), starts=3)
    assert report.cost == pytest.approx(evaluate(plain, starts=3).cost, rel=1e-3)
    assert policy.sizes == ([1, 1, 1, 1, 3, 3] if vectorized else [None] * 10)


def test_an_agent_is_not_taken_for_a_controller():
    with pytest.raises(InputError, match=r"Recurrent.act takes 'observation'.*rip_env.Agent"):
        evaluate(Recurrent())

    class Misnamed(Recurrent):
        def act(self, state):
            return np.clip(state @ GAINS, -1, 1)

    with pytest.warns(InputWarning, match="reach ±1 and no further"):
        evaluate(Misnamed(), starts=1)


@pytest.mark.parametrize(("good", "count"), [(0, 10), (10, 10), (495, 500), (1, 1), (13, 1000)])
def test_an_interval_is_scipys(good, count):
    assert interval(good / count, count) == pytest.approx(binomtest(good, count).proportion_ci(method="wilson"))


def test_a_seed_gives_other_starts_and_the_report_has_their_intervals():
    first, again, other = (evaluate(rip_env.LQR(), starts=200, seed=seed) for seed in (1, 1, 2))
    assert first.unseen_cost == again.unseen_cost != other.unseen_cost
    assert first.unseen_interval[0] < first.unseen_solved < first.unseen_interval[1]
    assert first.to_dict()["hardware"]["interval"] == list(first.hardware.interval) == list(interval(1, 200))
