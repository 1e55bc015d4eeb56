"""NEAT-DBM's settings and presets."""

import dataclasses
from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.network.activations import NAMES
from neuro.support.config import CHECKED, Count, Finite, NonNegative, Share


@dataclass(frozen=True, config=CHECKED)
class MutationOdds:
    """Relative odds of the seven mutations. `dbm=0` is plain NEAT."""

    add_connection: NonNegative = 0.10
    change_activation: NonNegative = 0.08
    remove_connection: NonNegative = 0.05
    merge_connections: NonNegative = 0.02
    add_node: NonNegative = 0.15
    weights: NonNegative = 0.30
    dbm: NonNegative = 0.30

    def __post_init__(self) -> None:
        if not any(dataclasses.astuple(self)):
            raise ValueError("every mutation has odds of 0; give one of them more")


@dataclass(frozen=True, config=CHECKED)
class NEATConfig:
    """The defaults are the `default` preset."""

    population: Annotated[Count, Field(ge=4, le=10_000)] = 64  # DBM needs four distinct genomes
    max_connections: Annotated[Count, Field(le=100_000)] = 60
    recurrent: bool = True  # whether a link may close a cycle
    crossover: Share = 0.3  # share of children that have two parents
    odds: MutationOdds = dataclasses.field(default_factory=MutationOdds)
    activations: tuple[str, ...] = ("relu", "abs")  # that a hidden node may have
    largest_step: Annotated[Finite, Field(ge=0.01, le=1000)] = 3.0  # of the log-uniform steps
    weight_steps: Literal["paper", "log-uniform"] = "log-uniform"
    node_beside_link: Share = 0.5  # share of new nodes that leave the old link in place
    node_wiring: Share = 1.0  # odds that each input, and the bias, also feeds such a node
    node_loop: Share = 0.0  # odds that it feeds itself too, which gives it a memory
    node_fanout: Share = 0.0  # odds that it feeds each output, and not only the old link's target
    dbm_base: Literal["donor", "self"] = "self"  # what the scaled difference is added to
    dbm_mean: Annotated[Finite, Field(ge=0, le=10)] = 0.5  # F ~ N(dbm_mean, dbm_sd)
    dbm_sd: Annotated[Finite, Field(ge=0, le=10)] = 0.1
    excess: NonNegative = 1.0  # c1, c2 and c3 of the compatibility distance
    disjoint: NonNegative = 1.0
    weight_difference: NonNegative = 0.4
    pressure: Annotated[Finite, Field(ge=0, le=32)] = 2.0  # fitness = (share of genomes no better) ^ pressure

    def __post_init__(self) -> None:
        if not self.activations or not set(self.activations) <= set(NAMES):
            raise ValueError(f"activations is {list(self.activations)}; choose one or more of {', '.join(NAMES)}")


def with_dbm(config: NEATConfig, mean: float | None) -> NEATConfig:
    """With this mean of F, or with None plain NEAT."""
    if mean is None:
        return dataclasses.replace(config, odds=dataclasses.replace(config.odds, dbm=0))
    return dataclasses.replace(config, dbm_mean=mean)


DBM_MEANS = (0.1, 0.3, 0.5, 0.7, 0.9)  # that the paper studies
PRESETS = {
    "default": NEATConfig(),
    "paper": NEATConfig(
        population=100,
        max_connections=150,
        crossover=1.0,
        activations=NAMES,
        odds=MutationOdds(0.10, 0.15, 0.15, 0.20, 0.10, 0.20, 0.10),
        weight_steps="paper",
        node_beside_link=0.0,
        node_wiring=0.0,
        dbm_base="donor",
        pressure=1.0,
    ),
}
