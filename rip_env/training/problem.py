"""Finding a controller's network, as a problem for the core."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.network import Network, Networks
from neuro.search.problem import Champion, Phase, Problem, Score, Stage, Step
from rip_env.simulation import charges
from rip_env.simulation.episodes import EVERYTHING, total_costs
from rip_env.simulation.scenarios import RANDOM_RANGE, SCENARIO_STARTS, SCENARIOS, hanging_starts
from rip_env.training.objective import FIRST, FIRST_FAULTS, Cases, HardwarePractice, Practice

PATIENCE = 40  # generations in one of the four phases
_SCENARIO_SHARE, _ARM = 0.8, 2.0
_LOST_BALANCE = 5.0  # for dropping the pendulum in a stabilising scenario
_PER_LINK = 0.0005


class ControllerProblem(Problem[Networks, Network]):
    """Populations learn one more scenario in each phase. Species then get the whole practice."""

    phases = (*(Phase(name, PATIENCE, gated=True) for name in SCENARIOS), Phase("random starts", 10))
    redraw_every: int | None = 20
    review_every = 20

    def __init__(self, practice: Practice) -> None:
        self.practice = practice

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Cases | None = None) -> Cases:
        if stage.phase is None:
            return self.practice.draw(stage, rng, failures)
        # Starts between upright and a phase's scenario are stepping stones to it.
        known, count = min(stage.phase + 1, FIRST), max(self.practice.effort.starts // 4, 8)
        spread = np.abs(SCENARIO_STARTS[stage.phase]) if stage.phase < FIRST else RANDOM_RANGE
        starts = np.vstack([SCENARIO_STARTS[:known], rng.uniform(-1, 1, (count - known, 4)) * spread])
        if not isinstance(self.practice, HardwarePractice):
            return starts
        if known > 2:
            starts[known::2] = hanging_starts(rng, len(starts[known::2]))  # as a real rig starts
        return self.practice.with_faults(starts, known, FIRST_FAULTS, rng)

    def costs(self, candidates: Networks, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        practice = self.practice
        if stage.phase is None:
            return practice.costs(candidates, cases, stage)
        scores = practice.run(practice.laws.many(candidates), cases, practice.length(stage), EVERYTHING)
        known = min(stage.phase + 1, FIRST)
        # Some rigs cannot swing up without a long run of the arm, so each setback lowers its charge.
        each = charges.exploring(scores, practice.effort.chatter, _ARM * 0.25 ** min(stage.setbacks, 4))
        total = _SCENARIO_SHARE * each[:, :known].mean(axis=1) + (1 - _SCENARIO_SHARE) * each[:, known:].mean(axis=1)
        # Without this the search gives up balancing to save the arm, and ends up hanging.
        total += _LOST_BALANCE * charges.dropped(scores)[:, : min(known, 2)].sum(axis=1)
        return total + _PER_LINK * candidates.n_links

    def passes(self, candidate: Network, phase: int) -> bool:
        scores = self.practice.scenarios(candidate)
        return bool((scores.solved & scores.quiet)[: phase + 1].all())

    def failures(self, candidate: Network, stage: Stage, rng: np.random.Generator) -> Cases | None:
        return self.practice.failures(candidate, stage, rng)

    def validate(self, candidate: Network) -> Score:
        return self.practice.validate(candidate)

    def record(self, step: Step, champion: Champion, counts: Mapping[str, int]) -> dict[str, Any]:
        return {
            "attempt": counts["attempt"],
            "phase": step.phase,
            "evaluations": counts["evaluations"],
            "best_cost": float(step.costs[0]),
            "median_cost": float(step.costs[len(step.costs) // 2]),
            "species": step.species,
            "champion_generation": champion.generation,
            **{f"champion_{name}": value for name, value in champion.score.facts.items()},
            "champion_connections": len(champion.candidate.links),
        }


class PaperProblem(ControllerProblem):
    """The reported cost of the four scenarios, and nothing else."""

    phases = (Phase("four scenarios", 2**62),)
    redraw_every = None

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Cases | None = None) -> Cases:
        return SCENARIO_STARTS

    def costs(self, candidates: Networks, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        return total_costs(self.practice.laws.many(candidates), self.practice.coarse, cases, self.practice.threads)

    def validate(self, candidate: Network) -> Score:
        scores = self.practice.scenarios(candidate)
        cost, solved = float(scores.cost.sum()), int(np.sum(scores.solved & scores.quiet))
        return Score(cost, facts={"cost": cost, "solved": solved, "starts_solved": math.nan})
