"""`rip-env study`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import JobsOption, OutOption, OverwriteOption, SchedulerOption
from rip_env.cli.options import PRESETS, RigOption

_VARIANT_HELP = (
    "A preset, or a change to --preset: a TOML file of settings, no-dbm, or dbm-F like dbm-0.3. "
    "Each is tested against the first. If left out, the preset and no-dbm."
)


def study(
    context: typer.Context,
    variants: Annotated[list[str] | None, typer.Argument(metavar="[VARIANT]...", help=_VARIANT_HELP)] = None,
    rig: RigOption = None,
    preset: Annotated[str | None, typer.Option(metavar=PRESETS, help="What variants change.")] = None,
    runs: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Of each variant.")] = 10,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The first run's; the others count up.")] = 0,
    generations: Annotated[int | None, typer.Option(metavar="N", help="Run exactly this many.")] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="The paper's experiment: its preset, without DBM and at five means of F.")
    ] = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = Path("study"),
    overwrite: OverwriteOption = False,
) -> None:
    """Compare ways of evolving a controller, over many seeds."""
    from neuro.errors import InputError
    from neuro.experiments.command import command_line, run_and_report
    from neuro.io.console import command
    from rip_env.study.jobs import DBM_SWEEP, STUDY, find_variants, plan, tables
    from rip_env.study.report import findings

    with command():
        if paper and (variants or preset):
            raise InputError("--paper sets the variants and the preset; leave them out, or use --preset paper")
        names = DBM_SWEEP if paper else variants or (preset or "default", "no-dbm")
        requests = find_variants(names, rig, "paper" if paper else preset, generations)
        planned, name = plan(requests, range(seed, seed + runs)), next(iter(requests.values())).rig.name
        line = command_line("rip-env", context)
        run_and_report(
            STUDY, planned, out, jobs, scheduler, lambda done: findings(*tables(planned, done), name, line), overwrite
        )
