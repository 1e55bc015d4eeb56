import itertools
import threading

import pytest

from neuro.compiled.threads import Threads


@pytest.mark.parametrize("count", [1, 2, 5])
def test_jobs_that_run_ahead_give_their_items_in_order(count):
    jobs = [range(size) for size in (1000, 0, 3, 50)]
    with Threads(count) as threads, threads.ahead([iter(job) for job in jobs]) as followers:
        assert [list(each) for each in followers] == [list(job) for job in jobs]


def test_an_error_comes_after_the_items_before_it_and_stops_the_other_jobs():
    before, seen = threading.active_count(), []
    jobs = [(6 // n for n in (2, 1, 0)), itertools.repeat(None)]
    with Threads(2) as threads, pytest.raises(ZeroDivisionError), threads.ahead(jobs) as followers:
        for item in followers[0]:
            seen.append(item)
    assert seen == [3, 6]
    assert threading.active_count() == before
