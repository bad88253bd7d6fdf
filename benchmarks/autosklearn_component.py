"""auto-sklearn with and without the search, at equal total time.

    .venv-autosklearn/bin/python benchmarks/autosklearn_component.py FOLDER TABLE... --budget 60

Each run is a fresh process on one core. Finished runs are appended to the results file, so the same
command resumes, and then prints the table again.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import tables

# "data" is the README's way. "boosting" has its extra first trial but no search, as a control.
ARMS = ("plain", "data", "feature", "boosting")
SLOTS = {"data": "data_preprocessor", "feature": "feature_preprocessor"}
LEAST_BUDGET = 45  # auto-sklearn refuses under 30 s, and register() is paid for out of the budget


def boosting_first(**smac_arguments: Any) -> Any:
    from autosklearn.smbo import get_smac_object

    from nfs_automl.integrations.autosklearn.first_trials import with_boosting

    smac = get_smac_object(**smac_arguments)
    pipelines = smac.solver.initial_design.configs
    pipelines.insert(0, with_boosting(pipelines[0]))
    return smac


def measure(folder: Path, table: str, arm: str, budget: int, seed: int) -> dict[str, Any]:
    """Fit one arm in this process, and score it on the held-out rows."""
    from autosklearn import metrics
    from autosklearn.classification import AutoSklearnClassifier
    from autosklearn.regression import AutoSklearnRegressor
    from sklearn.metrics import log_loss, mean_squared_error

    frame, task = tables.load(folder, table)
    X_train, X_test, y_train, y_test = tables.split(tables.dates_as_numbers(frame), task, seed)
    regression = task == "regression"

    start, callback = time.monotonic(), boosting_first if arm == "boosting" else None
    if slot := SLOTS.get(arm):
        from nfs_automl.integrations.autosklearn import features_first, formulas, register

        register(slot)
        callback = features_first
    automl = (AutoSklearnRegressor if regression else AutoSklearnClassifier)(
        time_left_for_this_task=round(budget - (time.monotonic() - start)),
        per_run_time_limit=budget // 4,
        # The root, because auto-sklearn scores a failed trial 2**31, which a squared price exceeds.
        metric=metrics.root_mean_squared_error if regression else metrics.log_loss,
        get_smac_object_callback=callback,
        seed=seed + 1,
    ).fit(X_train, y_train)
    seconds = time.monotonic() - start

    if regression:
        loss = mean_squared_error(y_test, automl.predict(X_test))
    else:
        loss = log_loss(y_test, automl.predict_proba(X_test).astype(float))
    return {
        "loss": float(loss),
        "seconds": round(seconds, 1),
        "statuses": Counter(run.status.name for run in automl.automl_.runhistory_.data.values()),
        "formulas": len(formulas(automl)) if slot else 0,
    }


def read_results(options: argparse.Namespace) -> dict[tuple[str, str], dict[str, Any]]:
    """The finished runs with this budget and seed, by table and arm."""
    lines = options.results.read_text().splitlines() if options.results.exists() else []
    return {
        (run["table"], run["arm"]): run
        for run in map(json.loads, lines)
        if (run["budget"], run["seed"]) == (options.budget, options.seed)
    }


def run_missing(options: argparse.Namespace) -> None:
    """Start a process for each run that has no result, on a core of its own."""
    free_cores: SimpleQueue[int] = SimpleQueue()
    cores = sorted(os.sched_getaffinity(0))[: options.workers]
    for core in cores:
        free_cores.put(core)

    def launch(run: tuple[str, str]) -> None:
        (table, arm), core = run, free_cores.get()
        print(f"{table}, {arm}: running on core {core}", file=sys.stderr)
        command = ["taskset", "-c", str(core), sys.executable, __file__, options.folder, table]
        command += [f"--{name}={vars(options)[name]}" for name in ("budget", "seed", "results")]
        try:
            subprocess.run([*command, "--arms", arm, "--in-process"], stdout=sys.stderr)
        finally:
            free_cores.put(core)

    done = read_results(options)
    runs = [(table, arm) for table in options.tables for arm in options.arms]
    with ThreadPoolExecutor(len(cores)) as pool:
        list(pool.map(launch, [run for run in runs if run not in done]))


def print_table(options: argparse.Namespace) -> None:
    runs = read_results(options)
    wins: Counter[str] = Counter()

    def cells(table: str, arm: str) -> list[str]:
        if (table, arm) not in runs:
            return ["failed", "", ""]
        run = runs[table, arm]
        loss, statuses = f"{run['loss']:.5g}", Counter(run["statuses"])
        if arm != "plain" and (table, "plain") in runs:
            change = run["loss"] / runs[table, "plain"]["loss"] - 1
            wins[arm] += change < 0
            loss += f" ({change:+.1%})"
        if arm in SLOTS and not run["formulas"]:
            loss += " †"
        trials = [
            statuses["SUCCESS"],
            statuses["TIMEOUT"],
            statuses["CRASHED"] + statuses["MEMOUT"],
        ]
        return [loss, " / ".join(map(str, trials)), f"{run['seconds']:.0f}"]

    header = ["table", *(name for arm in options.arms for name in (f"{arm}: loss", "trials", "s"))]
    rows = [[t, *(cell for arm in options.arms for cell in cells(t, arm))] for t in options.tables]
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print("\nTrials are those that succeeded / timed out / crashed or ran out of memory.")
    print("† marks an ensemble with no new feature.")
    for arm, count in wins.items():
        print(f"The {arm} arm has lower loss than plain on {count} of {len(rows)} tables.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds index.csv and NAME.csv.gz")
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--budget", type=int, default=60, help="wall seconds for each run")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS[:3])
    parser.add_argument("--workers", type=int, default=1, help="runs side by side")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--results", type=Path, default=Path("build/autosklearn_component.jsonl"))
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.budget < LEAST_BUDGET:
        parser.error(f"--budget must be at least {LEAST_BUDGET}")
    if unknown := set(options.tables) - set(tables.read_index(options.folder).index):
        parser.error(f"index.csv does not list {', '.join(sorted(unknown))}")

    if options.in_process:
        (table,), (arm,) = options.tables, options.arms
        run = {"table": table, "arm": arm, "budget": options.budget, "seed": options.seed}
        result = measure(options.folder, **run)
        with options.results.open("a") as results:
            results.write(json.dumps(run | result) + "\n")
    else:
        options.results.parent.mkdir(parents=True, exist_ok=True)
        run_missing(options)
        print_table(options)


if __name__ == "__main__":
    main()
