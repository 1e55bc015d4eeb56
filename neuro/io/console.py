"""What commands and long functions share: results, messages, progress bars and exit codes."""

import functools
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from neuro.compiled.jit import on_first_compilation
from neuro.errors import InputError, InputWarning, Refusal
from neuro.io.notebook import Table
from neuro.io.text import printable


class _Outlasting(Console):
    def on_broken_pipe(self) -> None:
        """After `| head`, the work goes on unseen and is saved."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


# No markup, so that users' names and paths stay text.
results = _Outlasting(markup=False, highlight=False, emoji=False)
messages = _Outlasting(stderr=True, markup=False, highlight=False, emoji=False)


def show(text: str) -> None:
    results.print(printable(text), soft_wrap=True)


def say(text: str, style: str | None = None) -> None:
    messages.print(printable(text), style=style, soft_wrap=True)


def ask(question: str) -> str:
    say(question, "bold")
    if not (answer := sys.stdin.readline()):
        raise InputError("that needs an answer, and the input has ended; run this in a terminal")
    return answer.strip()


def print_table(labels: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(labels, figures, list(map(list, rows))).for_terminal()
    results.print(table, crop=False)


@contextmanager
def command() -> Iterator[None]:
    """Announce compilation, print each warning once, and turn bad input into a message and exit code 2."""
    os.environ["MPLBACKEND"] = "agg"  # commands save pictures and open no window
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot print is no crash
    notice = "Compiling for this processor. It takes some seconds, and only the first time."
    try:
        with on_first_compilation(lambda: say(notice)), warnings.catch_warnings():
            once = functools.cache(say)
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = lambda message, *_, **__: once(f"warning: {message}", "yellow")
            yield
    except BrokenPipeError:
        raise  # as after `| head`; Typer ends quietly
    except (InputError, OSError) as error:
        say(f"error: {error}", "red")
        raise SystemExit(1 if isinstance(error, Refusal) else 2) from None


@contextmanager
def on_signal(number: int, handler: Callable[..., object]) -> Iterator[None]:
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@contextmanager
def on_interrupt(handler: Callable[..., object]) -> Iterator[None]:
    """For Ctrl-C, and for the signal that `kill` and job schedulers send."""
    with on_signal(signal.SIGINT, handler), on_signal(signal.SIGTERM, handler):
        yield


def exit_on_interrupt(farewell: Callable[[], None]) -> AbstractContextManager[None]:
    """Ctrl-C ends the process at once. As an exception, it can be swallowed inside Numba."""

    def interrupted(*_: object) -> None:
        try:
            farewell()
        finally:
            os._exit(130)

    return on_interrupt(interrupted)


@contextmanager
def progress_bar(unit: str, total: int | None, wanted: bool) -> Iterator[Callable[..., None]]:
    """Gives a function that takes the count so far, a note, and the total if it has changed."""
    columns = TextColumn(unit), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    shown = wanted and (messages.is_terminal or messages.is_jupyter)
    with Progress(*columns, console=messages, transient=True, refresh_per_second=4, disable=not shown) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, note, total=None: bar.update(task, completed=done, description=note, total=total)
