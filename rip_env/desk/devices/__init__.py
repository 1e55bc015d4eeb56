"""A rig that is driven from this computer, by the firmware's own loop in Python."""

from collections.abc import Sequence
from typing import Protocol


class Device(Protocol):
    """One that also has `paced = True` keeps the period itself: its `read` waits for the next sample."""

    def read(self) -> Sequence[float]:
        """The arm's and the pendulum's angles in rad, from any zero."""

    def write(self, command: float) -> None:
        """In the drive's unit."""

    def close(self) -> None:
        """Stop the drive, and disable it."""


class DeviceFault(Exception):
    """Why a run cannot go on."""
