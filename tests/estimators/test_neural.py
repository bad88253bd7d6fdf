"""What the search finds, and its settings."""

import copy
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from pandas.testing import assert_frame_equal

from nfs_automl import InputError, NeuralFeatureSearch, NothingAddedWarning, load


def search(**settings):
    return NeuralFeatureSearch(**{"random_state": 0, **settings})


@pytest.mark.parametrize(
    "cuts", [None, [27], [22, 27, 33]], ids=["regression", "binary", "multiclass"]
)
def test_it_finds_the_body_mass_index(make_people, cuts):
    X, y = make_people()
    features = search().fit(X, y if cuts is None else np.digitize(y, cuts)).features_
    assert features.formula[0] in ("weight / height^2", "height^2 / weight")
    assert list(features) == ["name", "formula", "order", "gain"]
    assert features.gain.sum() == pytest.approx(1)
    assert features.gain.is_monotonic_decreasing


def test_every_type_of_column_is_used(orders_search, make_orders):
    formulas = " ".join(orders_search.features_.formula)
    for expected in ("days(shipped - placed)", "(placed)", "size(tags)", "by shop"):
        assert expected in formulas
    assert orders_search.features_.formula.is_unique
    assert orders_search.columns_.set_index("name").ignored.loc[lambda s: s != ""].to_dict() == {
        "order_id": "id-like",
        "constant": "constant",
    }


def test_the_features_help_on_new_rows(orders_search, make_orders):
    def new_columns(seed):
        X, y = make_orders(seed=seed)
        return orders_search.transform(X)[orders_search.features_.name], y

    model = LGBMRegressor(verbosity=-1, n_jobs=1).fit(*new_columns(0))
    assert model.score(*new_columns(1)) > 0.8


def test_a_price_is_set_against_its_group():
    rng = np.random.default_rng(0)
    city, relative = rng.integers(40, size=2000), rng.lognormal(0, 0.2, 2000)
    X = pd.DataFrame({"city": [f"c{c}" for c in city], "price": relative * 1.1**city})
    best = search().fit(X, relative > 1).features_.formula[0]
    assert re.search(r"\(.*price.* by city\)", best)


def test_a_wide_table_is_narrowed():
    X = np.random.default_rng(0).uniform(1, 3, (400, 600))
    fitted = search().fit(X, X[:, 17] / X[:, 555])
    assert fitted.features_.formula[0] == "x17 / x555"
    assert (fitted.columns_.ignored == "").sum() == 50


@pytest.mark.parametrize("strategy", ["neural", "random"])
@pytest.mark.parametrize("max_order", [1, 2])
def test_limits(make_orders, strategy, max_order):
    fitted = search(max_order=max_order, strategy=strategy, max_features=6).fit(*make_orders(700))
    assert 0 < len(fitted.features_) <= 6
    assert fitted.features_.order.max() <= max_order


def test_one_seed_gives_one_result_for_any_number_of_threads(orders_search, make_orders):
    threaded = search(n_jobs=2).fit(*make_orders())
    assert_frame_equal(threaded.features_, orders_search.features_, check_exact=True)


def test_excluded_columns_pass_through_and_change_nothing(make_orders):
    X, y = make_orders(700)
    fitted = search(exclude=["shipped", "leak"]).fit(X.assign(leak=y), y)
    assert len(fitted.features_)
    assert not re.search("shipped|leak", " ".join(fitted.features_.formula))
    first, second = (fitted.transform(X.assign(leak=leak)) for leak in (y, -y))
    assert_frame_equal(first.drop(columns="leak"), second.drop(columns="leak"))
    assert first.leak.equals(y)


def test_drop(orders_search, make_orders):
    X, name = make_orders(20)[0], orders_search.features_.name[0]
    fewer = copy.deepcopy(orders_search).drop([name])
    assert_frame_equal(fewer.transform(X), orders_search.transform(X).drop(columns=name))
    with pytest.raises(InputError, match=name):
        fewer.drop(name)


def test_a_users_operator_is_searched_printed_and_saved_by_name(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("abc"))
    fitted = search(operators=["add", np.arctan2]).fit(X, np.arctan2(X.a, X.c))
    assert fitted.features_.formula[0] == "arctan2(a, c)"
    fitted.save(tmp_path / "f.json")
    assert_frame_equal(load(tmp_path / "f.json", [np.arctan2]).transform(X), fitted.transform(X))
    with pytest.raises(InputError, match="'arctan2'"):
        load(tmp_path / "f.json")


def test_only_the_chosen_operators_are_used(make_orders):
    fitted = search(operators=["size", "hour", "add"]).fit(*make_orders(700))
    parts = [part for formula in fitted.feature_set_.formulas for part in formula.parts()]
    assert (
        {"size", "hour"}
        <= {part.name for part in parts if part.operator}
        <= {"size", "hour", "add"}
    )


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda X, y: (X[:20], y[:20]), "there are 20"),
        (lambda X, y: (X, y * 0), "only one value"),
        (lambda X, y: (X * 0, y), "every column is constant"),
        (lambda X, y: (X.round(), X.weight.round() > 80), "no formula improved"),
    ],
)
def test_when_nothing_helps_the_user_is_told(make_people, change, reason):
    X, y = change(*make_people())
    with pytest.warns(NothingAddedWarning, match=reason):
        assert_frame_equal(search().fit_transform(X, y), X)


@pytest.mark.parametrize(
    "setting",
    [
        {"max_order": 0},
        {"trace_decay": 2},
        {"time_budget": -1},
        {"strategy": "x"},
        {"cv": 0.2},
        {"estimator": "lightgbm"},
        {"scoring": ["r2"]},
        {"column_types": ["noise"]},
        {"task": "x"},
    ],
)
def test_bad_settings_are_named(make_people, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        search(**setting).fit(*make_people(50))


def test_transform_leaves_the_pickle_as_it_was(make_people):
    X, y = make_people()
    fitted = search().fit(X, y)
    before = joblib.hash(fitted)
    fitted.transform(X)
    assert joblib.hash(fitted) == before
