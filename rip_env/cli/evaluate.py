"""`rip-env evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import JsonOption, RigOption


def evaluate(
    controller: Annotated[Path, typer.Argument(metavar="CONTROLLER", help="A controller.json, or a run's folder.")],
    rig: RigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a saved controller, on its own rig or another."""
    import rip_env
    from neuro.console import command
    from rip_env.cli.tables import print_json, print_report

    with command():
        loaded = rip_env.Controller.load(controller / "controller.json" if controller.is_dir() else controller)
        report = rip_env.evaluate(loaded, rig)
        if as_json:
            print_json(report.to_dict())
        else:
            print_report(report)
