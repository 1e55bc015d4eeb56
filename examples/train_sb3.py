"""Train Stable-Baselines3's PPO on the default environment until it swings up and balances.

pip install ".[agents]"; python examples/train_sb3.py [MOST_STEPS]
"""

import sys
import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import rip_env

torch.set_num_threads(1)  # the network is too small to share out
# Larger batches than the defaults, for speed on a CPU; all else is stock.
model = PPO(
    "MlpPolicy", make_vec_env("RotaryPendulum-v0", n_envs=32), n_steps=256, batch_size=512, seed=0, device="cpu"
)
agent = rip_env.Agent(lambda observations: model.predict(observations, deterministic=True)[0], vectorized=True)

began, most_steps = time.perf_counter(), int(sys.argv[1]) if sys.argv[1:] else 4_000_000
while model.num_timesteps < most_steps:
    model.learn(min(98_304, most_steps), reset_num_timesteps=False)
    runs = [rip_env.simulate(agent, scenario=name) for name in ("stabilize", "stabilize-arm", "swing-up")]
    print(f"{model.num_timesteps:,} steps, {time.perf_counter() - began:.0f} s: {runs[-1]}", flush=True)
    if all(run.solved for run in runs):
        break

comparison = rip_env.compare({"PPO": agent})
print(comparison.to_pandas().round(3).to_string(index=False))
comparison.plot().savefig("ppo.png")
