"""A training run in memory: the optimisers driven through the curriculum."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from neuro import Evaluation, Loop
from neuro.compiled.threads import Threads
from neuro.neat import NEAT, pack
from neuro.network import Network, Networks
from neuro.support.config import parse, to_dict
from rip_env.controllers.neural import Controller
from rip_env.controllers.rollout import NARROW, total_costs
from rip_env.controllers.wiring import Wiring
from rip_env.physics.linear import check_motor
from rip_env.physics.plant import ACCURATE, STABLE
from rip_env.physics.rig import Rig
from rip_env.simulation.scoring import BLOCK
from rip_env.task.scenarios import hanging_starts, random_starts
from rip_env.training import curriculum
from rip_env.training.champion import VALIDATION_STARTS, Champion, Judge, Review
from rip_env.training.conditions import Conditions
from rip_env.training.config import TrainingConfig
from rip_env.training.history import History
from rip_env.training.polish import polisher, with_spare_nodes
from rip_env.training.scaling import scaled_inputs

REDRAW_EVERY = 20  # generations; the leaders are reviewed then too
GATE_EVERY = 5  # generations between reviews while a phase waits to be passed
GOOD_ENOUGH = 0.98  # share of validation starts, to end without another round


class Search:
    def __init__(self, rig: Rig, config: TrainingConfig, seed: int, threads: Threads) -> None:
        check_motor(rig)
        self.rig, self.config, self._threads = rig, config, threads
        self._inputs = scaled_inputs(rig, config)
        scales, realism = {item.signal: item.scale for item in self._inputs}, config.realism(rig)
        wiring = Wiring.of(scales, config.mirror, rig.motor.max_voltage, config.rate_filter)
        self._conditions = Conditions.of(rig, wiring, realism, STABLE)  # fewer sub-steps than the judge needs
        genes, draws, validation = np.random.SeedSequence(seed).spawn(3)
        self._rng = np.random.default_rng(draws)
        ideal, trial = (Conditions.of(rig, wiring, own, ACCURATE) for own in (None, realism))
        rng = np.random.default_rng(validation)
        kept = trial.cases((hanging_starts if realism else random_starts)(rng, VALIDATION_STARTS), rng)
        self._judge = Judge(ideal, trial, config.chatter, kept if config.curriculum else None)
        self._neat = NEAT(len(self._inputs), 1, config.neat, genes)
        self.phases = curriculum.phases(config)
        self.loop: Loop[Any] = Loop(self._neat, self._evaluate)
        self.history = History()
        self.champions: list[Champion] = []
        self.attempt = 0
        self.finished = False
        self._finalist: dict[str, Any] | None = None  # the round's best attempt so far
        self._hard: Any = None  # validation cases that the leader failed
        self._enter(0)

    @property
    def phase(self) -> curriculum.Phase:
        return self.phases[self.phase_index]

    @property
    def _round(self) -> int:
        return self.attempt // self.config.attempts

    @property
    def planned(self) -> int:
        """The generation at which the run ends, if no phase is long in passing."""
        ahead = sum(phase.generations for phase in self.phases[self.phase_index :] if not phase.gated)
        if self.phase.gated or self.phase.name == curriculum.RANDOM_STARTS:
            ahead += (-(self.attempt + 1) % self.config.attempts) * self.config.random_generations
        done = 0 if self.phase.gated else self.age
        return self.config.generations or self.loop.generation + (0 if self.finished else ahead - done)

    def run(self, callbacks: Iterable[Callable[[Any], object]] = ()) -> None:
        stop = None if self.config.generations else lambda _: self.finished
        with threadpool_limits(1):  # BLAS would add up in an order that depends on its threads
            self.loop.run(self.config.generations, stop=stop, callbacks=[self._after_generation, *callbacks])

    def lineage(self) -> list[Champion]:
        """Every champion so far. The leaders get a last review that leaves no trace, so the run can go on."""
        latest = self._review().best if self.age or not self.champions else None
        return [*self.champions, latest] if latest and self._beats_champion(latest) else list(self.champions)

    def controller(self, network: Network) -> Controller:
        return Controller(self.rig, self._inputs, self.config.mirror, network, self.config.rate_filter)

    def _networks(self, candidates: Any) -> Networks:
        return Networks.variants(self._topology, candidates) if self._topology else pack(candidates)

    def _evaluate(self, candidates: Any) -> Evaluation:
        networks, objective = self._networks(candidates), self.phase.objective
        if objective is None:
            plant, wiring = self._conditions.plant, self._conditions.wiring
            return Evaluation(total_costs(plant, wiring, networks, self._cases, self._threads))
        steps = curriculum.episode_steps(self._conditions.plant, self.config.episode_periods, self._round)
        scores = self._conditions.run(networks, self._cases, self._threads, steps, np.float32)
        arm = objective.arm * curriculum.arm_strictness(self._round)
        objective = dataclasses.replace(objective, arm=arm, chatter=self.config.chatter, reach=self._conditions.reach)
        return Evaluation(objective(scores, self.phase.n_scenarios, networks.n_links))

    def _review(self) -> Review:
        leaders = self._networks(self.loop.optimizer.population[: BLOCK // NARROW])  # one block's worth
        return self._judge.review(leaders, self.loop.generation, self.phase.name, self._threads)

    def _beats_champion(self, challenger: Champion) -> bool:
        return not self.champions or challenger.merit < self.champions[-1].merit

    def _after_generation(self, loop: Loop[Any]) -> None:
        self.age += 1
        phase, passed = self.phase, False
        over = self.age >= phase.generations
        if over or loop.generation == 1 or self.age % (GATE_EVERY if phase.gated else REDRAW_EVERY) == 0:
            review = self._review()
            if self._beats_champion(review.best):
                self.champions.append(review.best)
            passed = phase.gated and bool(review.passed[: phase.n_scenarios].all())
            self._hard = review.failed_cases
        species = 1 if self._topology else self._neat.n_species
        self.history.record(loop, self.attempt, phase.name, species, self.champions[-1])
        if passed:
            self._enter(self.phase_index + 1)
        elif over and phase.gated:  # stuck
            self._end_attempt()
        elif over and phase.name == curriculum.RANDOM_STARTS:
            if self._finalist is None or review.best.merit < self._finalist["merit"]:
                self._finalist = {"merit": review.best.merit, "neat": self._neat.state()}
            self._end_attempt()
        elif over:
            self._enter(self.phase_index + 1)
        elif phase.objective and self._topology:
            self._redraw()  # CMA-ES keeps no costs, so every generation can have its own starts
        elif phase.objective and self.age % REDRAW_EVERY == 0:
            self._redraw()
            self._neat.forget()

    def _end_attempt(self) -> None:
        """Which way of swinging up a search finds is settled early and by luck, so a few compete."""
        if (self.attempt + 1) % self.config.attempts or self._finalist is None:
            self._restart()
        else:
            # The random state goes on, or a later attempt would repeat an earlier one.
            self._neat.restore(self._finalist["neat"] | {"rng": self._neat.state()["rng"]})
            self._finalist = None
            self._enter([phase.name for phase in self.phases].index(curriculum.RANDOM_STARTS) + 1)

    def _restart(self) -> None:
        self.attempt += 1
        if self.attempt % self.config.attempts == 0:
            self.finished |= self._round >= self.config.rounds
        self._neat.restart()
        self._enter(0)

    def _enter(self, index: int) -> None:
        if index == len(self.phases):  # only now, or a round of stuck attempts could deliver an unpolished champion
            self.finished |= self.champions[-1].starts_solved >= GOOD_ENOUGH
            self._restart()
            return
        self.phase_index, self.age = index, 0
        self._hard = None
        topology = None
        if self.phase.name == curriculum.POLISH:
            leader = pack(self._neat.population[:1]).network(0)
            topology = with_spare_nodes(leader, self.config.spare_nodes, self.config.neat, self._rng)
        self._choose_optimizer(topology)
        self._redraw()
        self.loop.optimizer.forget()

    def _choose_optimizer(self, topology: Network | None) -> None:
        self._topology = topology
        self.loop.optimizer = polisher(topology, self._rng) if topology else self._neat

    def _redraw(self) -> None:
        self._cases = self.phase.draw_cases(self._conditions, self._rng, self._hard)

    def state(self) -> dict[str, Any]:
        return {
            "position": [self.attempt, self.phase_index, self.age, self.finished],
            "finalist": self._finalist,
            "cases": self._cases,
            "hard": self._hard,
            "rng": self._rng.bit_generator.state,
            "neat": self._neat.state() if self._topology else None,  # otherwise the loop holds it
            "topology": to_dict(self._topology) if self._topology else None,
            "loop": self.loop.state(),
            "history": self.history.state(),
            "champions": [vars(item) | {"network": to_dict(item.network)} for item in self.champions],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        def network(data: object) -> Network:
            return self.controller(parse(Network, data, "a network")).network

        self.attempt, self.phase_index, self.age, self.finished = state["position"]
        if not 0 <= self.phase_index < len(self.phases):
            raise ValueError("its phase is out of range")
        width = self._cases.shape[1]  # the kernel checks no bounds
        self._cases = state["cases"].reshape(-1, width)
        self._hard = None if state["hard"] is None else state["hard"].reshape(-1, width)
        self._choose_optimizer(network(state["topology"]) if state["topology"] else None)
        self._finalist = state["finalist"]
        if self._finalist:
            self._neat.restore(self._finalist["neat"])  # checks it now
        if state["neat"]:
            self._neat.restore(state["neat"])
        self._rng.bit_generator.state = state["rng"]
        self.loop.restore(state["loop"])
        self.history.restore(state["history"])
        self.champions = [Champion(**item | {"network": network(item["network"])}) for item in state["champions"]]
