"""How good a controller is: the four scenarios, and unseen starts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neuro.threads import Threads
from rip_env.controllers.neural import Controller
from rip_env.plant import Plant
from rip_env.rig import Rig, RigLike
from rip_env.task import SCENARIOS, unseen_starts
from rip_env.training.rollout import rollout
from rip_env.trajectory import Trajectory, rig_for, simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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


def evaluate(
    controller: Controller, rig: RigLike | None = None, *, starts: int = 1000, threads: int | None = None
) -> Report:
    """Run the four scenarios and `starts` unseen starts, on the controller's own rig unless another is given."""
    rig = rig_for(controller, rig)
    runs = {name: simulate(controller, rig, name) for name in SCENARIOS}
    with Threads(threads) as pool:
        scores = rollout(Plant.of(rig), *controller.packed, unseen_starts(starts), pool)
    return Report(rig, runs, starts, float(np.mean(scores.solved)), float(np.mean(scores.cost)))
