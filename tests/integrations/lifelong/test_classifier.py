import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

from nfs_automl import InputError


def test_it_learns_from_every_type_of_column(quick, play, make_batch, booster):
    model = quick(booster=booster("classification"))
    scores = play(model, map(make_batch, range(3)))
    assert min(scores) > 0.75
    assert model.history_.score[1:].tolist() == pytest.approx(scores)
    assert {"x", "past_rate(shop)", "past_rate(tags)"} <= set(model.features_.formula[:6])
    assert not model.history_.drift.any()


def test_a_batch_s_labels_never_reach_its_own_predictions(quick, make_batch):
    """Each key is in one batch only, where it gives the label away to any statistic that peeks."""

    def batch(number):
        X, keys = make_batch(number, 1200)[0], np.repeat(np.arange(300), 4)
        labels = np.random.default_rng(number).integers(2, size=300)
        return X.assign(shop=[f"{number}:{key}" for key in keys]), labels[keys]

    model = quick().partial_fit(*batch(0)).partial_fit(*batch(1))
    window = model.stream_.learner.memory.window
    assert not window.signals["past_rate(shop)"].any()
    X, y = batch(2)
    assert abs(roc_auc_score(y, model.predict_proba(X)[:, 1]) - 0.5) < 0.1


def test_the_signals_that_a_batch_is_learnt_with_do_not_depend_on_its_labels(quick, make_batch):
    def last_rows(labels):
        model = quick().partial_fit(*make_batch(0)).partial_fit(X, labels)
        return model.stream_.learner.memory.window.signals

    X, y = make_batch(1)
    pd.testing.assert_frame_equal(last_rows(y), last_rows(np.r_[1 - y[:5], y[5:]]))


def test_predicting_changes_nothing(quick, make_batch):
    asked, left_alone = (quick().partial_fit(*make_batch(0)) for _ in range(2))
    X, y = make_batch(1)
    before = X.copy()
    asked.predict_proba(make_batch(7)[0])
    asked.predict_proba(X)
    later = [m.partial_fit(X, y).predict_proba(make_batch(2)[0]) for m in (asked, left_alone)]
    np.testing.assert_array_equal(*later)
    pd.testing.assert_frame_equal(X, before)


def test_a_batch_that_is_edited_after_its_prediction_is_read_again(quick, make_batch):
    model, (X, y) = quick().partial_fit(*make_batch(0)), make_batch(1)
    model.predict_proba(X)
    X.loc[:, "z"] = 7.0
    assert (model.partial_fit(X, y).stream_.learner.memory.window.signals.z[500:] == 7).all()


def test_without_context_a_row_s_prediction_is_its_own(quick, make_batch):
    model, X = quick(context=False).partial_fit(*make_batch(0)), make_batch(1)[0]
    np.testing.assert_allclose(model.predict_proba(X)[100:200], model.predict_proba(X[100:200]))


def test_a_batch_that_comes_again_is_not_learnt_from_again(quick, make_batch, tmp_path):
    once, X = quick(checkpoint=tmp_path / "state").fit(*make_batch(0)), make_batch(1)[0]
    twice = once.load(tmp_path / "state").partial_fit(*make_batch(0))
    assert twice.history_.trained_rows.tolist() == [500, 0]
    np.testing.assert_array_equal(twice.predict_proba(X), once.predict_proba(X))


@pytest.mark.parametrize("count", [2, 30, 100])
def test_text_codes_may_go_on_with_letters(quick, count):
    codes = np.random.default_rng(0).integers(count, size=1500)
    X, y = pd.DataFrame({"code": codes.astype(str)}), codes % 2
    later = X.replace("0", "A1")
    assert quick().fit(X, y).partial_fit(later, y).score(later, y) > 0.95
    with pytest.raises(InputError, match="holds 'A1'"):
        quick(column_types={0: "continuous"}).fit(X, y).predict(later)


@pytest.mark.parametrize("odd", [0, 1])
def test_one_class_is_ordinary(quick, make_batch, odd):
    model = quick()
    for number in range(3):
        X, y = make_batch(number)
        model.partial_fit(X, np.zeros_like(y) if number == odd else y)
        X, y = make_batch(9)
        assert model.predict_proba(X).shape == (500, 2)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.7


def test_new_categories_and_an_empty_column_are_ordinary(quick, play, make_batch):
    X, y = make_batch(1)
    odd = X.assign(city="new", tags=None, z=np.nan, placed=pd.NaT, gift=None)
    assert min(play(quick(), [make_batch(0), (odd, y), make_batch(2)])) > 0.65


@pytest.mark.parametrize("blank", [None, np.nan, "constant"])
def test_a_column_that_starts_blank_is_used_once_it_is_filled(quick, play, make_batch, blank):
    X, y = make_batch(0)
    first = X.assign(x=0.0, shop="s1") if blank == "constant" else X.assign(x=blank, shop=blank)
    assert play(quick(), [(first, y), *map(make_batch, (1, 2, 3))])[-1] > 0.75


def test_a_class_may_first_appear_late(quick, make_batch):
    model = quick()
    for number in range(3):
        X, y = make_batch(number)
        labels = np.where(y, "yes", "no").astype(object)
        labels[(X.z > 1) & (number > 0)] = "maybe"
        model.partial_fit(X, labels)
    assert model.classes_.tolist() == ["maybe", "no", "yes"]
    assert model.score(X, labels) > 0.8


def test_classes_can_be_declared(quick, make_batch):
    X = make_batch(0)[0]
    model = quick().partial_fit(X, ["b"] * len(X), classes=["c", "a", "b"])
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0, 1, 0]], atol=1e-5)


def test_the_booster_s_own_parameters_are_kept(quick, make_batch):
    model = quick(booster=LGBMClassifier(n_estimators=7, num_leaves=3)).fit(*make_batch(0))
    trees = model.stream_.learner.model.booster.dump_model()["tree_info"]
    assert [tree["num_leaves"] for tree in trees] == [3] * 7


def test_fit_starts_again_and_copies_work(quick, make_batch):
    X, y = make_batch(0)
    model = quick().partial_fit(*make_batch(5)).fit(X, y)
    assert model.n_batches_seen_ == 1
    expected = model.predict_proba(X)
    for other in (clone(model).fit(X, y), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(other.predict_proba(X), expected)


def test_a_refused_batch_leaves_no_trace(quick, make_batch):
    model, (X, y) = quick().partial_fit(*make_batch(0)), make_batch(1)
    before = model.predict_proba(X)
    with pytest.raises(InputError, match="Column 'z' is continuous, but row 0 holds 'high'"):
        model.partial_fit(X.assign(z="high"), y + 1)
    with pytest.raises(InputError, match="Missing: 'z'"):
        model.partial_fit(X.drop(columns="z"), y)
    with pytest.raises(InputError, match="X has 500 rows"):
        model.fit(X, y[:5])
    assert model.n_batches_seen_ == 1
    np.testing.assert_array_equal(model.predict_proba(X), before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time_budget": -1}, "time_budget is -1"),
        ({"n_batches": 0}, "n_batches is 0"),
        ({"booster": LGBMRegressor()}, "Pass an LGBMClassifier"),
        ({"booster": "lightgbm"}, "booster is 'lightgbm'"),
        ({"column_types": {"nope": "time"}}, "'nope', which is not a column"),
    ],
)
def test_bad_settings_are_named(quick, make_batch, settings, message):
    model = quick(**settings)
    with pytest.raises(InputError, match=message):
        model.partial_fit(*make_batch(0))
    with pytest.raises(NotFittedError):
        model.predict_proba(make_batch(0)[0])
