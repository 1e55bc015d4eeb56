"""NEAT-DBM behind the ask/tell protocol."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.neat.breeding import breed, gather
from neuro.neat.config import NEATConfig
from neuro.neat.genome import Genomes, Scratch
from neuro.neat.operators import Operators
from neuro.neat.speciation import speciate, survivors
from neuro.search.loop import Evaluation


class NEAT:
    """NEAT with difference-based mutation, which evolves the structure and the weights of networks.

    It starts from networks with no hidden nodes. Its candidates are `Genomes`, which `pack` turns into networks.

    Parameters
    ----------
    n_inputs : int
        The number of inputs, not counting the bias.
    n_outputs : int
        The number of outputs.
    config : NEATConfig, default=None
        The settings. None is ``NEATConfig()``.
    seed : int or numpy.random.SeedSequence, default=None
        The same seed gives the same run. None gives a different one each time.

    Attributes
    ----------
    population : Genomes
        The survivors, best first once they have costs.
    costs : ndarray of shape (n_survivors,)
        The survivors' costs in rising order. It is empty until they are evaluated.
    n_species : int
        The number of species among the survivors.

    Examples
    --------
    Evolve a network that has exactly 20 connections.

    >>> from neuro import Evaluation, Loop
    >>> from neuro.neat import NEAT, pack
    >>> optimizer = NEAT(n_inputs=3, n_outputs=1, seed=0)
    >>> loop = Loop(optimizer, lambda genomes: Evaluation(abs(pack(genomes).n_links - 20.0))).run(50)
    >>> len(pack(optimizer.population).network(0).links)
    20
    """

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        config: NEATConfig | None = None,
        seed: int | np.random.SeedSequence | None = None,
    ) -> None:
        self.config = config or NEATConfig()
        self._n_inputs, self._n_outputs = n_inputs, n_outputs
        self._n_minimal = (n_inputs + 1) * n_outputs
        self._n_changes = n_inputs * n_outputs * (self.config.start_with_changes and self.config.recurrent)
        limit = self.config.connection_limit(self._n_minimal + self._n_changes)
        if self._n_minimal + self._n_changes > limit:
            raise InputError(
                f"max_connections is {self.config.max_connections}, but the minimal network already has "
                f"{self._n_minimal + self._n_changes}; raise it"
            )
        self._operators = Operators.of(self.config, limit)
        self._rng = np.random.default_rng(seed)
        self.restart()

    def restart(self) -> None:
        """Begin again from new minimal networks."""
        weights = self._rng.standard_normal((self.config.population, self._n_minimal))
        if self.config.weight_steps == "paper":
            weights = 0.1 * weights + self._rng.integers(0, 2, weights.shape)
        changes = self.config.time_scale * self._rng.standard_normal((len(weights), self._n_changes))
        self.population = Genomes.minimal(self._n_inputs, self._n_outputs, weights, changes if changes.size else None)
        self._counter = np.array([self.population.links["id"].max() + 1])
        self.n_species = 1
        self.forget()

    def forget(self) -> None:
        """Drop the survivors' costs, so that they are evaluated again under an objective that has changed."""
        self.costs: NDArray[np.float64] = np.empty(0)
        self._asked: Genomes | None = None

    def ask(self) -> Genomes:
        """Propose candidates to evaluate.

        Returns
        -------
        Genomes
            The survivors if they have no costs, and otherwise a child of each. A child over `max_connections` is
            left out, so near that limit there are fewer children than the population has members.
        """
        if len(self.costs):
            children = self.population.blank(len(self.population))
            scratch = Scratch.for_rows_of(children.arrays)
            kept = breed(self.population.arrays, children.arrays, self._counter, self._operators, self._rng, scratch)
            self._asked = children[:kept]
        else:
            self._asked = self.population
        return self._asked

    def tell(self, evaluation: Evaluation) -> None:
        """Take the evaluation of the last `ask`, and choose the survivors.

        Parameters
        ----------
        evaluation : Evaluation
            One cost for each candidate of the last `ask`, in the same order.
        """
        if self._asked is None or len(evaluation.cost) != len(self._asked):
            raise ValueError("tell takes one cost for each candidate of the last ask")
        # Children come first, so that they win ties and neutral changes can drift.
        costs = np.concatenate([evaluation.cost, self.costs])
        order = np.argsort(costs, kind="stable")
        pool = self._gather(self._asked, self.population, order)
        species = speciate(pool, self.config, self._rng)
        alive = survivors(species, self.config.population, self.config.pressure)
        self.population, self.costs = self._gather(pool, pool, alive), costs[order[alive]]
        self.n_species = int(np.count_nonzero(np.bincount(species[alive])))
        self._asked = None

    def _gather(self, first: Genomes, second: Genomes, chosen: NDArray[np.int64]) -> Genomes:
        target = second.blank(len(chosen))
        gather(first.arrays, second.arrays, chosen, target.arrays)
        return target

    def state(self) -> dict[str, Any]:
        """Give all that changes as the optimiser runs, the random state included.

        Returns
        -------
        dict
            Arrays and JSON values, for `restore`.
        """
        genes = {name: getattr(self.population, name) for name in ("nodes", "links", "counts")}
        return {
            "genes": genes,
            "costs": self.costs,
            "next_id": int(self._counter[0]),
            "n_species": self.n_species,
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue exactly from a saved state.

        Parameters
        ----------
        state : mapping
            What `state` gave, for as many inputs and outputs. A smaller population grows by copies of its members, and
            a larger one keeps its best.
        """
        population = Genomes.restored(self._n_inputs, self._n_outputs, state["genes"])
        population.check(state["next_id"])
        minimal = Genomes.minimal(self._n_inputs, self._n_outputs, np.zeros((1, self._n_minimal))).links[0]
        ends = ["id", "source", "target"]  # no mutation removes the minimal network's links
        if not np.array_equal(population.links[0, : len(minimal)][ends], minimal[ends]):
            raise ValueError(f"the state is not of networks with {self._n_inputs} inputs and {self._n_outputs} outputs")
        if len(state["costs"]) not in (0, len(population)):
            raise ValueError("the state does not have a cost for each genome")
        self.population, self.costs, self._asked = population, state["costs"], None
        if len(population) != self.config.population:
            kept = np.sort(np.arange(self.config.population) % len(population))
            self.population = self._gather(population, population, kept)
            self.costs = self.costs[kept] if len(self.costs) else self.costs
        self._counter[0], self.n_species = state["next_id"], state["n_species"]
        self._rng.bit_generator.state = state["rng"]
