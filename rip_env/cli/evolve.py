"""`rip-env evolve`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import PRESETS, UNCERTAINTIES, RigOption


def evolve(
    rig: RigOption = None,
    preset: Annotated[
        str | None,
        typer.Option(
            metavar=PRESETS,
            help="robust is larger than default, any-rig is for every rig, and ideal has no faults.",
        ),
    ] = None,
    uncertainty: Annotated[
        str | None,
        typer.Option(
            metavar=UNCERTAINTIES, help="How roughly the rig is known; if left out, as its file says, or wide."
        ),
    ] = None,
    max_command: Annotated[
        float | None, typer.Option(metavar="X", help="The command never exceeds this, in the drive's unit.")
    ] = None,
    max_arm: Annotated[
        float | None, typer.Option(metavar="RAD", help="How far the arm may go from the centre.")
    ] = None,
    settle: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How soon the pendulum must be up and held.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed gives the same controller; 0 if left out.")
    ] = None,
    generations: Annotated[int | None, typer.Option(metavar="N", help="Run exactly this many.")] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="One for each core if left out.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Settings that replace the preset's.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, or else the last of run, run-2, ...")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run in --out.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="If left out, the first free of run, run-2, ...")
    ] = None,
) -> None:
    """Evolve a controller that swings the pendulum up and holds it."""
    import rip_env
    from neuro.io.console import command
    from rip_env.cli.progress import training_progress
    from rip_env.cli.tables import print_summary
    from rip_env.runs.folder import default_folder

    with command():
        if overwrite and not out:
            raise rip_env.InputError("--overwrite needs --out, to name the run that it replaces")
        folder = out or default_folder(latest=resume)
        with training_progress(folder) as progress:
            result = rip_env.evolve_controller(
                rig,
                seed,
                preset=preset,
                uncertainty=uncertainty,
                max_command=max_command,
                max_arm=max_arm,
                settle=settle,
                generations=generations,
                config=config,
                threads=threads,
                out=folder,
                resume=resume,
                overwrite=overwrite,
                callback=progress,
            )
        print_summary(result, folder)
    if not (result.holds if result.controller.uncertainty else result.report.solved):
        raise typer.Exit(1)
