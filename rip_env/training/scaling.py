"""Input scales that put useful weights near 1 on any rig."""

from collections.abc import Sequence

import numpy as np

from rip_env.controllers.neural import Input
from rip_env.controllers.wiring import COMMANDS, LEARNING, NEWNESS, OVERRUN, SIGNALS
from rip_env.physics.linear import lqr_gain
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig

_USUAL_GAIN = 5.0  # the share of the limit for a radian of lean, on rigs like Quanser's


def output_scale(rig: Rig) -> float:
    """Under 1 for a drive that is far stronger than the pendulum needs, so that the bias's useful weight is near 1."""
    gain = abs(lqr_gain(rig)[1]) / rig.command_limit
    return float(f"{gain / _USUAL_GAIN:.2g}") if gain < 0.8 * _USUAL_GAIN else 1.0


def scaled_inputs(rig: Rig, signals: Sequence[str], gain: float, output: float) -> tuple[Input, ...]:
    """Only the sizes of the LQR gains are used. Their signs, and so the controller, are left to the search."""
    arm, pendulum, arm_rate, pendulum_rate = gain * np.abs(lqr_gain(rig)) / rig.command_limit / output
    parts = [SIGNALS[name] for name in signals]
    scales = {
        "arm": arm,
        # α jumps by 2π at the bottom. Where sin α can do the balancing, α need only start the first swing.
        "pendulum": pendulum * (0.3 if any(plain == "sin_pendulum" for plain, _ in parts) else 1),
        "arm_rate": arm_rate,
        "pendulum_rate": pendulum_rate,
        "sin_pendulum": pendulum,
        "cos_pendulum": 3.0,
        "energy": 2.0,
        NEWNESS: 2.0,
        OVERRUN: 3.0 / output,
    } | dict.fromkeys(COMMANDS, 0.3 / output)
    learning = _learning_scales(rig, output)
    sizes = [
        learning[plain] if zone == LEARNING else scales[plain] * (2 if zone == "when_down" else 1)
        for plain, zone in parts
    ]
    # Rounded, so that the last bits of a Riccati solver cannot change a run.
    return tuple(Input(name, float(f"{size:.4g}")) for name, size in zip(signals, sizes, strict=True))


def _learning_scales(rig: Rig, output: float) -> dict[str, float]:
    """An acceleration is scaled as the command that causes it at upright, and a rate by the pendulum's own."""
    plant = Plant.of(rig)
    leverage, own_rate = plant.C / plant.B, np.sqrt(plant.G / plant.B)
    acceleration = output * plant.command_limit * plant.torque_per_unit / plant.lightest
    return {
        "arm_acceleration": 1 / acceleration,
        "sideways_acceleration": 1 / (leverage * acceleration),
        "arm_rate": 1 / own_rate,
        "sideways_rate": 1 / own_rate,
        "sin_cos_pendulum": 1.0,
    } | dict.fromkeys(COMMANDS, 1 / output)
