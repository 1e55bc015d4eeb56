"""Several controllers on one rig, from one start."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from neuro.errors import InputError
from rip_env.controllers.agent import ControllerLike
from rip_env.controllers.classical import LQR, EnergySwingUp
from rip_env.evaluation.report import Report, evaluate
from rip_env.evaluation.trajectory import Trajectory, rig_for, simulate
from rip_env.physics.rig import RigLike
from rip_env.simulation.realism import RealismLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINES = {"EnergySwingUp": EnergySwingUp, "LQR": LQR}


@dataclass(frozen=True)
class Comparison:
    runs: dict[str, Trajectory]  # from the chosen start, by controller
    reports: dict[str, Report]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each controller: the chosen run, then the four scenarios, unseen starts and hardware trials."""
        rows = [
            {"controller": name}
            | self.runs[name].to_dict()
            | {
                "four_scenario_cost": report.cost,
                "unseen_solved": report.unseen_solved,
                "unseen_mean_cost": report.unseen_cost,
                "hardware_held": report.hardware.held,
            }
            for name, report in self.reports.items()
        ]
        return pd.DataFrame(rows)

    def plot(self, ax: Any = None) -> "Figure":
        """The runs overlaid. `ax` is five axes."""
        from rip_env.drawing.overlay import plot_overlay

        return plot_overlay(self.runs, ax=ax)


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
) -> Comparison:
    """Run named controllers, and the baselines designed for `rig`, which defaults to the first controller's."""
    if not isinstance(controllers, Mapping) or not (controllers or baselines):
        raise InputError("give the controllers as a dict from name to controller, with at least one")
    rig = rig_for(next(iter(controllers.values()), None), rig)
    everyone = dict(controllers)
    if baselines:
        present = {type(item) for item in everyone.values() if getattr(item, "rig", None) == rig}
        everyone |= {
            f"{name} (baseline)" if name in everyone else name: kind(rig)
            for name, kind in BASELINES.items()
            if kind not in present
        }
    runs = {
        name: simulate(item, rig, scenario, seed=seed, push=push, realism=realism) for name, item in everyone.items()
    }
    return Comparison(runs, {name: evaluate(item, rig, starts=starts) for name, item in everyone.items()})
