import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode

import rip_env
from rip_env import InputError, Policy, evolve_policy, plots

SMALL = {"population": 30}


class Recall(gymnasium.Env):
    """Shows a bit, then nothing; the reward is for repeating the bit at the second step."""

    observation_space, action_space = Box(-1, 1, (1,)), Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bit, self.shown = self.np_random.integers(2), False
        return np.float32([2 * self.bit - 1]), {}

    def step(self, action):
        assert action in self.action_space
        last, self.shown = self.shown, True
        return np.zeros(1, np.float32), float(last and action == 5 + self.bit), last, False, {}


class Aim(gymnasium.Env):
    observation_space, action_space = Box(-1, 1, (2, 2)), Box(np.float32([[2], [-9]]), np.float32([[4], [-5]]))

    def reset(self, *, seed=None, options=None):
        return np.zeros((2, 2), np.float32), {}

    def step(self, action):
        assert action in self.action_space
        return self.reset()[0], -np.abs(action - [[3.5], [-8]]).sum(), True, False, {}


def test_a_memory_task_needs_backward_links():
    settings = {"episodes": 8, "target": 1, "generations": 40}
    assert evolve_policy(Recall(), config=SMALL, **settings).solved
    assert not evolve_policy(Recall(), config=SMALL | {"recurrent": False}, **settings).solved


def test_box_actions_keep_their_shape_and_bounds_through_a_file(tmp_path):
    result = evolve_policy(Aim(), episodes=1, target=-0.1, config=SMALL)
    result.policy.save(tmp_path / "policy.json")
    loaded = Policy.load(tmp_path / "policy.json")
    np.testing.assert_allclose(loaded(np.zeros((2, 2))), [[3.5], [-8]], atol=0.1)
    assert "observation 3" in [text.get_text() for text in plots.plot_network(loaded).axes[0].texts]
    with pytest.raises(InputError, match="4 finite numbers"):
        loaded(np.zeros(3))


def test_the_seed_decides():
    a, b, c = (evolve_policy(Aim(), seed, generations=3, episodes=1, config=SMALL).policy for seed in (1, 1, 2))
    assert a == b != c


def test_other_spaces_are_refused():
    with pytest.raises(InputError, match="FlattenObservation"):
        evolve_policy("FrozenLake-v1")


def pendulums(**settings):
    return gymnasium.make_vec("rip_env:RotaryPendulum-v0", 50, max_episode_steps=20, **settings)


def test_every_kind_of_environment_gives_the_same_return_for_the_same_policy():
    single = gymnasium.make("Pendulum-v1", max_episode_steps=15)
    vectors = [
        gymnasium.make_vec("Pendulum-v1", 7, "sync", {"autoreset_mode": mode}, max_episode_steps=15)
        for mode in AutoresetMode
    ]
    for env in (single, *vectors):
        result, returns = evolve_policy(env, generations=2, episodes=1, config={"population": 8}), []
        for seed in range(300):
            seen = single.reset(seed=seed)[0]
            result.policy.reset()
            returns.append(0)
            for _ in range(15):
                seen, reward, *_ = single.step(result.policy(seen))
                returns[-1] += reward
        assert abs(result.mean_return - np.mean(returns)) < 4 * np.std(returns) * np.sqrt(1 / 100 + 1 / 300)
        assert result.history["steps"].iloc[-1] == 15 * (3 * 8 + 100) and result.controller is None


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    whole, rows = evolve_policy(pendulums(), generations=9, config=SMALL), []
    settings = {"config": SMALL, "checkpoint": tmp_path / "run.npz", "generations": 9}
    evolve_policy(pendulums(), callback=lambda row: rows.append(row) or row["generation"] == 4, **settings)
    resumed = evolve_policy(pendulums(), resume=True, **settings)
    assert len(rows) == 4 and resumed.policy == whole.policy and resumed.history.equals(whole.history)
    with pytest.raises(InputError, match="another environment"):
        evolve_policy("CartPole-v1", resume=True, **settings)
    assert plots.plot_learning(whole.history).axes[0].get_ylabel() == "return"


@pytest.mark.parametrize("observation", ["trig", "scaled", "state", "angles"])
def test_on_our_pendulum_the_controller_is_the_policy(observation):
    env = gymnasium.make("rip_env:RotaryPendulum-v0", rig="srv02", observation=observation, max_episode_steps=20)
    result = evolve_policy(env, generations=6, config=SMALL | {"time_scale": 0.1})
    for state in np.random.default_rng(0).normal(0, [2, 2, 20, 20], (30, 4)):
        action = result.policy(env.reset(options={"state": state})[0])
        assert result.controller.act(state) == pytest.approx(10 * action[0], abs=1e-3)
    with pytest.raises(InputError, match=r"\.controller"):
        rip_env.export_c(result.policy, "never.h")


def test_resuming_on_another_rig_scores_the_policy_again(tmp_path):
    settings = {"config": SMALL, "checkpoint": tmp_path / "run.npz", "generations": 6}
    first = evolve_policy(pendulums(scenario="stabilize"), **settings)
    second = evolve_policy(pendulums(scenario="stabilize", rig="srv02"), resume=True, **settings)
    run = rip_env.simulate(second.controller, "srv02", "stabilize")
    env, total = gymnasium.make("rip_env:RotaryPendulum-v0", rig=run.rig, scenario="stabilize"), 0
    seen = env.reset()[0]
    for _ in range(20):
        seen, reward, *_ = env.step(second.policy(seen))
        total += reward
    assert first.mean_return != second.mean_return == pytest.approx(total, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_on_our_pendulum_the_defaults_solve_all_four_scenarios(seed):
    result = evolve_policy("rip_env:RotaryPendulum-v0", seed)
    assert rip_env.evaluate(result.controller, starts=10).solved


def test_a_reward_that_fails_is_named_and_the_run_is_kept():
    calls = iter(range(400))

    def tiring(state, action, target):
        return np.cos(state[:, 1]) + 0 * next(calls)

    with pytest.raises(InputError, match="tiring raised") as caught:
        evolve_policy(pendulums(reward=tiring), config=SMALL)
    assert len(caught.value.result.history) > 1 and caught.value.result.controller
