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
from rip_env.physics.rig import ANY, Rig, RigLike
from rip_env.physics.unknown import rig_or_family
from rip_env.sb3.mirrored import MirroredPolicy
from rip_env.sb3.modules import INSTEAD, add_modules
from rip_env.simulation import observations


def to_controller(
    model: BaseAlgorithm | nn.Sequential,
    rig: RigLike | None = None,
    normalize: VecNormalize | None = None,
    *,
    observation: str | None = None,
    history: int | None = None,
) -> Controller:
    """Turn an agent into a controller, which is evaluated at compiled speed and can be exported to C.

    It takes a model from `train_ppo`; PPO, A2C, SAC, TD3 or DDPG with an "MlpPolicy"; or a ``torch.nn.Sequential``
    from any library. The layers may be Linear, Tanh, ReLU, LeakyReLU, ELU, Sigmoid, Hardtanh and BatchNorm1d.

    Parameters
    ----------
    model : stable_baselines3 model or torch.nn.Sequential
        It was trained on one of our environments. A Sequential turns an observation into the action.
    rig : Rig, str or path, optional
        By default that of the model's environment. A loaded model has none, unless it is from `train_ppo`.
    normalize : VecNormalize, optional
        The one that it was trained under. By default that of the model's environment.
    observation : {"trig", "scaled", "state", "angles", "trig-angles"}, optional
        What a Sequential sees, by default "trig". A model's own space says which it is.
    history : int, optional
        Likewise, as in the environment.

    Returns
    -------
    Controller
        Its command is the drive's limit times the deterministic action, clipped to ±1.
    """
    if isinstance(model, nn.Sequential):
        return _of_sequential(model, rig, normalize, observations.Observer(observation or "trig", history))
    if not isinstance(model, BaseAlgorithm):
        raise InputError(
            f"{model!r:.60} is no Stable-Baselines3 model; give one such as PPO.load(path), or a torch.nn.Sequential"
        )
    policy: Any = model.policy
    steps, (seen, length) = _steps(policy), _observation(model)
    if observation not in (None, seen) or history not in (None, length):
        raise InputError(f"the model was trained with observation={seen!r} and history={length}; leave both out")
    mirror, normalize = isinstance(policy, MirroredPolicy), normalize or model.get_vec_normalize_env()
    if mirror and normalize and normalize.norm_obs:
        raise InputError("train_ppo's policy scales its own inputs; use VecNormalize with norm_obs=False")
    layers = _signals(policy, seen) if mirror else Layers.observing(seen, length)
    _normalize(layers, normalize)
    add_modules(layers, steps)
    scale = policy.output_scale if mirror else 1.0
    return _controller(_rig(model, rig), layers, mirror, scale, getattr(model, "uncertainty", None))


def _controller(rig: Rig, layers: Layers, mirror: bool, scale: float, uncertainty: Any) -> Controller:
    """An agent of the family reads nothing of a rig but its drive's limit."""
    uncertainty = ANY if rig.is_unknown else uncertainty
    return Controller(rig, layers.inputs, mirror, layers.network(), output_scale=scale, uncertainty=uncertainty)


def _of_sequential(
    model: nn.Sequential, rig: RigLike | None, normalize: VecNormalize | None, observer: observations.Observer
) -> Controller:
    if rig is None:
        raise InputError("a Sequential does not say which rig it was trained on; give rig=")
    if not observer.name:
        raise InputError(f"an observation of your own does not convert. {INSTEAD}")
    layers = Layers.observing(observer.name, observer.history)
    _normalize(layers, normalize)
    add_modules(layers, [model])
    return _controller(rig_or_family(rig), layers, False, 1.0, None)


def _normalize(layers: Layers, normalize: VecNormalize | None) -> None:
    if normalize and normalize.norm_obs:
        statistics: Any = normalize.obs_rms
        scale = 1 / np.sqrt(statistics.var + normalize.epsilon)
        layers.linear(np.diag(scale), -statistics.mean * scale)
        layers.clip(min(normalize.clip_obs, 1e9))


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
        raise InputError(f'a {type(policy).__name__} cannot be converted; only an "MlpPolicy" for a Box can. {INSTEAD}')
    if type(extractor) is not FlattenExtractor:
        raise InputError(
            f'the policy has a {type(extractor).__name__}, and only a plain "MlpPolicy" converts. {INSTEAD}'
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
            f"change them, only VecNormalize converts. {INSTEAD}"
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
        return rig_or_family(rig)
    if venv is not None and venv.has_attr("rig"):
        return venv.get_attr("rig", 0)[0]
    if hasattr(model, "rig"):
        return parse(Rig, model.rig, "the model's rig")
    raise InputError(
        "the model has no environment to take a rig from; give rig=, and normalize= if it used VecNormalize"
    )
