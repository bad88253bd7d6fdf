"""Held-out gain and CPU time on a folder of tables (see `tables.py`).

    python benchmarks/gain.py FOLDER [TABLE ...] [--seeds 3] [--params '{"time_budget": 60}']

The gain is the percentage of RMSE or log loss that the new columns remove from a fixed LightGBM
recipe. `--method openfe` measures OpenFE instead, in an environment that has `openfe==0.0.12`,
`scikit-learn==1.5.2` and `pandas==2.2.3`. Set `OMP_NUM_THREADS=1` for both.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import tables
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, StratifiedKFold

RECIPE = {
    "learning_rate": 0.05,
    "num_leaves": 31,
    "feature_fraction": 0.8,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "seed": 0,
    "verbose": -1,
}


def numbered(X: pd.DataFrame) -> pd.DataFrame:
    plain = tables.dates_as_numbers(X).reset_index(drop=True)
    return plain.set_axis([f"c{i}" for i in range(X.shape[1])], axis=1)


def held_out_loss(X_train, X_test, y_train, y_test, task: str) -> float:
    """The loss of the average of five early-stopped models."""
    X_train, X_test, y_train = numbered(X_train), numbered(X_test), np.asarray(y_train)
    classes = 0 if task == "regression" else int(y_train.max()) + 1
    objective = {"objective": "binary" if classes else "l2"}
    if classes > 2:
        objective = {"objective": "multiclass", "num_class": classes}
    folds = (StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=0)
    models = (
        lgb.train(
            {**RECIPE, **objective},
            lgb.Dataset(X_train.iloc[fit], y_train[fit]),
            num_boost_round=2000,
            valid_sets=[lgb.Dataset(X_train.iloc[stop], y_train[stop])],
            callbacks=[lgb.early_stopping(50, verbose=False)],
        )
        for fit, stop in folds.split(X_train, y_train)
    )
    mean = np.mean([model.predict(X_test, num_threads=1) for model in models], axis=0)
    if classes:
        return log_loss(y_test, mean, labels=range(classes))
    return np.sqrt(np.mean((mean - y_test) ** 2))


def nfs(X_train, X_test, y_train, task: str, seed: int, params: dict):
    from nfs_automl import NeuralFeatureSearch

    search = NeuralFeatureSearch(task=task, random_state=seed, **params)
    return search.fit_transform(X_train, y_train), search.transform(X_test)


def openfe(X_train, X_test, y_train, task: str, seed: int, params: dict):
    """OpenFE's ten best features, as in its quick start."""
    from openfe import OpenFE, transform

    X_train, X_test = numbered(X_train), numbered(X_test)
    label = y_train.reset_index(drop=True).to_frame()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        ranked = OpenFE().fit(X_train, label, task=task, n_jobs=1, **params)
        return transform(X_train, X_test, ranked[:10], n_jobs=1)


def measure(method, frame: pd.DataFrame, task: str, seed: int, params: dict) -> dict[str, float]:
    X_train, X_test, y_train, y_test = tables.split(frame, task, seed)
    start = sum(os.times()[:4])
    with contextlib.redirect_stdout(sys.stderr):
        train, test = method(X_train, X_test, y_train, task, seed, params)
    seconds = sum(os.times()[:4]) - start
    before = held_out_loss(X_train, X_test, y_train, y_test, task)
    gain = 100 * (1 - held_out_loss(train, test, y_train, y_test, task) / before)
    return {"gain": gain, "cpu_s": seconds, "added": train.shape[1] - X_train.shape[1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--method", choices=["nfs", "openfe"], default="nfs")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--params", type=json.loads, default={})
    args = parser.parse_args()
    method = {"nfs": nfs, "openfe": openfe}[args.method]
    names = args.tables or list(tables.read_index(args.folder).index)

    frame, task = tables.load(args.folder, names[0])
    measure(method, frame.sample(min(600, len(frame))), task, 0, {})  # imports and compiling
    rows = [
        {"table": name, **measure(method, *tables.load(args.folder, name), seed, args.params)}
        for name in names
        for seed in range(args.seeds)
    ]
    by_table = pd.DataFrame(rows).groupby("table").mean()
    print(pd.concat([by_table, by_table.agg(["mean", "median", "min"])]).round(1).to_string())


if __name__ == "__main__":
    main()
