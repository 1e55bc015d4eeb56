"""Rates estimated from angles. Controllers, the environments and the exported C all use this one filter."""

from typing import Annotated

from pydantic import Field

from neuro.compiled.jit import inline
from neuro.compiled.lanes import Lanes
from neuro.io.config import Share
from rip_env.physics.dynamics import wrap
from rip_env.physics.rig import DEFAULT_PERIOD

RateFilter = Annotated[Share, Field(gt=0)]
RATE_FILTER = 0.7  # the weight of the newest difference at 10 ms: less is smoother, and later


def weight_at(period: float, weight: float = RATE_FILTER) -> float:
    """The weight that forgets as fast at this period as `weight` does at 10 ms."""
    return weight if period == DEFAULT_PERIOD else 1 - (1 - weight) ** (period / DEFAULT_PERIOD)


@inline
def estimate_rate(
    weight: float, period: float, angle: Lanes, last_angle: Lanes, last_rate: Lanes, started: Lanes
) -> Lanes:
    """A backward difference through a first-order low pass. It is 0 where `started` is, at the first step."""
    return started * (last_rate + weight * (wrap(angle - last_angle) * (1 / period) - last_rate))
