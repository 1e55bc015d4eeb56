"""The verdict on a recorded run, by the rules of a hardware trial."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from neuro.symbolic import clip, wrap
from rip_env.evaluation.trials import Trials
from rip_env.physics.dynamics import State
from rip_env.physics.rig import Rig
from rip_env.simulation.task import TASK, error, from_target

Array = NDArray[np.float64]
_UP, _UP_SECONDS = 0.25, 0.5  # the pendulum is up once it stays within so many rad for so long
_SMOOTHING = 0.015  # s, of the rates
_AT_STOP = 0.98  # of the way to one; a real arm cannot pass it


class Expectation(NamedTuple):
    """What is known of the rig and the controller."""

    limit: float
    unit: str = ""
    dead_zone: float = 0.0
    stop: float = math.inf  # rad
    rms: float = math.nan  # the command while holding, in the trials

    @classmethod
    def of(cls, rig: Rig, trials: Trials) -> Self:
        table, rms = rig.hardware, math.nan if rig.is_unknown else trials.rms_volts
        return cls(rig.command_limit, rig.motor.unit, table.dead_zone, table.arm_limit or math.inf, rms)


class RunVerdict(NamedTuple):
    up_at: float | None  # s
    rms: float  # the command over the last 2 s
    peak_arm: float
    cost: float  # the task's, on rates that are estimated
    reasons: tuple[str, ...]  # why it was not held
    expected: Expectation

    @classmethod
    def of(cls, time: Array, angles: Array, commands: Array, expected: Expectation, target: float = 0.0) -> Self:
        """`angles` is (2, samples), and there is a command for each sample. `target` is the last one."""
        arm, pendulum = angles[0], np.abs(wrap(angles[1]))
        last = time >= time[-1] - TASK.hold
        peak, lean, offset = np.abs(arm).max(), pendulum[last].max(), np.abs(arm[last] - target).max()
        drive = _rms(commands[last] - clip(commands[last], expected.dead_zone))
        is_up = lean < TASK.held_pendulum_band
        failings = {
            f"it lasted under {TASK.hold:g} s": np.ptp(time) < TASK.hold - 1e-6,
            "the arm reached an end stop": peak >= _AT_STOP * expected.stop,
            f"the pendulum was up to {lean:.2f} rad from upright at the end": not is_up,
            f"the arm was up to {offset:.2f} rad from its target of {target:g} at the end": is_up
            and offset >= TASK.held_arm_band,
            "it shook": is_up and drive >= TASK.held_action * expected.limit,
        }
        reasons = tuple(reason for reason, is_so in failings.items() if is_so)
        return cls(
            _up_at(time, pendulum), _rms(commands[last]), float(peak), _cost(time, angles, target), reasons, expected
        )

    @property
    def held(self) -> bool:
        return not self.reasons

    def describe(self) -> list[str]:
        expected, unit = self.expected, f" {self.expected.unit}".rstrip()
        up = "The pendulum was never up" if self.up_at is None else f"The pendulum was up after {self.up_at:.1f} s"
        stops = f", with the end stops at {expected.stop:g}" if expected.stop < math.inf else ""
        predicted = f", where the trials predict {expected.rms:.2f}{unit}" if expected.rms >= 0 else ""
        return [
            f"{up}. The arm's peak was {self.peak_arm:.2f} rad{stops}.",
            f"Over the last {TASK.hold:g} s the command was {self.rms:.2f}{unit} RMS{predicted}.",
            "This run: held." if self.held else f"This run: NOT HELD, since {' and '.join(self.reasons)}.",
        ]

    def to_dict(self) -> dict[str, object]:
        figures = {"held": self.held, "up_at": self.up_at, "peak_arm": self.peak_arm, "rms_volts": self.rms}
        return figures | {"predicted_rms_volts": self.expected.rms, "reasons": self.reasons}


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _cost(time: Array, angles: Array, target: float) -> float:
    if len(time) < 2:
        return math.inf
    rates = gaussian_filter1d(np.gradient(angles, time, axis=1), _SMOOTHING / np.median(np.diff(time)))
    return float(np.ptp(time) * error(from_target(target, State.of(*angles, *rates))).mean())


def _up_at(time: Array, pendulum: Array) -> float | None:
    edges = np.flatnonzero(np.diff(np.r_[0, pendulum < _UP, 0])).reshape(-1, 2)
    return next((float(time[first]) for first, end in edges if time[end - 1] - time[first] >= _UP_SECONDS), None)
