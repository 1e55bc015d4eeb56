"""NEAT-DBM with a reward of our own, which asks for balance at the least effort. The result exports to C."""

import gymnasium
import numpy as np

import rip_env


def reward(state, action, target):
    arm, pendulum = state[:, 0], state[:, 1]
    return np.exp(-5 * np.abs(pendulum) - np.abs(arm - target)) - 0.5 * action**2


envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", 100, scenario="stabilize", reward=reward, max_episode_steps=300)
result = rip_env.evolve_policy(envs, generations=50, episodes=1, config={"recurrent": False})
run = rip_env.simulate(result.controller, scenario="stabilize")
print(f"A return of {result.mean_return:.0f} out of 300: {run}")
rip_env.export_c(result.controller, "own-reward.h", force=True)  # it only balances, so it fails its verdict
