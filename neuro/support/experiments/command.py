"""The part of a command that runs jobs: its folder, its progress and its exit code."""

import signal
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from neuro.errors import InputError
from neuro.support.console import on_signal, print_table, say
from neuro.support.experiments.page import Section, write_page
from neuro.support.experiments.runner import Outcome, run_jobs
from neuro.support.experiments.store import Job, Store, holds_jobs
from neuro.support.files import locked_folder, write_csv

_FILES = ("results.csv", "tests.csv", "convergence.csv", "report.html")
_SECONDS_BETWEEN_LINES = 5


class Findings(NamedTuple):
    title: str
    summary: pd.DataFrame  # of text, to print
    sections: Sequence[Section]
    tables: Mapping[str, pd.DataFrame]  # by file name


def is_output(file: Path) -> bool:
    return file.name in _FILES and holds_jobs(file.parent)


def run_and_report(
    jobs: Sequence[Job], out: Path, processes: int | None, scheduler: str | None, analyse: Callable[[Outcome], Findings]
) -> None:
    """Exits with 1 if a job failed, after reporting on the rest, and with 130 on Ctrl-C or `kill`."""
    if not holds_jobs(out) and any((out / name).exists() for name in _FILES):
        raise InputError(f"{out} holds results or a report that did not come from a run here; choose another --out")
    due, announced = 0.0, 0

    def progress(outcome: Outcome) -> None:
        nonlocal due, announced
        for job, reason in list(outcome.failures.items())[announced:]:
            say(f"Failed: {job.title}: {reason}", "red")
        announced = len(outcome.failures)
        if time.monotonic() >= due:
            earlier = f", {outcome.reused:,} of them in an earlier run" if outcome.reused else ""
            say(f"{len(outcome.results):,} of {len(jobs):,} jobs done{earlier}.")
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    with locked_folder(out), on_signal(signal.SIGTERM, signal.default_int_handler):  # so that no worker is left
        try:
            outcome = run_jobs(jobs, Store(out), processes, scheduler, progress)
        except KeyboardInterrupt:
            say("Interrupted. The finished jobs are saved, and the same command does the rest.")
            raise SystemExit(130) from None
        for name in _FILES:  # they may be of other settings, and the jobs' own files can make them again
            (out / name).unlink(missing_ok=True)
        if outcome.results:
            _write(out, analyse(outcome), outcome)
    if outcome.failures:
        say(f"{len(outcome.failures):,} of {len(jobs):,} jobs failed. The same command tries them again.", "red")
        raise SystemExit(1)


def _write(out: Path, findings: Findings, outcome: Outcome) -> None:
    for name, table in findings.tables.items():
        write_csv(out / name, table)
    failed = pd.DataFrame({"reason": list(outcome.failures.values())}, [job.title for job in outcome.failures])
    warning = [Section("Failed jobs", "The figures below leave these out.", failed)] if outcome.failures else []
    write_page(out / "report.html", findings.title, [*warning, *findings.sections])
    print_table([findings.summary.index.name], list(findings.summary), findings.summary.itertuples(name=None))
    say(f"Wrote {out / 'report.html'}, with {', '.join(findings.tables)} beside it.")
