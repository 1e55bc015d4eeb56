"""A training run in memory: rounds of attempts, each round followed by a polish of its best."""

import dataclasses
import itertools
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any

from neuro.compiled.threads import Threads
from neuro.network import Network
from neuro.support.config import parse, to_dict
from rip_env.training.champion import Champion, Review
from rip_env.training.setup import Setup
from rip_env.training.stages import Attempt, HardwarePolish, Polish, Stage, Step

# The shares of the validation starts that end a run without another round.
GOOD_ENOUGH = {"ideal": 0.98, "narrow": 0.98, "typical": 0.995, "wide": 0.96}
_SHORT_GENERATION = 600_000  # steps on all the starts; threads share a longer generation well enough
_POSITION = ("round", "attempts_made", "finished", "history")


class Search:
    def __init__(self, setup: Setup, first_attempt: int = 0) -> None:
        self.setup, self.config = setup, setup.config
        self.round, self.attempts_made, self.finished = 0, first_attempt, False
        self.history: list[dict[str, Any]] = []  # with no times, so that a resumed run's equals an unbroken one's
        self.champions: list[Champion] = []
        self.stage: Stage | None = None  # the one under way
        self._finalist: tuple[float, Network] | None = None  # the merit and the leader of the round's best attempt
        self._fallback: dict[str, Any] | None = None  # the state before an attempt that another thread runs ahead
        self._good_enough = GOOD_ENOUGH[self.config.uncertainty if self.config.hardware else "ideal"]

    def generations(self) -> Generator[dict[str, Any], None, None]:
        """Each generation's row of the history, from wherever the search was restored."""
        with closing(self._schedule()) as steps:
            yield from itertools.starmap(self._record, steps)

    def _schedule(self) -> Generator[Step, None, None]:
        config = self.config
        while config.generations or not self.finished:
            # Which way of swinging up a search finds is settled early and by luck, so a few attempts compete.
            while numbers := range(self.attempts_made, (self.round + 1) * config.attempts):
                yield from self._side_by_side(numbers) if self._worth_running_ahead(numbers) else self._attempt()
            if self._finalist:
                self.stage = self.stage or self._polish(self._finalist[1], heat=False)
                yield from self.stage.steps()
                self.finished |= self.champions[-1].starts_solved >= self._good_enough
            self.stage, self._finalist, self.round = None, None, self.round + 1
            self.finished |= self.round >= config.rounds

    def _attempt(self) -> Iterator[Step]:
        """NEAT-DBM from minimal networks, and then its leader's heat, which shows whether it is worth the polish."""
        self.stage = self.stage or Attempt(self.setup, self.attempts_made)
        yield from self.stage.steps()
        if self.stage.phase.gated:  # it is stuck
            self._end_attempt(None)
            return
        if isinstance(self.stage, Attempt) and self.config.heat_generations:
            self.stage = self._polish(self.stage.leader, heat=True)
            yield from self.stage.steps()
        self._end_attempt((self.stage.review().best.merit, self.stage.leader))

    def _end_attempt(self, entrant: tuple[float, Network] | None) -> None:
        if entrant and (not self._finalist or entrant[0] < self._finalist[0]):
            self._finalist = entrant
        self.stage, self._fallback, self.attempts_made = None, None, self.attempts_made + 1

    def _worth_running_ahead(self, numbers: range) -> bool:
        """A run of a set length may end within an attempt, and needs its exact state there."""
        config, conditions = self.config, self.setup.shortened(1, 0)
        steps = config.neat.population * config.starts * conditions.task.steps(conditions.plant.period)[0]
        several = min(self.setup.threads.count, len(numbers)) > 1
        return several and steps < _SHORT_GENERATION and not (config.generations or self.stage)

    def _side_by_side(self, numbers: range) -> Iterator[Step]:
        """The steps that `_attempt` would give for each, in the same order."""
        with ExitStack() as stack:
            share = max(self.setup.threads.count // len(numbers), 1)
            searches = [Search(self.setup.on(stack.enter_context(Threads(share))), number) for number in numbers]
            attempts = stack.enter_context(self.setup.threads.ahead([each._attempt() for each in searches]))
            for search, steps in zip(searches, attempts, strict=True):
                self._fallback = self.state() | {"history": list(self.history)}
                yield from steps
                self._end_attempt(search._finalist)

    def _polish(self, leader: Network, heat: bool, resumed: bool = False) -> Polish:
        kind = HardwarePolish if self.config.hardware else Polish
        return kind(self.setup, self.attempts_made - (not heat), leader, heat, resumed)

    def _record(self, row: dict[str, Any], review: Review | None) -> dict[str, Any]:
        generation = len(self.history) + 1
        if review:
            self.champions = self._with_challenger(review.best, generation)
        champion = self.champions[-1]
        row["evaluations"] += self.history[-1]["evaluations"] if self.history else 0
        row |= {f"champion_{key}": getattr(champion, key) for key in ("generation", "cost", "solved", "starts_solved")}
        self.history.append({"generation": generation, **row, "champion_connections": len(champion.network.links)})
        return self.history[-1]

    def _with_challenger(self, challenger: Champion, generation: int) -> list[Champion]:
        wins = not self.champions or challenger.merit < self.champions[-1].merit
        return self.champions + [dataclasses.replace(challenger, generation=generation)] * wins

    def lineage(self) -> list[Champion]:
        """Every champion so far, with the current best network if it is better. The search's state is not changed."""
        return self._with_challenger(self.stage.review().best, len(self.history)) if self.stage else self.champions

    @property
    def planned(self) -> int:
        """The generation at which the run ends, if no phase is long in passing."""
        config, stage = self.config, self.stage
        each = config.random_generations + config.heat_generations
        ahead = ((self.round + 1) * config.attempts - self.attempts_made) * each
        done = stage.age if stage and not stage.phase.gated else 0
        done += config.random_generations if isinstance(stage, Polish) and stage.heat else 0
        if self._fallback:
            done = min(len(self.history) - len(self._fallback["history"]), each)
        return config.generations or len(self.history) + ahead + config.polish_generations - done

    def state(self) -> dict[str, Any]:
        return self._fallback or {name: getattr(self, name) for name in _POSITION} | {
            "champions": [vars(item) | {"network": to_dict(item.network)} for item in self.champions],
            "finalist": self._finalist and [self._finalist[0], to_dict(self._finalist[1])],
            "stage": self.stage and self.stage.state(),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        def network(data: object) -> Network:
            return self.setup.controller(parse(Network, data, "a network")).network

        self.round, self.attempts_made, self.finished, self.history = (state[name] for name in _POSITION)
        self.champions = [Champion(**item | {"network": network(item["network"])}) for item in state["champions"]]
        if bool(self.champions) != bool(self.history):
            raise ValueError("it has a history without champions, or champions without a history")
        self._finalist = state["finalist"] and (float(state["finalist"][0]), network(state["finalist"][1]))
        if stage := state["stage"]:
            if "topology" in stage:
                self.stage = self._polish(network(stage["topology"]), bool(stage["heat"]), resumed=True)
            else:
                self.stage = Attempt(self.setup, self.attempts_made)
            self.stage.restore(stage)
