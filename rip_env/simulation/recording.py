"""One episode as plain data, with its figures of merit."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.drawn import Drawn
from rip_env.simulation.scoring import Scores, score
from rip_env.task.costs import TASK, Task, target_at


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """What the figures draw. `rip_env.Trajectory` describes its fields and properties."""

    name: str
    rig: Rig
    states: NDArray[np.float64]
    volts: NDArray[np.float64]
    costs: NDArray[np.float64]
    in_band: NDArray[np.bool_]
    push_time: float | None = None
    hit_stop: bool = False
    task: Task = TASK
    drawn: Drawn | None = None

    @functools.cached_property
    def _scores(self) -> Any:
        # A run that ended early lacks the state after its last command, so its last state stands in.
        states = self.states if self.complete else np.vstack([self.states, self.states[-1]])
        steps = len(states) - 1
        conditions = Conditions.of(self.rig)._replace(task=self.task._replace(seconds=steps * self.rig.period))
        return Scores._make(each.item() for each in score(conditions, states[..., None], self.volts[:steps, None]))

    @property
    def time(self) -> NDArray[np.float64]:
        return np.round(np.arange(len(self.states)) * self.rig.period, 9)

    @property
    def targets(self) -> NDArray[np.float64]:
        return np.array([target_at(self.task, self.rig.period, row) for row in range(len(self.states))])

    @property
    def complete(self) -> bool:
        return len(self.states) > self.task.steps(self.rig.period)[0]

    @property
    def diverged(self) -> bool:
        return not (self.complete or self.hit_stop)

    @property
    def cost(self) -> float:
        return float(self.costs.sum()) if self.complete else math.inf

    @property
    def solved(self) -> bool:
        return self.complete and self._scores.solved

    @property
    def quiet(self) -> bool:
        return self.complete and self._scores.quiet

    @property
    def settling_time(self) -> float | None:
        return round(self._scores.settling_time, 9) if self.solved else None

    @property
    def peak_arm(self) -> float:
        return self._scores.peak_arm

    @property
    def revolutions(self) -> int:
        return int(np.abs(self.states[:, 1] - self.states[0, 1]).max() / (2 * math.pi))

    @property
    def rms_volts(self) -> float:
        return self._scores.rms_action * self.rig.command_limit

    @property
    def final_rms_volts(self) -> float:
        return self._scores.final_action * self.rig.command_limit
