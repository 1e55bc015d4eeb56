"""The part of a command that runs jobs: its folder, its progress, and what it takes to repeat it."""

import io
import platform
import shlex
import signal
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from neuro.errors import InputError
from neuro.experiments.page import Section, write_page
from neuro.experiments.runner import Outcome, run_jobs
from neuro.experiments.store import Job, Store, holds_jobs, saved_settings
from neuro.io.console import on_signal, print_table, say
from neuro.io.files import dump_csv, locked_folder
from neuro.io.outputs import check_output, derived

_LIBRARIES = ("numpy", "scipy", "pandas", "numba")


def command_line(program: str, context: Any) -> str:
    """From a Typer context, since `sys.argv` is another program's when the command is called from Python."""
    words = [program, context.info_name]
    for parameter in context.command.params:
        value = context.params[parameter.name]
        if context.get_parameter_source(parameter.name).name == "DEFAULT":
            continue
        option = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for item in value if isinstance(value, list | tuple) else [value]:
            words += option if item is True else [*option, str(item)]
    return shlex.join(words)


def record(command: str, *libraries: str) -> Section:
    versions = {name: version(name) for name in ("rip-neuro", *libraries, *_LIBRARIES)}
    versions |= {"Python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    return Section("Command and versions", table=pd.DataFrame(versions, ["version"]), code=command)


_SECONDS_BETWEEN_LINES = 5


class Experiment(NamedTuple):
    name: str
    setting: str  # one that its jobs have, and no other experiment's
    tables: tuple[str, ...]  # the files that it writes, besides the report

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.tables, "report.html")

    def wrote(self, file: Path) -> bool:
        return file.name in self.files and holds_jobs(file.parent)

    def check_folder(self, out: Path, inputs: Sequence[Path], overwrite: bool) -> None:
        """Refuse a folder in which a run would replace what is not its own earlier output."""
        for name in self.files:
            if (out / name).exists():
                check_output(out / name, overwrite, *inputs)
        if any((out / name).exists() for name in self.files) and not (holds_jobs(out) or overwrite):
            raise InputError(f"{out} holds results or a report that did not come from a run here; choose another --out")
        if any(saved_settings(out)) and not any(self.setting in settings for settings in saved_settings(out)):
            raise InputError(f"{out} holds the results of another command than {self.name}; choose another --out")


class Findings(NamedTuple):
    title: str
    summary: pd.DataFrame  # of text, to print
    sections: Sequence[Section]
    tables: Mapping[str, pd.DataFrame | Iterable[pd.DataFrame]]  # by file name; a long one comes in parts


def run_and_report(
    experiment: Experiment,
    jobs: Sequence[Job],
    out: Path,
    processes: int | None,
    scheduler: str | None,
    analyse: Callable[[Outcome], Findings],
    overwrite: bool,
) -> None:
    """Exits with 1 if a job failed, after reporting on the rest, and with 130 on Ctrl-C or `kill`."""
    experiment.check_folder(out, (), overwrite)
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
        experiment.check_folder(out, (), overwrite)  # one may have been edited meanwhile
        for name in experiment.files:  # they may be of other settings, and the jobs' own files can make them again
            (out / name).unlink(missing_ok=True)
        if outcome.results:
            _write(out, analyse(outcome), outcome)
    if outcome.failures:
        say(f"{len(outcome.failures):,} of {len(jobs):,} jobs failed. The same command tries them again.", "red")
        raise SystemExit(1)


def _write(out: Path, findings: Findings, outcome: Outcome) -> None:
    for name, table in findings.tables.items():
        _write_parts(out / name, [table] if isinstance(table, pd.DataFrame) else table)
    failed = pd.DataFrame({"reason": list(outcome.failures.values())}, [job.title for job in outcome.failures])
    text = "The figures below leave these out."
    warning = [Section("Failed jobs", text, failed, prose=["reason"])] if outcome.failures else []
    write_page(out / "report.html", findings.title, [*warning, *findings.sections])
    print_table([findings.summary.index.name], list(findings.summary), findings.summary.itertuples(name=None))
    say(f"Wrote {out / 'report.html'}, with {', '.join(findings.tables)} beside it.")


def _write_parts(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    with derived(path, overwrite=False) as file:
        for number, part in enumerate(parts):
            header, whole = io.BytesIO(), io.BytesIO()
            dump_csv(header, part[:0])
            dump_csv(whole, part)
            file.write(whole.getbuffer()[header.tell() if number else 0 :])
