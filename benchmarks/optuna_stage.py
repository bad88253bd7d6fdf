"""Held-out loss of NFSSearchCV against the same study with its feature stage off.

    python benchmarks/optuna_stage.py FOLDER [TABLE ...] [--budget S] [--workers N]

Each run has one thread and a process of its own. It is appended to the results file as it ends,
and a run that is already there is not repeated.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import optuna
import pandas as pd
import tables
from sklearn.metrics import log_loss, mean_squared_error
from threadpoolctl import threadpool_limits

from nfs_automl.integrations.boosting.boosters import library_named
from nfs_automl.integrations.optuna import NFSSearchCV

# Fixed before anything was measured on them.
TABLES = (
    "abalone",
    "california_housing",
    "churn",
    "diamonds",
    "magic_telescope",
    "phoneme",
    "taxis",
    "telco_churn",
)
BOOSTERS = ("lightgbm", "xgboost")


class Run(NamedTuple):
    folder: str
    budget: float
    seed: int
    table: str
    booster: str
    stage: bool  # whether features are searched


def measure(run: Run) -> dict:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    frame, task = tables.load(Path(run.folder), run.table)
    X_train, X_test, y_train, y_test = tables.split(frame, task, run.seed)
    booster = library_named(run.booster).booster(task)
    search = NFSSearchCV(booster, time_budget=run.budget, n_jobs=1, random_state=run.seed)
    if not run.stage:
        search.set_params(max_features=0)
    with threadpool_limits(1):
        wall, cpu = time.perf_counter(), time.process_time()
        search.fit(X_train, y_train)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        if task == "regression":
            loss = mean_squared_error(y_test, search.predict(X_test))
        else:
            loss = log_loss(y_test, search.predict_proba(X_test), labels=search.classes_)
    return {
        **run._asdict(),
        "loss": float(loss),
        "wall": wall,
        "cpu": cpu,
        "trials": len(search.study_.trials),
        "features": len(search.features_),
        "parameters": search.best_params_,
    }


def finished(results: Path) -> dict[Run, dict]:
    lines = results.read_text().splitlines() if results.exists() else []
    return {Run(*(row[key] for key in Run._fields)): row for row in map(json.loads, lines)}


def report(rows: list[dict]) -> str:
    """A Markdown table. Losses differ in scale, so the mean is of each table's relative gain."""
    lines = [
        "| booster | table | loss alone | loss with features | gain | features "
        "| trials alone / with | wall s alone / with |",
        "| --- | --- " + "| ---: " * 6 + "|",
    ]
    for booster, runs in pd.DataFrame(rows).set_index("table").groupby("booster"):
        alone, staged = runs[~runs.stage], runs[runs.stage]
        gains = 1 - staged.loss / alone.loss
        for table in alone.index:
            a, s = alone.loc[table], staged.loc[table]
            lines.append(
                f"| {booster} | {table} | {a.loss:.5g} | {s.loss:.5g} | {gains[table]:+.1%} "
                f"| {s.features} | {a.trials} / {s.trials} | {a.wall:.1f} / {s.wall:.1f} |"
            )
        wins = f"lower on {(gains > 0).sum()} of {len(gains)}"
        lines.append(f"| {booster} | **mean** ({wins}) | | | **{gains.mean():+.1%}** | | | |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds index.csv and a NAME.csv.gz per table")
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--budget", type=float, default=120.0, help="seconds for each run")
    parser.add_argument("--workers", type=int, default=1, help="runs side by side")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--results", type=Path, default=Path("optuna_stage.jsonl"))
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables.read_index(options.folder).index):
        parser.error(f"{options.folder} has no table named {min(unknown)}")

    # The two runs of a comparison are neighbours, so that they meet the same load.
    cases = product(dict.fromkeys(options.tables), BOOSTERS, (False, True))
    runs = [Run(str(options.folder), options.budget, options.seed, *case) for case in cases]
    done = finished(options.results)
    # A fresh process each, so that every run pays for the libraries that it loads.
    with multiprocessing.get_context("spawn").Pool(options.workers, maxtasksperchild=1) as pool:
        for row in pool.imap_unordered(measure, [run for run in runs if run not in done]):
            with options.results.open("a") as results:
                results.write(json.dumps(row) + "\n")
    done = finished(options.results)
    print(report([done[run] for run in runs]))


if __name__ == "__main__":
    main()
