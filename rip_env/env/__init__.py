"""The Gymnasium environments. Stored specs name `rip_env.env:RotaryPendulumEnv`."""

from rip_env.env.single import RotaryPendulumEnv

__all__ = ["RotaryPendulumEnv"]
