"""The settings that compiled breeding needs, and its random draws."""

import dataclasses
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from neuro.compiled.jit import inline, outlined
from neuro.neat.config import NEATConfig
from neuro.neat.genome import LONGEST_MEMORY
from neuro.network.activations import NAMES

SMALLEST_STEP = 0.003


class Operators(NamedTuple):
    cumulative_odds: tuple[float, ...]
    activations: NDArray[np.int64]
    largest_step: float
    max_connections: int
    recurrent: bool
    crossover: float
    log_uniform: bool
    node_beside_link: float
    node_wiring: float
    node_loop: float
    node_fanout: float
    dbm_from_self: bool
    dbm_mean: float
    dbm_sd: float
    link_delay: float
    node_leak: float
    node_integrator: float
    node_product: float
    time_scale: float

    @classmethod
    def of(cls, config: NEATConfig, limit: int) -> Self:
        odds = np.cumsum(dataclasses.astuple(config.odds))
        return cls(
            tuple((odds / odds[-1]).tolist()),
            np.array(sorted({NAMES.index(name) for name in config.activations})),
            config.largest_step,
            limit,
            config.recurrent,
            config.crossover,
            config.weight_steps == "log-uniform",
            config.node_beside_link,
            config.node_wiring,
            config.node_loop if config.recurrent else 0.0,
            config.node_fanout,
            config.dbm_base == "self",
            config.dbm_mean,
            config.dbm_sd,
            config.link_delay if config.recurrent else 0.0,
            config.node_leak if config.recurrent else 0.0,
            config.node_integrator,
            config.node_product,
            config.time_scale,
        )


@inline
def uniform(rng: Generator) -> float:
    return rng.random()


@outlined
def normal(rng: Generator) -> float:
    return rng.standard_normal()


@inline
def pick(rng: Generator, count: int) -> int:
    """One of 0 to count − 1."""
    return int(uniform(rng) * count)


@outlined
def step_size(operators: Operators, rng: Generator) -> float:
    """Log-uniform from SMALLEST_STEP to the largest: fine tuning and leaps are equally likely."""
    return SMALLEST_STEP * math.exp(uniform(rng) * math.log(operators.largest_step / SMALLEST_STEP))


@outlined
def fresh_weight(operators: Operators, rng: Generator) -> float:
    if operators.log_uniform:
        return step_size(operators, rng) * normal(rng)
    return (1.0 if uniform(rng) < 0.5 else 0.0) + 0.1 * normal(rng)


@inline
def within_memory(log_time_constant: float) -> float:
    """A leaky node stays leaky."""
    return min(max(log_time_constant, 0.01), LONGEST_MEMORY)
