"""Wall time of `fit` and `transform` on generated tables: `python benchmarks/speed.py`."""

from __future__ import annotations

import copy
import time
import timeit
from collections.abc import Callable
from functools import partial

import lightgbm as lgb
import numpy as np
import pandas as pd

from nfs_automl import NeuralFeatureSearch
from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas import keyed
from nfs_automl.formulas.evaluation import fit_statistics
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.formula import apply, column
from nfs_automl.table.table import Table


def table(rows: int, columns: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (rows, columns - 1))).add_prefix("x")
    shop = rng.integers(200, size=rows)
    X["shop"] = pd.Categorical.from_codes(shop, [f"shop {code}" for code in range(200)])
    return X, X.x0 / X.x1 * (X.x2 - X.x3) + np.sin(shop) + rng.normal(0, 0.3, rows)


def timed_fit(rows: int, columns: int, **settings) -> NeuralFeatureSearch:
    X, y = table(rows, columns)
    start = time.perf_counter()
    search = NeuralFeatureSearch(random_state=0, **settings).fit(X, y)
    seconds, added = time.perf_counter() - start, len(search.features_)
    print(f"fit, {rows:,} × {columns:,} {settings or ''}: {seconds:.1f} s, {added} features")
    return search


def fastest(call, number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=5)) / number


def with_formulas(search: NeuralFeatureSearch, X: pd.DataFrame) -> NeuralFeatureSearch:
    """A copy of `search` with the formulas of `by_hand`, so that both do the same work."""
    a, b, c, d, shop = map(column, ["x0", "x1", "x2", "x3", "shop"])
    formulas = [
        apply(ops.DIVIDE, a, apply(ops.SQUARE, b)),
        apply(ops.MULTIPLY, apply(ops.DIVIDE, a, b), apply(ops.SUBTRACT, c, d)),
        apply(ops.DISTANCE, a, c),
        apply(ops.Z_SUBTRACT, b, d),
        apply(ops.LINEAR, a, b, c, d, 1.0, -0.8, 0.3, 2.1),
        apply(keyed.COUNT, shop),
        apply(keyed.GROUP_OFFSET, a, shop),
        apply(keyed.GROUP_Z, c, shop),
    ]
    columns, search = search.feature_set_.columns, copy.copy(search)
    features = tuple(Feature(f"f{i}", formula) for i, formula in enumerate(formulas))
    search.feature_set_ = FeatureSet(columns, features, fit_statistics(formulas, Table(X, columns)))
    return search


def by_hand(train: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    shops = train.groupby("shop", observed=True)
    counts, means, spreads = shops.size(), shops[["x0", "x2"]].mean(), shops.x2.std(ddof=0)
    mean, spread = train[["x1", "x3"]].mean(), train[["x1", "x3"]].std(ddof=0)
    return lambda X: X.assign(
        f0=X.x0 / X.x1**2,
        f1=X.x0 / X.x1 * (X.x2 - X.x3),
        f2=(X.x0 - X.x2).abs(),
        f3=(X.x1 - mean.x1) / spread.x1 - (X.x3 - mean.x3) / spread.x3,
        f4=X.x0 - 0.8 * X.x1 + 0.3 * X.x2 + 2.1 * X.x3,
        f5=X.shop.map(counts).astype(float),
        f6=X.x0 - X.shop.map(means.x0).astype(float),
        f7=(X.x2 - X.shop.map(means.x2).astype(float)) / X.shop.map(spreads).astype(float),
    )


def time_fits() -> None:
    print("The first fit includes imports, and compiling if nothing is cached.")
    timed_fit(1000, 10)
    timed_fit(1000, 10)
    for shape in [(10_000, 30), (50_000, 83)]:
        timed_fit(*shape)
        timed_fit(*shape, n_jobs=2)
    timed_fit(500, 10_000)
    for budget in (2, 10):
        timed_fit(1_000_000, 30, time_budget=budget)


def time_transforms() -> None:
    X, y = table(1_000_000, 30)
    search = NeuralFeatureSearch(random_state=0).fit(X[:10_000], y[:10_000])
    for kind, frame in {"categories": X, "text": X.astype({"shop": str})}.items():
        ours = partial(with_formulas(search, frame).transform, frame)
        theirs = partial(by_hand(frame), frame)
        pd.testing.assert_frame_equal(ours(), theirs())
        print(
            f"8 formulas on 1,000,000 rows, keys as {kind}: {fastest(ours, 1):.3f} s; "
            f"by hand in pandas: {fastest(theirs, 1):.3f} s"
        )

    row, wide = X[:1], search.transform(X[:10_000])
    model, wide_row = lgb.LGBMRegressor(n_jobs=1, verbosity=-1).fit(wide, y[:10_000]), wide[:1]
    ours_s = fastest(lambda: search.transform(row), 100)
    theirs_s = fastest(lambda: model.predict(wide_row), 100)
    print(
        f"{len(search.features_)} features on 1 row: {1000 * ours_s:.2f} ms; "
        f"LightGBM's predict: {1000 * theirs_s:.2f} ms"
    )


if __name__ == "__main__":
    time_fits()
    time_transforms()
