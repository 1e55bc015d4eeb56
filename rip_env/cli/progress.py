"""The progress of `evolve`: one bar on a terminal, and elsewhere a line for each phase."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neuro.io.console import exit_on_interrupt, messages, progress_bar, say

_SPECIES = ("growing", "pruning", "tuning")


@contextmanager
def training_progress(folder: Path) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Gives the callback for the run, and tells how to resume it after Ctrl-C."""
    shown: set[str] = set()

    def interrupted() -> None:
        messages.show_cursor()
        say(f"\nInterrupted. Continue with: rip-env evolve --resume --out {shlex.quote(str(folder))}")

    with progress_bar("generation", None, True) as show, exit_on_interrupt(interrupted):

        def update(row: dict[str, Any]) -> None:
            phase = row["phase"] if row["phase"] in (*_SPECIES, "four scenarios") else "finding founders"
            title = phase if row["attempt"] == 1 else f"attempt {row['attempt']}, {phase}"
            show(row["generation"], title, row["planned"])
            if not messages.is_terminal and title not in shown:
                shown.add(title)
                say(f"generation {row['generation']}: {title}")

        yield update
