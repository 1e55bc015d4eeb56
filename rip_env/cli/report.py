"""`rip-env report`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options


def report(
    controller: options.ControllerArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The file to write.")] = Path("report.html"),
    rig: options.BaselineRigOption = None,
    uncertainty: options.BaselineUncertaintyOption = None,
    generation: options.GenerationOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write one HTML file with a controller's verdict, equations, margins and trials, beside the fair baseline."""
    from neuro.io.console import command, say, show
    from rip_env.cli.arguments import load_for_hardware
    from rip_env.playground.page import check_page
    from rip_env.report.page import write_report

    with command():
        check_page(out, overwrite)  # before a baseline is tuned
        verdict = write_report(load_for_hardware(controller, rig, generation, uncertainty), out, overwrite=overwrite)
        show(
            "Verdict: "
            + ("it passes, in simulation." if verdict.passes else f"NOT FIT FOR HARDWARE. {verdict.reasons}")
        )
    say(f"Wrote {out}")
