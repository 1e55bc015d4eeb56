"""`neuro-classify benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from classifiers.cli import options
from neuro.io.options import (
    DecimalOption,
    EncodingOption,
    HeaderRowOption,
    JobsOption,
    OutOption,
    OverwriteOption,
    SchedulerOption,
    SheetOption,
)


def benchmark(
    context: typer.Context,
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TABLE|FOLDER|NAME]...", help="If left out, iris, wine and wdbc, which work offline."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Names or MODULE:CLASS; if left out, our three and seven rivals."),
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", min=1, max=1000, help="Splits; 5 if left out.")] = None,
    paper: Annotated[
        options.MethodName | None, typer.Option(case_sensitive=False, help="Run that paper's experiment.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="METHOD", help="Test the others against this one, and not every pair.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Of the splits and the fits.")] = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    out: OutOption = Path("benchmark"),
    target: options.TargetOption = None,
    metric: options.MetricOption = options.MetricName.ACCURACY,
    group: options.GroupOption = None,
    order: options.OrderOption = None,
    test: options.TestOption = None,
    balance: options.BalanceOption = False,
    drop: options.DropOption = None,
    categorical: options.CategoricalOption = None,
    numeric: options.NumericOption = None,
    skip_unlabelled: options.SkipUnlabelledOption = False,
    missing: options.MissingOption = None,
    not_missing: options.NotMissingOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    decimal: DecimalOption = None,
    dates: options.DatesOption = None,
    latest_year: options.LatestYearOption = None,
    times: options.TimesOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Compare our methods and the usual rivals on the same splits."""
    from classifiers.benchmark import report
    from classifiers.benchmark.analysis import Standings, prediction_tables, pseudo_values, results_table
    from classifiers.benchmark.jobs import plan
    from classifiers.benchmark.protocols import choose_protocol
    from classifiers.benchmark.report import split_notes
    from classifiers.benchmark.sources import BENCHMARK, check_out, choose_sources, find_sources, load_sources
    from classifiers.cli.report import print_overview
    from classifiers.table import Columns, Reading
    from classifiers.table.metrics import METRICS
    from neuro.experiments.command import Findings, command_line, record, run_and_report
    from neuro.experiments.runner import Outcome
    from neuro.io.console import command, say

    with command():
        options.check_one_split(paper=paper, group=group, order=order, test=test)
        protocol = choose_protocol(paper, methods, runs, against, METRICS[metric], balance)
        sources, notes = find_sources(data or []), []
        check_out(out, sources, test, overwrite)
        if paper or not sources:
            given, sources = sources, choose_sources(sources, protocol.datasets)
            if absent := [name for name in protocol.datasets if name not in sources]:
                notes.append(f"Left out, for want of their files: {', '.join(absent)}.")
            if others := [name for name, source in given.items() if source not in sources.values()]:
                say(f"Skipped, as the paper does not use them: {', '.join(others)}.")
        if protocol.unsuited:
            notes.append(f"Left out, for want of probabilities: {', '.join(protocol.unsuited)}.")
        columns = Columns(target, drop or (), categorical or (), numeric or (), skip_unlabelled, group, order)
        reading = Reading(
            encoding, sheet, header_row, decimal, missing or (), not_missing or (), dates, latest_year, times
        )
        datasets = load_sources(sources, columns, reading, print_overview, test)
        planned = plan(datasets, protocol, seed)
        notes += split_notes(datasets, protocol, seed)
        for note in notes:
            say(note, "yellow")

        def findings(outcome: Outcome) -> Findings:
            blocks = pseudo_values(planned, outcome, next(iter(datasets.values())), protocol.metric) if test else None
            analysis = Standings(results_table(planned, outcome), protocol, blocks)
            tables = analysis.results, analysis.tests, prediction_tables(planned, outcome, datasets)
            summary, sections = report.findings(analysis, datasets, notes)
            sections.append(record(command_line("neuro-classify", context), "scikit-learn"))
            return Findings(protocol.title, summary, sections, dict(zip(BENCHMARK.tables, tables, strict=True)))

        run_and_report(BENCHMARK, planned, out, jobs, scheduler, findings, overwrite)
