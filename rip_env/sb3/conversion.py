"""An agent's deterministic policy, rebuilt as a controller's network."""

import math
from typing import Any

import numpy as np
from gymnasium import ActionWrapper, ObservationWrapper
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from stable_baselines3.common.vec_env import VecCheckNan, VecEnvWrapper, VecMonitor, VecNormalize, VecVideoRecorder
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from neuro.errors import InputError
from neuro.io.config import parse
from rip_env.controllers.layers import Layers
from rip_env.controllers.neural import Controller, Input
from rip_env.physics.rig import Rig, RigLike, load_rig
from rip_env.sb3.mirrored import MirroredPolicy
from rip_env.simulation import observations

MAX_WEIGHTS = 130_000  # so that the controller's file can be loaded again
_ACTIVATIONS = {nn.Tanh: "tanh", nn.ReLU: "relu", nn.Sigmoid: "logistic"}
_INSTEAD = "Wrap the model in rip_env.Agent to evaluate it"


def to_controller(
    model: BaseAlgorithm, rig: RigLike | None = None, normalize: VecNormalize | None = None
) -> Controller:
    """Turn an agent into a controller, which is evaluated at compiled speed and can be exported to C.

    It takes a model from `train_ppo`, or PPO, A2C, SAC, TD3 or DDPG with an "MlpPolicy" of tanh, ReLU or sigmoid units.

    Parameters
    ----------
    model : stable_baselines3 model
        It was trained on ``RotaryPendulum-v0``.
    rig : Rig, str or path, optional
        By default that of the model's environment. A loaded model has none, unless it is from `train_ppo`.
    normalize : VecNormalize, optional
        The one that it was trained under. By default that of the model's environment.

    Returns
    -------
    Controller
        Its command is the drive's limit times ``model.predict(observation, deterministic=True)``.
    """
    if not isinstance(model, BaseAlgorithm):
        raise InputError(f"{model!r:.60} is no Stable-Baselines3 model; give one such as PPO.load(path)")
    policy: Any = model.policy
    steps, (observation, history) = _steps(policy), _observation(model)
    if (size := sum(step.weight.numel() for step in steps if isinstance(step, nn.Linear))) > MAX_WEIGHTS:
        raise InputError(
            f"the policy has {size:,} weights, and a controller may have {MAX_WEIGHTS:,}; use a smaller net_arch"
        )
    mirror, normalize = isinstance(policy, MirroredPolicy), normalize or model.get_vec_normalize_env()
    layers = _signals(policy, observation) if mirror else Layers.observing(observation, history)
    if normalize and normalize.norm_obs:
        if mirror:
            raise InputError("train_ppo's policy scales its own inputs; use VecNormalize with norm_obs=False")
        statistics: Any = normalize.obs_rms
        scale = 1 / np.sqrt(statistics.var + normalize.epsilon)
        layers.linear(np.diag(scale), -statistics.mean * scale)
        layers.clip(min(normalize.clip_obs, 1e9))
    for step in steps:
        if isinstance(step, nn.Linear):
            layers.linear(step.weight.detach().cpu().numpy(), step.bias.detach().cpu().numpy())
        elif isinstance(step, nn.Hardtanh):
            layers.clip(step.max_val)
        elif type(step) in _ACTIVATIONS:
            layers.activate(_ACTIVATIONS[type(step)])
        else:
            raise InputError(
                f"the policy has a {type(step).__name__} layer, and only Tanh, ReLU and Sigmoid convert. {_INSTEAD}"
            )
    scale = policy.output_scale if mirror else 1.0
    return Controller(
        _rig(model, rig),
        layers.inputs,
        mirror,
        layers.network(),
        output_scale=scale,
        uncertainty=getattr(model, "uncertainty", None),
    )


def _steps(policy: Any) -> list[nn.Module]:
    """The layers from the features to the deterministic action."""
    squash = [nn.Tanh()] * policy.squash_output
    if type(policy) is MirroredPolicy:
        return [*policy.mlp_extractor.policy_net, policy.action_net, *squash]
    if type(policy) is ActorCriticPolicy and type(policy.mlp_extractor) is MlpExtractor:
        extractor, steps = policy.pi_features_extractor, [*policy.mlp_extractor.policy_net, policy.action_net, *squash]
    elif type(policy) is SACPolicy:
        mean = policy.actor.mu
        extractor = policy.actor.features_extractor
        steps = [*policy.actor.latent_pi, *(mean if isinstance(mean, nn.Sequential) else [mean]), nn.Tanh()]
    elif type(policy) is TD3Policy:
        extractor, steps = policy.actor.features_extractor, list(policy.actor.mu)
    else:
        raise InputError(
            f'a {type(policy).__name__} cannot be converted; only an "MlpPolicy" for a Box can. {_INSTEAD}'
        )
    if type(extractor) is not FlattenExtractor:
        raise InputError(
            f'the policy has a {type(extractor).__name__}, and only a plain "MlpPolicy" converts. {_INSTEAD}'
        )
    return steps


def _signals(policy: Any, observation: str) -> Layers:
    inputs = [Input(*pair) for pair in policy.features_extractor.inputs]
    layers = Layers(inputs)
    if observation == "scaled":
        ranges = dict(zip(observations.SIGNALS[observation], observations.SCALED_RANGES, strict=True))
        layers.clip([item.scale * ranges.get(item.signal, np.pi) for item in inputs])
    layers.remember(policy.features_extractor.history or 1)
    layers.linear(policy.features_extractor.mixing, 0.0)
    return layers


def _observation(model: BaseAlgorithm) -> tuple[str, int | None]:
    """Which of the environment's it is, and its history. No two have the same space."""
    size, names = math.prod(model.observation_space.shape or ()), observations.SIGNALS
    lengths = {
        name: min(max(size // (len(signals) + 1), 1), observations.MAX_HISTORY) for name, signals in names.items()
    }
    tried = [(name, history) for name in names for history in (None, lengths[name])]
    found = next((each for each in tried if observations.Observer(*each).space() == model.observation_space), None)
    if not found or model.action_space != observations.action_space() or not _unaltered(model.get_env()):
        raise InputError(
            "the model was not trained on RotaryPendulum-v0's own observations and actions. Of the wrappers that "
            f"change them, only VecNormalize converts. {_INSTEAD}"
        )
    return found


def _unaltered(venv: Any) -> bool:
    """Whether no wrapper is known to change what the agent sees or does."""
    while isinstance(venv, VecEnvWrapper):
        if not isinstance(venv, VecNormalize | VecMonitor | VecCheckNan | VecVideoRecorder):
            return False
        venv = venv.venv
    return venv is None or not any(venv.env_is_wrapped(kind)[0] for kind in (ActionWrapper, ObservationWrapper))


def _rig(model: Any, rig: RigLike | None) -> Rig:
    venv = model.get_env()
    if rig is not None:
        return load_rig(rig)
    if venv is not None and venv.has_attr("rig"):
        return venv.get_attr("rig", 0)[0]
    if hasattr(model, "rig"):
        return parse(Rig, model.rig, "the model's rig")
    raise InputError(
        "the model has no environment to take a rig from; give rig=, and normalize= if it used VecNormalize"
    )
