"""`rip-env export`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption
from rip_env.cli import options

_SPARE = 0.75  # the share of a period that a step may take, since the sensors and the drive need the rest


def export(
    controller: Annotated[
        str, typer.Argument(metavar="CONTROLLER|RIG", help=f"{options.CONTROLLER_HELP} For a .xml, a rig.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .h, a .py, a .m or a .xml.")] = Path("controller.h"),
    rig: options.BaselineRigOption = None,
    uncertainty: options.BaselineUncertaintyOption = None,
    generation: options.GenerationOption = None,
    force: options.ForceOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a controller and its guard for C, Python, MicroPython, MATLAB or Octave; or a rig as a MuJoCo model."""
    from neuro.errors import InputError
    from neuro.io.console import command, say, show
    from neuro.io.outputs import check_output
    from rip_env.cli.arguments import load_for_hardware, names_rig
    from rip_env.cli.tables import print_export_verdict
    from rip_env.controllers.neural import names_any_rig
    from rip_env.export import writing
    from rip_env.export.program import HEADER, Footprint

    with command():
        if out.suffix.lower() == ".xml":
            if uncertainty or generation is not None:
                raise InputError("a MuJoCo model has no controller; leave out --uncertainty and --generation")
            return _export_rig(controller, rig, out, overwrite)
        if names_rig(controller):
            raise InputError(f"{controller} is a rig; give a controller, or --out rig.xml for a MuJoCo model")
        language = writing.language_for(out)
        check_output(out, overwrite)  # before a baseline is tuned
        if names_any_rig(controller) and not rig:
            raise InputError("any-rig needs its drive's limit, its sensors and its end stops; name a rig with --rig")
        loaded = load_for_hardware(controller, rig, generation, uncertainty)
        print_export_verdict(writing.export(loaded, out, language, force, overwrite))
        if language is HEADER:
            footprint, period = Footprint.of(loaded), loaded.rig.period
            show(footprint.describe())
            if footprint.seconds > _SPARE * period:
                say(f"An AVR cannot keep its period of {1000 * period:g} ms. Use a faster board.", "yellow")
    say(f"Wrote {out}, for rig {loaded.rig.name}.")


def _export_rig(subject: str, rig: str | None, out: Path, overwrite: bool) -> None:
    """A controller stands for the rig that it was made for."""
    from neuro.io.console import say, show
    from rip_env.cli.arguments import load_rig_of
    from rip_env.export.mujoco import describe, write_model

    loaded = load_rig_of(subject, rig)
    write_model(loaded, out, overwrite)
    for line in describe(loaded):
        show(line)
    say(f"Wrote {out}, a MuJoCo model of rig {loaded.name}.")
