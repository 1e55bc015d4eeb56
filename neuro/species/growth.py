"""The nodes that a founder gains at its species' birth. A population seldom keeps one for long enough to tune it."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from neuro.neat.config import NEATConfig
from neuro.network import Network
from neuro.species.structure import TIME, Gene, Structure

_MEMORY_WEIGHT, _QUIET_WEIGHT = 3.0, 0.05  # in the outputs


def with_leaky_node(network: Network, time_constant: float, sources: Iterable[int]) -> Network:
    """Its inputs start at 0 and its outputs do not, so that selection sees at once what each input is worth."""
    structure, vector = Structure.of(network)
    node = structure.nodes.start
    structure = structure.with_node(node, "linear")
    genes = {(source, node): 0.0 for source in sources} | {(TIME, node): math.log(time_constant)}
    genes |= {(node, output): _MEMORY_WEIGHT for output in structure.outputs}
    return _with_genes(structure, vector, genes)


def with_hidden_node(network: Network, config: NEATConfig, wiring: float, rng: np.random.Generator) -> Network:
    """It reads the share `wiring` of the values before it, and is nearly silent in the outputs."""
    structure, vector = Structure.of(network)
    node = min(structure.outputs)
    structure = structure.with_node(node, str(rng.choice(config.activations)))
    sources = rng.choice(node, max(2, round(wiring * node)), replace=False).tolist()
    genes = {(source, node): rng.normal() for source in sources}
    genes |= {(node, output): rng.normal(0, _QUIET_WEIGHT) for output in structure.outputs}
    inputs = [source for source in sources if source < structure.n_inputs]
    if config.recurrent and config.start_with_changes and inputs:
        delay = structure.nodes.stop
        structure = structure.with_node(delay, "linear")
        genes |= {(source, delay): 0.0 for source in inputs} | {(delay, node): 1.0}
    return _with_genes(structure, vector, genes)


def _with_genes(structure: Structure, vector: NDArray[np.float64], genes: Mapping[Gene, float]) -> Network:
    return structure.with_genes(genes).network(np.append(vector, list(genes.values())))
