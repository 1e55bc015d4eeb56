"""Choosing the controller that a run delivers: whole episodes, accurately simulated, on starts kept for the purpose."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.network import Network, Networks
from rip_env.controllers.network_law import NetworkLaw
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.simulation.practice import validate, validation_cases
from rip_env.task.scenarios import SCENARIO_STARTS, SCENARIOS, random_starts
from rip_env.training.config import TrainingConfig

VALIDATION_STARTS = 252  # with the four scenarios, whole blocks of lanes
_FAILURE = 40.0  # the cost put on a start that is not solved, or not quietly
_SCENARIOS = 3.0  # the weight of their mean cost, against the validation starts'
_UNTRIED = 1000.0  # with hardware: behind any network that has been in trials
_UNSOLVED, _NOISY = 1.0, 0.1  # with hardware: charges for an ideal scenario that is so


@dataclass(frozen=True)
class Champion:
    generation: int
    phase: str
    network: Network
    cost: float  # of the four scenarios
    solved: int  # scenarios, quietly
    starts_solved: float  # share of the validation starts, quietly; NaN where they were not run
    merit: float  # lower is better


@dataclass(frozen=True)
class Review:
    best: Champion
    passed: NDArray[np.bool_]  # (4,): the scenarios that it solves quietly
    failed_cases: NDArray[np.float64] | None


@dataclass(frozen=True)
class Judge:
    ideal: Conditions  # for the four scenarios
    trial: Conditions  # for the validation cases
    chatter: float  # its charge
    validation: NDArray[np.float64] | None  # None: the four-scenario cost alone decides, as in the paper

    @classmethod
    def of(cls, rig: Rig, config: TrainingConfig, rng: np.random.Generator) -> Self:
        ideal = Conditions.of(rig)
        if not config.hardware:
            return cls(
                ideal, ideal, config.chatter, random_starts(rng, VALIDATION_STARTS) if config.curriculum else None
            )
        practice = Conditions.of(rig, config.realism(rig))
        return cls(ideal, practice, config.chatter, validation_cases(practice, config.uncertainty, rng))

    def review(self, law: NetworkLaw, phase: str, threads: Threads) -> Review:
        """Evaluate these networks without changing the search's state. The caller sets the champion's generation."""
        scenarios = rollout(
            law._replace(wiring=law.wiring._replace(dead_zone=0.0)), self.ideal, SCENARIO_STARTS, threads
        )
        passed, costs = scenarios.solved & scenarios.quiet, scenarios.cost.sum(axis=1)
        merits = costs
        if self.validation is not None:
            merits = _SCENARIOS * np.where(passed, scenarios.cost, 1000 + np.minimum(scenarios.cost, _FAILURE)).mean(
                axis=1
            )
        best = int(np.argmin(merits))
        network, merit, share, failed = law.networks.network(best), merits[best], np.nan, None
        alone = law._replace(networks=Networks.of([network]))
        if self.validation is not None and self.trial.realism and (passed[best].all() or phase not in SCENARIOS):
            merit, share = validate(alone, self.trial, self.validation, self.chatter, threads)
            merit += _UNSOLVED * (~scenarios.solved[best]).any() + _NOISY * (~scenarios.quiet[best]).any()
        elif self.validation is not None and passed[best].all():
            scores = rollout(alone, self.trial, self.validation, threads, np.float32)
            good = (scores.solved & scores.quiet)[0]
            merit += np.where(good, scores.cost[0] + self.chatter * np.minimum(scores.chatter[0], 2), _FAILURE).mean()
            share, failed = good.mean(), self.validation[~good]
        elif self.trial.realism:
            merit += _UNTRIED
        champion = Champion(0, phase, network, float(costs[best]), int(passed[best].sum()), float(share), float(merit))
        return Review(champion, passed[best], failed)
