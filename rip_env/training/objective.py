"""The objective that controllers are trained and chosen by: the reported cost, and penalties for what it leaves out.

Scores are (controllers, cases), and a draw's first cases are the scenarios. Lower is better. Every term grows slowly
or not at all beyond some size, so that one wild run does not outweigh the rest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rip_env.simulation.scenarios import BALANCING, SCENARIOS
from rip_env.simulation.scoring import Scores
from rip_env.simulation.task import TASK

Array = NDArray[np.float64]
N_SCENARIOS = len(SCENARIOS)


@dataclass(frozen=True)
class Weights:
    """An action is a share of the drive's limit, and "final" is over the last part of an episode."""

    # Any run.
    fall: float = 2.0  # for ending a third of the way down or more

    # A run on the ideal rig.
    scenario_share: float = 0.68  # the rest is for starts anywhere
    final_action: float = 1.0

    # A population, which has yet to find its way up.
    phase_share: float = 0.8  # for the scenarios so far; the rest is for starts on the way to the newest
    overrun: float = 2.0  # a rad of the arm. The easiest swing-up spins it a whole turn, and snaps a cable
    free_arm: float = 1.1  # rad that a swing-up may take
    overrun_relief: float = 0.25  # its factor for each setback, since some rigs need a long run of the arm
    lost_balance: float = 5.0  # or the search gives up balancing to save the arm, and ends up hanging
    link: float = 0.0005

    # A run on a rig with faults.
    faultless_share: float = 0.1  # for the scenarios; the rest is for the trials
    cost: float = 0.5
    effort: float = 1.0  # on the RMS action. A gentle swing-up depends less on the drive's strength
    drop: float = 6.0  # or hanging still would cost less than trying
    unrest: float = 9.0  # a further weight on the final action, up to `most_unrest`
    most_unrest: float = 0.15
    most_chatter: float = 2.0
    unrest_at_wide: float = 35.0  # and a further one, or a controller for such rigs is noisy on all of them
    excursion: float = 2.0  # on its logarithm, from halfway to the edge of "held"
    not_held: float = 3.0
    lateness: float = 6.0  # for each share of a required settling time, from `free_lateness` to twice that time
    free_lateness: float = 0.75
    shaking: float = 5.0  # at twice `most_unrest`, where rigs are so lively that the loop may be unstable
    instability: float = 1.0  # for a loop that diverges at the edge of its margins
    stillness: float = 2.5  # on any rig, on the logarithm of the final action, or a small limit cycle would be free
    still_action: float = 0.01
    lost_in_tuning: float = 6.0  # so that stillness cannot buy lost trials
    # On Σ log(1 + cost) over the scenarios, by uncertainty.
    slowness_at_narrow: float = 1.4
    slowness_at_typical: float = 6.0
    slowness_at_wide: float = 3.5

    # The end stops.
    free_travel: float = 0.55  # the share of the way to one
    travel: float = 9.0  # for each further share, up to `most_travel`
    most_travel: float = 0.75
    far_travel: float = 0.5  # on the logarithm of any
    hit_stop: float = 3.0
    no_stops: float = 3.0  # rad that stand in for those of a rig with none

    # Validation on the ideal rig.
    scenarios: float = 3.0  # beside 1 for the starts anywhere
    failed_scenario: float = 1000.0  # one that is not solved, or not quietly
    failed_start: float = 40.0

    # Validation on rigs with faults.
    failed_trial: float = 10.0
    stop_margin: float = 0.95  # so much of the way to an end stop fails a trial
    narrow_margins: float = 0.3
    unstable: float = 2.0  # with the gain that it learns
    unsolved: float = 5.0  # for any scenario
    noisy: float = 0.1
    shortfall: float = 20.0  # of the share held, up to `most_shortfall`, so that briskness cannot buy lost trials
    most_shortfall: float = 0.25
    push_shortfall: float = 4.0


@dataclass(frozen=True)
class Objective:
    chatter: float  # the weight on the action's RMS change in 10 ms
    slowness: float = 0.0  # one of the weights of that name
    unrest: float = 0.0  # likewise
    arm_limit: float = np.inf
    shakes_beyond: float | None = None  # the dead zone as an action, where shaking is penalised
    settle: float | None = None  # s, as required
    weights: Weights = Weights()

    # Terms, each (controllers, cases).

    def settling(self, scores: Scores) -> Array:
        """On the ideal rig."""
        w = self.weights
        effort = w.final_action * scores.final_action + self.chatter * np.minimum(scores.chatter, 20)
        return _compressed(scores.cost) + w.fall * _fallen(scores) + effort

    def holding(self, scores: Scores) -> Array:
        """On a rig with faults, but for its end stops."""
        w = self.weights
        cost = w.cost * _compressed(np.minimum(scores.cost, 100))
        drop = w.fall * _fallen(scores) + w.drop * np.minimum(scores.final_drop, 1)
        effort = w.effort * (np.minimum(scores.rms_action, 1) + np.minimum(scores.final_action, 1))
        unrest = w.unrest * np.minimum(scores.final_action, w.most_unrest)
        chatter = self.chatter * np.minimum(scores.chatter, w.most_chatter)
        excursion = w.excursion * np.log(np.clip(scores.band_excursion + 0.5, 1, 12))
        return cost + drop + effort + unrest + chatter + excursion

    def outcome(self, scores: Scores) -> Array:
        """What a trial adds to `holding`: its end stops, and whether it is held."""
        w = self.weights
        excess = np.clip(scores.peak_arm / min(self.arm_limit, w.no_stops) - w.free_travel, 0, 100)
        travel = w.travel * np.minimum(excess, w.most_travel) + w.far_travel * np.log1p(excess)
        lateness = (
            np.clip(scores.holding_time / self.settle, w.free_lateness, 2) - w.free_lateness if self.settle else 0
        )
        return travel + w.hit_stop * scores.hit_stop + w.lateness * lateness + w.not_held * ~self.is_good(scores)

    def is_good(self, scores: Scores) -> NDArray[np.bool_]:
        """Whether a trial is held, and as soon as is required."""
        return scores.held & (scores.holding_time <= self.settle) if self.settle else scores.held

    def shaking(self, scores: Scores) -> Array:
        w = self.weights
        if self.shakes_beyond is None:
            return np.zeros_like(scores.final_action)
        return w.shaking * np.clip((scores.final_action - self.shakes_beyond) / w.most_unrest - 1, 0, 1)

    def _polish(self, scenario_costs: Array, final_actions: Array) -> Any:
        """For slow scenarios, and for trials that are not quiet."""
        w = self.weights
        slowness = self.slowness * np.log1p(np.minimum(scenario_costs, 100)).sum(axis=-1)
        return slowness + self.unrest * np.minimum(final_actions, w.most_unrest).mean(axis=-1)

    # Training costs, each (controllers,).

    def of_population(self, scores: Scores, n_scenarios: int, setbacks: int, n_links: NDArray[Any]) -> Array:
        w = self.weights
        overrun = np.clip(scores.peak_arm - w.free_arm, 0, 6 + 0.04 * scores.peak_arm)
        each = self.settling(scores) + scores.shaped + w.overrun * w.overrun_relief ** min(setbacks, 4) * overrun
        lost_balance = w.lost_balance * _fallen(scores)[:, : min(n_scenarios, len(BALANCING))].sum(axis=1)
        return _mixed(w.phase_share, each[:, :n_scenarios], each[:, n_scenarios:]) + lost_balance + w.link * n_links

    def on_ideal_rig(self, scores: Scores) -> Array:
        each = self.settling(scores)
        return _mixed(self.weights.scenario_share, each[:, :N_SCENARIOS], each[:, N_SCENARIOS:])

    def on_hardware(self, scores: Scores) -> Array:
        holding = self.holding(scores)
        trials = (holding + self.outcome(scores) + self.shaking(scores))[:, N_SCENARIOS:]
        # Polish counts only as far as trials are held. It works against the first steps towards an integrator, and
        # nothing is as quiet as hanging still.
        polish = self._polish(scores.cost[:, :N_SCENARIOS], scores.final_action[:, N_SCENARIOS:])
        held = scores.held[:, N_SCENARIOS:].mean()
        return _mixed(self.weights.faultless_share, holding[:, :N_SCENARIOS], trials) + held**2 * polish

    def on_any_rig(self, scores: Scores, is_tuning: bool = True) -> Array:
        w, each = self.weights, self.holding(scores) + self.outcome(scores)
        if is_tuning:  # sooner, it would cost trials. Nothing is as still as hanging, so one that is lost has the most
            action = np.where(scores.held, scores.final_action, TASK.held_action)
            each = each + w.stillness * np.log1p(action / w.still_action) + w.lost_in_tuning * ~scores.held
        return each.mean(axis=1)

    def instability(self, growth: Array) -> Array:
        """From growth rates (controllers, tests) in units of the pendulum's own."""
        return self.weights.instability * np.log1p(10 * np.minimum(growth, 3)).sum(axis=1)

    # Validation losses, of one controller.

    def ideal_loss(self, scenarios: Scores, starts: Scores) -> float:
        w = self.weights
        failed = w.failed_scenario + np.minimum(scenarios.cost, w.failed_start)
        of_scenarios = np.where(scenarios.solved & scenarios.quiet, scenarios.cost, failed).mean()
        of_starts = np.where(starts.solved & starts.quiet, self.settling(starts), w.failed_start).mean()
        return float(w.scenarios * of_scenarios + of_starts)

    def any_rig_loss(self, trials: Scores) -> float:
        return float(self.on_any_rig(trials).item() + self.weights.failed_trial * np.mean(~trials.held))

    def hardware_loss(
        self,
        scenarios: Scores,
        trials: Scores,
        growth: Array,
        shortfall: float,
        push_shortfall: float,
        is_unstable: bool,
    ) -> float:
        """A shortfall is the share held that would be enough, less the one that is."""
        w = self.weights
        has_failed = ~self.is_good(trials) | (trials.peak_arm >= w.stop_margin * self.arm_limit)
        of_trials = (self.holding(trials) + self.outcome(trials) + w.failed_trial * has_failed).mean()
        of_margins = w.narrow_margins * (growth.any() + growth.max().clip(0, 1)) + w.unstable * is_unstable
        of_scenarios = w.unsolved * (not scenarios.solved.all()) + w.noisy * (not scenarios.quiet.all())
        of_shortfall = w.shortfall * np.clip(shortfall, 0, w.most_shortfall)
        of_shortfall += w.push_shortfall * max(push_shortfall, 0)
        polish = self._polish(scenarios.cost, trials.final_action).item()
        return float(of_trials + of_margins + of_scenarios + of_shortfall + polish)


def _compressed(cost: Array) -> Array:
    """As it is while it is small."""
    return 4 * np.log1p(cost / 4)


def _fallen(scores: Scores) -> Array:
    return np.minimum(3 * scores.final_drop, 1)


def _mixed(share: float, first: Array, others: Array) -> Array:
    return share * first.mean(axis=1) + (1 - share) * others.mean(axis=1)
