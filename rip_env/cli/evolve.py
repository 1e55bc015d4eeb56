"""`rip-env evolve`."""

from pathlib import Path
from typing import Annotated

import typer

from rip_env.cli.options import UNCERTAINTIES, RigOption


def evolve(
    rig: RigOption = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="default|paper|robust", help="paper follows the NEAT-DBM paper; robust is for hardware."),
    ] = None,
    uncertainty: Annotated[
        str | None,
        typer.Option(metavar=UNCERTAINTIES, help="For robust: how roughly the rig is known; typical if left out."),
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
    from neuro.support.console import command, exit_on_interrupt, say, show
    from rip_env.cli.progress import TrainingProgress
    from rip_env.cli.tables import failure_advice, print_report
    from rip_env.evaluation.verdict import NEEDED
    from rip_env.training.folder import default_folder

    with command():
        if overwrite and not out:
            raise rip_env.InputError("--overwrite needs --out, to name the run that it replaces")
        folder = out or default_folder(latest=resume)
        with TrainingProgress() as progress, exit_on_interrupt(lambda: progress.interrupted(folder)):
            result = rip_env.evolve_controller(
                rig,
                seed,
                preset=preset,
                uncertainty=uncertainty,
                generations=generations,
                config=config,
                threads=threads,
                out=folder,
                resume=resume,
                overwrite=overwrite,
                callback=progress.update,
            )
        print_report(result.report)
        if result.held_without_memory is not None:
            show(f"With the network's memory cut: {result.held_without_memory:.1%} held")
    say(f"Wrote {folder / 'controller.json'}, with its history and plots beside it.")
    if not result.holds:
        held, needed = result.report.hardware.held, NEEDED[result.report.uncertainty]
        verdict = f"Not fit for hardware: it holds {held:.1%} of its trials, and {needed:.0%} is needed."
        say(f"{verdict} {failure_advice(result.blame)}", "red")
        raise typer.Exit(1)
    unsolved = [name for name, run in result.report.runs.items() if not run.solved]
    if unsolved:
        say(
            f"Not solved: {', '.join(unsolved)}, after {len(result.history)} generations. "
            "Try --resume with more --generations, or another --seed.",
            "red",
        )
        raise typer.Exit(1)
    if not result.report.quiet:
        say("Solved, but not quiet: this controller chatters, which wears a motor. Try another --seed.", "yellow")
