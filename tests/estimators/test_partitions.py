"""Dask tables, in this process and on a cluster of two worker processes."""

import os

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import parallel_backend
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit
from sklearn.tree import DecisionTreeRegressor

from nfs_automl import (
    FeatureDiscoveryClassifier,
    InputError,
    NeuralFeatureSearch,
    PaperFeatureSearch,
)
from nfs_automl.estimators.partitions import Partitions
from nfs_automl.formulas.evaluation import fit_statistics
from nfs_automl.formulas.formula import apply, column
from nfs_automl.formulas.keyed import COUNT, CROSS, GROUP_MEAN, TARGET_MEAN, TARGET_RATE
from nfs_automl.integrations.optuna import NFSSearchCV
from nfs_automl.search import sampling
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("dask"))}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def quick(**settings):
    return NeuralFeatureSearch(effort=0.1, random_state=0, **settings)


def paper(**settings):
    usual = {"n_epochs": 1, "n_samples": 4, "max_order": 2, "cv": 2, "random_state": 0}
    return PaperFeatureSearch(estimator=DecisionTreeRegressor(), **usual, **settings)


def cut(frame, *at):
    """A Dask table whose partitions end at these rows."""
    parts = [frame.iloc[start:end] for start, end in zip([0, *at], [*at, len(frame)])]
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=frame.iloc[:0])


def sales(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    shop = rng.integers(100, size=rows)
    frame = pd.DataFrame(
        {
            "shop": pd.array([f"s{code}" for code in shop], "string[pyarrow]"),
            "till": rng.integers(3, size=rows),
            "price": rng.uniform(1, 2, rows) * (1 + shop % 7),
        }
    )
    y = 4 * frame.price / (1 + shop % 7) + np.sin(shop) + rng.normal(0, 0.1, rows)
    return frame.assign(y=y)


def fit(search, table, **vectors):
    return search.fit(table[["shop", "till", "price"]], table.y, **vectors)


def assert_same_statistics(found, expected):
    assert found.keys() == expected.keys()
    for formula, tally in expected.items():
        assert_array_equal(found[formula].keys, tally.keys)
        assert_allclose(found[formula].sums, tally.sums, rtol=1e-9, atol=1e-9)


def assert_fitted_on(frame, search):
    fitted = search.feature_set_
    assert any(formula.uses_target for formula in fitted.formulas)
    table = Table(frame, fitted.columns, read_target(frame.y, len(frame)), fitted.identity)
    assert_same_statistics(fitted.statistics, fit_statistics(list(fitted.statistics), table))


def dying_once(marker, after):
    """A function that ends the worker which makes its call number `after`, counted over all."""

    def step():
        with marker.open("a") as calls:
            calls.write(".")
        if marker.stat().st_size >= after and not marker.with_suffix(".lost").exists():
            marker.with_suffix(".lost").touch()
            os._exit(1)

    return step


@pytest.mark.parametrize("make", [quick, paper])
def test_a_table_that_is_sampled_whole_is_searched_as_in_memory(make):
    frame = sales(600).assign(y=lambda frame: frame.y + 3 * frame.price / (1 + frame.till))
    table = cut(frame, 0, 100, 100, 450)
    out = make().fit_transform(table.drop(columns="y"), table.y)
    expected = make().fit_transform(frame.drop(columns="y"), frame.y)
    assert not set(expected) <= set(frame)
    assert_frame_equal(out.compute(), expected, check_dtype=False)


LABELS = {
    "numbers": lambda codes: codes.where(codes > 0) / 3,
    "text": lambda codes: codes.map({1: "a", 2: "b", 3: "c"}).astype("string[pyarrow]"),
    "booleans": lambda codes: codes.map({1: False, 2: True, 3: True}).astype("boolean"),
    "floats": lambda codes: codes.where(codes > 0),
    "categories": lambda codes: codes.where(codes > 0).astype("Int64").astype("category"),
}


@pytest.mark.parametrize("labels", LABELS)
@settings(max_examples=4)
@given(cuts=st.lists(st.integers(0, 200), max_size=6))
def test_statistics_do_not_depend_on_the_partitions(labels, cuts):
    """The labels are sorted, so partitions lack classes, or any label, or any weight."""
    frame = sales(200).assign(y=LABELS[labels](pd.Series(np.arange(200) // 50)))
    frame["w"] = np.r_[np.linspace(0, 9, 180), np.zeros(20)]
    X, table = frame[["shop", "till", "price"]], cut(frame, *sorted([30, 185, *cuts]))
    target = read_target(frame.y, 200, sample_weight=frame.w)
    typed = Table(X, infer_columns(X), target, identity=["price"])
    shop, till = column("shop"), column("till")
    formulas = [
        apply(GROUP_MEAN, apply(COUNT, apply(CROSS, shop, till)), till),
        apply(TARGET_MEAN, shop)
        if target.classes is None
        else apply(TARGET_RATE, shop, str(target.classes[-1])),
    ]
    whole = Partitions(table[list(X)], table.y, table.w, None, most=20, seed=0)
    assert_same_statistics(whole.fit_statistics(formulas, typed), fit_statistics(formulas, typed))


def test_the_sample_is_fair_in_order_and_labelled():
    frame = pd.DataFrame({"row": np.arange(20_000), "y": np.tile([np.nan, 1.0], 10_000)})
    table = cut(frame, 10, 1000, 1000, 4000, 19_000)
    whole = Partitions(table[["row"]], table.y, None, table.row // 7, most=2000, seed=0)
    X, y, _, groups = whole.sample
    assert (whole.size, len(X), y.count()) == (20_000, 2000, 2000)
    assert X.row.is_monotonic_increasing
    assert_array_equal(groups, X.row // 7)
    assert_allclose(np.bincount(X.row // 4000), 400, atol=60)


def test_unknown_categories_and_integer_names():
    frame = sales().sort_values("shop", ignore_index=True)
    table = cut(frame, 500, 900).astype({"shop": "category"}).rename(columns={"till": 7})
    assert not table.shop.cat.known
    X = table.drop(columns="y")
    search = quick().fit(X, table.y)
    assert_fitted_on(frame.rename(columns={"till": "7"}), search)
    names = search.features_.name.tolist()
    assert_frame_equal(search.transform(X).compute()[names], search.transform(X.compute())[names])


def test_transform_is_lazy_and_equals_the_result_in_memory(orders_search, make_orders):
    X, reads = make_orders(300, seed=1)[0], []
    X.loc[:20, "shop"] = "a new shop"
    table = cut(X, 0, 1, 150)
    watched = table.map_partitions(lambda part: reads.append(len(part)) or part, meta=table)
    out = orders_search.transform(watched)
    assert list(out.columns) == list(orders_search.get_feature_names_out())
    with pytest.raises(InputError, match="Missing: 'price'"):
        orders_search.transform(watched.drop(columns="price"))
    assert not reads
    assert_frame_equal(out.compute(), orders_search.transform(table.compute()))
    names = orders_search.features_.name.tolist()
    assert_frame_equal(out[names].compute(), orders_search.transform(X)[names])


def test_transform_keeps_the_divisions_and_a_column_of_lists(orders_search, make_orders):
    X = make_orders(60)[0]
    X["tags"] = X.tags.str.split(",")
    with dask.config.set({"dataframe.convert-string": False}):
        table = dd.from_pandas(X, npartitions=3)
    out = orders_search.transform(table)
    assert out.divisions == table.divisions
    assert_frame_equal(out.compute(), orders_search.transform(X))


@pytest.mark.parametrize("ordered", [True, False])
def test_groups_and_time_order_turn_encodings_off(ordered):
    table = cut(sales(600), 200)
    search = quick(cv=TimeSeriesSplit(3) if ordered else None)
    fit(search, table, groups=None if ordered else table.price // 0.1)
    assert search.feature_set_.formulas
    assert not any(formula.uses_target for formula in search.feature_set_.formulas)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: quick().fit(X, y.compute()), "y must be a Dask Series"),
        (lambda X, y: quick().fit(X, y, np.ones(60)), "sample_weight must be a Dask Series"),
        (lambda X, y: quick().fit(X.compute(), y), r"Pass y.compute\(\)"),
        (lambda X, y: quick().fit(X, y.repartition(npartitions=1)), "2 partitions and y has 1"),
        (lambda X, y: quick().fit(X, y.reset_index(drop=True)), "another index"),
        (lambda X, y: quick().fit(X, y * np.nan), "No row has both a label"),
        (lambda X, y: quick().fit(X[y > 99], y[y > 99]), "Found 0 sample"),
        (lambda X, y: quick(cv=[([0], [1])]).fit(X, y), "by position"),
        (lambda X, y: quick(cv=PredefinedSplit([0, 1])).fit(X, y), "by position"),
        (lambda X, y: quick().fit(X.to_dask_array(), y), "Dask Array"),
        (lambda X, y: quick(max_features=0).fit(X, y).report("r.html", X, y), "in memory"),
        (lambda X, y: FeatureDiscoveryClassifier().fit(X, y > 6), r"X.compute\(\)"),
        (lambda X, y: NFSSearchCV(LGBMRegressor()).fit(X, y), r"X.compute\(\)"),
    ],
)
def test_what_cannot_be_done_is_explained(call, message):
    table = cut(sales(60), 30)
    with pytest.raises(InputError, match=message):
        call(table[["till", "price"]], table.y)


def test_a_cluster_fits_on_every_row_though_a_worker_is_lost(client, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_DEFAULT_ROWS", 1000)
    frame, step = sales(6000), dying_once(tmp_path / "calls", after=12)
    table = dd.from_pandas(frame, npartitions=8)
    table = table.map_partitions(lambda part: step() or part, meta=table)
    search = fit(quick(), table)  # 8 calls draw the sample, so the loss comes amid the statistics
    assert (tmp_path / "calls.lost").exists()
    assert_fitted_on(frame, search)
    X = table.drop(columns="y")
    assert_frame_equal(search.transform(X).compute(), search.transform(X.compute()))


def test_labels_stay_with_their_rows_through_a_shuffle(client):
    frame = pd.DataFrame({"key": np.arange(2000) % 97, "x": np.arange(2000)}, index=[0] * 2000)
    table = cut(frame.assign(y=frame.x), *range(200, 2000, 200)).shuffle("key")
    X, y, *_ = Partitions(table[["x"]], table.y, None, None, most=500, seed=0).sample
    assert_array_equal(X.x, y)


def test_a_workers_error_names_the_cell(client, make_people):
    X, y = make_people(300)
    search = quick().fit(X, y)
    X["height"] = X.height.astype(str).mask(X.index == 250, "tall")
    with pytest.raises(InputError, match=r"'height'.*row 250 holds 'tall'"):
        search.transform(dd.from_pandas(X, npartitions=2)).compute()


def test_the_papers_search_spreads_over_a_cluster_that_loses_a_worker(
    client, make_people, tmp_path
):
    X, y = make_people(400)
    step = dying_once(tmp_path / "calls", after=9)

    def score(model, X, y):
        step()
        (tmp_path / f"{os.getpid()}.pid").touch()
        return model.score(X, y)

    with parallel_backend("dask"):
        spread = paper(scoring=score, literal=True, n_jobs=-1).fit(X, y)
    assert (tmp_path / "calls.lost").exists()
    assert len({int(path.stem) for path in tmp_path.glob("*.pid")} - {os.getpid()}) >= 2
    local = paper(scoring="r2", literal=True).fit(X, y)
    assert_array_equal(spread.sample_scores_, local.sample_scores_)
    assert_frame_equal(spread.features_, local.features_)


@pytest.mark.parametrize("lowest", [None, 2])
def test_some_rows_and_columns_of_parquet_files_are_transformed(tmp_path, lowest):
    frame = sales(600)
    search = fit(quick(), frame)
    dd.from_pandas(frame.assign(a=1, b=2, c=3, d=4), npartitions=8).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    X = (table if lowest is None else table[table.price > lowest])[["shop", "till", "price"]]
    assert_frame_equal(search.transform(X).compute(), search.transform(X.compute()))
