"""One episode of a controller on a rig, and its figures of merit."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neuro.errors import InputError
from neuro.io.notebook import as_html
from rip_env.controllers.agent import ControllerLike, as_actor
from rip_env.controllers.traced import TracedController, check_target, for_ideal_drive, target_of
from rip_env.evaluation.cells import runs_table
from rip_env.evaluation.episodes import stepped
from rip_env.physics.rig import DEFAULT_RIG, Rig, RigLike, load_rig
from rip_env.physics.unknown import at_default_period
from rip_env.simulation.conditions import START_FIELDS, Conditions
from rip_env.simulation.realism import RealismLike, load_realism, uncertainty_named
from rip_env.simulation.recording import Drawn, Recording
from rip_env.simulation.scenarios import check_start
from rip_env.simulation.set_points import TargetFunction, set_points
from rip_env.simulation.simulator import COMMAND, COST, DIVERGED, ENDED, IN_BAND, STOPPED, Simulator
from rip_env.simulation.task import TASK, Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_PUSH = 100  # rad/s


class Trajectory(Recording):
    """One episode, as `simulate` gives it. Row n is the state after n periods.

    A run that diverges or hits an end stop ends early, and its cost is infinite.

    Parameters
    ----------
    name : str
        The scenario's.
    rig : Rig
        The rig that it ran on.
    states : ndarray of shape (rows, 4)
        θ, α, θ̇ and α̇, with the angles unwrapped.
    volts : ndarray of shape (rows,)
        The command, in the drive's unit. Each is held until the next row.
    costs : ndarray of shape (rows,)
        The cost of the step that led to each row.
    in_band : ndarray of bool of shape (rows,)
        Whether |θ − target| < 0.1 and |α| < 0.05.
    push_time : float, optional
        When the pendulum was tapped, in seconds.
    hit_stop : bool, default False
        Whether an end stop ended the run.
    task : Task, optional
        The episode's length, bands and target.
    drawn : Drawn, optional
        With realism, the ``seed``, the ``uncertainty`` and the ``errors`` that were drawn.

    Attributes
    ----------
    time : ndarray of shape (rows,)
        In seconds.
    targets : ndarray of shape (rows,)
        Where the arm was asked to stand, in rad.
    tracking_error : float
        The RMS of θ − target over the whole run, in rad.
    complete, diverged : bool
        Whether it lasted the whole episode, and whether the simulation blew up.
    cost : float
        The sum of `costs`.
    solved, quiet : bool
        Whether it is in band throughout the last 2 s, and whether the RMS command is then under 2% of the limit.
    settling_time : float or None
        Seconds until it is in band for good, or None if it is not solved.
    peak_arm : float
        The arm's largest angle, in rad.
    revolutions : int
        Whole turns of the pendulum away from its start.
    rms_volts, final_rms_volts : float
        The RMS command over the whole run, and over its last 2 s.
    """

    def to_dict(self) -> dict[str, Any]:
        """Give the figures of merit by name."""
        names = "solved quiet cost settling_time peak_arm revolutions rms_volts final_rms_volts"
        names += " tracking_error" if self.task.has_target else ""
        return {name: getattr(self, name) for name in names.split()}

    def to_pandas(self) -> "pd.DataFrame":
        """Give a table with a row for each step."""
        import pandas as pd

        states = dict(zip(START_FIELDS, self.states.T, strict=True))
        target = {"target": self.targets} if self.task.has_target else {}
        return pd.DataFrame({"time": self.time, **states, "volts": self.volts, "cost": self.costs, **target})

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the angles, the rates and the command against time.

        Parameters
        ----------
        ax : three Axes, or one for the angles alone, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from rip_env.plots.time_series import plot_trajectories

        return plot_trajectories([self], ax=ax)

    def _repr_html_(self) -> str:
        return as_html(f"Rig: {self.rig.name}.", *runs_table({self.name: self}, "start"))

    def __repr__(self) -> str:
        return f"Trajectory({self.name!r} on {self.rig.name!r}: solved={self.solved}, cost={self.cost:.3f})"


def stack(runs: Mapping[str, Trajectory], column: str) -> "pd.DataFrame":
    """Several runs as one long table, with their names in `column`."""
    import pandas as pd

    return pd.concat({name: run.to_pandas() for name, run in runs.items()}, names=[column]).reset_index(0)


def rig_for(controller: object, rig: RigLike | None) -> Rig:
    """The rig asked for, else the controller's own. A controller for any rig brings its own period."""
    rig = load_rig((getattr(controller, "rig", None) or DEFAULT_RIG) if rig is None else rig)
    return at_default_period(rig) if isinstance(controller, TracedController) and controller.suits_any_rig else rig


def simulate(
    controller: ControllerLike,
    rig: RigLike | None = None,
    scenario: str | ArrayLike = "swing-up",
    *,
    seed: int = 0,
    push: tuple[float, float] | None = None,
    realism: RealismLike = None,
    target: float | TargetFunction | None = None,
    target_at: float = 0.0,
) -> Trajectory:
    """Run one episode of 10 s.

    Parameters
    ----------
    controller : controller or callable
        An object with ``reset()`` and ``act(state)``, or a function from observation to action.
    rig : Rig, str or path, optional
        The rig to run on. By default the controller's own, or else "qube-servo-2".
    scenario : str or array_like of shape (4,), default "swing-up"
        A scenario's name, or the first state: θ and α in rad, then their rates in rad/s.
    seed : int, default 0
        Draws the "random" scenario and the realism.
    push : (float, float), optional
        A tap on the pendulum: its time in seconds, and the rad/s that it adds.
    realism : Realism, dict, "hardware", "typical", "wide" or "any", optional
        Sensor, drive and model faults. By default there are none.
    target : float or callable, optional
        Where the arm should stand, in rad, or a function that gives that from the time in seconds. By default the
        controller's own ``target``, or else 0.
    target_at : float, default 0
        The time in seconds at which the target steps from 0 to that value.

    Returns
    -------
    Trajectory
        Every step, and the run's figures of merit.

    Examples
    --------
    With no command the pendulum hangs, which costs 10.

    >>> import rip_env
    >>> rip_env.simulate(lambda observation: 0.0, "srv02", "swing-up")
    Trajectory('swing-up' on 'srv02': solved=False, cost=10.000)
    """
    if seed < 0:
        raise InputError(f"the seed is {seed}; give 0 or more")
    rig = rig_for(controller, rig)
    controller = as_actor(controller, rig)
    task = _task(target_of(controller) if target is None else target, target_at, rig.period)
    conditions = Conditions.of(rig, load_realism(realism, rig))._replace(task=task)
    tap = None if push is None else _check_push(push, conditions)
    simulator = Simulator(conditions)
    start = check_start(scenario)
    sizes, faults = simulator.begin(start, [np.random.default_rng(seed)])[:, 0].tolist(), conditions.realism
    drawn = Drawn(seed, uncertainty_named(realism), dict(zip(faults.drawn, sizes, strict=True))) if faults else None
    with stepped(controller if conditions.realism else for_ideal_drive(controller)) as law:
        table = simulator.record(law, tap)[..., 0]
    ended = table[-1, ENDED]
    if isinstance(controller, TracedController) and controller.law.unusable[0]:
        table, ended = table[:2], DIVERGED
    table = table[:-1] if ended else table
    name = start if isinstance(start, str) else "custom start"
    columns = table[:, :4], table[:, COMMAND], table[:, COST], table[:, IN_BAND] > 0
    push_time = tap[0] * rig.period if tap else None
    return Trajectory(name, rig, *columns, push_time, bool(ended == STOPPED), task, drawn)


def _task(target: float | TargetFunction, target_at: float, period: float) -> Task:
    if callable(target):
        if target_at:
            raise InputError("target_at is for a target that is a number; let the function itself wait")
        return TASK._replace(set_points=tuple(set_points(target, range(TASK.steps(period)[0] + 1), period).tolist()))
    if not 0 <= target_at < TASK.seconds:
        raise InputError(f"the target is to change at {target_at}; give a time from 0 to under {TASK.seconds:g} s")
    return TASK._replace(target=check_target(target), target_time=float(target_at))


def _check_push(push: tuple[float, float], conditions: Conditions) -> tuple[int, float]:
    try:
        seconds, rate = map(float, push)
    except (TypeError, ValueError):
        seconds = rate = math.nan
    end = conditions.task.seconds
    if not (0 <= seconds < end and abs(rate) <= MAX_PUSH):
        raise InputError(f"the push is {push!r}; give a time from 0 to under {end:g} s, and up to ±{MAX_PUSH} rad/s")
    return round(seconds / conditions.plant.period), rate
