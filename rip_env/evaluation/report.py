"""How good a controller is: the four scenarios, unseen starts, hardware trials and margins."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from neuro.errors import InputError, InputWarning
from neuro.io.config import choose
from neuro.io.notebook import Table, as_html, as_plain_text
from rip_env.controllers.agent import WRAP_IT, Agent, ControllerLike
from rip_env.controllers.own import quickest
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.evaluation.analysis import Analysis, analyze
from rip_env.evaluation.cells import cost_text, run_cells, run_columns, yes_no
from rip_env.evaluation.episodes import run_episodes
from rip_env.evaluation.trajectory import Trajectory, rig_for, simulate
from rip_env.evaluation.trials import TRIALS, Trials, interval, own_uncertainty, share_text, trial_scores
from rip_env.physics.rig import Rig, RigLike
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.realism import (
    UNCERTAINTIES,
    Realism,
    RealismLike,
    load_realism,
    trials_with,
    uncertainty_named,
    uncertainty_with,
)
from rip_env.simulation.scenarios import BALANCING, SCENARIOS, unseen_starts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_STARTS = 1_000_000


@dataclass(frozen=True, repr=False)
class Report:
    """A controller's record, as `evaluate` gives it.

    Parameters
    ----------
    rig : Rig
        The rig that it ran on.
    runs : dict of str to Trajectory
        The four scenarios, by name.
    unseen_starts : int
        The number of random starts, none of which training uses.
    unseen_solved, unseen_cost : float
        The share of them that is solved, and their mean cost.
    hardware : Trials
        The number of ``trials``, the shares that are ``held``, that ``hit_stops`` and that the guard ``stopped``, and
        ``rms_volts`` while holding. Its ``interval`` is the 95% interval of the share held. It names its
        ``uncertainty``, and says whether the trials start ``from_upright``.
    uncertainty : {"narrow", "typical", "wide", "any"}, default "narrow"
        That of the hardware trials.
    analysis : Analysis, optional
        What `analyze` gives, for a controller that can be traced.

    Attributes
    ----------
    cost : float
        The sum over the four scenarios.
    solved, quiet : bool
        Whether all four are.
    unseen_interval : (float, float)
        The 95% interval of `unseen_solved`, by Wilson's method.
    """

    rig: Rig
    runs: dict[str, Trajectory]
    unseen_starts: int
    unseen_solved: float
    unseen_cost: float
    hardware: Trials
    uncertainty: str = "narrow"
    analysis: Analysis | None = None

    @property
    def cost(self) -> float:
        """The four-scenario cost."""
        return sum(run.cost for run in self.runs.values())

    @property
    def solved(self) -> bool:
        return all(run.solved for run in self.runs.values())

    @property
    def quiet(self) -> bool:
        return all(run.quiet for run in self.runs.values())

    @property
    def unseen_interval(self) -> tuple[float, float]:
        return interval(self.unseen_solved, self.unseen_starts)

    def to_dict(self) -> dict[str, Any]:
        """Give what ``rip-env evaluate --json`` prints."""
        return {
            "rig": self.rig.name,
            "solved": self.solved,
            "quiet": self.quiet,
            "cost": self.cost,
            "scenarios": {name: run.to_dict() for name, run in self.runs.items()},
            "unseen": {
                "starts": self.unseen_starts,
                "solved": self.unseen_solved,
                "interval": list(self.unseen_interval),
                "mean_cost": self.unseen_cost,
            },
            "hardware": self.hardware._asdict() | {"interval": list(self.hardware.interval)},
            "margins": self.analysis and self.analysis.to_dict(),
        }

    def describe(self) -> list[str | Table]:
        """Give what ``rip-env evaluate`` prints. A controller that only balances has two scenarios."""
        shown = {name: run for name, run in self.runs.items() if name in BALANCING or not self.hardware.from_upright}
        table = Table(["scenario"], run_columns(self.rig), [[name, *run_cells(run)] for name, run in shown.items()])
        is_ideal = not next(iter(shown.values())).drawn
        where = "are on the ideal rig, which has no end stops" if is_ideal else "have the faults that were asked for"
        lines: list[str | Table]
        if self.hardware.from_upright:
            lines = [f"Rig: {self.rig.name}. It only balances, and its two scenarios {where}.", table]
        else:
            table.rows.append(["all four", yes_no(self.solved), yes_no(self.quiet), cost_text(self.cost)])
            solved = f"{share_text(self.unseen_solved, self.unseen_starts)} of {self.unseen_starts:,}"
            lines = [f"Rig: {self.rig.name}. The scenarios and the unseen starts {where}.", table]
            lines.append(f"Unseen starts solved: {solved}, at a mean cost of {cost_text(self.unseen_cost)}")
        margins = [self.analysis.margins.describe(), *self.analysis.notes] if self.analysis else []
        return [*lines, self.hardware.describe(self.rig), *margins]

    def __repr__(self) -> str:
        return as_plain_text(*self.describe())

    def _repr_html_(self) -> str:
        return as_html(*self.describe())

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the four trajectories.

        Parameters
        ----------
        ax : 3 × 4 array of Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from rip_env.plots.time_series import plot_trajectories

        return plot_trajectories(list(self.runs.values()), ax=ax)


def evaluate(
    controller: ControllerLike,
    rig: RigLike | None = None,
    *,
    starts: int = 1000,
    threads: int | None = None,
    uncertainty: str | None = None,
    realism: RealismLike = None,
    seed: int = 0,
) -> Report:
    """Run the four scenarios, unseen starts and hardware trials, and find the margins.

    In the trials, a controller that can be traced runs as it would be flashed, with its guard. They start near upright
    if it has ``swings_up = False``.

    Parameters
    ----------
    controller : controller or callable
        An object with ``reset()`` and ``act(state)``, a function from observation to action, or an `Agent`.
    rig : Rig, str or path, optional
        The rig to run on. By default the controller's own, or else "qube-servo-2".
    starts : int, default 1000
        The number of unseen starts. There are as many hardware trials, up to 500.
    threads : int, optional
        By default one for each core. It changes the speed, never the result.
    uncertainty : {"narrow", "typical", "wide", "any"}, optional
        How roughly the rig is known in the hardware trials. By default that which `realism` names, or else the
        controller's own, or else "narrow".
    realism : Realism, dict, "hardware", "typical", "wide" or "any", optional
        Faults for the four scenarios and the unseen starts, which by default have none. The trials get each fault
        that is given in place of their own.
    seed : int, default 0
        Of the unseen starts, the hardware trials and any faults. No seed gives those of training.

    Returns
    -------
    Report
        The figures and the four trajectories.

    Examples
    --------
    >>> import rip_env
    >>> report = rip_env.evaluate(rip_env.LQR(), starts=10)
    >>> [name for name, run in report.runs.items() if run.solved]
    ['stabilize', 'stabilize-arm']
    """
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"starts is {starts}; give a number from 1 to {MAX_STARTS:,}")
    rig = rig_for(controller, rig)
    actor = quickest(controller, rig)
    if uncertainty is None:
        uncertainty = uncertainty_named(realism) or own_uncertainty(actor)
    uncertainty = choose("uncertainty", uncertainty, UNCERTAINTIES)
    runs = {name: simulate(controller, rig, name, seed=seed, realism=realism) for name in SCENARIOS}
    if not isinstance(controller, TracedController) and not isinstance(actor, Agent):
        _doubt_the_unit(runs, rig)
    faults, points = load_realism(realism, rig), unseen_starts(starts, seed)
    unseen = run_episodes(
        actor, Conditions.of(rig, faults), faults.inside_stops(points) if faults else points, seed, threads
    )
    if faults and not uncertainty_named(realism):
        uncertainty = uncertainty_with(faults, uncertainty)
        tried, label = trials_with(faults, rig, uncertainty), f"{uncertainty} and given"
    else:
        tried, label = Realism.of(rig, uncertainty), uncertainty
    scores = trial_scores(actor, rig, min(starts, TRIALS), threads, tried, seed=seed)
    trials = Trials.of(scores, rig, label, only_balances(actor))
    analysis = analyze(actor, rig) if isinstance(actor, TracedController) and not actor.law.unusable[0] else None
    solved, cost = float(unseen.solved.mean()), float(unseen.cost.mean())
    return Report(rig, runs, starts, solved, cost, trials, uncertainty, analysis)


def _doubt_the_unit(runs: dict[str, Trajectory], rig: Rig) -> None:
    peak = max(abs(run.volts).max(initial=0) for run in runs.values())
    if 0.9 < peak <= 1 < rig.command_limit / 1.5 and not all(run.solved for run in runs.values()):
        message = f"the commands reach ±1 and no further, where the limit is {rig.command_limit:g} {rig.motor.unit}."
        warnings.warn(f"{message} {WRAP_IT}", InputWarning, stacklevel=3)
