"""Held-out gain and CPU time on a folder of tables (see `tables.py`).

    python benchmarks/gain.py FOLDER [TABLE ...] [--seeds 3] [--params '{"time_budget": 60}']

The gain is the percentage of RMSE or log loss that the new columns remove from a learner (see
`learners.py`). `--method openfe` measures OpenFE instead, in an environment that has
`openfe==0.0.12`, `scikit-learn==1.5.2` and `pandas==2.2.3`. Set `OMP_NUM_THREADS=1` for both.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path

import learners
import pandas as pd
import tables


def nfs(X_train, X_test, y_train, task: str, seed: int, params: dict):
    from nfs_automl import NeuralFeatureSearch

    search = NeuralFeatureSearch(task=task, random_state=seed, **params)
    return search.fit_transform(X_train, y_train), search.transform(X_test)


def openfe(X_train, X_test, y_train, task: str, seed: int, params: dict):
    """OpenFE's ten best features, as in its quick start."""
    from openfe import OpenFE, transform

    X_train, X_test = learners.numbered(X_train), learners.numbered(X_test)
    label = y_train.reset_index(drop=True).to_frame()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        ranked = OpenFE().fit(X_train, label, task=task, n_jobs=1, **params)
        return transform(X_train, X_test, ranked[:10], n_jobs=1)


def measure(method, learner: str, frame: pd.DataFrame, task: str, seed: int, params: dict) -> dict:
    X_train, X_test, y_train, y_test = tables.split(frame, task, seed)
    if method is nfs:
        params = {"estimator": learners.estimator(learner, task), **params}
    start = sum(os.times()[:4])
    with contextlib.redirect_stdout(sys.stderr):
        train, test = method(X_train, X_test, y_train, task, seed, params)
    seconds, added = sum(os.times()[:4]) - start, train.shape[1] - X_train.shape[1]
    gain = 0.0
    if added:
        before = learners.held_out_loss(learner, X_train, X_test, y_train, y_test, task)
        after = learners.held_out_loss(learner, train, test, y_train, y_test, task)
        gain = 100 * (1 - after / before)
    return {"seed": seed, "gain": gain, "cpu_s": seconds, "added": added}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--method", choices=["nfs", "openfe"], default="nfs")
    parser.add_argument("--learner", choices=learners.NAMES, default="lightgbm")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--params", type=json.loads, default={})
    parser.add_argument("--out", type=Path, help="A CSV file for every run, for chart.py.")
    args = parser.parse_args()
    method = {"nfs": nfs, "openfe": openfe}[args.method]
    names = args.tables or list(tables.read_index(args.folder).index)

    frame, task = tables.load(args.folder, names[0])
    measure(method, args.learner, frame.sample(min(600, len(frame))), task, 0, {})  # imports
    runs = pd.DataFrame(
        {"table": name}
        | measure(method, args.learner, *tables.load(args.folder, name), seed, args.params)
        for name in names
        for seed in range(args.seeds)
    )
    if args.out:
        runs.to_csv(args.out, index=False)
    by_table = runs.drop(columns="seed").groupby("table").mean()
    by_table["gain_error"] = runs.groupby("table").gain.sem()
    print(pd.concat([by_table, by_table.agg(["mean", "median", "min"])]).round(1).to_string())


if __name__ == "__main__":
    main()
