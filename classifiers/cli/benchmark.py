"""`neuro-classify benchmark`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from classifiers.cli import options
from neuro.support.experiments.options import JobsOption, OutOption, SchedulerOption
from neuro.support.tables.options import DecimalOption, EncodingOption, HeaderRowOption, SheetOption

if TYPE_CHECKING:
    from classifiers.benchmark.protocols import Protocol
    from classifiers.benchmark.sources import Sources
    from classifiers.table import Columns, Dataset, Reading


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
) -> None:
    """Compare our methods and the usual rivals on the same splits."""
    from classifiers.benchmark import report
    from classifiers.benchmark.analysis import Analysis, results_table
    from classifiers.benchmark.jobs import plan
    from classifiers.benchmark.sources import choose_sources, find_sources
    from classifiers.table import Columns, Reading
    from neuro.support.console import command, say
    from neuro.support.experiments.command import Findings, run_and_report
    from neuro.support.experiments.runner import Outcome

    with command():
        protocol = _protocol(paper, methods, runs, against)
        sources, notes = find_sources(data or []), []
        if paper or not sources:
            given, sources = sources, choose_sources(sources, protocol.datasets)
            if absent := [name for name in protocol.datasets if name not in sources]:
                notes.append(f"Left out, for want of their files: {', '.join(absent)}.")
                say(notes[0], "yellow")
            if others := [name for name, source in given.items() if source not in sources.values()]:
                say(f"Skipped, as the paper does not use them: {', '.join(others)}.")
        datasets = _load(
            sources,
            Columns(target, drop or (), categorical or (), numeric or (), skip_unlabelled),
            Reading(encoding, sheet, header_row, decimal, missing or (), not_missing or ()),
        )
        planned = plan(datasets, protocol, seed)

        def findings(outcome: Outcome) -> Findings:
            analysis = Analysis(results_table(planned, outcome), protocol)
            tables = {"results.csv": analysis.results, "tests.csv": analysis.tests}
            sections = report.sections(analysis, datasets, notes)
            return Findings(protocol.title, report.summary(analysis), sections, tables)

        run_and_report(planned, out, jobs, scheduler, findings)


def _protocol(paper: str | None, methods: list[str] | None, runs: int | None, against: str | None) -> "Protocol":
    from classifiers.benchmark.methods import find_methods
    from classifiers.benchmark.protocols import PAPERS, Protocol
    from neuro.errors import InputError

    protocol = PAPERS[paper] if paper else Protocol()
    names = find_methods(methods) if methods else protocol.methods
    reference = find_methods([against])[0] if against else protocol.against
    if against and reference not in names:
        raise InputError(f"--against is {against}, which is not being run; add it to --methods")
    protocol = dataclasses.replace(protocol, methods=names, against=reference if reference in names else None)
    return dataclasses.replace(protocol, runs=runs, fewer_runs={}, slow_runs={}) if runs else protocol


def _load(sources: "Sources", columns: "Columns", reading: "Reading") -> dict[str, "Dataset"]:
    """All of them before any work, so that one message lists every bad table."""
    from classifiers.benchmark.sources import load_source
    from neuro.errors import InputError
    from neuro.support.console import say

    datasets, problems = {}, []
    for name, source in sources.items():
        try:
            datasets[name] = data = load_source(source, columns, reading)
        except InputError as problem:
            problems.append(str(problem))
            if isinstance(source, str):  # without a network, the rest would fail alike
                break
            continue
        n_text = len(data.features.select_dtypes("category").columns)
        say(
            f"{name}: {len(data.labels):,} rows; {data.features.shape[1] - n_text} columns of numbers and {n_text} of "
            f"categories; {len(data.classes)} classes in {data.target!r:.60}."
        )
        for note in data.notes:
            say(f"{name}: {note}", "yellow")
    if problems:
        raise InputError("\n".join(problems))
    return datasets
