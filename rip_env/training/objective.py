"""What a controller is tuned on, and by what cost. The evolved ones and the baselines share it."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.search.problem import Problem, Score, Stage
from rip_env.physics.plant import STABLE, Plant
from rip_env.physics.rig import Rig
from rip_env.simulation import charges
from rip_env.simulation.conditions import START_FIELDS, Conditions
from rip_env.simulation.episodes import TRAINING, Law, rollout
from rip_env.simulation.linear_loop import Fragility
from rip_env.simulation.ranges import Ranges
from rip_env.simulation.realism import UNCERTAINTIES, Realism
from rip_env.simulation.scenarios import SCENARIO_STARTS, hanging_starts, random_starts
from rip_env.simulation.scoring import Scores

Cases = NDArray[np.float64]
FIRST = len(SCENARIO_STARTS)  # cases in every draw, which are the scenarios on the ideal rig
WIDER = 1.15  # than the trials, so that their edge is learned
NARROW_LINES = {"variation": 0.15, "spring": 2.5e-3}
LIVELY_DAMPING, LIVELY_GAIN, LIVELY_EVERY = (0.0, 0.5), (1.1, 1.7), 3  # at "wide", for one rig in so many
FIRST_FAULTS, FAULTS_GROW = 0.2, 100  # the share of their size at which faults start, and generations to full size
BRISKNESS = {"narrow": 1.4, "typical": 2.5, "wide": 0.3}  # the weight of Σ log(1 + cost) over the scenarios
ENOUGH = {None: 0.98, "narrow": 0.975, "typical": 0.975, "wide": 0.93}  # of the validation cases, to end a run
# The loop must stay stable with its gain times or over the first, and with the second's periods of added delay.
NEEDED_MARGINS, TRAINED_MARGINS = (1.45, 0.55), (1.5, 0.6)
_STOP_MARGIN = 0.95  # of the way to an end stop counts as touching it


def swing_seconds(plant: Plant) -> float:
    """The pendulum's period, and at least ⅔ s."""
    return max(2 * math.pi * math.sqrt(plant.B / plant.G), 2 / 3)


class Effort(NamedTuple):
    starts: int  # in a generation
    periods: float  # an episode's length, in swings of the pendulum
    chatter: float  # its charge
    brisk: bool = True  # whether the scenarios' cost counts beside the trials'

    @classmethod
    def usual(cls, uncertainty: str | None) -> "Effort":
        """With faults an episode is long, since an integrator shows its worth late."""
        return cls(32, 1.8, 0.1) if uncertainty is None else cls(32, 10.0 if uncertainty == "wide" else 6.0, 3.0)


class Laws(NamedTuple):
    """How a search's candidates become control laws."""

    many: Callable[[Any], Law]
    one: Callable[[Any], Law]


class Practice(Problem[Any, Any]):
    """On the ideal rig, from the four scenarios and from starts anywhere."""

    redraw_every = review_every = 20
    _SCENARIO_SHARE = 0.68  # of the cost
    _UNSOLVED = 40.0  # the cost put on a validation start that is not solved, or not quietly

    def __init__(self, rig: Rig, effort: Effort, laws: Laws, threads: Threads, rng: np.random.Generator) -> None:
        self.effort, self.laws, self.threads, self.ideal = effort, laws, threads, Conditions.of(rig)
        self.coarse = Conditions.of(rig, None, STABLE)  # fewer sub-steps than a judge needs
        self._validation = random_starts(rng, 512)

    def run(self, law: Law, cases: Cases, length: float, detail: int = TRAINING) -> Scores:
        """Episodes that are `length` times the usual."""
        task = self.coarse.task.shortened(length * self.effort.periods * swing_seconds(self.coarse.plant))
        return rollout(law, self.coarse._replace(task=task), cases, self.threads, np.float32, detail)

    def length(self, stage: Stage) -> float:
        """Each setback gives a weak motor longer."""
        return 1 + 0.5 * min(stage.setbacks, 4)

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Cases | None = None) -> Cases:
        cases = self._fresh(max(round(stage.care * self.effort.starts), 8), stage, rng)
        if failures is not None and len(failures):
            again = rng.permutation(failures)[: len(cases) // 4]
            cases[len(cases) - len(again) :] = again
        return cases

    def _fresh(self, count: int, stage: Stage, rng: np.random.Generator) -> Cases:
        return np.vstack([SCENARIO_STARTS, random_starts(rng, count - FIRST)])

    def costs(self, candidates: Any, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        each = charges.settling(self.run(self.laws.many(candidates), cases, self.length(stage)), self.effort.chatter)
        share = self._SCENARIO_SHARE
        return share * each[:, :FIRST].mean(axis=1) + (1 - share) * each[:, FIRST:].mean(axis=1)

    def failures(self, candidate: Any, stage: Stage, rng: np.random.Generator) -> Cases | None:
        starts = random_starts(rng, 256)
        return starts[~self.run(self.laws.one(candidate), starts, self.length(stage)).held[0]]

    def scenarios(self, candidate: Any) -> Scores:
        """Whole episodes on the ideal rig, as a report runs them. Each score is (4,)."""
        scores = rollout(self.laws.one(candidate).for_ideal_drive(), self.ideal, SCENARIO_STARTS, self.threads)
        return Scores(*(each[0] for each in scores))

    def validate(self, candidate: Any) -> Score:
        scenarios = self.scenarios(candidate)
        good = scenarios.solved & scenarios.quiet
        merit, share, enough = self._judged(self.laws.one(candidate), scenarios)
        facts = {"cost": float(scenarios.cost.sum()), "solved": int(good.sum()), "starts_solved": float(share)}
        return Score(float(merit), bool(enough), facts)

    def _judged(self, law: Law, scenarios: Scores) -> tuple[float, float, Any]:
        """The merit, the share of the validation cases that go well, and whether that is enough."""
        passed, scores = (
            scenarios.solved & scenarios.quiet,
            rollout(law, self.ideal, self._validation, self.threads, np.float32),
        )
        good = (scores.solved & scores.quiet)[0]
        merit = 3 * np.where(passed, scenarios.cost, 1000 + np.minimum(scenarios.cost, self._UNSOLVED)).mean()
        merit += np.where(good, charges.settling(scores, self.effort.chatter)[0], self._UNSOLVED).mean()
        return merit, good.mean(), passed.all() and good.mean() >= ENOUGH[None]


class HardwarePractice(Practice):
    """Each start has a rig of its own, whose faults are drawn from ranges a little wider than the trials'."""

    _SCENARIO_SHARE = 0.1
    _EARLY = 3.9  # swings in a population's episode, while the faults are small
    _OWN_TRIALS, _WIDER_TRIALS = 512, 256  # for validation
    _FAILED_TRIAL, _UNSOLVED, _NOISY = 10.0, 5.0, 0.1  # charges in the merit; the last two for a scenario
    _NARROW_MARGINS = 0.3  # likewise
    _SHORTFALL, _MOST_SHORTFALL = 20.0, 0.25  # for a share held below ENOUGH, so that briskness cannot buy lost trials

    def __init__(
        self, rig: Rig, uncertainty: str, effort: Effort, laws: Laws, threads: Threads, rng: np.random.Generator
    ) -> None:
        self.effort, self.laws, self.threads, self.ideal = effort, laws, threads, Conditions.of(rig)
        self._uncertainty, realism = uncertainty, _wider(rig, uncertainty)
        self.coarse, self._accurate = Conditions.of(rig, realism, STABLE), Conditions.of(rig, realism)
        trials = Conditions.of(rig, Realism.of(rig, uncertainty))
        self._lively = self.coarse._replace(realism=_livelier(realism)) if uncertainty == "wide" else None
        own = trials.cases(hanging_starts(rng, self._OWN_TRIALS), rng)
        self._validation = np.vstack([own, self._on_drawn_rigs(hanging_starts(rng, self._WIDER_TRIALS), rng)])
        self._trained_margins = Fragility(rig, *TRAINED_MARGINS)
        self._needed_margins = Fragility(rig, *NEEDED_MARGINS)
        # The rig's own dead zone stays whole, since a controller cancels it.
        self._faultless = np.concatenate(Realism(dead_zone=rig.hardware.dead_zone).draw(rig, rng, 1))

    def length(self, stage: Stage) -> float:
        return super().length(stage) * (1 if stage.phase is None else min(self._EARLY / self.effort.periods, 1))

    def _on_drawn_rigs(self, starts: Cases, rng: np.random.Generator) -> Cases:
        cases = self.coarse.cases(starts, rng)
        if self._lively:
            cases[::LIVELY_EVERY] = self._lively.cases(starts[::LIVELY_EVERY], rng)
        return cases

    def with_faults(self, starts: Cases, n_scenarios: int, share: float, rng: np.random.Generator) -> Cases:
        """The first starts are on the ideal rig, and the others get a share of their faults."""
        cases = self._on_drawn_rigs(starts, rng)
        shares = np.where(np.arange(len(cases)) < n_scenarios, 0.0, share)[:, None]
        cases[:, len(START_FIELDS) :] = self._faultless * (1 - shares) + cases[:, len(START_FIELDS) :] * shares
        cases[:n_scenarios, : len(START_FIELDS)] = starts[:n_scenarios]  # the ideal rig has no end stops
        return cases

    def _fresh(self, count: int, stage: Stage, rng: np.random.Generator) -> Cases:
        """Most starts are near hanging, as a real rig's are."""
        anywhere = random_starts(rng, count // 8)
        starts = np.vstack([SCENARIO_STARTS, anywhere, hanging_starts(rng, count - len(anywhere) - FIRST)])
        return self.with_faults(starts, FIRST, min(FIRST_FAULTS + (1 - FIRST_FAULTS) * stage.age / FAULTS_GROW, 1), rng)

    def costs(self, candidates: Any, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        law = self.laws.many(candidates)
        scores = self.run(law, cases, self.length(stage))
        holding = charges.holding(scores, self.effort.chatter)
        total = self._SCENARIO_SHARE * holding[:, :FIRST].mean(axis=1)
        if stage.care > 1:  # in the fine work alone; charged from the start, the margins cost trials
            total += charges.fragile(self._trained_margins(law.gains()))
        trials = charges.trial(scores, holding, self.coarse.arm_limit)[:, FIRST:]
        if self._lively:
            trials += charges.shaking(scores, self.coarse.dead_zone / self.coarse.plant.command_limit)[:, FIRST:]
        total += (1 - self._SCENARIO_SHARE) * trials.mean(axis=1)
        # Briskness counts only as far as trials are held, since it works against the first steps towards an integrator.
        return total + scores.held[:, FIRST:].mean() ** 2 * self._slowness(scores.cost[:, :FIRST])

    def _slowness(self, costs: NDArray[np.float64]) -> Any:
        weight = BRISKNESS[self._uncertainty] if self.effort.brisk else 0.0
        return weight * np.log1p(np.minimum(costs, 100)).sum(axis=-1)

    def failures(self, candidate: Any, stage: Stage, rng: np.random.Generator) -> Cases | None:
        if stage.age < FAULTS_GROW:
            return None
        cases = self._on_drawn_rigs(hanging_starts(rng, 1024), rng)
        scores = self.run(self.laws.one(candidate), cases, self.length(stage))
        return cases[~scores.held[0] | (scores.peak_arm[0] > 0.9 * self.coarse.arm_limit)]

    def _judged(self, law: Law, scenarios: Scores) -> tuple[float, float, Any]:
        scores, limit = rollout(law, self._accurate, self._validation, self.threads, np.float32), self.coarse.arm_limit
        good = scores.held & (scores.peak_arm < _STOP_MARGIN * limit)
        holding = charges.holding(scores, self.effort.chatter)
        merit = (charges.trial(scores, holding, limit) + self._FAILED_TRIAL * ~good).mean()
        growth = self._needed_margins(law.gains())
        merit += self._NARROW_MARGINS * (growth.any() + growth.max().clip(0, 1))
        merit += self._UNSOLVED * (not scenarios.solved.all()) + self._NOISY * (not scenarios.quiet.all())
        held = scores.held[0, : self._OWN_TRIALS].mean()
        merit += self._SHORTFALL * np.clip(ENOUGH[self._uncertainty] - held, 0, self._MOST_SHORTFALL)
        enough = scenarios.solved.all() and held >= ENOUGH[self._uncertainty] and not growth.any()
        return merit + self._slowness(scenarios.cost), held, enough


def practice_for(
    rig: Rig, uncertainty: str | None, effort: Effort, laws: Laws, threads: Threads, seed: int
) -> Practice:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2**30,)))  # no search has this stream
    if uncertainty is None:
        return Practice(rig, effort, laws, threads, rng)
    return HardwarePractice(rig, uncertainty, effort, laws, threads, rng)


def _wider(rig: Rig, uncertainty: str) -> Realism:
    trials, width = Realism.of(rig, uncertainty), UNCERTAINTIES[uncertainty]
    if not width:
        return dataclasses.replace(trials, **NARROW_LINES)  # type: ignore[arg-type]
    return dataclasses.replace(trials, ranges=Ranges.of(rig, WIDER * width))


def _livelier(realism: Realism) -> Realism:
    """A data sheet's damping stands in for dry friction, and its drive is often the weakest that is shipped."""
    ranges = dataclasses.replace(
        realism.ranges, arm_damping=LIVELY_DAMPING, pendulum_damping=LIVELY_DAMPING, gain=LIVELY_GAIN
    )
    return dataclasses.replace(realism, ranges=ranges)
