"""The cases that a controller is trained and validated on. The evolved ones and the baselines share them."""

import dataclasses
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.search.problem import Problem, Score, Stage
from rip_env.physics.dynamics import State, tap
from rip_env.physics.plant import STABLE
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import START_FIELDS, Conditions
from rip_env.simulation.episodes import TRAINING, Law, rollout, rollout_with_memory
from rip_env.simulation.linear_loop import ControlLaw, GrowthRates
from rip_env.simulation.ranges import Ranges
from rip_env.simulation.realism import WIDTHS, Realism, stated_realism
from rip_env.simulation.scenarios import NEAR_HANGING, SCENARIO_STARTS, hanging_starts, random_starts
from rip_env.simulation.scoring import Scores
from rip_env.simulation.task import PUSH, PUSHED
from rip_env.training.objective import N_SCENARIOS, Objective, Weights

Cases = NDArray[np.float64]
WIDER = 1.15  # than the trials, so that their edge is learned
NARROW_LINES = {"variation": 0.15, "spring": 2.5e-3}
# At "wide", one rig in so many has these factors.
LIVELY_EVERY = 3
LIVELY_DAMPING = 0.0, 0.3
LIVELY_INERTIA = 0.6, 1.0
LIVELY_GAIN = 1.1, 1.6
LIVELY_LATENESS = 0.3  # their delay is longer by at most this share of what it may be shorter
PUSHED_EVERY = 8  # one trial in so many starts with a push
PUSH_SIZES = 0.7, 1.3  # times the verdict's
FIRST_FAULTS = 0.2  # the share of their size at which faults start
FAULTS_GROW = 100  # generations to their full size
SUFFICIENT = {None: 0.98, "narrow": 0.99, "typical": 0.99, "wide": 0.975}  # of the validation cases, to end a run
NEARLY_SUFFICIENT = 0.9  # below it, what a controller has learned is not worth analysing
SUFFICIENT_AFTER_A_PUSH = 0.92  # of the share that is held
# The loop must stay stable with its gain times or over the first, and with the second's periods of added delay.
NEEDED_MARGINS = 1.45, 0.55
TRAINED_MARGINS = 1.5, 0.6
MARGINS_EVERY = 3  # generations of a species, since they take as long as its episodes


class Regimen(NamedTuple):
    starts: int  # in a generation
    periods: float  # an episode's length, in swings of the pendulum
    chatter: float  # its weight
    is_brisk: bool = True  # whether quick scenarios and a quiet hold count, beside the trials
    settle: float | None = None  # s, as required

    @classmethod
    def usual(cls, uncertainty: str | None) -> "Regimen":
        """With faults an episode is long, since an integrator shows its worth late."""
        return cls(32, 1.8, 0.1) if uncertainty is None else cls(32, 7.5 if uncertainty == "wide" else 6.0, 3.0)


class Laws(NamedTuple):
    """How a search's candidates become control laws."""

    many: Callable[[Any, Stage], ControlLaw]
    one: Callable[[Any], ControlLaw]


class IdealProblem(Problem[Any, Any]):
    """On the ideal rig, from the four scenarios and from starts anywhere."""

    redraw_every = review_every = 20

    def __init__(self, rig: Rig, regimen: Regimen, laws: Laws, threads: Threads, rng: np.random.Generator) -> None:
        self.regimen = regimen
        self.laws = laws
        self.threads = threads
        self.objective = Objective(regimen.chatter)
        self.ideal = Conditions.of(rig)
        self.coarse = Conditions.of(rig, None, STABLE)  # fewer sub-steps than a report needs
        self._validation = self._validation_cases(rng)

    def _validation_cases(self, rng: np.random.Generator) -> Cases:
        return random_starts(rng, 512)

    def run(self, law: Law, cases: Cases, stage: Stage, tallied: Collection[str] = TRAINING) -> Scores:
        return rollout(law, self._conditions(stage), cases, self.threads, quick=True, tallied=tallied)

    def _conditions(self, stage: Stage) -> Conditions:
        seconds = self._length(stage) * self.regimen.periods * self.coarse.plant.swing_seconds
        return self.coarse._replace(task=self.coarse.task.shortened(seconds))

    def _length(self, stage: Stage) -> float:
        """Over the usual. Each setback gives a weak motor longer."""
        return 1 + 0.5 * min(stage.setbacks, 4)

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Cases | None = None) -> Cases:
        cases = self._fresh(max(round(stage.case_factor * self.regimen.starts), 8), stage, rng)
        if failures is not None and len(failures):
            again = rng.permutation(failures)[: len(cases) // 4]
            cases[len(cases) - len(again) :] = again
        return cases

    def _fresh(self, count: int, stage: Stage, rng: np.random.Generator) -> Cases:
        return np.vstack([SCENARIO_STARTS, random_starts(rng, count - N_SCENARIOS)])

    def costs(self, candidates: Any, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        return self.objective.on_ideal_rig(self.run(self.laws.many(candidates, stage), cases, stage))

    def failures(self, candidate: Any, stage: Stage, rng: np.random.Generator) -> Cases | None:
        starts = random_starts(rng, 256)
        return starts[~self.run(self.laws.one(candidate), starts, stage).held[0]]

    def scenarios(self, candidate: Any) -> Scores:
        """Whole episodes on the ideal rig, as a report runs them."""
        return rollout(self.laws.one(candidate).for_ideal_drive(), self.ideal, SCENARIO_STARTS, self.threads)

    def validate(self, candidate: Any) -> Score:
        scenarios = self.scenarios(candidate)
        starts = rollout(self.laws.one(candidate), self.ideal, self._validation, self.threads, quick=True)
        share = float(np.mean(starts.solved & starts.quiet))
        is_sufficient = bool(np.all(scenarios.solved & scenarios.quiet)) and share >= SUFFICIENT[None]
        return Score(self.objective.ideal_loss(scenarios, starts), is_sufficient, facts_of(scenarios, share))


class FaultyProblem(IdealProblem):
    """Each start has a rig of its own."""

    _EARLY = 3.9  # swings in a population's episode, while the faults are small

    def _length(self, stage: Stage) -> float:
        return super()._length(stage) * (1 if stage.phase is None else min(self._EARLY / self.regimen.periods, 1))

    def with_faults(self, starts: Cases, n_scenarios: int, share: float, rng: np.random.Generator) -> Cases:
        """The first starts are on the ideal rig, and the others get a share of their faults."""
        raise NotImplementedError


class HardwareProblem(FaultyProblem):
    """The faults are drawn from ranges a little wider than the trials'."""

    _OWN_TRIALS, _WIDER_TRIALS = 512, 256  # for validation
    _PUSHED_TRIALS = 96  # of the first, which are run again with the verdict's push

    def __init__(
        self, rig: Rig, uncertainty: str, regimen: Regimen, laws: Laws, threads: Threads, rng: np.random.Generator
    ) -> None:
        realism = _wider(rig, uncertainty)
        self._uncertainty = uncertainty
        self._drawn = Conditions.of(rig, realism, STABLE)
        self._lively = self._drawn._replace(realism=_livelier(realism)) if uncertainty == "wide" else None
        self._accurate = Conditions.of(rig, realism)
        super().__init__(rig, regimen, laws, threads, rng)
        self.coarse = self._drawn
        self.objective = Objective(
            regimen.chatter,
            slowness=getattr(Weights, f"slowness_at_{uncertainty}") if regimen.is_brisk else 0.0,
            unrest=Weights.unrest_at_wide if regimen.is_brisk and self._lively else 0.0,
            arm_limit=self.coarse.arm_limit,
            shakes_beyond=self.coarse.dead_zone / rig.command_limit if self._lively else None,
            settle=regimen.settle,
        )
        self._tallied = (*TRAINING, "unheld_steps") if regimen.settle else TRAINING
        self._trained_margins = GrowthRates(rig, *TRAINED_MARGINS)
        self._needed_margins = GrowthRates(rig, *NEEDED_MARGINS)
        self._nominal_growth = GrowthRates(rig, 1.0, 0.0)
        # The rig's own dead zone stays whole, since a controller cancels it.
        self._faultless = np.concatenate(Realism(dead_zone=rig.hardware.dead_zone).draw(rig, rng, 1))
        # A swing-up of the rig as its file has it. An adaptive loop's margins are those after this case.
        self._nominal = np.concatenate([NEAR_HANGING, *stated_realism(rig).draw(rig, rng, 1)])

    def _validation_cases(self, rng: np.random.Generator) -> Cases:
        rig = self._drawn.rig
        own = Conditions.of(rig, Realism.of(rig, self._uncertainty)).cases(hanging_starts(rng, self._OWN_TRIALS), rng)
        return np.vstack([own, self._on_drawn_rigs(hanging_starts(rng, self._WIDER_TRIALS), rng)])

    def _pushed_starts(self, rng: np.random.Generator, count: int) -> Cases:
        """Upright, just after a push."""
        rates = PUSH * rng.uniform(*PUSH_SIZES, count)
        pushed = tap(self._drawn.plant, State.of(*rng.uniform(-0.03, 0.03, (4, count))), rates)
        return np.column_stack(pushed[: len(START_FIELDS)])

    def _trial_starts(self, rng: np.random.Generator, count: int) -> Cases:
        """Most are near hanging, as a real rig's are."""
        pushed = self._pushed_starts(rng, count // PUSHED_EVERY)
        return np.vstack([pushed, hanging_starts(rng, count - len(pushed))])

    def _on_drawn_rigs(self, starts: Cases, rng: np.random.Generator) -> Cases:
        cases = self._drawn.cases(starts, rng)
        if self._lively:
            cases[::LIVELY_EVERY] = self._lively.cases(starts[::LIVELY_EVERY], rng)
        return cases

    def with_faults(self, starts: Cases, n_scenarios: int, share: float, rng: np.random.Generator) -> Cases:
        cases = self._on_drawn_rigs(starts, rng)
        shares = np.where(np.arange(len(cases)) < n_scenarios, 0.0, share)[:, None]
        cases[:, len(START_FIELDS) :] = self._faultless * (1 - shares) + cases[:, len(START_FIELDS) :] * shares
        cases[:n_scenarios, : len(START_FIELDS)] = starts[:n_scenarios]  # the ideal rig has no end stops
        return cases

    def _fresh(self, count: int, stage: Stage, rng: np.random.Generator) -> Cases:
        anywhere = random_starts(rng, count // 12)
        starts = np.vstack([SCENARIO_STARTS, anywhere, self._trial_starts(rng, count - len(anywhere) - N_SCENARIOS)])
        share = min(FIRST_FAULTS + (1 - FIRST_FAULTS) * stage.age / FAULTS_GROW, 1)
        cases = self.with_faults(starts, N_SCENARIOS, share, rng)
        if stage.has_final_structure:
            cases[N_SCENARIOS] = self._nominal
        return cases

    def costs(self, candidates: Any, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        law = self.laws.many(candidates, stage)
        fields = law.learned_fields if stage.has_final_structure else []
        scores, memory = rollout_with_memory(law, self._conditions(stage), cases, self.threads, self._tallied, fields)
        costs = self.objective.on_hardware(scores)
        # If they counted from the start, the margins would cost trials.
        is_due = not stage.has_final_structure or stage.age % MARGINS_EVERY == 0
        if stage.is_fine and is_due and (fields or not law.adapts):
            learned = {name: np.nan_to_num(values[:, N_SCENARIOS], posinf=0.0) for name, values in memory.items()}
            costs += self.objective.instability(self._trained_margins(law.gains(learned)))
        return costs

    def failures(self, candidate: Any, stage: Stage, rng: np.random.Generator) -> Cases | None:
        if stage.age < FAULTS_GROW:
            return None
        cases = self._on_drawn_rigs(self._trial_starts(rng, 1024), rng)
        scores = self.run(self.laws.one(candidate), cases, stage)
        return cases[~scores.held[0] | (scores.peak_arm[0] > 0.9 * self.coarse.arm_limit)]

    def validate(self, candidate: Any) -> Score:
        law, scenarios = self.laws.one(candidate), self.scenarios(candidate)
        trials = rollout(law, self._accurate, self._validation, self.threads, quick=True, tallied=self._tallied)
        growth = np.zeros((1, 3)) if law.adapts else self._needed_margins(law.gains())
        held = float(self.objective.is_good(trials)[0, : self._OWN_TRIALS].mean())
        shortfall = SUFFICIENT[self._uncertainty] - held
        push_shortfall = SUFFICIENT_AFTER_A_PUSH * held - self._held_after_a_push(law)
        is_unstable = law.adapts and held >= NEARLY_SUFFICIENT and self._learns_to_be_unstable(law)
        has_margins = not growth.any() and not is_unstable
        is_sufficient = bool(scenarios.solved.all() and max(shortfall, push_shortfall) <= 0 and has_margins)
        loss = self.objective.hardware_loss(scenarios, trials, growth, shortfall, push_shortfall, is_unstable)
        return Score(loss, is_sufficient, facts_of(scenarios, held))

    def _learns_to_be_unstable(self, law: ControlLaw) -> bool:
        """Friction can hide that in the trials, but the verdict fails it."""
        cases, fields = self._nominal[None], law.learned_fields
        _, memory = rollout_with_memory(law, self._accurate, cases, self.threads, self._tallied, fields)
        return bool(self._nominal_growth(law.gains({name: values[:, 0] for name, values in memory.items()})).any())

    def _held_after_a_push(self, law: Law) -> float:
        conditions, cases = self._accurate._replace(task=PUSHED), self._validation[: self._PUSHED_TRIALS]
        return float(rollout(law, conditions, cases, self.threads, quick=True, tallied=self._tallied).held.mean())


def facts_of(scenarios: Scores, starts_solved: float) -> dict[str, float]:
    """For the history."""
    solved = int(np.sum(scenarios.solved & scenarios.quiet))
    return {"cost": float(scenarios.cost.sum()), "solved": solved, "starts_solved": starts_solved}


def _wider(rig: Rig, uncertainty: str) -> Realism:
    trials, width = Realism.of(rig, uncertainty), WIDTHS[uncertainty]
    if not width:
        return dataclasses.replace(trials, **NARROW_LINES)  # type: ignore[arg-type]
    return dataclasses.replace(trials, ranges=Ranges.of(rig, WIDER * width))


def _livelier(realism: Realism) -> Realism:
    """Fits of real rigs are lighter than their data sheets, less damped and more strongly driven.

    Their loops are often quick too, and a controller that counts on a delay then shakes.
    """
    sooner = min(realism.ranges.delay or (0.0,))
    ranges = dataclasses.replace(
        realism.ranges,
        arm_damping=LIVELY_DAMPING,
        pendulum_damping=LIVELY_DAMPING,
        arm_inertia=LIVELY_INERTIA,
        pendulum_inertia=LIVELY_INERTIA,
        gain=LIVELY_GAIN,
        delay=(sooner, -LIVELY_LATENESS * sooner),
    )
    return dataclasses.replace(realism, ranges=ranges)
