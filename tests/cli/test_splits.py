import numpy as np
import pandas as pd
import pytest

from nfs_automl import InputError
from nfs_automl.cli.splits import forward_splits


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
