"""`neuro-classify benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from classifiers.cli import options
from neuro.support.experiments.options import JobsOption, OutOption, SchedulerOption
from neuro.support.tables.options import DecimalOption, EncodingOption, HeaderRowOption, SheetOption


def benchmark(
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TABLE|FOLDER|NAME]...", help="If left out, iris, wine and wdbc, which work offline."),
    ] = None,
    methods: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="If left out, neat, bais, gap-elm and seven rivals.")
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", min=1, max=1000, help="Splits; 5 if left out.")] = None,
    paper: Annotated[
        options.Method | None, typer.Option(case_sensitive=False, help="Run that paper's experiment.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="METHOD", help="Test the others against this one, and not every pair.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Of the splits and the fits.")] = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = Path("benchmark"),
    target: options.TargetOption = None,
    drop: options.DropOption = None,
    categorical: options.CategoricalOption = None,
    numeric: options.NumericOption = None,
    skip_unlabelled: options.SkipUnlabelledOption = False,
    missing: options.MissingOption = None,
    not_missing: options.NotMissingOption = None,
    encoding: EncodingOption = "utf-8",
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    decimal: DecimalOption = None,
    dates: options.DatesOption = None,
) -> None:
    """Compare our methods and the usual rivals on the same splits."""
    from classifiers.benchmark import report
    from classifiers.benchmark.analysis import Analysis, results_table
    from classifiers.benchmark.jobs import plan
    from classifiers.benchmark.protocols import choose_protocol
    from classifiers.benchmark.sources import choose_sources, find_sources, load_sources
    from classifiers.cli.report import print_overview
    from classifiers.table import Columns, Reading
    from neuro.support.console import command, say
    from neuro.support.experiments.command import Findings, run_and_report
    from neuro.support.experiments.runner import Outcome

    with command():
        protocol = choose_protocol(paper, methods, runs, against)
        sources, notes = find_sources(data or []), []
        if paper or not sources:
            given, sources = sources, choose_sources(sources, protocol.datasets)
            if absent := [name for name in protocol.datasets if name not in sources]:
                notes.append(f"Left out, for want of their files: {', '.join(absent)}.")
                say(notes[0], "yellow")
            if others := [name for name, source in given.items() if source not in sources.values()]:
                say(f"Skipped, as the paper does not use them: {', '.join(others)}.")
        columns = Columns(target, drop or (), categorical or (), numeric or (), skip_unlabelled)
        reading = Reading(encoding, sheet, header_row, decimal, missing or (), not_missing or (), dates)
        datasets = load_sources(sources, columns, reading, print_overview)
        planned = plan(datasets, protocol, seed)

        def findings(outcome: Outcome) -> Findings:
            analysis = Analysis(results_table(planned, outcome), protocol)
            tables = {"results.csv": analysis.results, "tests.csv": analysis.tests}
            sections = report.sections(analysis, datasets, notes)
            return Findings(protocol.title, report.summary(analysis), sections, tables)

        run_and_report(planned, out, jobs, scheduler, findings)
