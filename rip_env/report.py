"""How good a controller is: the four scenarios, and unseen starts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.threads import Threads
from rip_env.controllers import Compiled
from rip_env.controllers.agent import Agent, ControllerLike, as_actor
from rip_env.plant import Plant
from rip_env.rig import Rig, RigLike
from rip_env.simulator import COST, DIVERGED, IN_BAND, VOLTS, Simulator
from rip_env.task import EPISODE_STEPS, HOLD_STEPS, SCENARIOS, unseen_starts
from rip_env.trajectory import Trajectory, rig_for, simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_STARTS = 1_000_000


@dataclass(frozen=True)
class Report:
    rig: Rig
    runs: dict[str, Trajectory]  # by scenario
    unseen_starts: int
    unseen_solved: float  # a share
    unseen_cost: float  # the mean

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

    def to_dict(self) -> dict[str, Any]:
        return {
            "rig": self.rig.name,
            "solved": self.solved,
            "quiet": self.quiet,
            "cost": self.cost,
            "scenarios": {name: run.to_dict() for name, run in self.runs.items()},
            "unseen": {
                "starts": self.unseen_starts,
                "solved": self.unseen_solved,
                "mean_cost": self.unseen_cost,
            },
        }

    def plot(self, ax: Any = None) -> "Figure":
        """The four trajectories. `ax` is a 3 × 4 grid of axes."""
        from rip_env.plots.time_series import plot_trajectories

        return plot_trajectories(list(self.runs.values()), ax=ax)


def outcomes(
    controller: ControllerLike, rig: Rig, starts: NDArray[np.float64], threads: int | None = None
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Whether each of `starts` (starts, 4) is solved, and its cost, by the fastest way the controller has."""
    actor = as_actor(controller, rig)
    if isinstance(actor, Compiled):
        with Threads(threads) as pool:
            scores = actor.scores(Plant.of(rig), starts, pool)
        return scores.solved[0], scores.cost[0]
    if isinstance(actor, Agent) and actor.vectorized:
        return _in_lockstep(actor, rig, starts)
    solved, costs = zip(*((run.solved, run.cost) for run in (simulate(actor, rig, x) for x in starts)), strict=True)
    return np.array(solved), np.array(costs)


def _in_lockstep(agent: Agent, rig: Rig, starts: NDArray[np.float64]) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    simulator = Simulator(rig, len(starts))
    table, held, costs = simulator.table, np.ones(len(starts), bool), np.zeros(len(starts))
    table[:4] = starts.T
    simulator.refresh()
    agent.reset()
    for remaining in reversed(range(EPISODE_STEPS)):
        table[VOLTS] = agent.volts(table)
        simulator.step()
        costs += np.where(table[DIVERGED], np.inf, table[COST])
        if remaining < HOLD_STEPS:
            held &= table[IN_BAND] > 0
    return held & np.isfinite(costs), costs


def evaluate(
    controller: ControllerLike, rig: RigLike | None = None, *, starts: int = 1000, threads: int | None = None
) -> Report:
    """Run the four scenarios and `starts` unseen starts, on the controller's own rig unless another is given."""
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"starts is {starts}; give a number from 1 to {MAX_STARTS:,}")
    rig = rig_for(controller, rig)
    runs = {name: simulate(controller, rig, name) for name in SCENARIOS}
    solved, costs = outcomes(controller, rig, unseen_starts(starts), threads)
    return Report(rig, runs, starts, float(solved.mean()), float(costs.mean()))
