"""Environments side by side, each playing one episode: a Gymnasium vector environment, or a list of single ones."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.spaces import Box
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.env.single import RotaryPendulumEnv
from rip_env.env.vector import RotaryPendulumVectorEnv

Env = gymnasium.Env[Any, Any]
Mask = NDArray[np.bool_]
MAX_STEPS = 10_000  # an episode, where the environment states no limit
_MOST_LANES, _SINGLES = 4096, 16
_STANDARD = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)


class Arena:
    """Over single environments. Only those whose episodes go on are stepped."""

    def __init__(self, envs: list[Any]) -> None:
        self.envs, self.count = envs, len(envs)
        self._describe(envs[0].observation_space, envs[0].action_space, envs[0].spec)

    def _describe(self, observations: Any, actions: Any, spec: Any) -> None:
        if not isinstance(observations, Box):
            raise InputError(f"the observations are {observations}; wrap the environment in FlattenObservation")
        self.n_inputs, self.action_space, self.name = math.prod(observations.shape), actions, spec and spec.id
        self.max_steps = max((spec and spec.max_episode_steps) or 0, 0) or MAX_STEPS
        self.threshold = spec and spec.reward_threshold

    def reset(self, seeds: NDArray[np.int64]) -> NDArray[Any]:
        """For the first lanes, as many as there are seeds. The observations are (lanes, inputs)."""
        self._seen = np.zeros((self.count, self.n_inputs))
        for lane, seed in enumerate(seeds.tolist()):
            self._seen[lane] = np.ravel(self.envs[lane].reset(seed=seed)[0])
        return self._seen

    def step(self, actions: NDArray[Any], playing: Mask) -> tuple[NDArray[Any], NDArray[Any], Mask]:
        """The observations, the rewards and which episodes have ended. Only those of `playing` mean anything."""
        rewards, ended = np.zeros(self.count), np.zeros(self.count, bool)
        for lane in np.flatnonzero(playing).tolist():
            seen, rewards[lane], terminated, truncated, _ = self.envs[lane].step(actions[lane])
            self._seen[lane], ended[lane] = np.ravel(seen), terminated or truncated
        return self._seen, rewards, ended


class VectorArena(Arena):
    def __init__(self, env: VectorEnv[Any, Any, Any], spec: Any = None) -> None:
        self.envs, self.count, inner = [env], env.num_envs, env.unwrapped
        if isinstance(inner, SyncVectorEnv | AsyncVectorEnv):
            spec = inner.get_attr("spec")[0]
        spec = spec or env.spec
        self._describe(env.single_observation_space, env.single_action_space, spec)
        if (limit := getattr(inner, "max_episode_steps", None)) is not None:  # the spec may not have the one in force
            self.max_steps = limit if limit > 0 else MAX_STEPS
        self._seeds_each = isinstance(inner, SyncVectorEnv | AsyncVectorEnv | RotaryPendulumVectorEnv)
        self._resets_itself = env.metadata.get("autoreset_mode") is not AutoresetMode.DISABLED

    def reset(self, seeds: NDArray[np.int64]) -> NDArray[Any]:
        """An environment that takes only one seed gives each lane another episode."""
        seed = np.resize(seeds, self.count).tolist() if self._seeds_each else int(seeds[0])
        return self.envs[0].reset(seed=seed)[0].reshape(self.count, -1)

    def step(self, actions: NDArray[Any], playing: Mask) -> tuple[NDArray[Any], NDArray[Any], Mask]:
        seen, rewards, terminated, truncated, _ = self.envs[0].step(actions)
        ended = terminated | truncated
        if not self._resets_itself and ended.any():
            seen = self.envs[0].reset(options={"reset_mask": ended})[0]
        return seen.reshape(self.count, -1), rewards, ended


@contextmanager
def open_arena(env: str | Env | VectorEnv[Any, Any, Any], wanted: int) -> Iterator[Arena]:
    """As many as `wanted` where it can choose. It closes the environments that it makes."""
    wanted = min(wanted, _MOST_LANES)
    with ExitStack() as made:
        if isinstance(env, str):
            try:
                first = made.enter_context(gymnasium.make(env))
            except gymnasium.error.UnregisteredEnv as error:
                raise InputError(f"{env}: {error}") from None
            if first.spec and first.spec.vector_entry_point:
                yield VectorArena(made.enter_context(closing(gymnasium.make_vec(env, wanted))), first.spec)
            else:
                yield Arena([first, *(made.enter_context(gymnasium.make(env)) for _ in range(_SINGLES - 1))])
        elif isinstance(env, VectorEnv):
            yield VectorArena(env)
        elif not isinstance(env, gymnasium.Env):
            raise InputError(f"{env!r:.60} is no environment; give a Gymnasium environment, a vector one, or an id")
        elif isinstance(ours := own_pendulum(env), RotaryPendulumEnv):
            limit = (env.spec and env.spec.max_episode_steps) or MAX_STEPS
            settings = ours.settings.arguments
            settings.update(observation=ours.observer.observation, history=ours.observer.history)
            settings.update(reward=ours.reward, max_episode_steps=limit)
            yield VectorArena(RotaryPendulumVectorEnv(wanted, **settings), env.spec)
        else:
            yield Arena([env])


def own_pendulum(env: Any) -> RotaryPendulumEnv | RotaryPendulumVectorEnv | None:
    """Our environment, if it is under no wrappers but `gymnasium.make`'s, which change no observation or action."""
    while type(env) in _STANDARD:
        env = env.env
    if isinstance(env, SyncVectorEnv):
        return own_pendulum(env.envs[0])
    return env if type(env) in (RotaryPendulumEnv, RotaryPendulumVectorEnv) else None
