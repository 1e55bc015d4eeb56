"""A callback that saves a run every few seconds."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from neuro.support.files import PathLike
from neuro.support.formats import Format

CHECKPOINT = Format("checkpoint", megabytes=1024)


class Checkpointer:
    def __init__(self, path: PathLike, state: Callable[[], Mapping[str, Any]], seconds: float = 2.0) -> None:
        self._path, self._state, self._seconds = path, state, seconds
        self._due = time.monotonic() + seconds

    def __call__(self, _: object) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        CHECKPOINT.save_archive(self._path, self._state())
        self._due = time.monotonic() + self._seconds
