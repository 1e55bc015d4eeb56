"""`rip-env firmware`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import ForceOption


def firmware(
    subject: Annotated[
        str, typer.Argument(metavar="RUN|RIG", help="A run or its controller.json; or a rig, for the logger alone.")
    ],
    board: Annotated[str, typer.Option(metavar="uno|mega", help="The Arduino that it is for.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The project to write.")],
    config: Annotated[
        Path | None, typer.Option(metavar="pins.toml", help="The wiring; the folder's own, or a default, if left out.")
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write firmware that opens in the Arduino IDE and builds in PlatformIO."""
    import rip_env
    from neuro.support.console import command, print_table, say
    from rip_env.cli.arguments import load_evolved
    from rip_env.cli.tables import print_export_verdict
    from rip_env.firmware.project import PINS_FILE, write_project
    from rip_env.physics.rig import built_in_rigs

    with command():
        path = Path(subject)
        named = subject.lower() in built_in_rigs()
        if named and (path / "controller.json").is_file():
            raise rip_env.InputError(
                f"{subject} is both a built-in rig and a run's folder; give {path / 'controller.json'} for the run, "
                "or rename the folder"
            )
        is_rig = named or path.suffix.lower() == ".toml" or not (path.exists() or path.suffix or "@" in subject)
        loaded = rip_env.load_rig(subject) if is_rig else load_evolved(subject)
        project = write_project(loaded, board, out, config, force)
        print_table(("pin", "goes to"), (), project.wiring)
        if project.verdict:
            print_export_verdict(project.verdict)
        for note in project.notes:
            say(note, "yellow")
        if full_scale := project.pins.motor.full_scale:
            unit = (loaded.rig if isinstance(loaded, rip_env.Controller) else loaded).motor.unit
            say(f"The largest duty is taken to give {full_scale:g} {unit}, which is full_scale in {out / PINS_FILE}.")
    say(f"Wrote the {'logger' if is_rig else 'controller'} to {out}. Upload it, and then run rip-env record.")
