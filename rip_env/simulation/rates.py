"""Rates estimated from angles."""

from typing import Annotated

from pydantic import Field

from neuro.io.config import Share
from neuro.symbolic import Memory, Real, dot, named, where
from rip_env.physics.rig import DEFAULT_PERIOD

RateFilter = Annotated[Share, Field(gt=0)]
RATE_FILTER = 0.7  # the weight of the newest difference at 10 ms: less is smoother, and later


def weight_at(period: float, weight: float = RATE_FILTER) -> float:
    """The weight that forgets as fast at this period as `weight` does at 10 ms."""
    return weight if period == DEFAULT_PERIOD else 1 - (1 - weight) ** (period / DEFAULT_PERIOD)


def estimate_rate(weight: float, period: float, change: Real, last_rate: Real) -> Real:
    """An angle's change in a period, through a first-order low pass."""
    return dot([(1 - weight, last_rate), (weight / period, change)])


def estimate_rates(memory: Memory, weight: float, period: float, *changes: Real) -> list[Real]:
    """A controller's own estimates, from the change of each angle. They are 0 at the first step."""
    for name, change in zip(("arm_rate", "pendulum_rate"), changes, strict=True):
        estimate = named(f"filtered_{name}", estimate_rate(weight, period, change, memory[name]), is_shown=False)
        memory[name] = named(name, where(memory.started > 0, estimate, 0.0))
    memory.started = 1
    return [memory.arm_rate, memory.pendulum_rate]
