"""Several controllers on one rig, from one start."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from neuro.errors import InputError
from neuro.io.notebook import Table, as_html, as_plain_text
from rip_env.controllers.agent import ControllerLike, on_rig
from rip_env.evaluation.cells import cost_text, runs_table
from rip_env.evaluation.report import Report, evaluate
from rip_env.evaluation.trajectory import Trajectory, rig_for, simulate
from rip_env.evaluation.trials import share_text, stated_uncertainty
from rip_env.physics.rig import RigLike
from rip_env.simulation.realism import RealismLike, uncertainty_named
from rip_env.simulation.set_points import TargetFunction
from rip_env.training.baselines import LQR, EnergySwingUp

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_RECORD_COLUMNS = (
    *("hardware held\n(95% interval)", "4-scenario\ncost", "unseen solved\n(95% interval)", "unseen\ncost"),
    *("stable\ngains", "delay\nmargin (ms)", "phase\nmargin"),
)


@dataclass(frozen=True, repr=False)
class Comparison:
    """Several controllers on one rig, as `compare` gives them.

    Parameters
    ----------
    runs : dict of str to Trajectory
        Each controller's run from the chosen start.
    reports : dict of str to Report
        Each controller's whole record.
    baselines : tuple of str, default ()
        The names of those that `compare` added.
    """

    runs: dict[str, Trajectory]
    reports: dict[str, Report]
    baselines: tuple[str, ...] = ()

    def to_pandas(self) -> pd.DataFrame:
        """A row for each controller: the chosen run, then the four scenarios, unseen starts, trials and margins."""
        rows = [
            {"controller": name}
            | self.runs[name].to_dict()
            | {
                "four_scenario_cost": report.cost,
                "unseen_solved": report.unseen_solved,
                "unseen_mean_cost": report.unseen_cost,
                "hardware_held": report.hardware.held,
                "uncertainty": report.hardware.uncertainty,
                "from_upright": report.hardware.from_upright,
            }
            | _margins(report)
            for name, report in self.reports.items()
        ]
        return pd.DataFrame(rows)

    def describe(self) -> list[str | Table]:
        """Give what ``rip-env compare`` prints."""
        run, trials = next(iter(self.runs.values())), [report.hardware for report in self.reports.values()]
        push = "" if run.push_time is None else f", pushed at {run.push_time:g} s"
        faults = "have the faults of" if run.drawn else "are on the ideal rig, unlike"
        lifted = ["* It only balances, so its trials start near upright."]
        return [
            f"Rig: {run.rig.name}. Start: {run.name}{push}.",
            *runs_table(self.runs, "controller"),
            f"\nThe four scenarios and the unseen starts {faults} the {trials[0].uncertainty} hardware trials.",
            records(self.reports),
            *(lifted if any(each.from_upright for each in trials) else []),
        ]

    def __repr__(self) -> str:
        return as_plain_text(*self.describe())

    def _repr_html_(self) -> str:
        return as_html(*self.describe())

    def plot(self, ax: Any = None, until: float | None = None) -> "Figure":
        """Draw the runs over one another.

        Parameters
        ----------
        ax : five Axes, optional
            Where to draw. By default a new figure is made.
        until : float, optional
            Seconds to show. By default a second past settling, or all if a run other than a baseline's does not settle.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from rip_env.plots.time_series import plot_overlay, time_shown

        awaited = [run for name, run in self.runs.items() if run.solved or name not in self.baselines]
        return plot_overlay(self.runs, ax, time_shown(awaited or list(self.runs.values()), until))


def records(reports: Mapping[str, Report]) -> Table:
    """A share that is marked with * is of trials that start near upright."""
    return Table(["controller"], _RECORD_COLUMNS, [[name, *_record_cells(each)] for name, each in reports.items()])


def _record_cells(report: Report) -> list[str]:
    cost = "end stop" if any(run.hit_stop for run in report.runs.values()) else cost_text(report.cost)
    shares = (report.unseen_solved, report.unseen_starts), (report.hardware.held, report.hardware.trials)
    solved, held = (share_text(*each).replace(" to ", "–") for each in shares)
    cells = [f"{held}*" if report.hardware.from_upright else held, cost, solved, cost_text(report.unseen_cost)]
    if not (found := report.analysis) or not found.stable:
        return [*cells, "UNSTABLE" if found else "-", "-", "-"]
    gains = "{:.2f} to {:.2f}".format(*found.gain_margins)
    return [*cells, gains, f"{1000 * found.delay_margin:.1f}", f"{found.phase_margin:.0f}°"]


def _margins(report: Report) -> dict[str, Any]:
    """NaN for a controller that cannot be analysed."""
    found = report.analysis
    figures = (found.stable, *found.gain_margins, found.delay_margin, found.phase_margin) if found else (math.nan,) * 5
    return dict(zip(("stable", "least_gain", "most_gain", "delay_margin", "phase_margin"), figures, strict=True))


def shared_uncertainty(controllers: Iterable[object], given: str | None) -> str | None:
    return next(filter(None, map(stated_uncertainty, controllers)), None) if given is None else given


def compare(
    controllers: Mapping[str, ControllerLike],
    rig: RigLike | None = None,
    scenario: str | ArrayLike = "swing-up",
    *,
    seed: int = 0,
    push: tuple[float, float] | None = None,
    realism: RealismLike = None,
    baselines: bool = True,
    starts: int = 1000,
    uncertainty: str | None = None,
    target: float | TargetFunction | None = None,
    target_at: float = 0.0,
) -> Comparison:
    """Run several controllers from one start, and evaluate each.

    Parameters
    ----------
    controllers : mapping of str to controller
        The controllers or policy functions, by name.
    rig : Rig, str or path, optional
        The rig to run on. By default the first controller's.
    scenario : str or array_like of shape (4,), default "swing-up"
        A scenario's name, or the first state: θ and α in rad, then their rates in rad/s.
    seed : int, default 0
        Draws the "random" scenario and the realism.
    push : (float, float), optional
        A tap on the pendulum: its time in seconds, and the rad/s that it adds.
    realism : Realism, dict, "hardware", "typical", "wide" or "any", optional
        Faults for the chosen run, the four scenarios and the unseen starts. By default there are none.
    baselines : bool, default True
        Whether to add `EnergySwingUp` and `LQR`, designed for the rig.
    starts : int, default 1000
        As in `evaluate`.
    uncertainty : {"narrow", "typical", "wide", "any"}, optional
        That of the hardware trials, by default the one that `realism` names, or else that of the first controller
        that has one. The baselines then include an `EnergySwingUp` that is tuned for it. With none, the trials are
        "narrow".
    target : float or callable, optional
        As in `simulate`, for the chosen run alone.
    target_at : float, default 0
        As in `simulate`.

    Returns
    -------
    Comparison
        The runs and the reports.

    Examples
    --------
    >>> import rip_env
    >>> both = {"LQR": rip_env.LQR(), "idle": lambda observation: 0.0}
    >>> rip_env.compare(both, scenario="stabilize", baselines=False, starts=1).to_pandas()["solved"].tolist()
    [True, False]
    """
    if not isinstance(controllers, Mapping) or not (controllers or baselines):
        raise InputError("give the controllers as a dict from name to controller, with at least one")
    rig = rig_for(next(iter(controllers.values()), None), rig)
    everyone = {name: on_rig(item, rig) for name, item in controllers.items()}
    uncertainty = shared_uncertainty(
        everyone.values(), uncertainty_named(realism) if uncertainty is None else uncertainty
    )
    if baselines:
        present = [item for item in everyone.values() if isinstance(item, LQR) and item.rig == rig]
        for baseline in (*(EnergySwingUp(rig, each) for each in dict.fromkeys((uncertainty, None))), LQR(rig)):
            if baseline.name not in (item.name for item in present):
                everyone[baseline.name + " (baseline)" * (baseline.name in everyone)] = baseline
    runs = {
        name: simulate(item, rig, scenario, seed=seed, push=push, realism=realism, target=target, target_at=target_at)
        for name, item in everyone.items()
    }
    trials = "narrow" if uncertainty is None else uncertainty
    reports = {
        name: evaluate(item, rig, starts=starts, uncertainty=trials, realism=realism) for name, item in everyone.items()
    }
    return Comparison(runs, reports, tuple(name for name in everyone if name not in controllers))
