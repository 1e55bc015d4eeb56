"""The two stages of a round: an attempt by NEAT-DBM from minimal networks, and the polish of the best by CMA-ES."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro import Evaluation, Loop, Optimizer
from neuro.cma import CMA
from neuro.neat import NEAT, pack
from neuro.network import Network, Networks
from neuro.support.config import to_dict
from rip_env.controllers.network_law import NetworkLaw
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import BLOCK, NARROW, rollout, total_costs
from rip_env.simulation.practice import hard_cases, practice_cases, practice_cost, with_hard_cases
from rip_env.training import curriculum
from rip_env.training.champion import Review
from rip_env.training.parameters import Parameters
from rip_env.training.setup import GENES, HEAT, POLISH, STARTS, Setup
from rip_env.training.spare_nodes import with_spare_nodes

REDRAW_EVERY = 20  # generations
GATE_EVERY = 5  # generations between reviews while a phase waits to be passed
GROWTH = 0.7
Step = tuple[dict[str, Any], Review | None]


class Stage:
    """An optimiser that is taken through some phases. It has its own random state, and shares none."""

    review_every = REDRAW_EVERY

    def __init__(
        self, setup: Setup, number: int, phases: list[curriculum.Phase], optimizer: Optimizer[Any], seed: Any
    ) -> None:
        self.setup, self.number, self.phases, self._rng = setup, number, phases, np.random.default_rng(seed)
        self._setbacks = number // setup.config.attempts  # rounds that have failed
        self.loop: Loop[Any] = Loop(optimizer, self._evaluate)
        self._hard: Any = None  # cases that the leader failed
        self._enter(0)

    @property
    def phase(self) -> curriculum.Phase:
        return self.phases[self.phase_index]

    @property
    def over(self) -> bool:
        """Whether it has finished its last phase, or is stuck in a gated one."""
        return self.age >= self.phase.generations

    @property
    def leader(self) -> Network:
        return self.networks(self.loop.optimizer.population[:1]).network(0)

    def networks(self, candidates: Any) -> Networks:
        return pack(candidates)

    def review(self) -> Review:
        leaders = self.networks(self.loop.optimizer.population[: BLOCK // NARROW])  # one block's worth
        return self.setup.judge.review(NetworkLaw(self.setup.wiring, leaders), self.phase.name, self.setup.threads)

    def steps(self) -> Iterator[Step]:
        while not self.over:
            yield self.step()

    def step(self) -> Step:
        """Run one generation. Returns its part of the history's row, and the review if one was due."""
        phase, review, evaluations = self.phase, None, self.loop.evaluations
        costs = self.loop.run(self.loop.generation + 1).optimizer.costs
        self.age += 1
        row = {"attempt": self.number + 1, "phase": phase.name, "evaluations": self.loop.evaluations - evaluations}
        row |= {"best_cost": float(costs[0]), "median_cost": float(costs[len(costs) // 2])}
        row["species"] = getattr(self.loop.optimizer, "n_species", 1)
        if self.over or self.loop.generation == 1 or self.age % (GATE_EVERY if phase.gated else self.review_every) == 0:
            review = self.review()
            self._hard = self._failures(review)
        if phase.gated and review and review.passed[: phase.n_scenarios].all():
            self._enter(self.phase_index + 1)
        elif isinstance(self.loop.optimizer, CMA):
            self._redraw()  # CMA-ES keeps no costs, so every generation can have its own starts
        elif phase.objective and self.age % REDRAW_EVERY == 0:
            self._redraw()
            self.loop.optimizer.forget()
        return row, review

    def _conditions(self, share: float = 1.0) -> Conditions:
        """With a training episode's length, or a share of it."""
        return self.setup.shortened(share, self._setbacks)

    def _evaluate(self, candidates: Any) -> Evaluation:
        setup, objective, networks = self.setup, self.phase.objective, self.networks(candidates)
        law = NetworkLaw(setup.wiring, networks)
        if objective is None:
            return Evaluation(total_costs(law, setup.conditions, self._cases, setup.threads))
        conditions = self._conditions(0.5 if setup.config.hardware else 1.0)  # the faults are still small
        scores = rollout(law, conditions, self._cases, setup.threads, np.float32)
        arm = objective.arm * curriculum.arm_strictness(self._setbacks)
        objective = dataclasses.replace(objective, arm=arm, chatter=setup.config.chatter)
        return Evaluation(objective(scores, self.phase.n_scenarios, networks.n_links))

    def _failures(self, review: Review) -> Any:
        return review.failed_cases

    def _draw(self) -> NDArray[np.float64]:
        return self.phase.draw_cases(self.setup.conditions, self._rng)

    def _enter(self, index: int) -> None:
        self.phase_index, self.age = index, 0
        self._hard = None
        self._redraw()
        self.loop.optimizer.forget()

    def _redraw(self) -> None:
        self._cases = with_hard_cases(self._draw(), self._hard, self._rng)

    def state(self) -> dict[str, Any]:
        def by_name(cases: Any) -> Any:
            return None if cases is None else dict(zip(self.setup.conditions.case_fields, cases.T, strict=True))

        position = {"phase": self.phase_index, "age": self.age, "rng": self._rng.bit_generator.state}
        return position | {"cases": by_name(self._cases), "hard": by_name(self._hard), "loop": self.loop.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        def in_order(fields: Any) -> Any:
            names = self.setup.conditions.case_fields
            return fields and np.stack(np.broadcast_arrays(*(np.ravel(fields[name]) for name in names)), axis=1)

        self.phase_index, self.age = int(state["phase"]), int(state["age"])
        if not 0 <= self.phase_index < len(self.phases):
            raise ValueError("its phase is out of range")
        self._cases, self._hard = in_order(state["cases"]), in_order(state["hard"])
        if not (
            len(self._cases) and all(each is None or np.isfinite(each).all() for each in (self._cases, self._hard))
        ):
            raise ValueError("its training starts are missing, or are not finite")
        self._rng.bit_generator.state = state["rng"]
        self.loop.restore(state["loop"])


class Attempt(Stage):
    def __init__(self, setup: Setup, number: int) -> None:
        neat = NEAT(len(setup.inputs), 1, setup.config.neat_at(setup.rig.period), setup.stream(number, GENES))
        super().__init__(setup, number, curriculum.attempt_phases(setup.config), neat, setup.stream(number, STARTS))


class Polish(Stage):
    """The tuning of one structure: briefly in a `heat`, or at length. `number` is that of the last attempt made."""

    review_every = 2 * REDRAW_EVERY

    def __init__(self, setup: Setup, number: int, leader: Network, heat: bool, resumed: bool = False) -> None:
        config, rng = setup.config, np.random.default_rng(setup.stream(number, HEAT if heat else POLISH))
        self.heat, self._first = heat, heat or not config.heat_generations  # whether the leader is NEAT-DBM's own
        if self._first and not resumed:
            leader = with_spare_nodes(leader, config, setup.rig.period, rng)
        self._parameters = Parameters(leader)
        covariance = self._parameters.covariance(config.neat_at(setup.rig.period).time_scale)
        samples = config.heat_samples if heat else config.polish_samples
        cma = CMA(self._parameters.start, config.polish_step, samples, int(rng.integers(2**63)), covariance)
        super().__init__(setup, number, [curriculum.polish_phase(config, heat)], cma, rng)

    def networks(self, candidates: Any) -> Networks:
        return self._parameters.networks(candidates)

    def _draw(self) -> NDArray[np.float64]:
        early = self.heat or 2 * self.age < self.phase.generations
        return super()._draw()[: curriculum.fewer_starts(self.setup.config) if early else None]

    def state(self) -> dict[str, Any]:
        return super().state() | {"topology": to_dict(self._parameters.topology), "heat": self.heat}


class HardwarePolish(Polish):
    """On rigs with faults, which grow to their full size while the first weights are tuned."""

    review_every = REDRAW_EVERY  # each review finds new hard cases

    def _conditions(self, share: float = 1.0) -> Conditions:
        """Its episodes are long enough from the first round on."""
        return self.setup.shortened(share, 0)

    @property
    def _progress(self) -> float:
        return self.age / max(min(GROWTH * self.phase.generations, 150), 1) if self._first else 1.0

    def _evaluate(self, candidates: Any) -> Evaluation:
        setup, conditions = self.setup, self._conditions()
        law = NetworkLaw(setup.wiring, self.networks(candidates))
        scores = rollout(law, conditions, self._cases, setup.threads, np.float32)
        return Evaluation(practice_cost(scores, conditions.arm_limit, setup.config.chatter))

    def _failures(self, review: Review) -> Any:
        law = NetworkLaw(self.setup.wiring, Networks.of([review.best.network]))
        return hard_cases(law, self._conditions(), self._rng, self.setup.threads) if self._progress >= 1 else None

    def _draw(self) -> NDArray[np.float64]:
        return practice_cases(self.setup.conditions, self._rng, self.phase.starts, self._progress)
