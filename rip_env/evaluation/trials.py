"""Hardware trials: swinging up from near hanging, under the rig's `[hardware]` table, on redrawn rigs."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from rip_env.controllers import Actor
from rip_env.controllers.flashed import FlashedLaw
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.evaluation.episodes import run_episodes
from rip_env.physics.rig import ANY, Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import Realism
from rip_env.simulation.scenarios import hanging_starts, upright_starts
from rip_env.simulation.scoring import Scores
from rip_env.simulation.task import TASK, Task

_Z = 1.959963984540054  # the normal distribution's 97.5% point


def interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's, which stays within 0 and 1. SciPy's takes a second to import."""
    weight = _Z**2 / count
    centre, half = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low = max((centre - half) / (1 + weight), 0.0) if share else 0.0
    high = (centre + half) / (1 + weight) if share < 1 else 1.0
    return low, high


def share_text(share: float, count: int) -> str:
    """Like 99.0% (97.7 to 99.6)."""
    low, high = interval(share, count)
    return f"{share:.1%} ({100 * low:.1f} to {100 * high:.1f})"


TRIALS = 500


class Trials(NamedTuple):
    trials: int
    held: float  # the share that swing up and hold, without touching an end stop, shaking or being stopped
    hit_stops: float  # a share
    rms_volts: float  # over the last 2 s, averaged over those that hold; NaN if none does
    stopped: float = 0.0  # the share that the guard stops
    peak_arm: float = math.nan  # rad, the most in those that hold
    uncertainty: str | None = None
    from_upright: bool = False

    @classmethod
    def of(cls, scores: Scores, rig: Rig, uncertainty: str | None = None, from_upright: bool = False) -> Self:
        rms = rig.command_limit * scores.final_action[scores.held].mean() if scores.held.any() else math.nan
        held, hit_stops, stopped = (float(each.mean()) for each in (scores.held, scores.hit_stop, scores.stopped))
        peak = scores.peak_arm[scores.held].max() if scores.held.any() else math.nan
        return cls(len(scores.held), held, hit_stops, float(rms), stopped, float(peak), uncertainty, from_upright)

    @property
    def interval(self) -> tuple[float, float]:
        """95%, of the share held."""
        return interval(self.held, self.trials)

    def describe(self, rig: Rig) -> str:
        return self._shares(rig) + (". They start near upright" if self.from_upright else "")

    def _shares(self, rig: Rig) -> str:
        held, hit = (share_text(share, self.trials) for share in (self.held, self.hit_stops))
        holding = f"; {self.rms_volts:.2f} {rig.motor.unit} RMS while holding" if self.held else ""
        stopped = f"; the guard stopped {self.stopped:.1%}" if self.stopped else ""
        if self.uncertainty == ANY:
            return f"Trials held, each on another rig: {held} of {self.trials:,}; {hit} hit an end stop{stopped}"
        text = f"Hardware trials held: {held} of {self.trials:,} at {self.uncertainty} uncertainty"
        travel = f"the arm needs {self.peak_arm:.2f} rad either side, and " if self.held else ""
        unchecked = f"{travel}its travel was not checked, since the rig has no arm_limit"
        return f"{text}{holding}; {f'{hit} hit an end stop' if rig.hardware.arm_limit else unchecked}{stopped}"


def stated_uncertainty(controller: object) -> str | None:
    """That of the trials which it was evolved or tuned for. A controller for any rig has none on one that is known."""
    if not isinstance(controller, TracedController) or (controller.suits_any_rig and not controller.rig.is_unknown):
        return None
    return controller.uncertainty


def own_uncertainty(controller: object) -> str:
    return stated_uncertainty(controller) or "narrow"


def trial_scores(
    actor: Actor,
    rig: Rig,
    count: int = TRIALS,
    threads: int | None = None,
    realism: Realism | None = None,
    from_upright: bool | None = None,
    seed: int = 0,
    guarded_as: Rig | None = None,
    task: Task = TASK,
) -> Scores:
    """The same trials for each seed, by default the "narrow" ones. Training has other spawn keys.

    A controller that can be flashed runs as it would be, with the guard of its own rig or of `guarded_as`. By
    default, one that only balances starts near upright.
    """
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2**31 + 1,)))
    conditions = Conditions.of(rig, realism or Realism.of(rig))._replace(task=task)
    from_upright = only_balances(actor) if from_upright is None else from_upright
    starts = (upright_starts if from_upright else hanging_starts)(rng, count)
    law = FlashedLaw.of(actor, guarded_as) if isinstance(actor, TracedController) else None
    return run_episodes(actor, conditions, starts, rng, threads, law)


def run_trials(actor: Actor, rig: Rig, *arguments: Any, **settings: Any) -> Trials:
    """Sum up `trial_scores`, whose arguments it takes."""
    return Trials.of(trial_scores(actor, rig, *arguments, **settings), rig)
