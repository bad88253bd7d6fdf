"""The label, and other rows, never reach a row's features."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

from nfs_automl import NeuralFeatureSearch


def test_no_feature_survives_a_random_label(make_orders):
    survivors = 0
    for seed in range(20):
        rng = np.random.default_rng(seed + 100)
        X, _ = make_orders(rng.integers(100, 600), seed)
        y = rng.integers(2 + seed % 3, size=len(X)) if seed % 2 else rng.normal(size=len(X))
        survivors += not NeuralFeatureSearch(random_state=seed).fit(X, y).features_.empty
    assert survivors <= 1


def test_copied_rows_do_not_make_a_random_label_look_predictable():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 6)).repeat(4, axis=0), rng.normal(size=150).repeat(4)
    assert NeuralFeatureSearch(random_state=0).fit(X, y).features_.empty


def many_keys(seed):
    """About four rows a key, whose effect explains half of the label's variance."""
    rng = np.random.default_rng(seed)
    key = rng.integers(800, size=3000)
    X = pd.DataFrame({"key": [f"k{k}" for k in key], "x": rng.normal(size=3000)})
    return X, np.random.default_rng(99).normal(size=800)[key] + rng.normal(size=3000)


def test_encodings_of_many_valued_keys_are_as_good_on_new_rows():
    (X, y), (X_new, y_new) = many_keys(0), many_keys(1)
    search = NeuralFeatureSearch(random_state=0)
    train = search.fit_transform(X, y)
    assert_frame_equal(train, search.transform(X))
    encoded = "mean_target_by_key"

    def drop_on_new_rows(old, new):
        return np.corrcoef(old, y)[0, 1] - np.corrcoef(new, y_new)[0, 1]

    means = pd.Series(y).groupby(X.key).mean()
    assert drop_on_new_rows(X.key.map(means), X_new.key.map(means).fillna(0)) > 0.15
    assert abs(drop_on_new_rows(train[encoded], search.transform(X_new)[encoded])) < 0.05
    names = search.features_.name
    model = LGBMRegressor(n_estimators=30, verbosity=-1, n_jobs=1).fit(train[names], y)
    assert model.score(search.transform(X_new)[names], y_new) > 0.2


def test_a_key_that_fixes_the_whole_row_is_not_encoded():
    X, y = many_keys(0)
    search = NeuralFeatureSearch(estimator=Ridge(), random_state=0).fit(X[["key"]], y)
    assert not any(formula.uses_target for formula in search.feature_set_.formulas)


def test_a_null_does_not_change_the_long_ids_beside_it():
    X, y = many_keys(0)
    table = pl.DataFrame({"id": X.key.str[1:].astype(int).to_numpy() + 2**62, "x": X.x.to_numpy()})
    search = NeuralFeatureSearch(effort=0.1, random_state=0).fit(table, y)
    with_null = pl.concat([table[:3], table.clear(1)])
    assert "mean_target_by_id" in search.get_feature_names_out()
    assert search.transform(with_null)[:3].equals(search.transform(table[:3]))


def test_nothing_made_from_the_label_is_an_operand(orders_search):
    formulas = orders_search.feature_set_.formulas
    assert any(formula.uses_target for formula in formulas)
    assert not any(argument.uses_target for f in formulas for argument in f.arguments)


@pytest.mark.parametrize(
    ("cv", "groups"), [(None, np.arange(3000) // 30), (TimeSeriesSplit(), None)]
)
def test_encodings_are_off_when_rows_are_not_independent(cv, groups):
    search = NeuralFeatureSearch(cv=cv, random_state=0).fit(*many_keys(0), groups=groups)
    assert not any(formula.uses_target for formula in search.feature_set_.formulas)


@settings(max_examples=25)
@given(rows=st.lists(st.integers(0, 99), min_size=1, max_size=30))
def test_features_do_not_depend_on_the_other_rows(orders_search, make_orders, rows):
    X, _ = make_orders(100, seed=1)
    together = orders_search.transform(X).iloc[rows]
    assert_frame_equal(orders_search.transform(X.iloc[rows]), together, check_exact=True)


def test_a_row_keeps_its_fold_through_a_csv_file_or_other_types(orders_search, make_orders):
    X, names = make_orders()[0], orders_search.features_.name
    expected = orders_search.transform(X)[names]
    from_csv = pd.read_csv(io.StringIO(X.to_csv(index=False)))
    assert_allclose(orders_search.transform(from_csv)[names], expected, rtol=1e-9)
    retyped = X.astype({"shop": "category", "rating": "Int8", "gift": float, "tags": "string"})
    assert_array_equal(orders_search.transform(retyped)[names], expected)
