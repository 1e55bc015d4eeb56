"""The progress of `evolve`: a bar on a terminal, and a line for each phase anywhere."""

import shlex
from pathlib import Path
from typing import Any, Self

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from neuro.support.console import messages, say
from rip_env.task.scenarios import SCENARIOS


class TrainingProgress:
    def __init__(self) -> None:
        columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._bar = Progress(
            *columns,
            TextColumn("{task.fields[best]}"),
            console=messages,
            transient=True,
            refresh_per_second=4,
            disable=not messages.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=None, best="")
        self._shown: tuple[int, str] | None = None

    def update(self, row: dict[str, Any]) -> None:
        attempt, phase = row["attempt"], row["phase"]
        title = f"phase {list(SCENARIOS).index(phase) + 1}/4 {phase}" if phase in SCENARIOS else phase
        if self._shown != (attempt, phase):
            if self._shown and self._shown[0] != attempt:
                say(f"Attempt {attempt}: from new minimal networks. The best so far is kept.")
            say(f"generation {row['generation']}: {title}")
            self._shown = attempt, phase
        best = f"best: {row['champion_solved']}/4 solved, cost {row['champion_cost']:.2f}"
        self._bar.update(self._task, description=title, completed=row["generation"], total=row["planned"], best=best)

    def interrupted(self, folder: Path) -> None:
        self._bar.stop()
        say(f"Interrupted. Continue with: rip-env evolve --resume --out {shlex.quote(str(folder))}")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()
