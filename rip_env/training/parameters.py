"""A network of fixed structure as a vector for CMA-ES: its weights, and the logarithms of its time constants."""

import numpy as np
from numpy.typing import NDArray

from neuro.neat.genome import LONGEST_MEMORY
from neuro.network import Network, Networks
from neuro.network.activations import LEAKY

_LOOP_STEP = 0.3  # a backward link's, since a loop runs away at a gain of 1


class Parameters:
    def __init__(self, topology: Network) -> None:
        self.topology, packed = topology, Networks.of([topology])
        self._weights, self._source = packed.weight, packed.source
        self._target = np.repeat(np.arange(topology.n_inputs + 1, topology.n_values), np.diff(packed.first_link))
        self._leaks = packed.first_link[:-1][packed.activation >= LEAKY]
        self._tuned = self._source <= topology.outputs[0]  # the link from a delay node stays 1
        self._copies = packed  # kept between generations, which differ in their weights alone

    @property
    def start(self) -> NDArray[np.float64]:
        values = self._weights.astype(np.float64)
        values[self._leaks] = -np.log(values[self._leaks])
        return values[self._tuned]

    def covariance(self, time_scale: float) -> NDArray[np.float64]:
        """Of the first samples. A delayed link moves against its plain twin, which weighs the change between them."""
        source, target = self._source, self._target
        moves = np.diag(np.where(source >= target, _LOOP_STEP, 1.0))
        moves[self._leaks, self._leaks] = 1
        for reader in np.flatnonzero(~self._tuned):
            for link in np.flatnonzero(target == source[reader]):
                for twin in np.flatnonzero((target == target[reader]) & (source == source[link]))[:1]:
                    moves[link, link], moves[twin, link] = -time_scale, time_scale
        return (moves @ moves.T)[np.ix_(self._tuned, self._tuned)]

    def networks(self, vectors: NDArray[np.float64]) -> Networks:
        weights = np.tile(self._weights, (len(vectors), 1))
        weights[:, self._tuned] = vectors
        weights[:, self._leaks] = np.exp(-weights[:, self._leaks].clip(0.01, LONGEST_MEMORY))
        if self._copies.size != len(vectors):
            self._copies = Networks.variants(self.topology, weights)
        return self._copies._replace(weight=weights.ravel())
