"""Time and peak memory of `fit` on generated tables: `python benchmarks/memory.py [CASE ...]`.

Each case runs in a process of its own. Linux only, since the peak is read from /proc.
"""

from __future__ import annotations

import re
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nfs_automl import NeuralFeatureSearch

ROWS, COLUMNS, KEYS = 10_000_000, 30, 1_000_000


def numbers(rows: int, columns: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    X = pd.DataFrame(rng.uniform(1, 3, (columns, rows)).T, copy=False).add_prefix("x")
    return X, X.x0 / X.x1 * (X.x2 - X.x3) + rng.normal(0, 0.3, rows)


def texts(prefix: str, codes: np.ndarray) -> pd.arrays.ArrowStringArray:
    names = pa.array([f"{prefix} {code}" for code in range(codes.max() + 1)], pa.large_string())
    return pd.arrays.ArrowStringArray(names.take(codes))


def mixed(rows: int, columns: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """With categories, text, times and a key of a million values, all of which the label needs."""
    X, y = numbers(rows, columns - 6, rng)
    # As with customers, a few keys are common and most are rare.
    user = np.where(rng.random(rows) < 0.5, rng.integers(KEYS, size=rows), rng.zipf(1.2, rows))
    user %= KEYS
    shop, city = rng.integers(200, size=rows), rng.integers(1000, size=rows)
    placed, delay = rng.integers(1.70e9, 1.73e9, rows), rng.integers(400_000, size=rows)
    X["user"], X["city"], X["till"] = texts("user", user), texts("city", city), shop % 7
    X["shop"] = pd.Categorical.from_codes(shop, [f"shop {code}" for code in range(200)])
    X["placed"], X["shipped"] = (pd.to_datetime(at, unit="s") for at in (placed, placed + delay))
    X["x4"] *= 2 + np.cos(user)
    effects = 2 * np.sin(user) + np.sin(shop) + np.sin(city) + X.x4 / (2 + np.cos(user))
    return X, y + effects + delay / 1e5


CASES = {"numbers": numbers, "mixed": mixed}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(case: str) -> None:
    warnings.simplefilter("ignore")
    X, y = CASES[case](ROWS, COLUMNS, np.random.default_rng(0))
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # forgets this process's peak so far
    wall, cpu = time.perf_counter(), time.process_time()
    search = NeuralFeatureSearch(random_state=0).fit(X, y)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    table, peak = X.memory_usage(deep=True).sum(), resident("VmHWM")
    keys = sum(len(tally.keys) for tally in search.feature_set_.statistics.values())
    print(
        f"{case}: {wall:.0f} s ({cpu:.0f} CPU s), {len(search.features_)} features with {keys:,} "
        f"keys. The table takes {table / 2**30:.2f} GiB, and the process peaked at "
        f"{peak / 2**30:.2f} GiB, or {peak / table:.2f} times that."
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(measure, name).result()
