import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, TimeSeriesSplit

from nfs_automl.search.validation import plan_validation, summed_by_block
from nfs_automl.table.target import read_target

ROWS = np.arange(0, 400, 2)
GROUPS = np.arange(400) // 10


def plan(cv, groups=None):
    target = read_target(np.arange(400) / 7, 400, groups=groups)
    return plan_validation(target, ROWS, cv, np.random.default_rng(0))


@pytest.mark.parametrize(
    "cv", [None, 3, KFold(10), TimeSeriesSplit(), PredefinedSplit(GROUPS % 3 - 2)]
)
def test_the_last_splits_test_rows_are_never_searched(cv):
    validation = plan(cv)
    tested = np.concatenate([test for _, test in validation.splits[-validation.n_unseen :]])
    assert sorted([*tested, *validation.searched]) == list(range(200))
    assert 30 <= len(tested) <= 100


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_groups_stay_whole(cv):
    validation = plan(cv, GROUPS)
    for train, test in validation.splits + validation.folds:
        assert not set(GROUPS[ROWS[train]]) & set(GROUPS[ROWS[test]])
    assert not validation.independent


def test_time_order_survives_sampling():
    validation = plan(TimeSeriesSplit())
    assert all(train.max() < test.min() for train, test in validation.splits)
    assert not validation.independent


@pytest.mark.parametrize(
    ("cv", "groups", "related"), [(TimeSeriesSplit(4), None, 5), (None, GROUPS, 5), (None, None, 1)]
)
def test_related_rows_count_as_one_observation(cv, groups, related):
    validation = plan(cv, groups)
    target = read_target(np.arange(400) / 7, 400, groups=groups)[ROWS]
    summed = summed_by_block(target, validation, np.random.default_rng(0))
    _, test = validation.splits[-1]
    losses = [np.zeros(len(rows)) for _, rows in validation.splits]
    losses[-1][test // related == test[0] // related] = 1
    assert summed(losses)[-1].max() == losses[-1].sum() == related
