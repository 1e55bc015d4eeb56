"""Whether a controller is fit for a real rig, as it would be flashed: on estimated rates, and with its guard."""

import dataclasses
from typing import NamedTuple

from rip_env.controllers.flashed import FlashedLaw
from rip_env.controllers.neural import Controller
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.analysis import Analysis, analyze
from rip_env.evaluation.attribution import Attribution, attribute
from rip_env.evaluation.episodes import run_episodes
from rip_env.evaluation.report import Report
from rip_env.evaluation.trials import Trials, only_balances, own_uncertainty, run_trials
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.rates import RATE_FILTER
from rip_env.simulation.realism import Realism
from rip_env.simulation.scenarios import BALANCING, SCENARIO_STARTS, SCENARIOS

NEEDED = {"narrow": 0.9, "typical": 0.9, "wide": 0.7}  # the share of its own trials that a controller must hold


class Verdict(NamedTuple):
    trials: Trials
    uncertainty: str
    unsolved: tuple[str, ...]  # scenarios
    analysis: Analysis
    blame: Attribution | None = None  # for too few trials held

    @property
    def holds_enough(self) -> bool:
        return self.trials.held >= NEEDED[self.uncertainty]

    @property
    def passes(self) -> bool:
        return self.holds_enough and not self.unsolved and self.analysis.stable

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
        if not self.analysis.stable:
            reasons.append(f"Its loop is unstable at upright, with a pole of size {abs(self.analysis.poles[0]):.3f}.")
        return " ".join(reasons)

    def describe_trials(self) -> str:
        text = self.trials.describe(self.analysis.rig, self.uncertainty)
        return f"{text}. They start near upright" if only_balances(self.analysis.controller) else text


def as_exported(controller: Controller) -> Controller:
    """The controller that the header equals. Firmware has only angles, so it always estimates rates."""
    return dataclasses.replace(controller, rate_filter=controller.rate_filter or RATE_FILTER)


def verdict_of(controller: TracedController, threads: int | None = None, report: Report | None = None) -> Verdict:
    """A `report` on it at its own uncertainty saves running the trials again. An LQR need only balance."""
    rig, uncertainty, lifted = controller.rig, own_uncertainty(controller), only_balances(controller)
    unguarded = FlashedLaw.of(controller).without_guard()  # the ideal rig has no end stops to guard
    scores = run_episodes(controller, Conditions.of(rig), SCENARIO_STARTS, threads=threads, law=unguarded)
    needed = BALANCING if lifted else SCENARIOS
    unsolved = tuple(name for name, good in zip(SCENARIOS, scores.solved, strict=True) if name in needed and not good)
    if report and not lifted:
        trials = report.hardware
    else:
        trials = run_trials(controller, rig, threads=threads, realism=Realism.of(rig, uncertainty), from_upright=lifted)
    verdict = Verdict(trials, uncertainty, unsolved, (report and report.analysis) or analyze(controller))
    if controller.uncertainty and not verdict.holds_enough:
        return verdict._replace(blame=attribute(controller, threads))
    return verdict


def advice(controller: TracedController, verdict: Verdict) -> str:
    """What to do about a controller that fails."""
    if only_balances(controller):
        return "Try other weights: a larger R asks less of the drive. rip-env evolve allows for the rig's faults."
    if not controller.uncertainty:
        return "It was made for an ideal rig; " + (
            "rip-env evolve makes one for hardware by default."
            if isinstance(controller, Controller)
            else 'give uncertainty="typical" to tune it for hardware.'
        )
    if verdict.blame:
        return verdict.blame.describe()
    if isinstance(controller, Controller):
        return "No one fault explains it. Try another --seed, or more species_generations in --config."
    return "No one fault explains it. Try a narrower --uncertainty, or rip-env evolve."
