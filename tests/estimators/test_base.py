"""The scikit-learn contract, and the containers that come in and go out."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from nfs_automl import InputError, NeuralFeatureSearch


def quick(**settings):
    return NeuralFeatureSearch(effort=0.1, random_state=0, **settings)


def test_scikit_learns_checks():
    check_estimator(NeuralFeatureSearch(effort=0.1))


def test_a_frame_keeps_its_index_and_types_and_is_not_changed(orders_search, make_orders):
    X = make_orders(50, seed=1)[0].set_axis([7, 3] * 25)
    original = X.copy(deep=True)
    out = orders_search.transform(X)
    assert_frame_equal(out.iloc[:, : X.shape[1]], original)
    assert list(out) == list(orders_search.get_feature_names_out())
    new = out.iloc[:, X.shape[1] :]
    assert (new.dtypes == "float64").all()
    assert not np.isinf(new).any(axis=None)
    out.iloc[0, 2] = -1.0
    assert_frame_equal(X, original)
    assert list(orders_search.transform(X[:0])) == list(out)


def test_columns_are_matched_by_name(orders_search, make_orders):
    X, _ = make_orders(20)
    assert_frame_equal(orders_search.transform(X.iloc[:, ::-1]), orders_search.transform(X))
    with pytest.raises(InputError, match=r"Missing: 'shop', 'tags'.*Not seen at fit: 'Shop'"):
        orders_search.transform(X.drop(columns="tags").rename(columns={"shop": "Shop"}))


def test_polars_gives_polars_with_the_same_values(orders_search, make_orders):
    X, y = make_orders()
    table = pl.from_pandas(X)
    out = NeuralFeatureSearch(random_state=0).fit_transform(table, pl.Series(y.to_numpy()))
    assert out.select(table.columns).equals(table)
    names = orders_search.features_.name.tolist()
    assert_array_equal(out.select(names).to_numpy(), orders_search.transform(X)[names])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_arrays_give_arrays(make_people, container):
    X, y = make_people(500)
    search = quick()
    out = search.fit_transform(container(X.to_numpy()), y)
    assert type(out) is type(container(X.to_numpy()))
    assert out.shape[1] == len(search.get_feature_names_out()) > 3
    assert search.get_feature_names_out()[0] == "x0"


def test_integer_names_become_text_which_scikit_learn_needs(make_people):
    X, y = make_people(500)
    out = quick().fit_transform(pd.DataFrame(X.to_numpy()), y)
    assert list(out)[:3] == ["0", "1", "2"]
    with pytest.raises(InputError, match="Several columns are named '1'"):
        quick().fit(X.set_axis([1, "1", 2], axis=1), y)


def test_grid_search_over_a_pipeline(make_people):
    pipeline = make_pipeline(quick(estimator=Ridge()), Ridge(1e-6))
    grid = GridSearchCV(pipeline, {"neuralfeaturesearch__max_features": [0, 5]}, cv=2)
    assert grid.fit(*make_people(400)).best_params_ == {"neuralfeaturesearch__max_features": 5}


def test_set_output_wherever_scikit_learn_has_it(make_people):
    X, y = make_people(500)
    search = quick().fit(X.to_numpy(), y)
    assert hasattr(search, "set_output") == hasattr(StandardScaler, "set_output")
    for name, kind in [("pandas", pd.DataFrame), ("polars", pl.DataFrame)] * hasattr(
        search, "set_output"
    ):
        out = search.set_output(transform=name).transform(X.to_numpy())
        assert isinstance(out, kind)
        assert list(out.columns) == list(search.get_feature_names_out())


def test_pickling(orders_search, make_orders):
    X, _ = make_orders(50, seed=1)
    assert_frame_equal(
        pickle.loads(pickle.dumps(orders_search)).transform(X), orders_search.transform(X)
    )
