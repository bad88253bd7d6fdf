import numpy as np
import pandas as pd
import pytest

from nfs_automl import InputError
from nfs_automl.cli.splits import forward_splits, set_aside


@pytest.mark.parametrize("distinct", [2, 3, 50])
def test_every_test_row_is_later_than_every_training_row(distinct):
    times = pd.Series(np.random.default_rng(0).integers(0, distinct, 200), name="t")
    splits = forward_splits(times)
    assert len(splits) == min(distinct - 1, 4)
    for train, test in splits:
        assert times[train].max() < times[test].min()
    assert sum(map(len, splits[-1])) == len(times)


def test_with_groups_test_rows_are_both_later_and_of_other_groups(people):
    splits = forward_splits(people.seen, people.clinic)
    assert len(splits) == 4
    for train, test in splits:
        assert people.seen[train].max() < people.seen[test].min()
        assert set(people.clinic[train]).isdisjoint(people.clinic[test])


@pytest.mark.parametrize(
    ("times", "message"), [([1, None, 3], "'t', row 1"), ([5, 5, 5], "one time only")]
)
def test_times_that_cannot_order_the_rows(times, message):
    with pytest.raises(InputError, match=message):
        forward_splits(pd.Series(times, name="t"))


@pytest.mark.parametrize("by_time", [False, True])
@pytest.mark.parametrize("by_group", [False, True])
def test_rows_set_aside_are_labelled_later_and_of_other_groups(people, by_time, by_group):
    labelled = np.arange(len(people)) % 10 > 0
    times, groups = people.seen if by_time else None, people.clinic if by_group else None
    searched, unseen = set_aside(labelled, times, groups, seed=0)
    assert labelled[unseen].all()
    assert set(searched).isdisjoint(unseen)
    if not (by_time and by_group):
        assert 0.15 < len(unseen) / labelled.sum() < 0.3
        assert {*searched, *unseen} >= set(np.flatnonzero(labelled))
    assert by_time == (people.seen[searched].max() < people.seen[unseen].min())
    assert by_time == people.seen[unseen].is_monotonic_increasing
    assert by_group == set(people.clinic[searched]).isdisjoint(people.clinic[unseen])


def test_one_group_cannot_be_set_aside():
    with pytest.raises(InputError, match="none would be left"):
        set_aside(np.ones(3, bool), None, pd.Series(["a"] * 3), seed=0)
