"""Wall time of `fit` and `transform` on generated tables: `python benchmarks/speed.py`."""

from __future__ import annotations

import time
import timeit

import lightgbm as lgb
import numpy as np
import pandas as pd

from nfs_automl import NeuralFeatureSearch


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
    return min(timeit.repeat(call, number=number, repeat=3)) / number


def main() -> None:
    print("The first fit includes imports, and compiling if nothing is cached.")
    timed_fit(1000, 10)
    timed_fit(1000, 10)
    search = timed_fit(10_000, 30)
    timed_fit(10_000, 30, n_jobs=2)
    for shape in [(50_000, 83), (500, 10_000), (10_000_000, 30)]:
        timed_fit(*shape)
    for budget in (2, 10):
        timed_fit(1_000_000, 30, time_budget=budget)

    X, y = table(1_000_000, 30)
    print(f"transform, 1,000,000 rows: {fastest(lambda: search.transform(X), 1):.2f} s")
    row, wide = X[:1], search.transform(X[:10_000])
    model = lgb.LGBMRegressor(n_jobs=1, verbosity=-1).fit(wide, y[:10_000])
    ours, theirs = (
        fastest(lambda: search.transform(row), 100),
        fastest(lambda: model.predict(wide[:1]), 100),
    )
    print(f"transform, 1 row: {1000 * ours:.2f} ms; LightGBM's predict: {1000 * theirs:.2f} ms")


if __name__ == "__main__":
    main()
