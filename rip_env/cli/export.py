"""`rip-env export`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import ForceOption, GenerationOption

_SUFFIXES = (".h", ".hpp", ".hh", ".py")
_SPARE = 0.75  # the share of a period that a step may take, since the sensors and the drive need the rest


def export(
    controller: Annotated[str, typer.Argument(metavar="CONTROLLER", help="A controller.json, or a run's folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE.h|FILE.py", help="The file to write.")] = Path("controller.h"),
    generation: GenerationOption = None,
    force: ForceOption = False,
) -> None:
    """Write a controller and its guard as one C header, or as one file for Python and MicroPython."""
    from neuro.errors import InputError
    from neuro.support.console import command, say, show
    from rip_env.cli.arguments import load_evolved
    from rip_env.cli.tables import print_export_verdict
    from rip_env.export import header
    from rip_env.export.footprint import Footprint
    from rip_env.export.program import PYTHON, C

    with command():
        if out.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{out}: end the name after --out in .h or .py")
        header.check_generated(out)
        loaded, language = load_evolved(controller, generation), PYTHON if out.suffix.lower() == ".py" else C
        print_export_verdict(loaded, header.export(loaded, out, language, force))
        if language is C:
            footprint, period = Footprint.of(loaded), loaded.rig.period
            show(footprint.describe())
            if footprint.seconds > _SPARE * period:
                say(f"An AVR cannot keep its period of {1000 * period:g} ms. Use a faster board.", "yellow")
    say(f"Wrote {out}.")
