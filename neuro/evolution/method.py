"""NEAT-DBM as a whole: populations give founders, whose species compete until one is left."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuro.evolution.population import Population
from neuro.io.config import parse
from neuro.neat.config import NEATConfig
from neuro.network import Network, Networks
from neuro.search.problem import Problem, Step, worst_if_not_finite
from neuro.search.run import Streams
from neuro.species.life import Breeder, Life, Nature
from neuro.species.structure import Structure

_FAILURES_A_SETBACK = 4  # populations that get stuck, beyond two for each that does not
_LONG_LIFE = 2000  # generations; a restart that gives a species more only takes longer
_FINAL = 5  # a random stream


class NEATDBM(NamedTuple):
    """The method, for `Run`."""

    n_inputs: int
    n_outputs: int
    config: NEATConfig
    founders: int = 1
    generations: int = 0  # of a species' life; with 0 there is only the paper's population
    leaky_nodes: int = 0
    remembered: Sequence[int] = ()  # as in `Life`; with none, leaky nodes read every input
    wiring: float = 0.5
    round: float = 0.055  # the share of a life after which the worse half of the species dies out, again and again
    endless: bool = False  # whether the last species founds another, so that an attempt never ends
    start: Network | None = None  # a founder that takes the populations' place
    reserved: frozenset[int] = frozenset()  # as in `Life`. Populations do not have these inputs
    nature: Nature = Nature()

    @property
    def max_links(self) -> int:
        return self.config.connection_limit(max(self._first_links, len(self.start.links) // 2 + 1 if self.start else 0))

    @property
    def ordinary(self) -> list[int]:
        """The inputs that populations have."""
        return [number for number in range(self.n_inputs) if number not in self.reserved]

    @property
    def _first_links(self) -> int:
        changes = self.config.start_with_changes and self.config.recurrent
        return (len(self.ordinary) * (1 + changes) + 1) * self.n_outputs

    @property
    def life(self) -> Life:
        leaky_nodes = self.leaky_nodes if self.config.recurrent else 0
        remembered = self.remembered or self.ordinary
        return Life(self.generations, self.max_links, leaky_nodes, remembered, self.wiring, self.reserved, self.nature)

    @property
    def population_config(self) -> NEATConfig:
        """Where species will prune, a population has room to grow whatever the limit is."""
        room = self._first_links + len(self.ordinary) + 4 if self.generations else 0
        return dataclasses.replace(self.config, max_connections=max(self.max_links, room))

    def search(self, problem: Problem[Networks, Network], streams: Streams) -> "Attempt":
        """A problem that needed a restart is a hard one, so each gives the species half a life more."""
        longer = 0 if self.endless else min(self.generations * (2 + streams.attempt) // 2, _LONG_LIFE)
        return Attempt(self._replace(generations=max(self.generations, longer)), problem, streams)


class Attempt:
    def __init__(self, method: NEATDBM, problem: Problem[Networks, Network], streams: Streams) -> None:
        self._method, self._problem, self._streams = method, problem, streams
        self._leaders: list[tuple[int, Network]] = []  # each population's, with the phases that it got through
        self._population: Population | None = None
        self._breeders: list[Breeder] = []
        self._shown: Network | None = None  # the last contender
        if method.start:
            self._breeders = [self._founded(0, method.start)]
        else:
            self._population = self._new_population()

    def _new_population(self) -> Population:
        method, number = self._method, len(self._leaders)
        shape = len(method.ordinary), method.n_outputs
        return Population(self._problem, shape, method.population_config, self._streams, number, self._setbacks)

    def _breeder(self, number: int) -> Breeder:
        return Breeder(self._problem, self._method.config, self._method.life, self._streams, number, self._setbacks)

    def _founded(self, number: int, founder: Network) -> Breeder:
        breeder = self._breeder(number)
        breeder.found(founder)
        return breeder

    @property
    def _successes(self) -> int:
        return sum(phases == len(self._problem.phases) for phases, _ in self._leaders)

    @property
    def _setbacks(self) -> int:
        failures = len(self._leaders) - self._successes
        return self._streams.attempt + max(failures - 2 * self._successes, 0) // _FAILURES_A_SETBACK

    @property
    def _round(self) -> int:
        return math.ceil(self._method.round * self._method.generations)

    @property
    def remaining(self) -> int:
        founding, ages = 0, [each.age for each in self._breeders]
        if self._population:
            ages = [0] * self._method.founders
            founding = self._population.remaining * max(self._method.founders - self._successes, 1)
        ahead, alive, age = 0, len(ages), min(ages, default=0) // max(self._round, 1) * self._round
        behind = sum(ages) - alive * age
        while alive > 1:
            ahead, alive, age = ahead + alive * self._round, math.ceil(alive / 2), age + self._round
        return founding + ahead + alive * (self._method.generations - age) - behind

    def step(self) -> Step:
        step = self._found(self._population) if self._population else self._breed()
        contender = step.contender or (self._method.start if self._shown is None else None)
        contender = contender and self._within_limit(contender)
        if contender is None or contender == self._shown:
            return step._replace(contender=None)
        self._shown = contender
        return step._replace(contender=contender)

    def _found(self, population: Population) -> Step:
        step, wanted = population.step(), self._method.founders
        step = step._replace(contender=step.contender and self._widened(step.contender))
        if population.remaining:
            return step
        self._leaders = [*self._leaders, (population.phase, self._widened(population.leader))]
        if self._successes < wanted and len(self._leaders) < 2 * wanted + _FAILURES_A_SETBACK:
            self._population = self._new_population()
            return step
        furthest = sorted(self._leaders, key=lambda leader: -leader[0])[: wanted if self._method.generations else 0]
        self._breeders = [self._founded(number, network) for number, (_, network) in enumerate(furthest)]
        self._population = None
        return step

    def _widened(self, network: Network) -> Network:
        """A population's network, with the reserved inputs too."""
        return network.reading(self._method.ordinary, self._method.n_inputs)

    def _breed(self) -> Step:
        """The species take turns."""
        breeders = self._breeders
        step = min(breeders, key=lambda each: each.age).step()._replace(species=len(breeders))
        last = breeders[-1]
        if last.age >= self._method.generations:
            self._breeders = [self._founded(last.number + 1, last.species.network)] if self._method.endless else []
        elif len(breeders) > 1 and last.age == breeders[0].age and last.age % self._round == 0:
            losses = worst_if_not_finite([self._problem.validate(each.species.network).loss for each in breeders])
            self._breeders = [breeders[i] for i in np.argsort(losses, kind="stable")[: math.ceil(len(breeders) / 2)]]
        return step

    def _within_limit(self, network: Network) -> Network:
        """A population's leader may be over it, and then loses its lightest links."""
        if len(network.links) <= self._method.max_links:
            return network
        structure, vector = Structure.of(network)
        while structure.n_links > self._method.max_links:
            sizes = np.where([structure.is_weight(gene) for gene in structure.genes], np.abs(vector), np.inf)
            structure, kept = structure.without(int(np.argmin(sizes)))
            vector = vector[kept]
        return structure.network(vector)

    def finalist(self) -> Network | None:
        if self._population:
            return self._within_limit(self._widened(self._population.leader))
        species, _ = self._breeders[0].pruned(self._method.max_links, self._streams.rng(_FINAL))
        return self._within_limit(species.network)

    def state(self) -> dict[str, Any]:
        return {
            "leaders": self._leaders,
            "population": self._population and self._population.state(),
            "species": [each.state() for each in self._breeders],
            "shown": self._shown,
        }

    def parse(self, candidate: Any) -> Network:
        network, (n_inputs, n_outputs, *_) = parse(Network, candidate, "a network"), self._method
        if (network.n_inputs, len(network.outputs)) != (n_inputs, n_outputs):
            raise ValueError(f"a network does not have {n_inputs} inputs and {n_outputs} outputs")
        return network

    def restore(self, state: Mapping[str, Any]) -> None:
        """A state may also have a "founder" in place of any species."""
        read = self.parse
        self._shown = state["shown"] and read(state["shown"])
        self._leaders = [(int(phases), read(network)) for phases, network in state["leaders"]]
        self._population, self._breeders = state["population"] and self._new_population(), []
        if self._population:
            self._population.restore(state["population"])
        elif "founder" in state:
            self._breeders = [self._founded(0, read(state["founder"]))]
        for saved in state["species"]:
            self._breeders.append(breeder := self._breeder(int(saved["number"])))
            breeder.restore(saved, saved["examined"] and read(saved["examined"]))
            read(breeder.species.network)
        if self.remaining <= 0:
            raise ValueError("it has neither a population nor a living species")
