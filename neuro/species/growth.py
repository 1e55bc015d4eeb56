"""The nodes that a species gains. A population seldom keeps one for long enough to tune it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuro.neat.config import NEATConfig
from neuro.species.structure import TIME, Gene, Structure

_MEMORY_WEIGHT, _QUIET_WEIGHT = 3.0, 0.05  # in the outputs
_FIRST_FACTOR = 0.3  # the spread of the weights in the first factor of a rule of adaptation
_SHALLOW_WEIGHT = 0.3  # and of those in a shallow node


class Growing(NamedTuple):
    """A structure and its vector. New genes come after the old ones, which keep their places."""

    structure: Structure
    vector: NDArray[np.float64]

    def with_leaky_node(self, time_constant: float, sources: Iterable[int]) -> Self:
        """Its inputs start at 0 and its outputs do not, so that selection sees at once what each input is worth."""
        node = self.structure.nodes.start
        structure = self.structure.with_node(node, "linear")
        genes = {(source, node): 0.0 for source in sources} | {(TIME, node): math.log(time_constant)}
        genes |= {(node, output): _MEMORY_WEIGHT for output in structure.outputs}
        return self._with_genes(structure, genes)

    def with_hidden_node(
        self,
        config: NEATConfig,
        wiring: float,
        reserved: frozenset[int],
        rng: np.random.Generator,
        is_shallow: bool = False,
    ) -> Self:
        """It reads the share `wiring` of the values before it, and is nearly silent in the outputs."""
        node = min(self.structure.outputs)
        structure = self.structure.with_node(node, str(rng.choice(config.activations)))
        before = sorted(set(range(node)) - reserved - {gate for gate, _ in structure.gates if gate in structure.nodes})
        if is_shallow:
            before = [each for each in before if each < structure.nodes.start or each in structure.leaky]
        sources = rng.choice(before, max(2, round(wiring * len(before))), replace=False).tolist()
        genes = {(source, node): rng.normal(0, _SHALLOW_WEIGHT if is_shallow else 1.0) for source in sources}
        genes |= {(node, output): rng.normal(0, _QUIET_WEIGHT) for output in structure.outputs}
        if config.node_product and rng.random() < config.node_product:
            structure = structure.with_gate(int(rng.choice(before)), node)
        inputs = [source for source in sources if source < structure.n_inputs]
        if config.recurrent and config.start_with_changes and inputs:
            delay = structure.nodes.stop
            structure = structure.with_node(delay, "linear")
            genes |= {(source, delay): 0.0 for source in inputs} | {(delay, node): 1.0}
        return self._with_genes(structure, genes)

    def with_slow_node(self, time_constant: float, sources: Sequence[int], rng: np.random.Generator) -> Self:
        """It integrates the product of two sums, and comes second among the nodes.

        One sum starts as noise and the other at 0, so the node stays at 0, and the rule is left to selection.
        """
        factor, integrator = range(self.structure.nodes.start, self.structure.nodes.start + 2)
        structure = self.structure.with_node(factor, "clip").with_node(integrator, "clip", integrates=True)
        genes = {(source, factor): rng.normal(0, _FIRST_FACTOR) for source in sources}
        genes |= {(source, integrator): 0.0 for source in sources} | {(TIME, integrator): math.log(time_constant)}
        return self._with_genes(structure.with_gate(factor, integrator), genes)

    def with_timing(self, sources: Iterable[int]) -> Self:
        """The newest slow node's rate is multiplied by the exponential of a sum, which starts at 0."""
        timing = self.structure.nodes.start
        structure = self.structure.with_node(timing, "exp").with_gate(timing, timing + 1)
        return self._with_genes(structure, {(source, timing): 0.0 for source in sources})

    def with_adaptive_gain(self) -> Self:
        """The exponential of the newest slow node multiplies the outputs."""
        integrator, gain = self.structure.nodes[1:3]
        structure = self.structure.with_node(gain, "exp")
        for output in structure.outputs:
            structure = structure.with_gate(gain, output)
        return self._with_genes(structure, {(integrator, gain): 1.0, (structure.n_inputs, gain): 0.0})

    def _with_genes(self, structure: Structure, genes: Mapping[Gene, float]) -> Self:
        return type(self)(structure.with_genes(genes), np.append(self.vector, list(genes.values())))
