"""Input scales that put useful weights near 1 on any rig."""

import numpy as np

from rip_env.controllers.neural import Input
from rip_env.controllers.wiring import SIGNALS
from rip_env.physics.linear import lqr_gain
from rip_env.physics.rig import Rig
from rip_env.training.config import TrainingConfig


def scaled_inputs(rig: Rig, config: TrainingConfig) -> tuple[Input, ...]:
    """Only the sizes of the LQR gains are used. Their signs, and so the controller, are left to evolution."""
    arm, pendulum, arm_rate, pendulum_rate = config.input_gain * np.abs(lqr_gain(rig)) / rig.command_limit
    parts = [SIGNALS[name] for name in config.inputs]
    scales = {
        "arm": arm,
        # α jumps by 2π at the bottom. Where sin α can do the balancing, α need only start the first swing.
        "pendulum": pendulum * (0.3 if any(plain == "sin_pendulum" for plain, _ in parts) else 1),
        "arm_rate": arm_rate,
        "pendulum_rate": pendulum_rate,
        "sin_pendulum": pendulum,
        "cos_pendulum": 3.0,
    }
    sizes = [scales[plain] * (2 if zone == "when_down" else 1) for plain, zone in parts]
    # Rounded, so that the last bits of a Riccati solver cannot change a run.
    return tuple(Input(name, float(f"{size:.4g}")) for name, size in zip(config.inputs, sizes, strict=True))
