"""NEAT-DBM's settings and presets."""

import dataclasses
from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.io.config import CHECKED, Count, Finite, NonNegative, Share
from neuro.network.activations import NAMES


@dataclass(frozen=True, config=CHECKED)
class MutationOdds:
    """The relative odds of NEAT-DBM's seven mutations, of which each child gets one.

    Parameters
    ----------
    add_connection : float, default=0.1
        Link two random nodes.
    change_activation : float, default=0.08
        Give a hidden node another activation.
    remove_connection : float, default=0.05
        Remove a link, though never one from an input to an output.
    merge_connections : float, default=0.02
        Make two parallel links into one.
    add_node : float, default=0.15
        Put a hidden node on a link, or beside it.
    weights : float, default=0.3
        Move the weights by random steps.
    dbm : float, default=0.3
        Move the weights by the scaled difference of two other genomes. With 0 the algorithm is plain NEAT.
    """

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
    """The settings of `NEAT`.

    The defaults are ``PRESETS["default"]``, and the paper's settings are ``PRESETS["paper"]``.

    Parameters
    ----------
    population : int, default=64
        The number of genomes, up to 10,000. Difference-based mutation (DBM) needs at least 4.
    max_connections : int, optional
        A child with more links than this, counting disabled ones, is dropped. By default it is 60, or 20 more than
        twice the first networks' links if that is more.
    recurrent : bool, default=True
        Whether a network may have memory: links that close a cycle or read the previous step, and leaky nodes.
    crossover : float, default=0.3
        The share of children that have two parents.
    odds : MutationOdds, default=MutationOdds()
        The relative odds of the mutations.
    activations : tuple of str, default=("relu", "abs")
        Those that a hidden node may have, from linear, step, sin, gauss, tanh, logistic, negate, abs, relu, cos,
        square, exp and clip.
    largest_step : float, default=3.0
        The largest of the log-uniform step sizes, which start at 0.003.
    weight_steps : {"log-uniform", "paper"}, default="log-uniform"
        Whether weights move by steps of a randomly drawn size, or by the paper's small steps and fresh weights.
    node_beside_link : float, default=0.5
        The share of new nodes that leave the old link in place.
    node_wiring : float, default=1.0
        The probability that each input, and the bias, also feeds such a node.
    node_loop : float, default=0.0
        The probability that such a node feeds itself, which gives it a memory.
    node_fanout : float, default=0.0
        The probability that such a node feeds each output besides the old link's target.
    dbm_base : {"self", "donor"}, default="self"
        Whether DBM adds its scaled difference to the child's weights or to a third genome's.
    dbm_mean : float, default=0.5
        The mean of F, the normally distributed factor that scales the difference.
    dbm_sd : float, default=0.1
        The standard deviation of F.
    excess : float, default=1.0
        The weight c1 of excess genes in the compatibility distance, which divides genomes into species.
    disjoint : float, default=1.0
        The weight c2 of disjoint genes in that distance.
    weight_difference : float, default=0.4
        The weight c3 of the mean difference between matching weights in that distance.
    pressure : float, default=2.0
        A genome's fitness is the share of genomes that are no better, raised to this power.
    link_delay : float, default=0.0
        The probability that a link from `add_connection` reads the previous step: either its source's last value, or
        the change since then.
    node_leak : float, default=0.0
        The probability that a new node is leaky: its value follows its activation with a time constant, a gene.
    start_with_changes : bool, default=False
        Whether the first networks also link each input's change to each output, for a problem whose rates are unseen.
    time_scale : float, default=10.0
        The steps in which the problem's signals change much. New time constants are from a fifth of it to 20 times it,
        and the weight on a change moves in steps that are so many times larger.
    node_integrator : float, default=0.0
        The share of those leaky nodes that integrate their activation, and so forget nothing.
    node_product : float, default=0.0
        The probability that a new node is a product: its activation is multiplied by an input or another node.
    """

    population: Annotated[Count, Field(ge=4, le=10_000)] = 64
    max_connections: Annotated[Count, Field(le=100_000)] | None = None
    recurrent: bool = True
    crossover: Share = 0.3
    odds: MutationOdds = dataclasses.field(default_factory=MutationOdds)
    activations: tuple[str, ...] = ("relu", "abs")
    largest_step: Annotated[Finite, Field(ge=0.01, le=1000)] = 3.0
    weight_steps: Literal["paper", "log-uniform"] = "log-uniform"
    node_beside_link: Share = 0.5
    node_wiring: Share = 1.0
    node_loop: Share = 0.0
    node_fanout: Share = 0.0
    dbm_base: Literal["donor", "self"] = "self"
    dbm_mean: Annotated[Finite, Field(ge=0, le=10)] = 0.5
    dbm_sd: Annotated[Finite, Field(ge=0, le=10)] = 0.1
    excess: NonNegative = 1.0
    disjoint: NonNegative = 1.0
    weight_difference: NonNegative = 0.4
    pressure: Annotated[Finite, Field(ge=0, le=32)] = 2.0
    link_delay: Share = 0.0
    node_leak: Share = 0.0
    start_with_changes: bool = False
    time_scale: Annotated[Finite, Field(ge=0.1, le=10_000)] = 10.0
    node_integrator: Share = 0.0
    node_product: Share = 0.0

    def __post_init__(self) -> None:
        if not self.activations or not set(self.activations) <= set(NAMES):
            raise ValueError(f"activations is {list(self.activations)}; choose one or more of {', '.join(NAMES)}")

    def connection_limit(self, n_minimal: int) -> int:
        """Give `max_connections`, or its default.

        Parameters
        ----------
        n_minimal : int
            The number of links in the first networks.

        Returns
        -------
        int
            The most links that a genome may have.
        """
        return self.max_connections or max(60, 2 * n_minimal + 20)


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
        activations=NAMES[:11],  # those that the paper has
        odds=MutationOdds(0.10, 0.15, 0.15, 0.20, 0.10, 0.20, 0.10),
        weight_steps="paper",
        node_beside_link=0.0,
        node_wiring=0.0,
        dbm_base="donor",
        pressure=1.0,
    ),
}
