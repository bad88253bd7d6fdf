import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from nfs_automl.search.paper.forest import BINS, binned, grow


def shares(X, y, present, weights=None, trees=100):
    """The votes for the second half of the rows, and the importances, of a forest on the first."""
    train, test = np.arange(len(y), dtype=np.uint32).reshape(2, -1)
    votes, importances = np.zeros((len(y), y.max() + 1)), np.zeros(X.shape[1])
    ones = np.ones(len(y))
    rows = y.astype(np.uint8), ones, ones if weights is None else weights, train, test
    seeds = np.random.default_rng(0).integers(2**62, size=trees)
    grow(np.array([binned(x) for x in X.T]), np.array(present), 2, *rows, seeds, votes, importances)
    assert not votes[train].any()
    return votes[test] / trees, importances


@pytest.fixture
def three_classes():
    X = np.random.default_rng(0).normal(size=(600, 4))
    return X, np.digitize(X[:, 0] + X[:, 1], [-0.6, 0.6])


def test_bins_keep_the_order_and_put_missing_values_last():
    assert binned(np.array([5.0, np.nan, -1.0, 5.0])).tolist() == [1, 2, 0, 1]
    assert np.bincount(binned(np.arange(10 * BINS) ** 3)).tolist() == [10] * BINS


def test_it_votes_as_scikit_learns_forest_does(three_classes):
    X, y = three_classes
    votes, importances = shares(X, y, [True] * 4)
    reference = RandomForestClassifier(random_state=0).fit(X[:300], y[:300])
    assert np.abs(votes - reference.predict_proba(X[300:])).mean() < 0.04
    np.testing.assert_allclose(
        importances / importances.sum(), reference.feature_importances_, atol=0.05
    )


def test_an_absent_column_has_no_effect(three_classes):
    X, y = three_classes
    votes, importances = shares(X, y, [True, False, True, True], trees=5)
    X[:, 1] = y
    np.testing.assert_array_equal(votes, shares(X, y, [True, False, True, True], trees=5)[0])
    assert importances[1] == 0


def test_rows_count_by_their_weight():
    y = np.arange(400) % 2
    votes, _ = shares(np.zeros((400, 1)), y, [True], weights=1.0 + 3 * y)
    np.testing.assert_allclose(votes[0], [0.2, 0.8], atol=0.02)
