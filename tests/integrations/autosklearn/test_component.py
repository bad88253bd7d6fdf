"""The components inside auto-sklearn's real pipelines, without the optimiser around them."""

import time

import numpy as np
import pandas as pd
import pytest
from autosklearn.pipeline.regression import SimpleRegressionPipeline
from scipy import sparse

from nfs_automl import InputError
from nfs_automl.integrations.autosklearn import register
from nfs_automl.integrations.autosklearn.first_trials import with_boosting

NAME = "NeuralFeatureSearch"


def pipeline_for(X, types, slot="data_preprocessor", **hyperparameters):
    register(slot)
    feat_type = dict(zip(getattr(X, "columns", range(X.shape[1])), types))
    pipeline = SimpleRegressionPipeline(
        feat_type=feat_type,
        dataset_properties={"sparse": sparse.issparse(X)},
        include={"feature_preprocessor": ["no_preprocessing"], slot: [NAME], "regressor": ["sgd"]},
        random_state=1,
    )
    configuration = pipeline.config_space.get_default_configuration()
    for name, value in hyperparameters.items():
        configuration[f"{slot}:{NAME}:{name}"] = value
    return pipeline.set_hyperparameters(configuration, feat_type=feat_type)


def features_of(pipeline, slot="data_preprocessor"):
    return pipeline.named_steps[slot].choice.feature_set_


def test_hyperparameters_bound_the_features_and_wild_rows_stay_finite(loans):
    X, y = loans[0].set_axis(["debt", 7, "savings", "region"], axis=1), loans[1]
    X["note"] = pd.Series(["paid late", "paid early", "new client"] * 200, dtype="string")
    given = X.copy()
    types = ["numerical"] * 3 + ["categorical", "string"]
    pipeline = pipeline_for(X, types, max_order=1, max_features=1).fit(X, y)
    assert features_of(pipeline).describe()["order"].tolist() == [1]
    pd.testing.assert_frame_equal(X, given)
    wild = X.head(3).copy()
    wild[7] = [0, np.nan, 1e-300]
    assert np.isfinite(pipeline.predict(wild)).all()


def test_odd_names_and_a_repeated_index_change_no_prediction(loans):
    X, y = loans
    types = ["numerical"] * 3 + ["categorical"]
    odd = X.set_axis(["a b", "a_b", 'é/[0]{"x"}', "a_b_div_a_b"], axis=1).set_axis([9, 4] * 300)
    pipeline = pipeline_for(odd, types, max_order=1, max_features=1).fit(odd, y)
    assert features_of(pipeline).formulas[0].columns == {"a b", "a_b"}
    predictions = pipeline.predict(odd)
    np.testing.assert_allclose(pipeline.predict(odd.reset_index(drop=True)), predictions)
    np.testing.assert_allclose(pipeline.predict(odd.iloc[:1]), predictions[:1])


def test_twenty_rows_pass_through(loans):
    X, y = loans[0][:20], loans[1][:20]
    pipeline = pipeline_for(X, ["numerical"] * 3 + ["categorical"]).fit(X, y)
    assert not features_of(pipeline).features
    assert np.isfinite(pipeline.predict(X)).all()


def test_a_table_of_category_codes_gains_numerical_columns():
    rng = np.random.default_rng(0)
    codes = rng.integers(12, size=(1500, 2))
    y = rng.normal(size=(12, 12))[codes[:, 0], codes[:, 1]]
    X = codes.astype(float)
    pipeline = pipeline_for(X, ["Categorical"] * 2).fit(X, y)
    assert {column.type for column in features_of(pipeline).columns} == {"categorical"}
    assert np.mean((pipeline.predict(X) - y) ** 2) < y.var() / 2


@pytest.mark.parametrize("slot", ["data_preprocessor", "feature_preprocessor"])
def test_a_wide_sparse_matrix_stays_sparse(loans, slot):
    table, y = loans
    rare = sparse.random(len(y), 2000, density=0.001, random_state=0)
    X = sparse.hstack([rare, table[["debt", "income"]].to_numpy()], format="csr")
    pipeline = pipeline_for(X, ["numerical"] * X.shape[1], slot)
    extended, _ = pipeline.fit_transformer(X, y)
    features = features_of(pipeline, slot)
    assert sparse.issparse(extended)
    filled = np.count_nonzero(X.getnnz(axis=0))  # auto-sklearn drops the empty columns
    assert extended.shape[1] == filled + len(features.features) > filled
    assert len(features.columns) == 100


def test_the_search_fits_in_a_trial_shorter_than_the_time_that_it_wants(set_alarm):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(30_000, 4))  # worth a minute at this effort
    pipeline = pipeline_for(X, ["numerical"] * 4, effort=2.0)
    start = time.monotonic()
    set_alarm(5)
    pipeline.fit_transformer(X, np.log(X[:, 0] / X[:, 1]))
    assert time.monotonic() - start < 5


@pytest.mark.parametrize(
    ("is_sparse", "learner"), [(False, "gradient_boosting"), (True, "random_forest")]
)
def test_the_first_learner_is_boosting_where_the_input_allows(is_sparse, learner):
    space = SimpleRegressionPipeline(dataset_properties={"sparse": is_sparse}).config_space
    assert with_boosting(space.get_default_configuration())["regressor:__choice__"] == learner


def test_an_unknown_slot_lists_the_known_ones():
    with pytest.raises(InputError, match="'data_preprocessor', 'feature_preprocessor'"):
        register("classifier")
