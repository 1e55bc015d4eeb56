import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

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
