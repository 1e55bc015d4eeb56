"""Python's cycle collector, which searches in vain among the objects that imports and compilation make."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def collect_seldom() -> None:
    """For a command, which owns its process. It saves about a second."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # or Python searches everything once more as it ends
