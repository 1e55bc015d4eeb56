"""Step 1,024 pendulums at once under a linear policy."""

import gymnasium
import numpy as np

import rip_env

envs = gymnasium.make_vec("rip_env:RotaryPendulum-v0", num_envs=1024, observation="state")
gain = rip_env.LQR().gain / envs.rig.motor.max_voltage

observations, _ = envs.reset(seed=0)
returns = np.zeros(envs.num_envs)
for _ in range(1000):
    observations, rewards, *_ = envs.step(np.clip(-observations @ gain, -1, 1)[:, None])
    returns += rewards
print(f"mean return {returns.mean():.0f}, best {returns.max():.0f} of 1000")
