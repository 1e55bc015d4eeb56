"""One episode as plain data, with its figures of merit and the rig that was drawn for it."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.drives import Motor, Stepper
from rip_env.physics.family import Ratios
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.ranges import FACTORS, none
from rip_env.simulation.scoring import Scores, score
from rip_env.simulation.task import TASK, Task, targets_of

NAMES = {
    "mass": "pendulum's mass",
    "center_of_mass": "pendulum's centre of mass",
    "pendulum_inertia": "pendulum's inertia",
    "pendulum_damping": "pendulum's damping",
    "delay": "delay",
    "zero_error": "error in the pendulum's zero",
    "gain": "drive's gain",
    "arm_inertia": "arm's inertia",
    "arm_damping": "arm's damping",
    "resistance": "motor's resistance",
    "dead_zone": "dead zone",
    "friction": "arm's dry friction",
    "spring": "cable spring",
    "backlash": "backlash",
    "tilt": "base's tilt",
}
_OF_THE_ARM = ("gain", "arm_inertia", "arm_damping", "resistance", "dead_zone", "friction", "spring", "backlash")


def errors_of(rig: Rig) -> list[str]:
    """Those that the rig's drive can have."""
    absent = _OF_THE_ARM if isinstance(rig.motor, Stepper) else () if isinstance(rig.motor, Motor) else ("resistance",)
    return [name for name in NAMES if name not in absent]


def unit_of(error: str, rig: Rig) -> tuple[str, float]:
    """The unit in which it is shown, and the factor to that from SI."""
    if error in FACTORS:
        return "times the file's", 1.0
    units = {"delay": "ms added", "friction": "mN·m added", "spring": "mN·m/rad added"}
    if error == "backlash":
        return "degrees added", 180 / math.pi
    if error in units:
        return units[error], 1e3
    return (f"{rig.motor.unit} added", 1.0) if error == "dead_zone" else ("degrees", 180 / math.pi)


class Drawn(NamedTuple):
    seed: int
    uncertainty: str | None  # None for a realism of the user's own
    errors: Mapping[str, float]  # by the names of `Realism.drawn`

    def describe(self, rig: Rig) -> str:
        if "reach" in self.errors:
            ratios = Ratios(*(self.errors[name] for name in Ratios._fields))
            return f"A rig of the family, from seed {self.seed}: {ratios.describe()}."
        parts = []
        for name in errors_of(rig):
            size = self.errors[name] - rig.arm.spring * (name == "spring")
            if size != none(name):
                unit, factor = unit_of(name, rig)
                parts.append(f"{NAMES[name]} " + (f"×{size:.2f}" if name in FACTORS else f"{factor * size:.2g} {unit}"))
        kind = f"A {self.uncertainty} hardware trial" if self.uncertainty else "A run with faults"
        return f"{kind}, from seed {self.seed}" + (f": {', '.join(parts)}." if parts else ".")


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
        scores = score(conditions, states[..., None], self.volts[:steps, None], states[0, :, None])
        return Scores._make(each.item() for each in scores)

    @property
    def time(self) -> NDArray[np.float64]:
        return np.round(np.arange(len(self.states)) * self.rig.period, 9)

    @property
    def targets(self) -> NDArray[np.float64]:
        return targets_of(self.task, self.rig.period, len(self.states))

    @property
    def tracking_error(self) -> float:
        return float(np.sqrt(np.mean((self.states[:, 0] - self.targets) ** 2))) if self.complete else math.inf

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
