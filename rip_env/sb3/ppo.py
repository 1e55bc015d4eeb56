"""PPO, tuned for this pendulum."""

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from threadpoolctl import threadpool_limits

from neuro.errors import FunctionError, InputError
from neuro.io.config import to_dict
from neuro.io.console import progress_bar
from rip_env.controllers.wiring import COMMANDS, STATE, ZONED
from rip_env.env.settings import Settings
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.linear import check_motor
from rip_env.physics.rig import DEFAULT_PERIOD, DEFAULT_RIG, Rig, RigLike
from rip_env.sb3.conversion import to_controller
from rip_env.sb3.mirrored import MirroredPolicy, Signals
from rip_env.sb3.vec_env import make_vec_env
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.observations import SIGNALS, Observer
from rip_env.simulation.realism import uncertainty_named
from rip_env.simulation.scenarios import SCENARIO_STARTS, hanging_starts, random_starts
from rip_env.training.scaling import output_scale, scaled_inputs

N_ENVS = 256
_INPUT_GAIN, _LEARNING_RATE, _FIRST_NOISE = 0.35, 3e-3, 0.5
_GAMMA, _LAMBDA = 0.985, 0.9  # at 10 ms
_ROLLOUT_STEPS, _BATCHES = 32, 4
_ARM_BAND, _UPRIGHT, _EFFORT = 0.2, 0.02, 2.0  # of `holding`: rad, 1 − cos α, and a weight
_REVIEWS, _VALIDATION_STARTS, _FAILURE = 24, 124, 40.0


class Hyperparameters(NamedTuple):
    steps: int
    swings: float  # of the pendulum, in an episode


IDEAL, WITH_FAULTS = Hyperparameters(1_500_000, 3), Hyperparameters(3_000_000, 4)


def train_ppo(
    rig: RigLike = DEFAULT_RIG,
    seed: int = 0,
    *,
    steps: int | None = None,
    n_envs: int = N_ENVS,
    ppo: Mapping[str, Any] | None = None,
    progress: bool = True,
    callback: BaseCallback | None = None,
    **settings: Any,
) -> PPO:
    """Train PPO to swing the pendulum up and hold it, on one core.

    Under a built-in reward, the model ends with the weights that did best on validation starts. With ``realism``
    or a ``fall_angle``, and no ``reward``, it is also paid for holding the arm near its target gently.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig, its built-in name or its file.
    seed : int, default 0
        The same seed gives the same model.
    steps : int, optional
        Environment steps to train for. By default 1.5 million, or 3 million with ``realism``.
    n_envs : int, default 256
        Pendulums that are stepped together.
    ppo : dict, optional
        Arguments of ``stable_baselines3.PPO`` that replace the tuned ones.
    progress : bool, default True
        Whether to show a bar, on a terminal or in a notebook.
    callback : stable_baselines3 callback, optional
        Such as an ``EvalCallback``.
    **settings
        The environment's, such as ``realism``, ``history``, ``period``, ``target`` and ``reward``.

    Returns
    -------
    stable_baselines3.PPO
        It acts on the environment's own observations, and `to_controller` converts it. Its ``history`` is a DataFrame
        for `rip_env.plots.plot_learning`.

    Raises
    ------
    InputError
        If a reward function fails. The error's ``result`` is the model so far.
    """
    probe: Any = make_vec_env(1, rig=rig, **settings)
    own, observer = probe.envs.settings, probe.envs.observer
    tuning = WITH_FAULTS if own.realism else IDEAL
    steps = tuning.steps if steps is None else steps
    if steps < 1 or seed < 0:
        raise InputError(f"steps is {steps} and the seed {seed}; give at least 1 step, and a seed of 0 or more")
    if not observer.name:
        raise InputError("train_ppo has to know what each observation means; for your own, use PPO on make_vec_env")
    check_motor(own.rig)
    length = round(tuning.swings * own.conditions.plant.swing_seconds / own.period)
    venv: Any = make_vec_env(n_envs, seed, rig=rig, **{"max_episode_steps": length} | settings)
    if (own.realism or own.fall_angle) and "reward" not in settings:
        venv.bonus = holding
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the networks are too small to share out, and the result must not depend on the cores
    try:
        model = tuned_ppo(venv, own.rig, observer, seed, ppo or {})
        model.uncertainty = uncertainty_named(own.faults)  # it is saved with the model
        with progress_bar("step", steps, progress) as show, threadpool_limits(1):
            coach = _Coach(steps, None if callable(probe.envs.reward) else own, seed, show)
            model.learn(steps, [coach, callback] if callback else coach)
        model.history = pd.DataFrame(coach.rows)
    except FunctionError as error:
        error.result = model
        raise
    finally:
        torch.set_num_threads(threads)
    return model


def tuned_ppo(venv: VecEnv, rig: Rig, observer: Observer, seed: int, changes: Mapping[str, Any]) -> PPO:
    observation = observer.name
    has_rates = "arm_rate" in SIGNALS[str(observation)]
    plain = [name for name in STATE if name != "pendulum" and (has_rates or not name.endswith("rate"))]
    # A zone's product with a clipped signal is more than a controller's network can copy.
    signals = ["pendulum", *(plain if observation == "scaled" or not has_rates else ["cos_pendulum", *ZONED])]
    signals += [COMMANDS[0]] if observer.history else []
    scale, slower = output_scale(rig), rig.period / DEFAULT_PERIOD
    inputs = [dataclasses.astuple(item) for item in scaled_inputs(rig, signals, _INPUT_GAIN, scale)]
    policy = {
        "features_extractor_class": Signals,
        "features_extractor_kwargs": {"observation": observation, "inputs": inputs, "history": observer.history},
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


def holding(states: NDArray[np.float64], actions: NDArray[Any]) -> NDArray[np.float64]:
    """The shaped reward hardly minds an arm that stands beyond the band for "held", or a command that shakes."""
    upright = np.exp((np.cos(states[:, 1]) - 1) / _UPRIGHT)
    return upright * (1 / (1 + (states[:, 0] / _ARM_BAND) ** 2) - _EFFORT * actions**2)


def _falling_rate(remaining: float) -> float:
    return _LEARNING_RATE * max(remaining, 0.0)


class _Coach(BaseCallback):
    """It shows progress, and keeps the best weights if there are `settings` to validate them under."""

    def __init__(self, steps: int, settings: Settings | None, seed: int, show: Callable[[int, str], None]) -> None:
        super().__init__()
        self._steps, self._settings, self._show, self._due = steps, settings, show, 0.0
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(1,)))
        draw = hanging_starts if settings and settings.realism else random_starts
        self._starts = np.vstack([SCENARIO_STARTS, draw(rng, _VALIDATION_STARTS)])
        self._best: tuple[float, dict[str, float], Any] = math.inf, {}, None  # the loss, the figures and the weights
        self._rewards: list[float] = []  # each step's mean, since the last review
        self.rows: list[dict[str, float]] = []

    def _on_training_start(self) -> None:
        """Episodes that all began together would fill one batch with swing-ups and the next with balancing."""
        envs = self.training_env.unwrapped.envs
        saved = envs.get_state()
        envs.set_state(saved | {"steps": np.arange(envs.num_envs) * max(envs.max_episode_steps, 0) // envs.num_envs})

    def _on_step(self) -> bool:
        self._rewards.append(self.training_env.get_original_reward().mean())
        return True

    def _on_rollout_end(self) -> None:
        if self.num_timesteps >= self._due:
            self._due += self._steps / _REVIEWS
            self._review()
        figures = self._best[1]
        note = (
            "best: {champion_starts_solved:.0%} solved, cost {champion_cost:.2f}".format_map(figures) if figures else ""
        )
        self._show(self.num_timesteps, note)

    def _on_training_end(self) -> None:
        self._review()
        if self._best[2]:
            self.model.policy.load_state_dict(self._best[2])

    def _review(self) -> None:
        if self._settings and self._settings.scenario == "random":
            self._validate(self._settings.conditions)
        length = max(self.training_env.unwrapped.envs.max_episode_steps, 1)
        earned = length * float(np.mean(self._rewards)) if self._rewards else self.rows[-1]["return"]
        self.rows.append({"steps": self.num_timesteps, "return": earned, **self._best[1]})
        self._rewards = []

    def _validate(self, conditions: Conditions) -> None:
        controller = to_controller(self.model)
        starts = conditions.realism.inside_stops(self._starts) if conditions.realism else self._starts
        scores = run_episodes(controller, conditions, starts, threads=1)
        good = scores.held if conditions.realism else scores.solved & scores.quiet
        costs = np.minimum(scores.cost, _FAILURE) + _FAILURE * ~good
        loss = costs.mean() if conditions.realism else costs[:4].mean() + costs[4:].mean()
        if loss < self._best[0]:
            ideal = run_episodes(controller, Conditions.of(conditions.rig), SCENARIO_STARTS, threads=1)
            figures = {"champion_cost": float(ideal.cost.sum()), "champion_starts_solved": float(good[4:].mean())}
            self._best = loss, figures, copy.deepcopy(self.model.policy.state_dict())
