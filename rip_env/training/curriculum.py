"""The phases in which a population learns to swing up, and the paper's problem, which has none."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.network import Network, Networks
from neuro.search.problem import Champion, Phase, Problem, Score, Stage, Step
from rip_env.simulation.episodes import EVERYTHING, total_costs
from rip_env.simulation.scenarios import RANDOM_RANGE, SCENARIO_STARTS, SCENARIOS, hanging_starts
from rip_env.training.objective import N_SCENARIOS
from rip_env.training.problem import FIRST_FAULTS, Cases, FaultyProblem, IdealProblem, facts_of

PATIENCE = 40  # generations in one of the four phases


class Curriculum(Problem[Networks, Network]):
    """Populations learn one more scenario in each phase. Species then get the whole problem."""

    phases = (*(Phase(name, PATIENCE, gated=True) for name in SCENARIOS), Phase("random starts", 10))
    redraw_every: int | None = 20
    review_every = 20

    def __init__(self, whole: IdealProblem) -> None:
        self.whole = whole

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Cases | None = None) -> Cases:
        if stage.phase is None:
            return self.whole.draw(stage, rng, failures)
        # Starts between upright and a phase's scenario are stepping stones to it.
        known, count = min(stage.phase + 1, N_SCENARIOS), max(self.whole.regimen.starts // 4, 8)
        spread = np.abs(SCENARIO_STARTS[stage.phase]) if stage.phase < N_SCENARIOS else RANDOM_RANGE
        starts = np.vstack([SCENARIO_STARTS[:known], rng.uniform(-1, 1, (count - known, 4)) * spread])
        if not isinstance(self.whole, FaultyProblem):
            return starts
        if known > 2:
            starts[known::2] = hanging_starts(rng, len(starts[known::2]))  # as a real rig starts
        return self.whole.with_faults(starts, known, FIRST_FAULTS, rng)

    def costs(self, candidates: Networks, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        whole = self.whole
        if stage.phase is None:
            return whole.costs(candidates, cases, stage)
        scores = whole.run(whole.laws.many(candidates, stage), cases, stage, EVERYTHING)
        return whole.objective.of_population(
            scores, min(stage.phase + 1, N_SCENARIOS), stage.setbacks, candidates.n_links
        )

    def passes(self, candidate: Network, phase: int) -> bool:
        scores = self.whole.scenarios(candidate)
        return bool((scores.solved & scores.quiet)[0, : phase + 1].all())

    def failures(self, candidate: Network, stage: Stage, rng: np.random.Generator) -> Cases | None:
        return self.whole.failures(candidate, stage, rng)

    def validate(self, candidate: Network) -> Score:
        return self.whole.validate(candidate)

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


class PaperProblem(Curriculum):
    """The reported cost of the four scenarios, and nothing else."""

    phases = (Phase("four scenarios", 2**62),)
    redraw_every = None

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Cases | None = None) -> Cases:
        return SCENARIO_STARTS

    def costs(self, candidates: Networks, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        return total_costs(self.whole.laws.many(candidates, stage), self.whole.coarse, cases, self.whole.threads)

    def validate(self, candidate: Network) -> Score:
        facts = facts_of(self.whole.scenarios(candidate), math.nan)
        return Score(facts["cost"], facts=facts)
