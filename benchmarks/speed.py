"""Wall time of `fit` on generated tables: `python benchmarks/speed.py`."""

from __future__ import annotations

import time

import numpy as np
import pandas as pd

from nfs_automl import NeuralFeatureSearch


def table(rows: int, columns: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (rows, columns - 1))).add_prefix("x")
    shop = rng.integers(200, size=rows)
    X["shop"] = pd.Categorical.from_codes(shop, [f"shop {code}" for code in range(200)])
    return X, X.x0 / X.x1 * (X.x2 - X.x3) + np.sin(shop) + rng.normal(0, 0.3, rows)


def timed_fit(rows: int, columns: int, **settings) -> None:
    X, y = table(rows, columns)
    start = time.perf_counter()
    search = NeuralFeatureSearch(random_state=0, **settings).fit(X, y)
    seconds, added = time.perf_counter() - start, len(search.features_)
    print(f"fit, {rows:,} × {columns:,} {settings or ''}: {seconds:.1f} s, {added} features")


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


if __name__ == "__main__":
    time_fits()
