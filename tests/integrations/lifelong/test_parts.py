"""The statistics, each against a plain way to compute it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nfs_automl.integrations.lifelong import neighbours, running, window
from nfs_automl.integrations.lifelong.evidence import Score, has_gone_stale
from nfs_automl.table.target import Target

EVENTS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 40)), min_size=1, max_size=30)


def labelled(values, weights=None):
    values = np.asarray(values, dtype=int)
    return Target(values, np.ones(len(values)) if weights is None else weights, np.arange(2))


@given(EVENTS)
def test_gaps(events):
    codes, times = np.array(events).T
    by_key = pd.Series(times).groupby(codes)
    np.testing.assert_array_equal(neighbours.gaps(codes, times, -1), by_key.diff())
    np.testing.assert_array_equal(neighbours.gaps(codes, times, 1), -by_key.diff(-1))


@given(EVENTS, st.integers(1, 9))
def test_traffic(events, reach):
    codes, times = np.array(events).T
    near = (codes == codes[:, None]) & (abs(times - times[:, None]) <= reach)
    inside = (times - reach >= times.min()) & (times + reach <= times.max())
    expected = np.where(inside, near.sum(axis=1) + 1, np.nan)
    np.testing.assert_array_equal(neighbours.traffic(codes, times.astype(float), reach), expected)


def test_traffic_against_other_cycles_shows_a_lull():
    times = np.delete(np.arange(500.0), np.arange(241, 260, 2))
    share = pd.Series(neighbours.traffic(np.zeros(len(times)), times, 10, 100), times)
    assert (share[150], share[250]) == (1, 12 / 22)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ((-1, -1), [np.nan, 1, 2, 4]),
        ((1, 1), [-1, -2, -4, np.nan]),
        ((-2, -1), [np.nan, 1, 2.5, 5]),
    ],
)
def test_against_neighbours(rows, expected):
    found = neighbours.against_neighbours(np.array([1.0, 2, 4, 8]), *rows)
    np.testing.assert_array_equal(found, expected)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(1, 4)), max_size=30))
def test_the_score_is_twice_the_auc_less_one(rows):
    y, guess, weights = np.array([(0, 1, 1), (1, 2, 1), *rows], dtype=float).T
    score = Score.of(np.c_[-guess, guess], labelled(y, weights))
    assert score.value == pytest.approx(2 * roc_auc_score(y, guess, sample_weight=weights) - 1)


def test_a_score_s_error_is_its_spread_over_samples():
    rng, y = np.random.default_rng(0), np.arange(600) % 3 == 0
    scores = [Score.of(rng.normal(y, size=(2, 600)).T, labelled(y)) for _ in range(200)]
    spread = np.std([score.value for score in scores])
    assert np.mean([score.error for score in scores]) == pytest.approx(spread, rel=0.2)


def test_what_counts_as_stale():
    then, now, noise = np.random.default_rng(0).normal(size=(3, 2000))
    before, after = labelled(then > 0), labelled(now > 0)
    assert not has_gone_stale(then, before, now, after)
    assert not has_gone_stale(noise, before, noise[::-1], after)
    assert all(has_gone_stale(then, before, other, after) for other in (noise, -now, now + 9))


def test_a_sample_favours_a_rare_class_and_weighs_it_fairly():
    target = labelled(np.arange(100_000) % 100 == 0)
    rows, drawn = window.draw(target, 5000, np.random.default_rng(0))
    assert len(rows) == 5000
    assert drawn.values.mean() > 0.05
    assert np.average(drawn.values, weights=drawn.weights) == pytest.approx(0.01, rel=0.15)


def test_memory_is_bounded_and_keeps_the_common_keys(quick, make_batch, monkeypatch):
    monkeypatch.setattr(running, "_MOST_KEYS", 100)
    monkeypatch.setattr(window, "_MOST_ROWS", 600)
    model = quick()
    for number in range(4):
        X, y = make_batch(number)
        model.partial_fit(X.assign(shop=X.shop.where(X.z < 0.5, X.z.astype(str))), y)
    memory = model.stream_.learner.memory
    assert len(memory.window) == 600
    assert max(len(tally.keys) for tally in memory.running.tallies.values()) == 100
    assert (memory.running.tallies["shop",].sums[0] > 5).sum() == 40
