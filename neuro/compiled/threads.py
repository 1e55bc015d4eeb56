"""Spread a kernel that releases the GIL over cores."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from neuro.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
MAX_THREADS = 256
_POLL = 0.1  # s; to wake for each item would take the GIL from the workers


def available_cores() -> int:
    """Within the process's affinity, and a container's quota."""
    import joblib

    return joblib.cpu_count()


def _next(pending: deque[int]) -> int | None:
    try:
        return pending.popleft()
    except IndexError:
        return None


class Threads:
    """A pool that lives for one `with` block, so that none is left over for a fork to inherit."""

    def __init__(self, count: int | None = None) -> None:
        self.count = min(available_cores(), MAX_THREADS) if count is None else count
        if not 1 <= self.count <= MAX_THREADS:
            raise InputError(f"threads is {count}; give a number from 1 to {MAX_THREADS}")
        self._pool = ThreadPoolExecutor(max(self.count - 1, 1))  # starts threads only when used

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
        results: list[Any] = [None] * len(items)
        pending = deque(range(len(items)))

        def drain(*_: int) -> None:
            try:
                while (index := _next(pending)) is not None:
                    results[index] = work(items[index])
            finally:
                pending.clear()  # after an error or Ctrl-C, the other threads stop too

        self.split(drain, len(items))
        return results

    @contextmanager
    def ahead(self, jobs: Sequence[Iterator[T]]) -> Iterator[list[Iterator[T]]]:
        """Run iterators side by side, and give ones that follow them. Leaving the block stops them."""
        wanted = True

        def run(job: Iterator[T], made: deque[T]) -> None:
            made.extend(itertools.takewhile(lambda _: wanted, job))

        def follow(future: Future[None], made: deque[T]) -> Iterator[T]:
            running = True
            while running:
                running = bool(wait([future], _POLL).not_done)
                while made:
                    yield made.popleft()
            future.result()

        pool, queues = ThreadPoolExecutor(self.count), [deque[T]() for _ in jobs]
        try:
            yield [follow(pool.submit(run, job, made), made) for job, made in zip(jobs, queues, strict=True)]
        finally:
            wanted = False
            pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
