import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge

from nfs_automl import NeuralFeatureSearch, load
from nfs_automl.search.planes import local_means


def town(rows, seed=0):
    """Prices that depend on size, and on which of 300 neighbourhoods lies nearest."""
    fixed, rng = np.random.default_rng(9), np.random.default_rng(seed)
    centres, premiums = fixed.random((300, 2)), fixed.normal(size=300)
    X = pd.DataFrame(rng.random((rows, 4)), columns=["east", "size", "north", "age"])
    distances = np.square(X[["east", "north"]].to_numpy()[:, None] - centres).sum(axis=2)
    return X, 2 * X["size"] + premiums[distances.argmin(axis=1)] + rng.normal(0, 0.3, rows)


def test_the_plane_is_the_one_in_which_errors_cluster(make_bench):
    X, y = town(3000)
    errors = (y - 2 * X["size"]).to_numpy()[:, None]
    found = local_means(make_bench(X, y), errors - errors.mean())
    assert [formula.columns for formula in found] == [{"east", "north"}] * 2


def test_scattered_errors_have_no_plane(make_bench):
    X, y = town(3000)
    assert not local_means(make_bench(X, y), np.random.default_rng(1).normal(size=(3000, 1)))


@pytest.mark.parametrize("names", [("Lat", "Lng"), ("pickup_latitude", "pickup_longitude")])
def test_named_coordinates_are_preferred_to_a_plane_that_is_as_good(make_bench, names):
    X, y = town(3000)
    errors = (y - 2 * X["size"]).to_numpy()[:, None]
    X = X.assign(**dict(zip(names, [X.north + 40, X.east - 70])))
    assert local_means(make_bench(X, y), errors - errors.mean())[0].columns == set(names)


@pytest.mark.parametrize("estimator", [None, Ridge()])
def test_local_means_help_on_new_rows_and_are_saved(estimator, tmp_path):
    (X, y), (X_new, y_new) = town(3000), town(2000, seed=1)
    search = NeuralFeatureSearch(estimator=estimator, effort=0.1, random_state=0).fit(X, y)
    assert "within" in search.features_.formula[0]

    def error(train, test):
        model = estimator or LGBMRegressor(verbosity=-1, n_jobs=1)
        return np.mean((model.fit(train, y).predict(test) - y_new) ** 2)

    assert error(search.transform(X), search.transform(X_new)) < 0.9 * error(X, X_new)
    search.save(tmp_path / "features.json")
    assert_frame_equal(load(tmp_path / "features.json").transform(X_new), search.transform(X_new))


def test_local_means_join_the_formulas_that_were_kept():
    X, y = town(8000)
    y += 6 * (X["size"] - X.age).abs()
    kept = NeuralFeatureSearch(effort=0.2, random_state=0).fit(X, y).feature_set_.formulas
    assert any(formula.name == "target_mean_near" for formula in kept)
    assert any(formula.columns == {"size", "age"} for formula in kept)


def test_local_means_are_off_when_rows_come_in_groups():
    search = NeuralFeatureSearch(effort=0.1, random_state=0)
    search.fit(*town(3000), groups=np.arange(3000) // 10)
    assert not search.features_.formula.str.contains("target").any()


def test_any_class_can_show_the_plane(make_bench):
    X, y = town(3000)
    errors = np.random.default_rng(1).normal(size=(3000, 3))
    errors[:, 2] = y - 2 * X["size"] - np.mean(y - 2 * X["size"])
    assert local_means(make_bench(X, y), errors)[0].columns == {"east", "north"}


def test_stray_points_do_not_change_the_spacing(make_bench):
    X, y = town(3000)
    errors = (y - 2 * X["size"]).to_numpy()[:, None]
    errors = errors - errors.mean()
    strayed = X.mask((X.index < 3)[:, None] & X.columns.isin(["east", "north"]), -70)
    assert local_means(make_bench(strayed, y), errors) == local_means(make_bench(X, y), errors)


def test_local_means_are_left_out_of_a_table_too_long_for_them(monkeypatch):
    monkeypatch.setattr("nfs_automl.estimators.costs._MOST_ROWS_FOR_LOCAL_MEANS", 2999)
    search = NeuralFeatureSearch(effort=0.1, random_state=0).fit(*town(3000))
    assert not search.features_.formula.str.contains("within").any()
