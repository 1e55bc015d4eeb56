"""`rip-env export`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import GenerationOption

_SUFFIXES = (".h", ".hpp", ".hh")


def export(
    controller: Annotated[str, typer.Argument(metavar="CONTROLLER", help="A controller.json, or a run's folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE.h", help="The header to write.")] = Path("controller.h"),
    generation: GenerationOption = None,
) -> None:
    """Write a controller as one C header, for firmware."""
    import rip_env
    from neuro.support.console import command, say, show
    from rip_env.cli.arguments import load_controller
    from rip_env.cli.tables import failure_advice
    from rip_env.evaluation.verdict import NEEDED, blame, own_uncertainty

    with command():
        if out.suffix.lower() not in _SUFFIXES:
            raise rip_env.InputError(f"{out}: end the name after --out in .h")
        loaded = load_controller(controller, None, generation)
        if not isinstance(loaded, rip_env.Controller):
            raise rip_env.InputError(f"{controller} is a baseline; only an evolved controller can be exported")
        trials, uncertainty = rip_env.export_c(loaded, out), own_uncertainty(loaded)
        show(trials.describe(loaded.rig, uncertainty))
        say(f"Wrote {out}.")
        if not loaded.rate_filter:
            say("It was evolved on exact rates, and the header has to estimate them from the angles.", "yellow")
        if trials.held < NEEDED[uncertainty]:
            advice = (
                failure_advice(blame(loaded)) if loaded.uncertainty else "Evolve one for hardware with --preset robust."
            )
            say(f"It is likely to fail on a real rig. {advice}", "yellow")
