"""Jobs on local processes or a Dask cluster, with each result saved as it arrives."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from neuro.compiled.threads import available_cores
from neuro.errors import InputError
from neuro.experiments.store import Job, Result, Store
from neuro.io.workers import local_workers

MAX_JOBS = 100_000
_CONNECT_SECONDS = 10


@dataclass
class Outcome:
    results: dict[Job, Result] = field(default_factory=dict)
    failures: dict[Job, str] = field(default_factory=dict)  # they are not saved, so a rerun tries them again
    reused: int = 0


def check_count(count: int) -> None:
    if count > MAX_JOBS:
        raise InputError(f"that makes {count:,} jobs, over the limit of {MAX_JOBS:,}; ask for fewer runs")


def run_jobs(
    jobs: Sequence[Job],
    store: Store,
    processes: int | None = None,
    scheduler: str | None = None,
    callback: Callable[[Outcome], object] = lambda _: None,
) -> Outcome:
    """Run the jobs that `store` lacks. `callback` follows the look-up, and then each job."""
    outcome = Outcome({job: result for job in jobs if (result := store.get(job)) is not None})
    outcome.reused = len(outcome.results)
    callback(outcome)

    def pending() -> list[Job]:
        return [job for job in jobs if job not in outcome.results and job not in outcome.failures]

    def record(job: Job, result: Result | str) -> None:
        if isinstance(result, str):
            outcome.failures[job] = result
        else:
            store.put(job, result)
            outcome.results[job] = result
        callback(outcome)

    if not pending():
        return outcome
    with _cluster(scheduler) if scheduler else _local(processes) as (workers, death):

        def survives(batch: list[Job]) -> bool:
            parallel = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            try:
                for index, result in parallel(delayed(_attempt)(index, job) for index, job in enumerate(batch)):
                    record(batch[index], result)
            except death:
                return False
            return True

        while not survives(pending()):
            # Any job that had been sent may have killed the worker, so each is tried alone.
            for job in pending()[: 2 * workers + 1]:
                if not survives([job]):
                    record(job, "its process died, perhaps for lack of memory")
    return outcome


def _attempt(index: int, job: Job) -> tuple[int, Result | str]:
    """On one thread: the workers already fill the cores, and BLAS would round by its threads.

    Under Dask, a job's own joblib calls would otherwise spread over the cluster.
    """
    try:
        with threadpool_limits(1), parallel_config("sequential", n_jobs=1), warnings.catch_warnings(action="ignore"):
            return index, job.work()
    except Exception as error:
        return index, f"{type(error).__name__}: {error}"


@contextmanager
def _local(processes: int | None) -> Iterator[tuple[int, Any]]:
    with local_workers(inner_max_num_threads=1):
        yield processes or available_cores(), TerminatedWorkerError


@contextmanager
def _cluster(address: str) -> Iterator[tuple[int, Any]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs Dask; install it with pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: no Dask scheduler answers ({error}); give the address that `dask scheduler` prints, "
            "like tcp://127.0.0.1:8786"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"{address}: the cluster has no workers; start one with: dask worker {address}") from None
        with parallel_config("dask", client=client):
            yield max(sum(client.nthreads().values()), 2), KilledWorker  # with 1, joblib would run the jobs here
