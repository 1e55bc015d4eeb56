import threading

import pytest

from neuro.compiled.threads import Threads


@pytest.mark.parametrize("count", [1, 2, 5])
def test_results_come_in_the_order_of_their_jobs(count):
    with Threads(count) as threads:
        assert threads.map(lambda n: sum(range(n)), [10**5, 0, 4]) == [4_999_950_000, 0, 6]


def test_an_error_is_passed_on_and_leaves_no_thread():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError), Threads(2) as threads:
        threads.map(lambda n: 6 // n, [2, 0, 1])
    assert threading.active_count() == before
