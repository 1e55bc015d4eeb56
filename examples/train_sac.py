"""Train Stable-Baselines3's stock SAC to balance, on scaled observations and with a reward of our own.

pip install ".[agents]"; python examples/train_sac.py [STEPS]
"""

import sys

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.vec_env import VecMonitor

import rip_env
import rip_env.sb3


def reward(state, action, target):
    arm, pendulum = state[:, 0], state[:, 1]
    return (1 + np.cos(pendulum)) / 2 * np.exp(-np.abs(arm - target)) - 0.1 * action**2


torch.set_num_threads(1)  # the networks are too small to share out
venv = rip_env.sb3.make_vec_env(
    32, seed=0, scenario="stabilize", observation="scaled", reward=reward, max_episode_steps=100
)
model = SAC(
    "MlpPolicy",
    VecMonitor(venv),
    2e-3,
    gamma=0.98,
    tau=0.02,
    gradient_steps=2,
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
)
model.learn(int(sys.argv[1]) if sys.argv[1:] else 150_000)

run = rip_env.simulate(rip_env.sb3.to_controller(model), scenario="stabilize")
print(f"The pendulum ends {run.states[-1, 1]:.3f} rad from upright, with the arm at {run.states[-1, 0]:.2f} rad")
run.plot().savefig("sac.png")
