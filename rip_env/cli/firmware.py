"""`rip-env firmware`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options


def firmware(
    subject: Annotated[str, typer.Argument(metavar=options.SUBJECT, help=options.SUBJECT_HELP)],
    board: Annotated[
        str,
        typer.Option(
            metavar="uno|nano|mega|pico|esp32|stm32|teensy|arduino", help="arduino is any other with the Arduino API."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The project to write.")],
    config: Annotated[
        Path | None, typer.Option(metavar="pins.toml", help="The wiring; the folder's own, or a default, if left out.")
    ] = None,
    rig: options.BaselineRigOption = None,
    uncertainty: options.BaselineUncertaintyOption = None,
    force: options.ForceOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Write firmware that opens in the Arduino IDE and builds in PlatformIO."""
    from neuro.io.console import command, print_table, say, show
    from rip_env.cli.arguments import load_subject
    from rip_env.cli.tables import print_export_verdict
    from rip_env.desk.firmware.project import write_project

    with command():
        project = write_project(load_subject(subject, rig, uncertainty), board, out, config, force, overwrite)
        print_table(("pin", "goes to"), (), project.wiring)
        for caution in project.cautions:
            show(caution)
        if project.verdict:
            print_export_verdict(project.verdict)
        for warning in project.warnings:
            say(warning, "yellow")
    kind = "controller" if project.verdict else "logger"
    say(f"Wrote the {kind} for rig {project.rig.name} to {out}. Upload it, and then run rip-env record.")
