import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRanker, LGBMRegressor
from sklearn.linear_model import Ridge
from xgboost import XGBClassifier, XGBRegressor

from nfs_automl import InputError, NeuralFeatureSearch
from nfs_automl.clock import Clock
from nfs_automl.integrations.boosting.labelled import fit_search, labelled_table, read_labels
from nfs_automl.integrations.boosting.model import BoostedClassifier, boosted

NO_FEATURES = NeuralFeatureSearch(max_features=0)


@pytest.mark.parametrize("column", ["zip", "ward", "seen", "visits"])
def test_every_kind_of_column_reaches_the_booster(booster, patients, column):
    X, _ = patients
    signs = {
        "zip": X.zip == "07",
        "ward": X.ward.isna() | (X.ward == "north"),
        "seen": X.seen > "2024-06-01",
        "visits": X.visits.isna(),
    }
    y = np.where(signs[column], "yes", "no")
    model = boosted(booster("classification", n_estimators=20), NO_FEATURES).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95


def test_a_row_is_predicted_alike_alone_reordered_or_beside_strange_rows(booster, patients):
    X, index = patients
    model = boosted(booster("regression", n_estimators=20), NO_FEATURES).fit(X, index)
    expected = model.predict(X)
    assert model.predict(X[7:8]) == expected[7]
    assert np.array_equal(model.predict(X[X.columns[::-1]]), expected)
    strange = X[:2].assign(zip="new", **{"weight [kg]": [np.inf, 1e300]})
    together = model.predict(pd.concat([strange, X]))
    assert np.isfinite(together).all()
    assert np.array_equal(together[2:], expected)
    assert model.predict(X[:0]).shape == (0,)
    with pytest.raises(InputError, match="Missing: 'zip'"):
        model.predict(X.drop(columns="zip"))


def test_classes_are_sorted_and_unlabelled_rows_left_out(booster, patients):
    X, index = patients
    y = pd.Series(pd.cut(index, [0, 22, 30, 99], labels=["low", "mid", "high"]))
    y[:50] = None
    model = boosted(booster("classification", n_estimators=30), NO_FEATURES).fit(X, y)
    assert model.classes_.tolist() == ["high", "low", "mid"]
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert model.score(X[50:], y[50:]) > 0.9


def test_weights_shift_the_prediction(booster):
    X, y = np.tile([[0.0], [0.0], [1.0], [1.0]], (50, 1)), np.tile([0.0, 10.0], 100)
    model = boosted(booster("regression"), NO_FEATURES).fit(X, y, sample_weight=1 + 0.8 * y)
    assert model.predict(X) == pytest.approx(9, abs=0.1)


def test_class_weight_is_honoured():
    X, y = np.repeat([[0.0], [1.0]], 100, axis=0), np.tile(["a", "b"], 100)
    model = boosted(LGBMClassifier(class_weight={"a": 1, "b": 9}, n_jobs=1), NO_FEATURES).fit(X, y)
    assert model.predict_proba(X)[:, 1] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "setting",
    [
        {"objective": "binary"},
        {"objective": "cross_entropy"},
        {"objective": "multiclass", "num_class": 2},
        {"objective": "multiclassova"},
        {"boosting_type": "goss", "subsample": 0.9},
        {"data_sample_strategy": "goss", "subsample": 0.9},
        {"early_stopping_rounds": 5},
    ],
)
def test_lightgbm_settings_give_way_to_the_job(setting, classes):
    y = np.arange(150) % classes
    booster = LGBMClassifier(n_estimators=5, n_jobs=1, **setting)
    model = boosted(booster, NO_FEATURES).fit(y[:, None], y)
    assert model.predict_proba(y[:, None]).shape == (150, classes)
    assert model.score(y[:, None], y) == 1


@pytest.mark.parametrize(
    "estimator",
    [LGBMRegressor(metric="None", n_jobs=1), XGBRegressor(disable_default_eval_metric=True)],
)
def test_early_stopping_keeps_its_metric(estimator, patients):
    X, _ = patients
    noise = read_labels(estimator, np.random.default_rng(1).normal(size=len(X)), len(X), None, None)
    table = labelled_table(X, noise, NO_FEATURES)
    search, halves = fit_search(NO_FEATURES, table), [slice(200), slice(200, None)]
    train, test = map(table.take, halves)
    model = boosted(estimator, search).boost(search, train, Clock(), test)
    assert model.library_.rounds(model.booster_) < 50


@pytest.mark.parametrize("setting", [{"booster": "gblinear"}, {"tree_method": "exact"}])
def test_an_xgboost_that_cannot_take_the_table_is_refused(setting, patients):
    X, _ = patients
    with pytest.raises(InputError, match=f"{next(iter(setting.values()))}.*Leave that out"):
        boosted(XGBRegressor(**setting), NO_FEATURES).fit(X, np.arange(len(X)) / 2)


def test_training_stops_on_the_clock_or_when_validation_stops_improving(booster, patients):
    X, _ = patients
    estimator = booster("regression", n_estimators=500)
    noise = read_labels(estimator, np.random.default_rng(1).normal(size=len(X)), len(X), None, None)
    table = labelled_table(X, noise, NO_FEATURES)
    train, validation = table.take(slice(300)), table.take(slice(300, None))

    def rounds(*limits):
        model = boosted(estimator, NO_FEATURES).boost(
            fit_search(NO_FEATURES, train), train, *limits
        )
        return model.library_.rounds(model.booster_)

    assert rounds(Clock(0)) == rounds(Clock(0), validation) == 1
    assert rounds(Clock(), validation) < 50
    assert rounds(Clock()) == 500


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (Ridge(), [0, 1], "Pass an instance of LGBMClassifier"),
        (LGBMRanker(), [0, 1], "Pass an instance of LGBMClassifier"),
        (LGBMClassifier, [0, 1], "Pass an instance of LGBMClassifier"),
        (XGBRegressor(monotone_constraints=(1,)), [0, 1], "'monotone_constraints' by column"),
        (XGBClassifier(objective="binary:hinge"), [0, 1], "gives probabilities"),
        (LGBMClassifier(), ["a", "a"], "y has one class"),
        (LGBMClassifier(), [0.5, 1.5], "y is continuous"),
    ],
)
def test_what_cannot_be_trained_is_refused(estimator, y, message):
    with pytest.raises(InputError, match=message):
        BoostedClassifier(estimator, NO_FEATURES).fit([[0.0], [1.0]], y)
