"""The flags that say what must be known of a rig that has no file."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

if TYPE_CHECKING:
    from rip_env.physics.rig import Rig

LimitOption = Annotated[
    float | None, typer.Option(metavar="X", help="With no rig file: the drive's full scale, in V, A or rad/s².")
]
DriveOption = Annotated[str | None, typer.Option(metavar="voltage|current|stepper", help="voltage if left out.")]
ArmLimitOption = Annotated[
    str | None, typer.Option(metavar="RAD|none", help="From the centre to an end stop; none for a slip ring.")
]
CountsOption = Annotated[float | None, typer.Option(metavar="N", help="The sensors' counts in a turn.")]
PendulumCountsOption = Annotated[float | None, typer.Option(metavar="N", help="The pendulum's, where they differ.")]
StepsOption = Annotated[float | None, typer.Option(metavar="N", help="A stepper's steps in a turn of the arm.")]
MaxSpeedOption = Annotated[float | None, typer.Option(metavar="RAD/S", help="A stepper's top speed.")]


class Basics(NamedTuple):
    limit: float | None = None
    drive: str | None = None
    arm_limit: str | None = None
    counts: float | None = None
    pendulum_counts: float | None = None
    steps: float | None = None
    max_speed: float | None = None

    @property
    def flags(self) -> list[str]:
        """Those that were given."""
        return [_flag(name) for name, value in self._asdict().items() if value is not None]

    def rig(self, *needed: str) -> "Rig":
        from neuro.errors import InputError
        from rip_env.physics.unknown import unknown_rig

        missing = [_flag(name) for name in ("limit", *needed) if getattr(self, name) is None]
        if missing or self.limit is None:
            raise InputError(f"with no rig file, give {' and '.join(missing)}; or else name a rig with --rig")
        try:
            stop = None if (text := (self.arm_limit or "none").strip().lower()) == "none" else float(text)
        except ValueError:
            raise InputError(f"--arm-limit is {self.arm_limit!r:.60}; give rad, like 2.4, or none") from None
        return unknown_rig(self.limit, self.drive, stop, *self[3:])


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
