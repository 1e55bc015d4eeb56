"""One episode of a controller on a rig, and its figures of merit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from rip_env.controllers.agent import ControllerLike, as_actor
from rip_env.controllers.neural import Controller
from rip_env.physics.plant import DT
from rip_env.physics.rig import DEFAULT_RIG, Rig, RigLike, load_rig
from rip_env.simulation.observations import check_actions
from rip_env.simulation.realism import RealismLike, load_realism
from rip_env.simulation.simulator import COST, ENDED, IN_BAND, STOPPED, VOLTS, Simulator
from rip_env.task.scenarios import EPISODE_STEPS, HOLD_STEPS, QUIET, check_scenario

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_PUSH = 100  # rad/s


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """Row n is the state at n · 0.01 s. A run that diverged, or hit an end stop, ends early, and costs inf."""

    name: str
    rig: Rig
    states: NDArray[np.float64]  # (rows, 4): θ, α, θ̇, α̇, unwrapped
    volts: NDArray[np.float64]  # held until the next row
    costs: NDArray[np.float64]  # of the step that led to the row
    in_band: NDArray[np.bool_]
    push_time: float | None = None
    hit_stop: bool = False

    @property
    def time(self) -> NDArray[np.float64]:
        return np.round(np.arange(len(self.states)) * DT, 9)

    @property
    def complete(self) -> bool:
        return len(self.states) > EPISODE_STEPS

    @property
    def diverged(self) -> bool:
        return not (self.complete or self.hit_stop)

    @property
    def cost(self) -> float:
        return float(self.costs.sum()) if self.complete else math.inf

    @property
    def solved(self) -> bool:
        """Whether |θ| < 0.1 and |α| < 0.05 throughout the last 2 s."""
        return self.complete and bool(self.in_band[-HOLD_STEPS:].all())

    @property
    def settling_time(self) -> float | None:
        """Seconds until it enters the band for good; None if unsolved."""
        return float(self.time[np.flatnonzero(~self.in_band).max(initial=-1) + 1]) if self.solved else None

    @property
    def peak_arm(self) -> float:
        return float(np.abs(self.states[:, 0]).max())

    @property
    def revolutions(self) -> int:
        """Whole turns of the pendulum away from where it began."""
        return int(np.abs(self.states[:, 1] - self.states[0, 1]).max() / (2 * math.pi))

    @property
    def rms_volts(self) -> float:
        return self._rms(EPISODE_STEPS)

    @property
    def final_rms_volts(self) -> float:
        """Over the last 2 s."""
        return self._rms(HOLD_STEPS)

    @property
    def quiet(self) -> bool:
        return self.complete and self.final_rms_volts < QUIET * self.rig.motor.max_voltage

    def _rms(self, steps: int) -> float:
        return float(np.sqrt(np.mean(self.volts[:EPISODE_STEPS][-steps:] ** 2)))

    def to_dict(self) -> dict[str, Any]:
        names = "solved quiet cost settling_time peak_arm revolutions rms_volts final_rms_volts"
        return {name: getattr(self, name) for name in names.split()}

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        states = dict(zip(("arm", "pendulum", "arm_rate", "pendulum_rate"), self.states.T, strict=True))
        return pd.DataFrame({"time": self.time, **states, "volts": self.volts, "cost": self.costs})

    def plot(self, ax: Any = None) -> "Figure":
        """Angles, rates and voltage against time. `ax` is three axes, or one for the angles alone."""
        from rip_env.drawing.time_series import plot_trajectories

        return plot_trajectories([self], ax=ax)

    def __repr__(self) -> str:
        return f"Trajectory({self.name!r} on {self.rig.name!r}: solved={self.solved}, cost={self.cost:.3f})"


def stack(runs: Mapping[str, Trajectory], column: str) -> "pd.DataFrame":
    """Several runs as one long table, with their names in `column`."""
    import pandas as pd

    return pd.concat({name: run.to_pandas() for name, run in runs.items()}, names=[column]).reset_index(0)


def rig_for(controller: object, rig: RigLike | None) -> Rig:
    """The rig asked for, else the controller's own."""
    return load_rig((getattr(controller, "rig", None) or DEFAULT_RIG) if rig is None else rig)


def simulate(
    controller: ControllerLike,
    rig: RigLike | None = None,
    scenario: str | ArrayLike = "swing-up",
    *,
    seed: int = 0,
    push: tuple[float, float] | None = None,
    realism: RealismLike = None,
) -> Trajectory:
    """Run a controller, or any function from observation to action, for 10 s.

    `scenario` is a name or four numbers, and `seed` draws the `random` one and the `realism`.
    `push` is (seconds, rad/s): a tap on the pendulum that changes its rate by that much.
    """
    if seed < 0:
        raise InputError(f"the seed is {seed}; give 0 or more")
    rig = rig_for(controller, rig)
    controller = as_actor(controller, rig)
    push_step, push_rate = _check_push(push) if push is not None else (None, 0.0)
    simulator = Simulator(rig, 1, load_realism(realism, rig))
    column, limit = simulator.table[:, 0], rig.motor.max_voltage
    simulator.begin(0, scenario, np.random.default_rng(seed))
    simulator.refresh()
    column[COST] = 0
    controller.reset()
    rows = []
    for step in range(EPISODE_STEPS + 1):
        if step == push_step:
            simulator.tap(push_rate)
        if step < EPISODE_STEPS:
            column[VOLTS] = min(
                max(check_actions(controller.act(simulator.seen[:4, 0].copy()), 1).item(), -limit), limit
            )
        rows.append(column.copy())
        if step == EPISODE_STEPS:
            break
        simulator.step()
        if column[ENDED] or (isinstance(controller, Controller) and controller.has_huge_weight):
            break
    table = np.array(rows)
    name = check_scenario(scenario) if isinstance(scenario, str) else "custom start"
    push_time = None if push_step is None else push_step * DT
    columns = table[:, :4], table[:, VOLTS], table[:, COST], table[:, IN_BAND] > 0
    return Trajectory(name, rig, *columns, push_time, hit_stop=bool(column[ENDED] == STOPPED))


def _check_push(push: tuple[float, float]) -> tuple[int, float]:
    try:
        seconds, rate = map(float, push)
    except (TypeError, ValueError):
        seconds = rate = math.nan
    if not (0 <= seconds < EPISODE_STEPS * DT and abs(rate) <= MAX_PUSH):
        raise InputError(f"the push is {push!r}; give a time from 0 to under 10 s, and up to ±{MAX_PUSH} rad/s")
    return round(seconds / DT), rate
