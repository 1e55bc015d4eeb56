"""Spread a kernel that releases the GIL over cores."""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from neuro.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
MAX_THREADS = 256


def available_cores() -> int:
    """Within the process's affinity, and a container's quota."""
    import joblib

    return joblib.cpu_count()


class Threads:
    """A pool that lives for one `with` block, so that none is left over for a fork to inherit."""

    def __init__(self, count: int | None = None) -> None:
        self.count = min(available_cores(), MAX_THREADS) if count is None else count
        if not 1 <= self.count <= MAX_THREADS:
            raise InputError(f"threads is {count}; give a number from 1 to {MAX_THREADS}")
        self._pool = ThreadPoolExecutor(self.count)  # starts threads only when used

    def split(self, work: Callable[[int, int], None], items: int) -> None:
        """Call `work(first, stop)` on one share of `range(items)` a thread, this thread included."""
        shares = max(min(self.count, items), 1)
        mine, *others = itertools.pairwise(items * share // shares for share in range(shares + 1))
        futures = [self._pool.submit(work, *bounds) for bounds in others]
        work(*mine)
        for future in futures:
            future.result()

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """For jobs of unequal length: each thread takes the next item as it comes free."""
        return list(self._pool.map(work, items) if self.count > 1 else map(work, items))

    def begin(self, work: Callable[[], R]) -> Callable[[], R]:
        """Start `work` beside this thread, if there is another. What it returns waits for the result."""
        return self._pool.submit(work).result if self.count > 1 else work

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
