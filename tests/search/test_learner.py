import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from nfs_automl import InputError, NeuralFeatureSearch


def search(**settings):
    return NeuralFeatureSearch(random_state=0, effort=0.5, **settings)


@pytest.fixture
def curved():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.lognormal(size=1500), "b": rng.normal(size=1500)})
    return X, 2 * np.log(X.a) + X.b**2 + rng.normal(0, 0.1, 1500)


def test_a_linear_model_gets_the_logs_and_squares_that_trees_do_not(curved):
    assert {"log(a)", "b^2"} <= set(search(estimator=Ridge()).fit(*curved).features_.formula)
    assert "log(a)" not in set(search().fit(*curved).features_.formula)


def test_a_linear_model_gets_no_missing_or_wild_value(curved):
    fitted = search(estimator=Ridge()).fit(*curved)
    new = fitted.transform(pd.DataFrame({"a": [0.0, -1.0, 1e30], "b": [1e9, np.nan, 0.0]}))
    assert (new.iloc[:, 2:].abs() < 1e4).all(axis=None)


def test_a_linear_classifier_learns_a_ring(curved):
    X = curved[0].assign(a=np.log(curved[0].a))
    y = np.where(X.a**2 + X.b**2 > 1.4, "out", "in")
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    pipeline = make_pipeline(search(estimator=model, scoring="neg_log_loss"), model)
    assert pipeline.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


@pytest.mark.parametrize(
    ("settings", "classes"),
    [
        ({"estimator": RandomForestRegressor(10)}, False),
        ({"estimator": XGBClassifier(n_estimators=20, n_jobs=1), "scoring": "neg_log_loss"}, True),
        ({"scoring": "neg_mean_absolute_error"}, False),
        ({"cv": TimeSeriesSplit(3)}, False),
    ],
)
def test_other_learners_metrics_and_splitters(make_people, settings, classes):
    X, y = make_people()
    y = np.array(["low", "mid", "high"])[np.digitize(y, [24, 31])] if classes else y
    best = search(**settings).fit(X, y).feature_set_.formulas[0]
    assert best.columns == {"weight", "height"}


def test_the_metric_decides(make_people):
    def worse_is_better(model, X, y):
        return mean_absolute_error(y, model.predict(X))

    assert search(scoring=worse_is_better).fit(*make_people()).features_.empty


def test_weights_reach_the_metric_or_the_user_is_told(make_people):
    X, y = make_people()
    weights, seen = np.where(X.noise > 0, 3.0, 1.0), []

    def weighted(model, X, y, sample_weight):
        seen.append(sample_weight.max() / sample_weight.min())
        return model.score(X, y, sample_weight)

    search(scoring=weighted).fit(X, y, sample_weight=weights)
    assert np.median(seen) == pytest.approx(3)
    with pytest.raises(InputError, match="does not take it"):
        search(scoring=lambda model, X, y: 0).fit(X, y, sample_weight=weights)


def test_a_pipeline_that_picks_its_columns_gets_the_frame(curved):
    X = curved[0].assign(team=list("xyz") * 500)
    encoder = make_column_transformer((OneHotEncoder(), ["team"]), remainder="passthrough")
    fitted = search(estimator=make_pipeline(encoder, Ridge())).fit(X, curved[1])
    assert "b^2" in set(fitted.features_.formula)


def test_an_estimators_error_reaches_the_user(curved):
    with pytest.raises(ValueError, match="solver"):
        search(estimator=Ridge(solver="no such solver"), n_jobs=2).fit(*curved)
