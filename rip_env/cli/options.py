"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

RigOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="A built-in rig, like qube-servo-2 or stepper-200hz, or a TOML file."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]
CONTROLLER_HELP = (
    "A controller.json, a run's folder, any-rig, lqr, energy-swing-up, or your own as mine.py:Mine. "
    "PATH@N is that run's champion at generation N."
)
ControllerArgument = Annotated[str, typer.Argument(metavar="CONTROLLER", help=CONTROLLER_HELP)]
GenerationOption = Annotated[
    int | None, typer.Option(metavar="N", help="Use the champion as it was at this generation.")
]
StartOption = Annotated[
    str | None,
    typer.Option(
        "--start",
        metavar="NAME|STATE",
        help='A scenario, or arm and pendulum angles (rad) and their rates (rad/s), like "0, pi, 0, 0".',
    ),
]
SeedOption = Annotated[int, typer.Option(metavar="N", min=0, help="Draws the random start.")]
PushOption = Annotated[
    float | None,
    typer.Option(metavar="RAD/S", help="Tap the pendulum, changing its rate by this much; 2 with --push-at alone."),
]
PushAtOption = Annotated[float | None, typer.Option(metavar="SECONDS", help="When to push; 3 if left out.")]
UntilOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="How much to show; if left out, a second past settling.")
]
CsvOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the trajectories as CSV.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Write it even if the controller fails its verdict.")]
PRESETS = "default|robust|any-rig|ideal|paper"
UNCERTAINTIES = "narrow|typical|wide|any"
UncertaintyOption = Annotated[
    str | None,
    typer.Option(
        metavar=UNCERTAINTIES,
        help="How roughly the rig is known in hardware trials; the controller's own if left out, or else narrow.",
    ),
]
SUBJECT = "RUN|RIG|any-rig|lqr|energy-swing-up"
SUBJECT_HELP = "A run, its controller.json, any-rig, a baseline or mine.py:Mine; or a rig, for the logger alone."
BaselineRigOption = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="The rig for any-rig, a baseline or your own controller.")
]
BaselineUncertaintyOption = Annotated[
    str | None, typer.Option(metavar=UNCERTAINTIES, help="What energy-swing-up is tuned for; typical if left out.")
]
TargetOption = Annotated[float | None, typer.Option(metavar="RAD", help="Where the arm should stand; 0 if left out.")]
TargetAtOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="When the target steps from 0 to --target; 0 if left out.")
]
HardwareOption = Annotated[
    bool, typer.Option("--hardware", help="Make the run as in a hardware trial, on a rig that --seed draws.")
]
BOARDS = "uno|nano|mega|pico|esp32|stm32|teensy|arduino"
PinsOption = Annotated[
    Path | None, typer.Option(metavar="pins.toml", help="The wiring; the folder's own, or a default, if left out.")
]
PortOption = Annotated[str | None, typer.Option("--port", metavar="PORT", help="A board's, like /dev/ttyACM0 or COM3.")]
DeviceOption = Annotated[
    str | None, typer.Option(metavar="qube-servo-2|qube-servo-3|MODULE:CLASS", help="Run the loop on this computer.")
]
CardOption = Annotated[
    str | None, typer.Option(metavar="ID", help="A QUBE's identifier, if it is not 0, as for one in QLabs.")
]
