"""What a user may require of a controller, beyond holding its trials."""

from pydantic.dataclasses import dataclass

from neuro.io.config import CHECKED, Positive
from rip_env.physics.rig import Rig
from rip_env.simulation.task import TASK

MET_IN = 0.95  # the share of the held trials in which the arm and the settling must meet theirs
_LEAST_ARM = 0.45  # rad; a trial starts up to two thirds as far from the centre
_MOST_ARM = 12.6  # two turns, for a rig with no end stops


@dataclass(frozen=True, config=CHECKED)
class Requirements:
    max_command: Positive | None = None  # in the drive's unit
    max_arm: Positive | None = None  # rad from the centre
    settle: Positive | None = None  # s until it stays within the bands of "held"

    def check(self, rig: Rig) -> None:
        """Raise a ValueError for one that cannot be met, or that looks like another unit."""
        unit, stop, longest = rig.motor.unit, rig.hardware.arm_limit or _MOST_ARM, TASK.seconds - TASK.hold
        if self.max_command and not rig.hardware.dead_zone < self.max_command <= rig.command_limit:
            raise ValueError(
                f"max_command is {self.max_command:g}; give {unit} above the dead zone of "
                f"{rig.hardware.dead_zone:g}, and up to the drive's limit of {rig.command_limit:g}"
            )
        if self.max_arm and not _LEAST_ARM <= self.max_arm <= stop:
            raise ValueError(f"max_arm is {self.max_arm:g}; give rad, from {_LEAST_ARM:g} to {stop:g}")
        if self.settle and self.settle > longest:
            raise ValueError(f"settle is {self.settle:g}; give seconds, up to the {longest:g} that any trial has")
