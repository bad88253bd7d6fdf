"""Wall time of `transform`: a million rows beside pandas, and one row beside LightGBM.

`python benchmarks/transform.py [FOLDER NAME...]` times a generated table, and then the named tables
of a folder (see `tables.py`), whose training rows are drawn again and again to make a million.
"""

from __future__ import annotations

import copy
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import tables
from by_hand import ByHand, pandas_folds
from speed import table

from nfs_automl import NeuralFeatureSearch
from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas import keyed
from nfs_automl.formulas.evaluation import fit_statistics
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.folds import FOLDS
from nfs_automl.formulas.formula import apply, column
from nfs_automl.table.table import Table

ROWS = 1_000_000
NOT_BY_HAND = ("cross", "target_mean_near", "target_rate_near")  # pandas has no plain form of these


def race(label: str, ours: Callable, theirs: Callable, rival: str, number: int = 1) -> None:
    """Print the best of five times of each. They take turns, so that both meet the same load."""
    times = [[timeit.timeit(call, number=number) for call in (ours, theirs)] for _ in range(5)]
    our_ms, their_ms = 1000 * np.min(times, axis=0) / number
    print(f"{label}: {our_ms:.2f} ms; {rival}: {their_ms:.2f} ms, {their_ms / our_ms:.1f}×")


def as_text(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype({name: X[name].cat.categories.dtype for name in X.select_dtypes("category")})


def with_eight_formulas(search: NeuralFeatureSearch, X: pd.DataFrame) -> NeuralFeatureSearch:
    """A copy of `search` with the formulas of `eight_by_hand`."""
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


def eight_by_hand(train: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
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


def time_many_rows(name: str, search: NeuralFeatureSearch, X: pd.DataFrame, y: pd.Series) -> None:
    features = search.feature_set_

    def our_folds(frame: pd.DataFrame) -> pd.Series:
        hashes = Table(frame, features.columns, identity=features.identity).row_hashes()
        return pd.Series(hashes.astype(np.int64) % FOLDS, frame.index)

    expected = ByHand(features, X, y, our_folds).transform(X).replace([np.inf, -np.inf], np.nan)
    pd.testing.assert_frame_equal(search.transform(X), expected, check_dtype=False, atol=1e-6)
    by_hand = ByHand(features, X, y, partial(pandas_folds, features.identity))
    many = X.sample(ROWS, replace=True, random_state=0, ignore_index=True)
    label = f"{name}, {len(features.names)} features, {ROWS:,} rows"
    for threads in (1, 2):
        ours = partial(copy.copy(search).set_params(n_jobs=threads).transform, many)
        race(f"{label}, n_jobs={threads}", ours, partial(by_hand.transform, many), "pandas")


def time_one_row(name: str, search: NeuralFeatureSearch, X: pd.DataFrame, y: pd.Series) -> None:
    wide = tables.dates_as_numbers(search.transform(X))
    predict = partial(lgb.LGBMRegressor(n_jobs=1, verbosity=-1).fit(wide, y).predict, wide[:1])
    for kind, row in {"categories": X[:1], "text": as_text(X[:1])}.items():
        label = f"{name}, {len(search.features_)} features, 1 row, keys as {kind}"
        race(label, partial(search.transform, row), predict, "LightGBM", number=50)


def time_search(name: str, X: pd.DataFrame, y: pd.Series) -> NeuralFeatureSearch:
    search = NeuralFeatureSearch(random_state=0).fit(X, y)
    search.drop([f.name for f in search.feature_set_.features if f.formula.name in NOT_BY_HAND])
    time_many_rows(name, search, X, y)
    time_one_row(name, search, X, y)
    return search


def time_generated() -> None:
    X, y = table(ROWS, 30)
    sample = X[:10_000], y[:10_000]
    search = time_search("generated", *sample)
    search.drop([f.name for f in search.feature_set_.features if "shop" in f.formula.columns])
    time_many_rows("generated, arithmetic only", search, *sample)
    for kind, frame in {"categories": X, "text": as_text(X)}.items():
        ours = partial(with_eight_formulas(search, frame).transform, frame)
        theirs = partial(eight_by_hand(frame), frame)
        pd.testing.assert_frame_equal(ours(), theirs())
        race(f"8 formulas, {ROWS:,} rows, keys as {kind}", ours, theirs, "pandas")


if __name__ == "__main__":
    np.seterr(all="ignore")  # pandas would warn of each logarithm of zero
    time_generated()
    for name in sys.argv[2:]:
        X, _, y, _ = tables.split(*tables.load(Path(sys.argv[1]), name))
        time_search(name, X, y)
