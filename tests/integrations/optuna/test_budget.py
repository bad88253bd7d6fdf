import pytest

from nfs_automl.integrations.optuna.budget import share_out


@pytest.mark.parametrize(("seconds", "most"), [(1, 0.56), (20, 0.56), (120, 0.41), (3600, 0.41)])
@pytest.mark.parametrize("folds", [1, 4, 10])
def test_searches_leave_time_for_the_booster(seconds, most, folds):
    shares = share_out(seconds, None, folds, rows=5000, columns=20)
    searching = shares.searches * folds * shares.fold_search + shares.final_search
    assert 0 < searching < most * seconds


def test_a_short_budget_buys_fewer_searches_and_not_shorter_ones():
    short, long = (share_out(seconds, None, 4, rows=5625, columns=20) for seconds in (25, 120))
    assert (short.searches, long.searches) == (1, 3)
    assert short.fold_search > 0.8 * long.fold_search
