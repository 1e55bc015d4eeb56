"""The native vector environment behind Stable-Baselines3's `VecEnv` interface."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from neuro.errors import InputError
from rip_env.env.vector import RotaryPendulumVectorEnv


class PendulumVecEnv(VecEnv):
    """It gives what `DummyVecEnv` would. `envs` is the native environment.

    A `bonus` is added to the rewards. It gets the true states from the target, and the actions.
    """

    def __init__(self, envs: RotaryPendulumVectorEnv) -> None:
        self.envs = envs
        self.bonus: Callable[[NDArray[np.float64], NDArray[Any]], NDArray[np.float64]] | None = None
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def reset(self) -> NDArray[np.float32]:
        seeds, asked = self._seeds, self._options
        groups = [[index] for index in range(self.num_envs)] if any(asked) else [list(range(self.num_envs))]
        for group in groups:
            options = asked[group[0]] | {"reset_mask": np.isin(np.arange(self.num_envs), group)}
            observations, info = self.envs.reset(seed=seeds, options=options)
            for index in group:
                self.reset_infos[index] = _of_one(info, index)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        if self.bonus:
            states = info["state"] - np.outer(info.get("target", 0.0), [1, 0, 0, 0])
            rewards = rewards + np.where(terminated | truncated, 0, self.bonus(states, self._actions[:, 0]))
        rows = zip(info["state"], info["cost"].tolist(), strict=True)
        infos = [{"state": state, "cost": cost, "TimeLimit.truncated": False} for state, cost in rows]
        for index in np.flatnonzero(info.get("_target", ())).tolist():
            infos[index]["target"] = info["target"][index].item()
        for index in np.flatnonzero(terminated | truncated).tolist():
            self.reset_infos[index] = _of_one(info, index)
            ending = {"terminal_observation": info["final_obs"][index], "TimeLimit.truncated": not terminated[index]}
            infos[index] = _of_one(info["final_info"], index) | ending
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def get_images(self) -> list[Any]:
        return list(self.envs.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        values = self.envs.get_attr(attr_name)
        return [values[index] for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self.envs.assign(attr_name, value, list(self._get_indices(indices)))

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        chosen = list(self._get_indices(indices))
        if method_name == "set_wrapper_attr":
            self.set_attr(args[0], args[1], chosen)
            return [True] * len(chosen)
        if method_name == "set_state" and len(chosen) < self.num_envs:
            raise InputError("set_state acts on every pendulum; leave out indices")
        values = (
            self.envs.get_attr(*args)
            if method_name == "get_wrapper_attr"
            else self.envs.call(method_name, *args, **kwargs)
        )
        return [values[index] for index in chosen]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.envs.close()


def _of_one(info: dict[str, Any], index: int) -> dict[str, Any]:
    """One pendulum's part of a vector environment's info."""
    return {
        key: _of_one(values, index) if isinstance(values, dict) else values[index]
        for key, values in info.items()
        if not key.startswith(("_", "final_")) and info[f"_{key}"][index]
    }


def make_vec_env(n_envs: int = 1, seed: int | None = None, **settings: Any) -> VecEnv:
    """Make a Stable-Baselines3 ``VecEnv`` that steps all its pendulums in one compiled call.

    Parameters
    ----------
    n_envs : int, default 1
        The number of pendulums.
    seed : int, optional
        For the first reset. Pendulum i gets ``seed + i``.
    **settings
        Those of `rip_env.vector.RotaryPendulumVectorEnv`, such as ``rig``, ``realism`` and ``max_episode_steps``.

    Returns
    -------
    VecEnv
        Wrap it in ``VecMonitor`` for episode statistics.
    """
    if settings.keys() & {"wrappers", "wrapper_class"}:
        raise InputError("the pendulums take no wrappers; use history=, or a function as observation= or reward=")
    venv = PendulumVecEnv(RotaryPendulumVectorEnv(n_envs, autoreset_mode="SameStep", **settings))
    if seed is not None:
        venv.seed(seed)
    return venv
