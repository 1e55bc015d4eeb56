"""Stable-Baselines3 on this pendulum: a fast `VecEnv`, a tuned PPO, and agents as controllers."""

try:
    import stable_baselines3  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('rip_env.sb3 needs the agents extra: pip install "rip-neuro[agents]"') from error

from rip_env.sb3.conversion import to_controller
from rip_env.sb3.ppo import train_ppo
from rip_env.sb3.vec_env import make_vec_env

__all__ = ["make_vec_env", "to_controller", "train_ppo"]
