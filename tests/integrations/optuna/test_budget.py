import pytest

from nfs_automl.integrations.optuna.budget import share_out


@pytest.mark.parametrize("seconds", [1, 120, 3600])
@pytest.mark.parametrize("folds", [1, 4, 10])
def test_most_of_a_budget_is_left_for_the_booster(seconds, folds):
    shares = share_out(seconds, None, folds, rows=5000)
    searching = shares.searches * folds * shares.fold_search + shares.final_search
    assert 0 < searching < 0.36 * seconds
