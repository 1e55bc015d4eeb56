"""`rip-env firmware`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import basics, options


def firmware(
    subject: Annotated[str, typer.Argument(metavar=options.SUBJECT, help=options.SUBJECT_HELP)],
    board: Annotated[str, typer.Option(metavar=options.BOARDS, help="arduino is any other with the Arduino API.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The project to write.")],
    config: options.PinsOption = None,
    limit: basics.LimitOption = None,
    drive: basics.DriveOption = None,
    arm_limit: basics.ArmLimitOption = None,
    counts: basics.CountsOption = None,
    pendulum_counts: basics.PendulumCountsOption = None,
    steps: basics.StepsOption = None,
    max_speed: basics.MaxSpeedOption = None,
    rig: options.BaselineRigOption = None,
    uncertainty: options.BaselineUncertaintyOption = None,
    force: options.ForceOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Write firmware that opens in the Arduino IDE and builds in PlatformIO."""
    from neuro.io.console import command, say
    from rip_env.cli.arguments import load_subject
    from rip_env.cli.tables import print_export_verdict
    from rip_env.desk.firmware.project import write_project
    from rip_env.desk.showing import print_wiring

    with command():
        known = basics.Basics(limit, drive, arm_limit, counts, pendulum_counts, steps, max_speed)
        loaded = load_subject(subject, rig, uncertainty, known, "arm_limit", "counts")
        project = write_project(loaded, board, out, config, force, overwrite)
        print_wiring(project)
        if project.verdict:
            print_export_verdict(project.verdict)
        for warning in project.warnings:
            say(warning, "yellow")
    kind = "controller" if project.verdict else "logger"
    say(f"Wrote the {kind} for rig {project.rig.name} to {out}. Upload it, and then run rip-env record.")
