"""Choosing the controller that a run delivers: whole episodes, in float64, on starts kept for the purpose."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.network import Network, Networks
from rip_env.controllers.network_law import NetworkLaw
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.task.scenarios import SCENARIO_STARTS

VALIDATION_STARTS = 252  # with the four scenarios, whole blocks of lanes
_FAILURE = 20.0  # the cost put on a start that is not solved, or not quietly
_STOP_MARGIN = 0.95  # of the way to an end stop counts as touching it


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

    def review(self, law: NetworkLaw, phase: str, threads: Threads) -> Review:
        """Evaluate these networks without changing the search's state. The caller sets the champion's generation."""
        scenarios = rollout(law, self.ideal, SCENARIO_STARTS, threads)
        passed, costs = scenarios.solved & scenarios.quiet, scenarios.cost.sum(axis=1)
        merits = costs
        if self.validation is not None:
            merits = np.where(passed, scenarios.cost, 1000 + np.minimum(scenarios.cost, _FAILURE)).mean(axis=1)
        best = int(np.argmin(merits))
        network, merit, share, failed = law.networks.network(best), merits[best], np.nan, None
        if self.validation is not None and passed[best].all():
            scores = rollout(law._replace(networks=Networks.of([network])), self.trial, self.validation, threads)
            clear = scores.peak_arm < _STOP_MARGIN * self.trial.arm_limit
            good = (scores.held & clear if self.trial.realism else scores.solved & scores.quiet)[0]
            merit += np.where(good, scores.cost[0] + self.chatter * np.minimum(scores.chatter[0], 2), _FAILURE).mean()
            share, failed = good.mean(), self.validation[~good]
        champion = Champion(0, phase, network, float(costs[best]), int(passed[best].sum()), float(share), float(merit))
        return Review(champion, passed[best], failed)
