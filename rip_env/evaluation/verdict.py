"""Whether a controller is fit for a real rig, as it would be flashed: on estimated rates, and with its guard."""

import dataclasses
from typing import NamedTuple

from rip_env.controllers.agent import on_rig
from rip_env.controllers.flashed import FlashedLaw
from rip_env.controllers.neural import Controller
from rip_env.controllers.own import OwnController
from rip_env.controllers.requirements import MET_IN, Requirements
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.evaluation.analysis import Analysis, analyze
from rip_env.evaluation.attribution import Attribution, attribute
from rip_env.evaluation.endurance import Endurance, endurance_of
from rip_env.evaluation.episodes import run_episodes
from rip_env.evaluation.report import Report
from rip_env.evaluation.torque import unchecked_torque
from rip_env.evaluation.trials import Trials, own_uncertainty, trial_scores
from rip_env.physics.rig import ANY
from rip_env.physics.unknown import central_rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.rates import RATE_FILTER
from rip_env.simulation.realism import Realism
from rip_env.simulation.scenarios import BALANCING, SCENARIO_STARTS, SCENARIOS
from rip_env.simulation.scoring import Scores

NEEDED = 0.9  # the share of its own trials that a controller must hold
NEEDED_AFTER_TEN_MINUTES, NEEDED_AFTER_A_PUSH = 0.95, 0.8  # the shares of those that are held
_EASIER_AT_WIDE = 0.7  # for a controller with no requirements, which is only told how it endures


class Verdict(NamedTuple):
    trials: Trials
    uncertainty: str
    unsolved: tuple[str, ...]  # scenarios
    analysis: Analysis
    endurance: Endurance
    met: dict[str, float]  # for each requirement on the trials, the share of the held ones that meet it
    torque: str | None = None  # what a stepper needs, where that was not checked
    blame: Attribution | None = None  # for too few trials held

    @property
    def is_strict(self) -> bool:
        return self.analysis.controller.requirements is not None

    @property
    def needs_margins(self) -> bool:
        """any-rig learns a gain that allows for friction and a dead zone, which the linear loop leaves out."""
        return not self.analysis.controller.suits_any_rig

    @property
    def needed(self) -> float:
        return _EASIER_AT_WIDE if self.uncertainty == "wide" and not self.is_strict else NEEDED

    @property
    def holds_enough(self) -> bool:
        return self.trials.held >= self.needed

    @property
    def unmet(self) -> list[str]:
        return [name for name, share in self.met.items() if share < MET_IN]

    @property
    def passes(self) -> bool:
        return not self.reasons

    @property
    def reasons(self) -> str:
        """Why it fails."""
        reasons = []
        held, lasting, recovering = self.endurance
        if not self.holds_enough:
            reasons.append(
                f"It holds {self.trials.held:.1%} of its {self.uncertainty} trials, and {self.needed:.0%} is needed."
            )
        if self.is_strict and lasting < NEEDED_AFTER_TEN_MINUTES * held:
            reasons.append(f"After ten minutes, {NEEDED_AFTER_TEN_MINUTES:.0%} of the held trials must still be held.")
        if self.is_strict and recovering is not None and recovering < NEEDED_AFTER_A_PUSH * held:
            reasons.append(f"After a push, {NEEDED_AFTER_A_PUSH:.0%} of the held trials must be held again.")
        reasons += [f"It must {name} in {MET_IN:.0%} of the held trials." for name in self.unmet]
        if self.unsolved:
            reasons.append(f"On the rates that firmware estimates, it does not solve {', '.join(self.unsolved)}.")
        if self.needs_margins and not self.analysis.stable:
            reasons.append(f"Its loop is unstable at upright, with a pole of size {abs(self.analysis.poles[0]):.3f}.")
        return " ".join(reasons)

    def describe_needs(self) -> str:
        scenarios = {0: "", 2: ", solve both balancing scenarios", 4: ", solve four scenarios"}
        solve = scenarios[len(needed_scenarios(self.analysis.controller))]
        stable = " and be stable at upright" if self.needs_margins else ""
        return f"hold {self.needed:.0%} of the trials{solve}{stable}"

    def describe_trials(self) -> str:
        return self.trials.describe(self.analysis.rig)

    def describe_further_trials(self) -> list[str]:
        lines = [f"It does {name} in {share:.1%} of the held trials" for name, share in self.met.items()]
        controller = self.analysis.controller
        if controller.max_command < controller.rig.command_limit:
            lines.append(f"Its command never exceeds {controller.max_command:g} {controller.rig.motor.unit}")
        return [self.endurance.describe(), *lines, *filter(None, [self.torque])]


def as_exported(controller: Controller) -> Controller:
    """The controller that the header equals. Firmware has only angles, so it always estimates rates."""
    return dataclasses.replace(controller, rate_filter=controller.rate_filter or RATE_FILTER)


def needed_scenarios(controller: TracedController) -> tuple[str, ...]:
    """A controller for any rig learns it on the way up, so only its trials judge it."""
    return () if controller.suits_any_rig else BALANCING if only_balances(controller) else tuple(SCENARIOS)


def verdict_of(controller: TracedController, threads: int | None = None, report: Report | None = None) -> Verdict:
    """A `report` on it saves analysing it again. An LQR need only balance, and any-rig need only swing up."""
    if controller.suits_any_rig and controller.rig.is_unknown:  # the whole family judges it, whatever the drive
        controller = on_rig(controller, central_rig())
    rig, uncertainty, lifted = controller.rig, own_uncertainty(controller), only_balances(controller)
    unguarded = FlashedLaw.of(controller).without_guard()  # the ideal rig has no end stops to guard
    scores = run_episodes(controller, Conditions.of(rig), SCENARIO_STARTS, threads=threads, law=unguarded)
    needed = needed_scenarios(controller)
    unsolved = tuple(name for name, good in zip(SCENARIOS, scores.solved, strict=True) if name in needed and not good)
    trials = trial_scores(controller, rig, threads=threads, realism=Realism.of(rig, uncertainty))
    analysis = (report and report.analysis) or analyze(controller)
    endurance = endurance_of(controller, uncertainty, threads)
    met = _met(controller.requirements or Requirements(), trials)
    verdict = Verdict(
        Trials.of(trials, rig, uncertainty, lifted),
        uncertainty,
        unsolved,
        analysis,
        endurance,
        met,
        unchecked_torque(controller, rig, uncertainty),
    )
    if controller.uncertainty and not verdict.holds_enough and uncertainty != ANY:
        return verdict._replace(blame=attribute(controller, threads))
    return verdict


def _met(requirements: Requirements, trials: Scores) -> dict[str, float]:
    meets = {}
    if requirements.max_arm:
        meets[f"keep the arm within {requirements.max_arm:g} rad"] = trials.peak_arm <= requirements.max_arm
    if requirements.settle:
        meets[f"settle within {requirements.settle:g} s"] = trials.holding_time <= requirements.settle
    return {name: float((each & trials.held).sum() / max(trials.held.sum(), 1)) for name, each in meets.items()}


def advice(controller: TracedController, verdict: Verdict) -> str:
    """What to do about a controller that fails."""
    if isinstance(controller, OwnController):
        cure = "" if only_balances(controller) else " If it only balances, give it `swings_up = False`."
        return f"rip-env plot --kind tolerance shows which fault beats it.{cure}"
    if only_balances(controller):
        return "Try other weights: a larger R asks less of the drive. rip-env evolve allows for the rig's faults."
    if controller.suits_any_rig and not controller.rig.is_unknown:
        return "This rig is at the edge of what it can hold. rip-env evolve --rig makes a controller for it alone."
    if not controller.uncertainty:
        return "It was made for an ideal rig; " + (
            "rip-env evolve makes one for hardware by default."
            if isinstance(controller, Controller)
            else 'give uncertainty="typical" to tune it for hardware.'
        )
    if verdict.blame:
        return verdict.blame.describe()
    if verdict.holds_enough and verdict.unmet:
        return "Ask for less, or try another --seed or a narrower --uncertainty."
    if isinstance(controller, Controller):
        return "No one fault explains it. Try another --seed, or more species_generations in --config."
    return "No one fault explains it. Try a narrower --uncertainty, or rip-env evolve."
