"""What every command shares: results on standard output, messages on standard error, and exit codes."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from neuro.errors import InputError
from neuro.jit import on_first_compilation

# No markup, so that users' names and paths stay text.
results = Console(markup=False, highlight=False, emoji=False)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(text: str, style: str | None = None) -> None:
    messages.print(text, style=style, soft_wrap=True)


@contextmanager
def command() -> Iterator[None]:
    """Announce compilation, and turn bad input into a message and exit code 2."""
    os.environ["MPLBACKEND"] = "agg"  # commands save pictures and open no window
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot print is no crash
    notice = "Compiling for this processor. It takes about half a minute, and only the first time."
    try:
        with on_first_compilation(lambda: say(notice)):
            yield
    except (InputError, OSError) as error:
        say(f"error: {error}", "red")
        raise SystemExit(2) from None


@contextmanager
def exit_on_interrupt(farewell: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C ends the process at once. As an exception, it can be swallowed inside Numba."""

    def interrupted(*_: object) -> None:
        try:
            farewell()
        finally:
            os._exit(130)

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
