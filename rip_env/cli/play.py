"""`rip-env play`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options


def play(
    controllers: Annotated[list[str], typer.Argument(metavar="CONTROLLER...", help=options.CONTROLLER_HELP)],
    rig: options.RigOption = None,
    hardware: Annotated[
        bool, typer.Option("--hardware", help="Open with the rig's sensors, delay and end stops, and the guard.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The file to write.")] = Path("play.html"),
    overwrite: OverwriteOption = False,
) -> None:
    """Write one HTML file in which controllers run side by side in real time, and you can push them."""
    from neuro.io.console import command, say
    from rip_env.cli.arguments import load_several
    from rip_env.playground import page

    with command():
        page.check_page(out, overwrite)
        loaded, shared, _ = load_several(controllers, rig, None)
        page.play(loaded, shared, hardware=hardware).save(out, overwrite=overwrite)
    say(f"Wrote {out}. Open it in a browser.")
