"""Mean 2·AUC − 1 of the lifelong pipeline on streams, beside LightGBM refitted on all past rows.

    python benchmarks/lifelong.py STREAMS [CHALLENGE_FOLDER ...]

STREAMS holds NAME.csv.gz files with a column `target`, and an index.csv that lists each one's
`categorical` and `datetime` columns. Each is cut into 10 equal batches.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from nfs_automl.integrations.lifelong import LifelongClassifier
from nfs_automl.integrations.lifelong.challenge import ChallengeFolder

Batches = list[tuple[pd.DataFrame, np.ndarray]]
SETTINGS = {
    "pipeline": {},
    "search off": {"search": False},
    "context off": {"context": False},
    "both off": {"search": False, "context": False},
}
BASELINE = "refitted LightGBM"


def streams(folders: list[Path]) -> Iterator[tuple[str, Batches, dict[str, str]]]:
    for folder in folders:
        if not (folder / "index.csv").exists():
            data = ChallengeFolder(folder)
            tables = map(data.rows, range(len(data)))
            batches = [(X, data.labels(number, len(X))) for number, X in enumerate(tables)]
            yield data.name, batches, data.column_types
            continue
        for entry in pd.read_csv(folder / "index.csv", keep_default_na=False).itertuples():
            types = dict.fromkeys(filter(None, entry.categorical.split("|")), "categorical")
            times = list(filter(None, entry.datetime.split("|")))
            X = pd.read_csv(folder / f"{entry.name}.csv.gz", parse_dates=times)
            y, parts = X.pop("target").to_numpy(), np.array_split(np.arange(len(X)), 10)
            yield entry.name, [(X.iloc[rows], y[rows]) for rows in parts], types


def pipeline(batches: Batches, **settings) -> tuple[float, float]:
    """The mean score, and the seconds inside the calls."""
    model, scores = LifelongClassifier(n_batches=len(batches), **settings), []
    for (past, labels), (X, y) in zip(batches, batches[1:]):
        chances = model.partial_fit(past, labels).predict_proba(X)[:, 1]
        scores.append(2 * roc_auc_score(y, chances) - 1)
    return np.mean(scores), model.seconds_spent_


def baseline(batches: Batches, types: dict[str, str], n_jobs: int) -> tuple[float, float]:
    start, scores = time.perf_counter(), []
    X, y = pd.concat([X for X, _ in batches]), np.concatenate([y for _, y in batches])
    X = X.astype(dict.fromkeys(X.select_dtypes("datetime"), "int64"))
    keys = [name for name, kind in types.items() if kind in ("categorical", "multi_value")]
    X = X.assign(**{name: pd.Categorical(pd.factorize(X[name])[0]) for name in keys})
    ends = np.cumsum([len(y) for _, y in batches])
    for seen, end in zip(ends, ends[1:]):
        model = lgb.LGBMClassifier(n_jobs=n_jobs, verbosity=-1).fit(X[:seen], y[:seen])
        scores.append(2 * roc_auc_score(y[seen:end], model.predict_proba(X[seen:end])[:, 1]) - 1)
    return np.mean(scores), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--time-budget", type=float, default=60)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", nargs="+", help="the streams to run")
    parser.add_argument("--columns", nargs="+", default=[BASELINE, *SETTINGS])
    given = parser.parse_args()

    print("Mean score over seeds (most seconds)\n")
    print("| stream |", " | ".join(given.columns), "|\n|" + " --- |" * (len(given.columns) + 1))
    for name, batches, types in streams(given.folders):
        if given.only and name not in given.only:
            continue
        shared = {"time_budget": given.time_budget, "column_types": types, "n_jobs": given.jobs}
        cells = []
        for column in given.columns:
            if column == BASELINE:
                runs = [baseline(batches, types, given.jobs)]
            else:
                settings = {**shared, **SETTINGS[column]}
                runs = [pipeline(batches, random_state=s, **settings) for s in range(given.seeds)]
            scores, seconds = zip(*runs)
            cells.append(f"{np.mean(scores):.3f} ({max(seconds):.0f})")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
