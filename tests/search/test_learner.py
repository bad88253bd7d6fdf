import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from nfs_automl import InputError, NeuralFeatureSearch
from nfs_automl.search.traits import is_tree_model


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


@pytest.mark.parametrize(
    ("settings", "relabel", "groups"),
    [
        ({"scoring": "neg_log_loss"}, lambda y: y > y.quantile(0.93), np.arange(500) // 10),
        ({"scoring": "roc_auc_ovr"}, lambda y: np.r_[3, 3, np.digitize(y[2:], [24, 31])], None),
        (
            {"estimator": XGBClassifier(n_estimators=9, n_jobs=1)},
            lambda y: np.r_[-1, y[1:] > 27],
            None,
        ),
        ({"scoring": "neg_log_loss"}, lambda y: (y > 27).astype(object).mask(y.index < 5), None),
        ({"estimator": LogisticRegression(max_iter=999)}, lambda y: (y > 27) + 0.5, None),
    ],
    ids=["rare in groups", "too rare for the folds", "xgboost", "missing", "fractions"],
)
def test_awkward_classes_are_judged_like_any_other(make_people, settings, relabel, groups):
    X, y = make_people(500)
    fitted = search(**settings).fit(X, relabel(y), groups=groups)
    assert fitted.summary_.task == "classification"
    assert "selecting" in fitted.summary_.seconds


def test_a_regression_metric_makes_small_counts_a_regression(make_people):
    X, y = make_people(200)
    assert search(scoring="r2").fit(X, y // 8).summary_.task == "regression"


def test_the_estimator_gets_the_columns_in_their_order(make_people):
    X, y = make_people(300)
    first_columns = []

    def spy(model, rows, labels):
        first_columns.extend(rows[:, 0])
        return model.score(rows, labels)

    search(estimator=Ridge(), scoring=spy).fit(X.iloc[:, ::-1], y)
    assert first_columns
    assert set(first_columns) <= set(X.noise)


def test_a_wrapper_is_the_kind_of_model_that_it_wraps():
    assert not is_tree_model(VotingRegressor([("ridge", Ridge())]))
    assert is_tree_model(TransformedTargetRegressor(RandomForestRegressor()))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {
                "estimator": make_pipeline(
                    make_column_transformer((StandardScaler(), ["a"])), Ridge()
                )
            },
            "drop every new column",
        ),
        ({"scoring": lambda model, X, y: np.nan}, "No split could be scored"),
        ({"cv": KFold()}, "KFold would split them"),
    ],
)
def test_settings_that_would_mislead_are_refused(curved, settings, message):
    with pytest.raises(InputError, match=message):
        search(**settings).fit(*curved, groups=np.arange(1500) // 5)
