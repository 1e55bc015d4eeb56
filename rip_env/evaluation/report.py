"""How good a controller is: the four scenarios, unseen starts and hardware trials."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.errors import InputError
from rip_env.controllers import Compiled
from rip_env.controllers.agent import ControllerLike, as_actor
from rip_env.evaluation.episodes import run_episodes
from rip_env.evaluation.trajectory import Trajectory, rig_for, simulate
from rip_env.evaluation.trials import TRIALS, Trials, run_trials
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig, RigLike
from rip_env.task.scenarios import SCENARIOS, unseen_starts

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
    hardware: Trials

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
            "hardware": self.hardware._asdict(),
        }

    def plot(self, ax: Any = None) -> "Figure":
        """The four trajectories. `ax` is a 3 × 4 grid of axes."""
        from rip_env.drawing.time_series import plot_trajectories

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
    episodes = run_episodes(actor, rig, starts)
    return episodes.solved, episodes.cost


def evaluate(
    controller: ControllerLike, rig: RigLike | None = None, *, starts: int = 1000, threads: int | None = None
) -> Report:
    """Run the four scenarios, `starts` unseen starts, and as many hardware trials up to 500.

    The rig is the controller's own unless another is given.
    """
    if not 1 <= starts <= MAX_STARTS:
        raise InputError(f"starts is {starts}; give a number from 1 to {MAX_STARTS:,}")
    rig = rig_for(controller, rig)
    runs = {name: simulate(controller, rig, name) for name in SCENARIOS}
    solved, costs = outcomes(controller, rig, unseen_starts(starts), threads)
    trials = run_trials(as_actor(controller, rig), rig, min(starts, TRIALS))
    return Report(rig, runs, starts, float(solved.mean()), float(costs.mean()), trials)
