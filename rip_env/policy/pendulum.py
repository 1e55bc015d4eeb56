"""What `evolve_policy` does only on our own pendulum: it scales the inputs by the rig, and gives a controller."""

import numpy as np
from numpy.typing import NDArray

from rip_env.controllers.layers import Layers
from rip_env.controllers.neural import Controller
from rip_env.controllers.scaling import scaled_inputs
from rip_env.env.single import RotaryPendulumEnv
from rip_env.env.vector import RotaryPendulumVectorEnv
from rip_env.policy.network import Policy
from rip_env.simulation.observations import SCALED_RANGES, SIGNALS

Pendulum = RotaryPendulumEnv | RotaryPendulumVectorEnv


def pendulum_scaling(env: Pendulum) -> NDArray[np.float64]:
    """Offsets that put upright at 0, and scales by the LQR gain. Random actions say nothing of what balancing needs."""
    signals = SIGNALS[env.observer.name]
    scales = np.array([item.scale for item in scaled_inputs(env.settings.rig, signals, 0.8, 1.0)])
    offsets = [float(signal == "cos_pendulum") for signal in signals]
    return np.array([offsets, scales * SCALED_RANGES if env.observer.name == "scaled" else scales])


def as_controller(policy: Policy, env: Pendulum) -> Controller:
    layers = Layers.observing(env.observer.name)
    layers.linear(np.diag(policy.scale), -np.multiply(policy.offset, policy.scale))
    return Controller(env.settings.rig, layers.inputs, False, layers.feeding(policy.network))
