import numpy as np
import pytest

from nfs_automl.search.proxy import HistogramProxy, LinearProxy

X, NOISE = np.split(np.random.default_rng(0).uniform(0.1, 5, (301, 2000)).astype("f4"), [1])
ERRORS = np.random.default_rng(1).normal(size=(2000, 1))
ONES = np.ones(2000)


def histograms(signal):
    return HistogramProxy(signal.T - signal.mean() + ERRORS, ONES)


@pytest.mark.parametrize("outputs", [1, 4])
def test_noise_scores_about_nothing(outputs):
    gradients = np.random.default_rng(2).normal(size=(2000, outputs))
    scores = HistogramProxy(gradients - gradients.mean(axis=0), ONES).score(NOISE)
    assert abs(scores.mean()) < 2
    assert 3 < scores.std() < 8


def test_trees_score_only_the_order_and_linear_models_the_shape():
    candidates = np.vstack([X, np.log(X), np.sqrt(X)])
    for_trees = histograms(np.log(X)).score(candidates)
    assert for_trees[0] == for_trees[1] == for_trees[2] > 300
    plain, log, _ = LinearProxy(3 * np.log(X).T + ERRORS, ONES, X.T.astype(float)).score(candidates)
    assert plain == 0
    assert log > 300


def test_being_undefined_can_be_the_signal():
    holes = np.where(NOISE[:1] > 4, np.nan, X).astype("f4")
    assert histograms(2.0 * np.isnan(holes)).score(holes)[0] > 300


def test_picking_passes_over_copies():
    candidates = np.vstack([X, 2 * X, NOISE[:5]])
    picked = histograms(X + NOISE[:1] / 2).pick(candidates, np.ones(7), count=5, least=20)
    assert list(picked) == [0, 2]
