"""A species' life: it widens at birth, then grows, is pruned to its budget, and is tuned throughout."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.neat.config import NEATConfig
from neuro.network import Network, Networks
from neuro.search.problem import Problem, Stage, Step, worst_if_not_finite
from neuro.search.run import Streams
from neuro.species.growth import Growing
from neuro.species.species import FIRST_SPREAD, Species
from neuro.species.structure import Structure

CHANGE_EVERY = 20  # generations between changes of structure
SHELTER = 40  # generations in which a new gene is not pruned
NEW_LINKS = 2  # at a time
NODE_EVERY = 20  # changes of structure between new hidden nodes
LAST_SPREAD = 0.25  # the noise of the draw keeps the spread from shrinking, so tuning shrinks it to this share
_TIME_CONSTANTS = (30.0, 3.0)  # of the leaky nodes at birth, in units of the time scale
_LONGEST_MEMORY = 40.0  # likewise; a slower node could drift after the episodes have ended, unseen
_LATE_WIRING = 0.2  # the share of the values that a hidden node reads, if it comes after birth
_SCREENED, _SHORTLIST = 128, 6  # links whose removal is tried on a few cases, and on many
_BIRTH, _GENERATION, _FAILURES = range(2, 5)  # random streams


class Schedule(NamedTuple):
    """In shares of a species' life."""

    growth_from: float = 0.1
    growth_until: float = 0.6
    pruning_from: float = 0.2
    tuning_from: float = 0.7  # the structure is then final
    fine_from: float = 0.7  # it then has twice the cases, and its spread shrinks


class Nature(NamedTuple):
    """What a species gains at birth, and how fast it changes after that."""

    hidden_nodes: int = 3
    is_shallow: bool = False  # whether those read only the inputs and the memory, and with small weights
    slow_nodes: int = 1  # rules of adaptation, where it has inputs for them. The first sets its gain
    adaptation_time: float = 4.5  # their time constant, in units of the time scale
    timing: Sequence[int] = ()  # inputs that set how fast each of them learns
    spread: float = FIRST_SPREAD
    pace: int = 1  # changes of structure for each in which it grows
    haste: float = 1.0  # of its covariance. Over a long life, noise would stretch that until the weights drift away
    schedule: Schedule = Schedule()


class Life(NamedTuple):
    generations: int
    max_links: int  # once it is tuned
    leaky_nodes: int  # at birth; one of them is never pruned
    remembered: Sequence[int]  # the inputs that they read then
    wiring: float  # the share of the values that a hidden node reads then
    reserved: frozenset[int] = frozenset()  # inputs for a rule of adaptation, which a species then gets at birth
    nature: Nature = Nature()


class Breeder:
    """It takes one species through its life. `number` tells its random numbers from its rivals'."""

    def __init__(
        self,
        problem: Problem[Networks, Network],
        config: NEATConfig,
        life: Life,
        streams: Streams,
        number: int,
        setbacks: int,
    ) -> None:
        self._problem, self._config, self._life, self._streams, self.number = problem, config, life, streams, number
        self.age, self._setbacks = 0, setbacks
        self._peak = 0  # links when pruning began
        self._examined: Network | None = None  # the mean whose failures it trains on
        self._failures: tuple[Network | None, Any] = None, None

    def found(self, founder: Network) -> None:
        config, life, rng = self._config, self._life, self._streams.rng(_BIRTH, self.number)
        growing = Growing(*Structure.of(founder))
        if config.odds.add_node:
            leaky = sum(node.time_constant > 1 and not node.integrates for node in founder.nodes)
            for scales in _TIME_CONSTANTS[: max(life.leaky_nodes - leaky, 0)]:
                growing = growing.with_leaky_node(max(scales * config.time_scale, 1.5), life.remembered)
            if life.reserved and config.recurrent and not growing.structure.gates:
                growing = self._adapting(growing, rng)
            for _ in range(life.nature.hidden_nodes):
                growing = growing.with_hidden_node(config, life.wiring, life.reserved, rng, life.nature.is_shallow)
        self.species = Species.of(growing.structure.network(growing.vector), config, life.nature.spread)
        self._peak = self.species.structure.n_links

    def _adapting(self, growing: Growing, rng: np.random.Generator) -> Growing:
        nature, sources = self._life.nature, sorted(self._life.reserved)
        time_constant = max(nature.adaptation_time * self._config.time_scale, 1.5)
        for number in range(nature.slow_nodes):
            growing = growing.with_slow_node(time_constant, sources, rng)
            growing = growing if number else growing.with_adaptive_gain()
            growing = growing.with_timing(nature.timing) if nature.timing else growing
        return growing

    @property
    def fits(self) -> bool:
        return self.species.structure.n_links <= self._life.max_links

    @property
    def _progress(self) -> float:
        return self.age / self._life.generations

    @property
    def _stage(self) -> Stage:
        return Stage(None, self.age, setbacks=self._setbacks)

    @property
    def _fine_stage(self) -> Stage:
        return self._stage._replace(case_factor=2.0, is_fine=True)

    def step(self) -> Step:
        problem, species, rng = self._problem, self.species, self._streams.rng(_GENERATION, self.number, self.age)
        schedule = self._life.nature.schedule
        tuning, is_fine = self._progress >= schedule.tuning_from, self._progress >= schedule.fine_from
        phase = "tuning" if tuning else "pruning" if self._progress >= schedule.pruning_from else "growing"
        moves = species.covariance.draw(rng, max(self._config.population // 4, 2))
        moves = np.vstack([moves, -moves])  # in mirrored pairs, whose mean is free of the draw's luck
        stage = (self._fine_stage if is_fine else self._stage)._replace(has_final_structure=tuning)
        costs = self._costs(species, moves, stage, rng)
        order = np.argsort(costs, kind="stable")
        # Where the cases never change, a child's cost is no luck, and the best child is better than the mean.
        exact = self.fits and problem.redraw_every is None
        contender = species.structure.network(species.mean + moves[order[0]]) if exact else None
        self.species = species.selected(
            moves[order], _LONGEST_MEMORY * self._config.time_scale, self._life.nature.haste
        )
        if is_fine:
            factor = LAST_SPREAD ** (1 / (1 - schedule.fine_from) / self._life.generations)
            self.species = dataclasses.replace(self.species, covariance=self.species.covariance.scaled(factor))
        self.age += 1
        evaluations = len(costs)
        if self.age % CHANGE_EVERY == 0 or (self._progress >= schedule.tuning_from and not self.fits):
            evaluations += self._restructure(rng)
        if self.fits and not exact and (self.age % problem.review_every == 0 or self._progress >= 1):
            contender = self.species.network
        return Step(phase, costs[order], evaluations, contender=contender)

    def _costs(self, species: Species, moves: NDArray[Any], stage: Stage, rng: np.random.Generator) -> NDArray[Any]:
        problem = self._problem
        if self._examined is not None and self._failures[0] is not self._examined:
            rounds = self.age // CHANGE_EVERY
            when, stream = stage._replace(age=rounds * CHANGE_EVERY), self._streams.rng(_FAILURES, self.number, rounds)
            self._failures = self._examined, problem.failures(self._examined, when, stream)
        cases = problem.draw(stage, rng, self._failures[1])
        return worst_if_not_finite(problem.costs(species.children(moves), cases, stage))

    def _restructure(self, rng: np.random.Generator) -> int:
        """Returns the number of networks that it tried."""
        if self.age % CHANGE_EVERY == 0:
            self._examined = self.species.network
        schedule = self._life.nature.schedule
        if schedule.growth_from <= self._progress < schedule.growth_until:
            self._grow(rng)
        if self._progress < schedule.pruning_from:
            self._peak = self.species.structure.n_links
            return 0
        to_go = max((schedule.tuning_from - self._progress) / (schedule.tuning_from - schedule.pruning_from), 0)
        budget = self._life.max_links + int(max(self._peak - self._life.max_links, 0) * to_go**1.5)
        self.species, tried = self.pruned(budget, rng, SHELTER if to_go else 0)
        return tried

    def _grow(self, rng: np.random.Generator) -> None:
        config, life = self._config, self._life
        every = life.nature.pace * CHANGE_EVERY
        if config.odds.add_connection and self.age % every == 0:
            self.species = self.species.with_links(NEW_LINKS, config, life.reserved, self.age, rng)
        if config.odds.add_node and self.age % (NODE_EVERY * every) == 0:
            growing = Growing(self.species.structure, self.species.mean)
            self.species = self.species.grown(
                growing.with_hidden_node(config, _LATE_WIRING, life.reserved, rng), self.age
            )

    def pruned(self, budget: int, rng: np.random.Generator, shelter: int = 0) -> tuple[Species, int]:
        """Without the links that it misses least, and the number of networks that were tried to find them.

        Where costs are exact, links that it does not miss at all go too.
        """
        species, exact, tried = self.species, self._problem.redraw_every is None, 0
        genes: list[int] = []
        while species.structure.n_links > budget or exact:
            if not genes:
                genes = self._screened(species, shelter, rng)
                tried += len(genes)
            genes = [gene for gene in genes if self._may_go(species, gene)]
            if not genes:
                break
            moves = np.vstack([species.removals(genes[:_SHORTLIST]), np.zeros(len(species.mean))])
            *costs, before = self._costs(species, moves, self._fine_stage, rng)
            tried += len(moves)
            if species.structure.n_links <= budget and not min(costs) <= before < np.inf:
                break
            species, kept = species.without(genes[np.argmin(costs)])
            numbers = {old: new for new, old in enumerate(kept)}
            genes = [numbers[gene] for gene in genes if gene in numbers]
        return species, tried

    def _screened(self, species: Species, shelter: int, rng: np.random.Generator) -> list[int]:
        """The links that may go, in the order of the cost without each."""
        structure, variances = species.structure, species.covariance.variances
        old = np.flatnonzero(species.births <= self.age - shelter).tolist()
        links = [gene for gene in old if structure.is_weight(structure.genes[gene])]
        links.sort(key=lambda gene: species.mean[gene] ** 2 / (variances[gene] + 1e-30))
        genes = list(itertools.islice((gene for gene in links if self._may_go(species, gene)), _SCREENED))
        if not genes:
            return []
        costs = self._costs(species, species.removals(genes), self._stage._replace(case_factor=0.5), rng)
        return [genes[i] for i in np.argsort(costs, kind="stable")]

    def _may_go(self, species: Species, gene: int) -> bool:
        """Not if it would take the last link, or the last leaky node, with it."""
        structure = species.structure
        source, target = structure.genes[gene]
        if structure.fan_in[target] > 1 and source < structure.nodes.start:
            return True  # one of several links from the inputs
        left, _ = structure.without(gene)
        keeps_memory = self._life.leaky_nodes and structure.leaky and self._life.max_links > 2
        has_memory = len(left.leaky) > len(left.integrators) or len(structure.leaky) == len(structure.integrators)
        return left.n_links > 0 and (has_memory or not keeps_memory)

    def state(self) -> dict[str, Any]:
        position = {"number": self.number, "age": self.age, "peak": self._peak}
        return position | {"examined": self._examined, "species": self.species.state()}

    def restore(self, state: Mapping[str, Any], examined: Network | None) -> None:
        self.age, self._peak, self._examined = int(state["age"]), int(state["peak"]), examined
        self.species = Species.restored(state["species"])
