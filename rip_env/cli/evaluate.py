"""`rip-env evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rip_env.cli.options import ControllerArgument, GenerationOption, JsonOption, RigOption, UncertaintyOption

if TYPE_CHECKING:
    from rip_env.controllers import Actor
    from rip_env.evaluation.recorded import RunVerdict


def evaluate(
    controller: ControllerArgument,
    rig: RigOption = None,
    generation: GenerationOption = None,
    uncertainty: UncertaintyOption = None,
    log: Annotated[Path | None, typer.Option(metavar="LOG.csv", help="Judge this recorded run of it.")] = None,
    target: Annotated[float | None, typer.Option(metavar="RAD", help="With --log: the run's last set-point.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a controller, on its own rig or another, or judge a recorded run of it."""
    import rip_env
    from neuro.io.console import command, say, show
    from rip_env.cli.arguments import load_controller
    from rip_env.cli.tables import print_json, print_parts
    from rip_env.controllers.own import NotTraced, traced
    from rip_env.evaluation.torque import unchecked_torque

    with command():
        loaded = load_controller(controller, rig, generation, uncertainty)
        if log:
            verdict = _judged(log, loaded, rig, uncertainty, target or 0.0)
            if as_json:
                print_json(verdict.to_dict())
            else:
                for line in verdict.describe():
                    show(line)
            raise typer.Exit(0 if verdict.held else 1)
        if target is not None:
            raise rip_env.InputError("--target is the set-point of a recorded run, so it needs --log")
        report = rip_env.evaluate(loaded, rig, uncertainty=uncertainty)
        if as_json:
            return print_json(report.to_dict())
        print_parts(report.describe())
        try:
            loaded = traced(loaded, report.rig)
        except NotTraced as error:
            return say(f"It has no margins, and ran without a guard: {error}.", "yellow")
        if torque := unchecked_torque(loaded, report.rig, report.uncertainty):
            show(torque)


def _judged(path: Path, controller: "Actor", rig: str | None, uncertainty: str | None, target: float) -> "RunVerdict":
    from neuro.io.console import say
    from rip_env.controllers.own import traced
    from rip_env.controllers.traced import check_target
    from rip_env.desk.judging import verdict_on_log
    from rip_env.evaluation.trajectory import rig_for

    notes: list[str] = []
    own = rig_for(controller, rig)
    verdict = verdict_on_log(path, traced(controller, own), own, uncertainty, check_target(target), notes)
    for note in notes:
        say(note, "yellow")
    return verdict
