import pytest

from nfs_automl.clock import Clock, OutOfTime


def test_without_a_budget_it_runs_out_only_when_stopped():
    clock = Clock()
    clock.check(needed=1e9)
    clock.stop()
    with pytest.raises(OutOfTime):
        clock.check()


def test_it_refuses_work_that_would_not_fit():
    with pytest.raises(OutOfTime):
        Clock(100).check(needed=101)


def test_an_earlier_clock_shares_the_record_but_not_the_stop():
    clock = Clock(1000)
    earlier = clock.less(400)
    assert 500 < earlier.remaining <= 600
    with earlier.phase("work"):
        earlier.stop()
    assert list(clock.spent) == ["work"]
    clock.check()
