"""The vector environment under the name that stored specs have for it."""

from rip_env.env.vector import RotaryPendulumVectorEnv

__all__ = ["RotaryPendulumVectorEnv"]
