"""A callback that saves a run every few seconds."""

import time
from collections.abc import Callable


class Checkpointer:
    def __init__(self, save: Callable[[], None], seconds: float = 2.0, first: float = 2.0) -> None:
        self._save, self._seconds, self._due = save, seconds, time.monotonic() + first

    def __call__(self, _: object) -> None:
        if time.monotonic() >= self._due:
            self._save()
            self._due = time.monotonic() + self._seconds
