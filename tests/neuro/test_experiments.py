import functools
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from scipy import stats

from neuro import Evaluation, InputError, Loop
from neuro.clonal import Clonal
from neuro.experiments import runner
from neuro.experiments.runner import run_jobs
from neuro.experiments.significance import compare_columns, holm, mann_whitney, resampled_t
from neuro.experiments.store import Job, Store, source_digest

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "threads_per_worker": 1,
    "scheduler_kwargs": {"dashboard": False},
}
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Port 8787")


def make_jobs(folder, count, faults=(), **settings):
    """Each leaves a mark when it starts. The function is local, so that it travels to the workers by value."""

    def work(number, fault):
        from joblib import effective_n_jobs
        from threadpoolctl import threadpool_info

        first_try = not list(Path(folder).glob(f"{number}-*.mark"))
        Path(folder, f"{number}-{os.getpid()}-{time.monotonic_ns()}.mark").touch()
        if fault == "error":
            raise ValueError("no good")
        if fault == "death":
            os._exit(1)
        if fault == "hang" and first_try:
            time.sleep(60)
        matrix = np.random.default_rng(number).random((50, 50))
        threads = max(
            effective_n_jobs(None), effective_n_jobs(-1), *(pool["num_threads"] for pool in threadpool_info())
        )
        return {"value": (matrix @ matrix).sum(), "threads": threads}

    faults = dict(faults)
    return [Job(f"job {n}", {"n": n, **settings}, functools.partial(work, n, faults.get(n))) for n in range(count)]


def marks(folder, number="*"):
    return list(folder.glob(f"{number}-*.mark"))


def test_a_rerun_does_only_what_is_missing_or_damaged_and_other_settings_share_nothing(tmp_path):
    store = Store(tmp_path)
    first = run_jobs(make_jobs(tmp_path, 3), store, 1)
    next((tmp_path / "jobs").iterdir()).write_text('{"format": "rip-neuro res')
    again = run_jobs(make_jobs(tmp_path, 5), store, 1)
    assert (again.reused, len(marks(tmp_path))) == (2, 6)
    assert all(result in again.results.values() for result in first.results.values())
    assert run_jobs(make_jobs(tmp_path, 5, seed=1), store, 1).reused == 0
    assert run_jobs(make_jobs(tmp_path, 5), store, 1).reused == 5


def test_an_edit_to_the_source_changes_its_digest(tmp_path, monkeypatch):
    (tmp_path / "edited/inner").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path)
    digests = []
    for text in ("x = 1", "x = 2", "x = 1"):
        (tmp_path / "edited/inner/part.py").write_text(text)
        digests.append(source_digest.__wrapped__("edited"))
    assert digests[0] == digests[2] != digests[1]


def test_results_are_saved_as_they_arrive(tmp_path):
    def interrupt(outcome):
        if len(outcome.results) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_jobs(make_jobs(tmp_path, 4), Store(tmp_path), 1, callback=interrupt)
    assert run_jobs(make_jobs(tmp_path, 4), Store(tmp_path), 1).reused == 2


def test_an_error_or_a_dead_process_fails_only_its_own_job(tmp_path):
    jobs = make_jobs(tmp_path, 9, {1: "error", 3: "death"})
    outcome = run_jobs(jobs, Store(tmp_path), 2)
    assert outcome.failures == {jobs[1]: "ValueError: no good", jobs[3]: "its process died, perhaps for lack of memory"}
    assert [result["threads"] for result in outcome.results.values()] == [1] * 7
    mended = run_jobs(make_jobs(tmp_path, 9), Store(tmp_path), 2)
    assert (mended.reused, len(mended.results)) == (7, 9)


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed_midway(tmp_path):
    def kill():
        while not marks(tmp_path, 4):
            time.sleep(0.02)
        os.kill(int(marks(tmp_path, 4)[0].name.split("-")[1]), signal.SIGKILL)

    jobs = make_jobs(tmp_path, 10, {4: "hang"})
    with LocalCluster(n_workers=2, **LOOPBACK) as cluster:
        threading.Thread(target=kill, daemon=True).start()
        remote = run_jobs(jobs, Store(tmp_path / "remote"), scheduler=cluster.scheduler_address)
    workers = {mark.name.split("-")[1] for mark in marks(tmp_path)}
    assert len(marks(tmp_path, 4)) == 2 and len(workers) >= 2 and str(os.getpid()) not in workers
    assert {result["threads"] for result in remote.results.values()} == {1}
    assert remote.results == run_jobs(jobs, Store(tmp_path / "local"), 1).results


def test_a_cluster_that_is_empty_or_gone_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(InputError, match="has no workers"):
            run_jobs(make_jobs(tmp_path, 1), Store(tmp_path), scheduler=address)
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        run_jobs(make_jobs(tmp_path, 1), Store(tmp_path), scheduler=address)


def test_holm_matches_a_hand_calculation():
    np.testing.assert_allclose(holm([0.01, 0.04, 0.03, 0.005, 0.7]), [0.04, 0.09, 0.09, 0.025, 0.7])


def test_the_resampled_t_test_is_the_paired_one_with_its_variance_raised():
    a, b = np.random.default_rng(0).normal([[0.5], [0]], size=(2, 10))
    paired = stats.ttest_rel(a, b)
    assert resampled_t(a, b, 0) == pytest.approx(paired.pvalue)
    assert resampled_t(a, b, 0.25) == pytest.approx(2 * stats.t.sf(abs(paired.statistic) / np.sqrt(1 + 10 / 3), 9))


@pytest.mark.parametrize("runs", [2, 3, 5, 10, 20, 30])
@pytest.mark.parametrize("lead", [0, 1 / 13, 0.2])
def test_a_constant_lead_gets_the_sign_test_however_it_rounds(runs, lead):
    b = np.arange(runs) % 7 / 13
    assert resampled_t(b + lead, b, 0.25) == pytest.approx(2 ** (1 - runs) if lead else 1)


def test_columns_are_compared_on_the_rows_that_both_have():
    scores = pd.DataFrame({"a": [1, 2, 3, 4.0], "b": [5, 6, 7, 8.0], "c": [1, 2, np.nan, np.nan]})
    table = compare_columns(scores, mann_whitney, "a")
    assert table[["first", "n", "difference"]].to_numpy().tolist() == [["b", 4, 4], ["c", 2, 0]]
    assert table["p_holm"].tolist() == pytest.approx([2 * 2 / 70, 1])  # 2 of the 70 orders are as extreme


def test_clonal_selection_keeps_every_family_and_finds_the_optimum():
    optimizer, costs = Clonal(12, (1, 1, 1), population=10, seed=0), []
    loop = Loop(optimizer, lambda genes: Evaluation(np.abs(genes - 1).sum(axis=1)))
    loop.run(120, callbacks=[lambda _: costs.append(optimizer.costs)])
    assert np.shape(costs) == (120, 10) and (np.diff(costs, axis=0) <= 0).all()
    assert costs[-1][0] == 0 < costs[0][0]
