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
    from neuro.errors import InputError
    from neuro.io.console import command, say, show
    from neuro.io.outputs import check_output
    from rip_env.cli.arguments import load_for_hardware
    from rip_env.report.page import write_report

    with command():
        if out.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{out}: end the name after --out in .html")
        check_output(out, overwrite)
        verdict = write_report(load_for_hardware(controller, rig, generation, uncertainty), out, overwrite)
        show(
            "Verdict: "
            + ("it passes, in simulation." if verdict.passes else f"NOT FIT FOR HARDWARE. {verdict.reasons}")
        )
    say(f"Wrote {out}")
