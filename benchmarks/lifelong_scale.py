"""Wall time and peak memory of the lifelong pipeline at the challenge's scale.

    python benchmarks/lifelong_scale.py [--rows 10000000]

The stream is generated a batch at a time: 51 categorical, 23 numerical, 6 multi-value and 2 time
columns, with categories as text. Its effects drift slowly, and some change at once midway.
"""

from __future__ import annotations

import argparse
import resource
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from nfs_automl.integrations.lifelong import LifelongClassifier
from nfs_automl.table.values import scramble

CARDINALITIES = [*np.geomspace(2, 200_000, 45).astype(int), *[1_000_000] * 6]
VOCABULARIES = [50, 200, 1000, 5000, 20_000, 100_000]
WEEK = 7 * 86_400


def skewed(rng: np.random.Generator, values: int, rows: int) -> np.ndarray:
    return (values * rng.random(rows) ** 2).astype(np.int64)


def effect(codes: np.ndarray, salt: int) -> np.ndarray:
    """A fixed number for each code, with mean 0 and variance 1."""
    bits = scramble((codes + (salt + 1) * 2**32).astype(np.uint64))
    return (bits / 2.0**64 - 0.5) * 12**0.5


def as_text(values: pa.Array) -> pd.arrays.ArrowExtensionArray:
    return pd.arrays.ArrowExtensionArray(values.cast(pa.string()))


def make_batch(number: int, rows: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The rows, their labels, and the true log odds."""
    rng = np.random.default_rng(number)
    slow, sudden = number / 20, number >= 5
    x = rng.normal(size=(23, rows))
    columns = {f"number{i}": values for i, values in enumerate(x)}
    odds = 0.5 * x[0] * x[1] + 0.4 * x[2] + 0.5 * x[3] * (not sudden) + 0.5 * x[4] * sudden - 3.5
    for i, values in enumerate(CARDINALITIES):
        codes = skewed(rng, values, rows)
        columns[f"key{i}"] = as_text(pa.array(codes * 7919 + 10**10))
        if i % 8 == 0:
            odds += 0.3 * (np.cos(slow) * effect(codes, i) + np.sin(slow) * effect(codes, i + 100))
    for i, values in enumerate(VOCABULARIES):
        starts = np.r_[0, rng.integers(1, 6, rows).cumsum()].astype(np.int32)
        tokens = skewed(rng, values, starts[-1])
        lists = pa.ListArray.from_arrays(starts, pa.array(tokens).cast(pa.string()))
        columns[f"tags{i}"] = as_text(pc.binary_join(lists, ","))
        if i == 1:
            odds += 0.2 * np.add.reduceat(effect(tokens, 200), starts[:-1])
    seen = 1.6e9 + WEEK * (number + np.sort(rng.random(rows)))
    age = rng.exponential(WEEK, rows)
    odds += 0.3 * np.sin(2 * np.pi * seen / 86_400) + 0.5 * (age < WEEK / 4)
    columns.update(seen=seen.round(), made=(seen - age).round())
    return pd.DataFrame(columns, copy=False), rng.random(rows) < expit(odds), odds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--batches", type=int, default=10)
    parser.add_argument("--time-budget", type=float, default=840, help="generating included")
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()

    types = {f"key{i}": "categorical" for i in range(len(CARDINALITIES))}
    types.update({f"tags{i}": "multi_value" for i in range(len(VOCABULARIES))})
    model = LifelongClassifier(
        time_budget=given.time_budget,
        n_batches=given.batches,
        column_types={**types, "seen": "time", "made": "time"},
        n_jobs=given.jobs,
        random_state=0,
    )
    start, generating, scores = time.perf_counter(), 0.0, []
    for number in range(given.batches):
        before = time.perf_counter()
        X, y, odds = make_batch(number, given.rows // given.batches)
        generating += time.perf_counter() - before
        model.spend(time.perf_counter() - start - model.seconds_spent_)
        if number:
            chances = model.predict_proba(X)[:, 1]
            scores.append([2 * roc_auc_score(y, guess) - 1 for guess in (chances, odds)])
        if number < given.batches - 1:
            model.partial_fit(X, y)
        del X
        print(f"batch {number} done after {time.perf_counter() - start:.0f} s", flush=True)

    print(model.history_.round(3).to_string())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print("Mean score {:.3f}; the true odds score {:.3f}".format(*np.mean(scores, axis=0)))
    print(
        f"{time.perf_counter() - start:.0f} s, {generating:.0f} of them generating; {peak:.1f} GB"
    )


if __name__ == "__main__":
    main()
