"""PPO, tuned for this pendulum."""

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from threadpoolctl import threadpool_limits

from neuro.errors import FunctionError, InputError
from neuro.support.config import to_dict
from neuro.support.progress import progress_bar
from rip_env.controllers.scaling import output_scale, scaled_inputs
from rip_env.controllers.wiring import STATE, ZONED
from rip_env.env.settings import Settings
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.linear import check_motor
from rip_env.physics.rig import DEFAULT_PERIOD, DEFAULT_RIG, Rig, RigLike
from rip_env.sb3.conversion import to_controller
from rip_env.sb3.mirrored import MirroredPolicy, Signals
from rip_env.sb3.vec_env import make_vec_env
from rip_env.simulation.practice import swing_seconds
from rip_env.task.scenarios import SCENARIO_STARTS, random_starts

STEPS, N_ENVS = 1_500_000, 256
_EPISODE_SWINGS = 3
_INPUT_GAIN, _LEARNING_RATE, _FIRST_NOISE = 0.35, 3e-3, 0.5
_GAMMA, _LAMBDA = 0.985, 0.9  # at 10 ms
_ROLLOUT_STEPS, _BATCHES = 32, 4
_REVIEWS, _VALIDATION_STARTS, _FAILURE = 6, 124, 40.0  # the reviews are in the second half of a run


def train_ppo(
    rig: RigLike = DEFAULT_RIG,
    seed: int = 0,
    *,
    steps: int = STEPS,
    n_envs: int = N_ENVS,
    ppo: Mapping[str, Any] | None = None,
    progress: bool = True,
    callback: BaseCallback | None = None,
    **settings: Any,
) -> PPO:
    """Train PPO to swing the pendulum up and hold it, on one core.

    Under a built-in reward, the model ends with the weights that did best on validation starts.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig, its built-in name or its file.
    seed : int, default 0
        The same seed gives the same model.
    steps : int, default 1,500,000
        Environment steps to train for.
    n_envs : int, default 256
        Pendulums that are stepped together.
    ppo : dict, optional
        Arguments of ``stable_baselines3.PPO`` that replace the tuned ones.
    progress : bool, default True
        Whether to show a bar, on a terminal or in a notebook.
    callback : stable_baselines3 callback, optional
        Such as an ``EvalCallback``.
    **settings
        The environment's, such as ``realism``, ``period``, ``target`` and ``reward``.

    Returns
    -------
    stable_baselines3.PPO
        It acts on the environment's own observations, and `to_controller` converts it.

    Raises
    ------
    InputError
        If a reward function fails. The error's ``result`` is the model so far.
    """
    if steps < 1 or seed < 0:
        raise InputError(f"steps is {steps} and the seed {seed}; give at least 1 step, and a seed of 0 or more")
    probe: Any = make_vec_env(1, rig=rig, **settings)
    own, observation = probe.envs.settings, probe.envs.observer.name
    check_motor(own.rig)
    length = round(_EPISODE_SWINGS * swing_seconds(own.conditions.plant) / own.period)
    venv = make_vec_env(n_envs, seed, rig=rig, **{"max_episode_steps": length} | settings)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the networks are too small to share out, and the result must not depend on the cores
    try:
        model = tuned_ppo(venv, own.rig, observation, seed, ppo or {})
        with progress_bar("step", steps, progress) as show, threadpool_limits(1):
            coach = _Coach(steps, None if callable(probe.envs.reward) else own, seed, show)
            model.learn(steps, [coach, callback] if callback else coach)
    except FunctionError as error:
        error.result = model
        raise
    finally:
        torch.set_num_threads(threads)
    return model


def tuned_ppo(venv: VecEnv, rig: Rig, observation: str, seed: int, changes: Mapping[str, Any]) -> PPO:
    plain = [name for name in STATE if name != "pendulum" and not (observation == "angles" and name.endswith("rate"))]
    # A zone's product with a clipped signal is more than a controller's network can copy.
    signals = ["pendulum", *(plain if observation in ("scaled", "angles") else ["cos_pendulum", *ZONED])]
    scale, slower = output_scale(rig), rig.period / DEFAULT_PERIOD
    inputs = [dataclasses.astuple(item) for item in scaled_inputs(rig, signals, _INPUT_GAIN, scale)]
    policy = {
        "features_extractor_class": Signals,
        "features_extractor_kwargs": {"observation": observation, "inputs": inputs},
        "output_scale": scale,
        "net_arch": {"pi": [32, 32], "vf": [64, 64]},
        "log_std_init": math.log(_FIRST_NOISE * scale),
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    arguments = {
        "n_steps": _ROLLOUT_STEPS,
        "batch_size": _ROLLOUT_STEPS * venv.num_envs // _BATCHES,
        "n_epochs": 3,
        "learning_rate": _falling_rate,
        "gamma": _GAMMA**slower,
        "gae_lambda": _LAMBDA**slower,
        "seed": seed,
        "device": "cpu",
        **changes,
        "policy_kwargs": policy | changes.get("policy_kwargs", {}),
    }
    model = PPO(MirroredPolicy, VecNormalize(venv, norm_obs=False, gamma=arguments["gamma"]), **arguments)
    model.rig = to_dict(rig)  # it is saved with the model
    return model


def _falling_rate(remaining: float) -> float:
    return _LEARNING_RATE * max(remaining, 0.0)


class _Coach(BaseCallback):
    """It shows progress, and keeps the best weights if there are `settings` to validate them under."""

    def __init__(self, steps: int, settings: Settings | None, seed: int, show: Callable[[int, str], None]) -> None:
        super().__init__()
        self._steps, self._settings, self._show, self._due = steps, settings, show, steps / 2
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(1,)))
        self._starts = np.vstack([SCENARIO_STARTS, random_starts(rng, _VALIDATION_STARTS)])
        self._best: tuple[float, str, Any] = math.inf, "", None  # the merit, a note and the weights

    def _on_training_start(self) -> None:
        """Episodes that all began together would fill one batch with swing-ups and the next with balancing."""
        envs = self.training_env.unwrapped.envs
        saved = envs.get_state()
        envs.set_state(saved | {"steps": np.arange(envs.num_envs) * max(envs.max_episode_steps, 0) // envs.num_envs})

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        if self.num_timesteps >= self._due:
            self._due += self._steps / 2 / _REVIEWS
            self._review()
        self._show(self.num_timesteps, self._best[1])

    def _on_training_end(self) -> None:
        self._review()
        if self._best[2]:
            self.model.policy.load_state_dict(self._best[2])

    def _review(self) -> None:
        if not self._settings or self._settings.scenario != "random":
            return
        conditions = self._settings.conditions
        starts = conditions.realism.inside_stops(self._starts) if conditions.realism else self._starts
        scores = run_episodes(to_controller(self.model), conditions, starts, threads=1)
        good = scores.held if conditions.realism else scores.solved & scores.quiet
        costs = np.minimum(scores.cost, _FAILURE) + _FAILURE * ~good
        merit = costs[:4].mean() + costs[4:].mean()
        if merit < self._best[0]:
            note = f"best: {good.mean():.0%} solved, cost {scores.cost[:4].sum():.2f}"
            self._best = merit, note, copy.deepcopy(self.model.policy.state_dict())
