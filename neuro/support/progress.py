"""A progress bar for the Python functions that run for long. It shows only on a terminal or in a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from neuro.support.console import messages


@contextmanager
def progress_bar(unit: str, total: int | None, wanted: bool) -> Iterator[Callable[..., None]]:
    """Gives a function that takes the count so far, a note, and the total if it has changed."""
    columns = TextColumn(unit), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    shown = wanted and (messages.is_terminal or messages.is_jupyter)
    with Progress(*columns, console=messages, transient=True, refresh_per_second=4, disable=not shown) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, note, total=None: bar.update(task, completed=done, description=note, total=total)
