"""The cost of a genome as a classifier."""

from dataclasses import dataclass, replace

import numpy as np

from classifiers.common.tiles import Tiles
from classifiers.neat.evaluation import descend, loss_and_gradient
from neuro import Evaluation
from neuro.compiled.threads import Threads
from neuro.neat import Genomes, pack


@dataclass(frozen=True)
class CrossEntropy:
    """The mean cross-entropy, with (decay · |weights|² / 2 + link_cost · links) / rows added.

    With `passes`, a genome first descends that gradient, and keeps the weights that it reaches.
    """

    data: Tiles
    threads: Threads
    passes: int
    decay: float
    link_cost: float

    def __call__(self, genomes: Genomes) -> Evaluation:
        # Packing genomes whose weights are their own places tells where each packed link came from.
        numbered = genomes.links.copy()
        numbered["weight"] = np.arange(numbered.size).reshape(numbered.shape)
        networks = pack(replace(genomes, links=numbered))
        genes = np.unravel_index(networks.weight[: networks.n_links.sum()].astype(np.intp), numbered.shape)
        networks = networks._replace(weight=genomes.links["weight"][genes].astype(np.float32))

        def loss(index: int) -> float:
            if self.passes:
                return descend(networks, index, self.data, self.decay, self.passes)
            return loss_and_gradient(networks, index, self.data, self.decay, np.empty(0, np.float32))

        losses = np.array(self.threads.map(loss, range(len(genomes))))
        if self.passes:
            genomes.links["weight"][genes] = networks.weight
        return Evaluation(losses + self.link_cost * networks.n_links / self.data.n_rows)
