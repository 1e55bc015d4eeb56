"""Whether a controller is fit for a real rig. It judges what would be flashed, which has to estimate the rates."""

import dataclasses
from typing import NamedTuple

from rip_env.controllers.neural import Controller
from rip_env.evaluation.blame import Blame, blame
from rip_env.evaluation.episodes import run_episodes
from rip_env.evaluation.report import Report
from rip_env.evaluation.trials import Trials, own_uncertainty, run_trials
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.rates import RATE_FILTER
from rip_env.simulation.realism import Realism
from rip_env.task.scenarios import SCENARIO_STARTS, SCENARIOS

NEEDED = {"narrow": 0.9, "typical": 0.9, "wide": 0.7}  # the share of its own trials that a controller must hold


class Verdict(NamedTuple):
    trials: Trials
    uncertainty: str
    unsolved: tuple[str, ...]  # scenarios
    blame: Blame | None = None  # for too few trials held

    @property
    def holds_enough(self) -> bool:
        return self.trials.held >= NEEDED[self.uncertainty]

    @property
    def passes(self) -> bool:
        return self.holds_enough and not self.unsolved

    @property
    def reasons(self) -> str:
        """Why it fails."""
        reasons = []
        if not self.holds_enough:
            needed = NEEDED[self.uncertainty]
            reasons.append(
                f"It holds {self.trials.held:.1%} of its {self.uncertainty} trials, and {needed:.0%} is needed."
            )
        if self.unsolved:
            reasons.append(f"On the rates that firmware estimates, it does not solve {', '.join(self.unsolved)}.")
        return " ".join(reasons)


def as_exported(controller: Controller) -> Controller:
    """The controller that the header equals. Firmware has only angles, so it always estimates rates."""
    return dataclasses.replace(controller, rate_filter=controller.rate_filter or RATE_FILTER)


def judge(controller: Controller, threads: int | None = None, report: Report | None = None) -> Verdict:
    """A `report` on it at its own uncertainty saves running the trials again."""
    exported, rig, uncertainty = as_exported(controller), controller.rig, own_uncertainty(controller)
    solved = run_episodes(exported, Conditions.of(rig), SCENARIO_STARTS, threads=threads).solved
    if report and exported == controller:
        trials = report.hardware
    else:
        trials = run_trials(exported, rig, threads=threads, realism=Realism.of(rig, uncertainty))
    verdict = Verdict(
        trials, uncertainty, tuple(name for name, good in zip(SCENARIOS, solved, strict=True) if not good)
    )
    if controller.uncertainty and not verdict.holds_enough:
        return verdict._replace(blame=blame(exported, threads))
    return verdict


def advice(controller: Controller, verdict: Verdict) -> str:
    """What to do about a controller that fails."""
    if not controller.uncertainty:
        return "It was made for an ideal rig; rip-env evolve makes one for hardware by default."
    if verdict.blame:
        return verdict.blame.describe()
    return "No one fault explains it. Try another --seed, or more species_generations in --config."
