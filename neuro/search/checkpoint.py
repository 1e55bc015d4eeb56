"""A run's checkpoint: what was asked for, the seconds spent, and the state of the run."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neuro.errors import FunctionError, InputError
from neuro.io.files import PathLike
from neuro.io.formats import Format

INTERVAL = 2.0  # s


class Checkpoint:
    def __init__(self, path: PathLike, kind: Format) -> None:
        self.path, self._kind = Path(path), kind
        self.request: Mapping[str, Any] = {}
        self._began = self._due = time.monotonic()  # due at once, so that a path that cannot be written loses no work

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def load(self) -> dict[str, Any]:
        """Take over the saved request and seconds, and give the run's state."""
        if not self.path.exists():
            raise InputError(f"{self.path}: there is no checkpoint to resume; check the path, or start a new run")
        saved = self._kind.load_archive(self.path)
        with self.reading():
            self.request = dict(saved["request"])
            self._began -= float(saved["seconds"])
            return dict(saved["run"])

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Inside it, contents that make no sense are reported as damage."""
        try:
            yield
        except FunctionError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._kind.damaged(self.path, error) from None

    def save(self, state: Mapping[str, Any]) -> None:
        self._kind.save_archive(self.path, {"request": self.request, "seconds": self.seconds, "run": state})
        self._due = time.monotonic() + INTERVAL

    def save_when_due(self, state: Mapping[str, Any]) -> None:
        if time.monotonic() >= self._due:
            self.save(state)
