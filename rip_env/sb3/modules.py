"""PyTorch's layers, rebuilt as those of a controller's network."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from neuro.errors import InputError
from rip_env.controllers.layers import Layers

MAX_WEIGHTS = 130_000  # so that the controller's file can be loaded again
INSTEAD = "Wrap the model in rip_env.Agent to evaluate it"
_ACTIVATIONS = {nn.Tanh: "tanh", nn.ReLU: "relu", nn.Sigmoid: "logistic"}
_IDLE = nn.Identity, nn.Flatten, nn.Dropout  # on one observation, outside training


def add_modules(layers: Layers, modules: Iterable[nn.Module]) -> None:
    """As they act in evaluation mode. They must end in one unit."""
    steps = list(_flattened(modules))
    if (size := sum(step.weight.numel() for step in steps if isinstance(step, nn.Linear))) > MAX_WEIGHTS:
        raise InputError(f"the policy has {size:,} weights, and a controller may have {MAX_WEIGHTS:,}; use fewer units")
    for step in steps:
        _add(layers, step)
    if layers.width != 1:
        raise InputError(
            f"the policy gives {layers.width} numbers, and the action is one. Give the layers up to the action's mean"
        )


def _flattened(modules: Iterable[nn.Module]) -> Iterator[nn.Module]:
    for module in modules:
        if isinstance(module, nn.Sequential) and type(module).forward is nn.Sequential.forward:
            yield from _flattened(module)
        else:
            yield module


def _add(layers: Layers, step: Any) -> None:
    """By its exact type, since a subclass may do anything."""
    kind = type(step)
    if kind is nn.Linear:
        if step.in_features != layers.width:
            raise InputError(
                f"a Linear layer takes {step.in_features} numbers, and gets {layers.width}. Give the observation= and "
                "history= that it was trained with"
            )
        layers.linear(_array(step.weight), _array(step.bias))
    elif kind in _ACTIVATIONS:
        layers.activate(_ACTIVATIONS[kind])
    elif kind in (nn.Hardtanh, nn.ReLU6):
        middle, same = 0.5 * (step.min_val + step.max_val), np.eye(layers.width)
        layers.linear(same, -middle)
        layers.clip(step.max_val - middle)
        layers.linear(same, middle)
    elif kind is nn.LeakyReLU:
        layers.leaky_relu(step.negative_slope)
    elif kind is nn.ELU:
        layers.elu(step.alpha)
    elif kind is nn.BatchNorm1d and step.track_running_stats:
        scale = _array(step.weight, 1.0) / np.sqrt(_array(step.running_var) + step.eps)
        layers.linear(np.diag(scale), _array(step.bias) - scale * _array(step.running_mean))
    elif kind not in _IDLE:
        raise InputError(
            f"the policy has a {kind.__name__} layer. Only Linear, Tanh, ReLU, LeakyReLU, ELU, Sigmoid, Hardtanh and "
            f"BatchNorm1d convert. {INSTEAD}"
        )


def _array(tensor: Any, absent: float = 0.0) -> NDArray[np.float64]:
    values = np.array(absent) if tensor is None else tensor.detach().cpu().double().numpy()
    if not np.isfinite(values).all():
        raise InputError("the policy has weights that are NaN or infinite, as after a training that diverged")
    return values
