"""Rerun the paper's experiments on a folder of tables, then write their tables and plots.

The folder holds `NAME.csv` or `NAME.csv.gz` files whose label is the column `target`, and an
`index.csv` with each table's `name`, `task` and `rows`. Its columns `paper_nfs` and
`paper_nfs_table2` hold the published scores, and so say which tables Tables I and II cover.

    python -m benchmarks.paper FOLDER [EXPERIMENT ...] [--out DIR] [--seconds S] [--jobs N]

Each finished run is a file in DIR, and is not run again.
"""

from __future__ import annotations

import argparse
import json
import warnings
from pathlib import Path

import pandas as pd

from benchmarks.paper.experiments import EXPERIMENTS, Effort
from benchmarks.paper.protocol import read_index, read_problem
from benchmarks.paper.report import write_report
from nfs_automl.atomic import replacing
from nfs_automl.search.launch import warm_up

SMALL_TABLES = ["pima", "spectf", "boston", "airfoil"]


def tables_of(experiment: str, index: pd.DataFrame, chosen: list[str] | None) -> list[str]:
    """The tables to run, smallest first, so that a run that is cut short has covered the most."""
    listed = EXPERIMENTS[experiment].tables
    usual = index[listed].dropna().index if listed else index.index.intersection(SMALL_TABLES)
    return index.loc[chosen or usual].sort_values("rows", kind="stable").index.tolist()


def run(folder: Path, experiment: str, table: str, effort: Effort, out: Path) -> None:
    for variant, measure in EXPERIMENTS[experiment].variants.items():
        path = out / f"{experiment}-{table}-{variant}.json"
        if path.exists():
            continue
        record = measure(read_problem(folder, table), effort)
        with replacing(path) as scratch:
            labels = {"experiment": experiment, "table": table, "variant": variant}
            scratch.write_text(json.dumps({**labels, **record}))
        print(f"{experiment} {table} {variant}: {record['score']:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("experiments", nargs="*", help=f"any of: {' '.join(EXPERIMENTS)}")
    parser.add_argument("--out", type=Path, default=Path("build/paper"))
    parser.add_argument("--tables", nargs="+", help="instead of each experiment's own")
    parser.add_argument("--seconds", type=float, default=60, help="a run's, on a small table")
    parser.add_argument("--epochs", type=int, default=100, help="for the policy experiment")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--report-only", action="store_true", help="run nothing new")
    options = parser.parse_args()
    if not (options.folder / "index.csv").exists():
        parser.error(f"{options.folder} has no index.csv to list its tables")
    index = read_index(options.folder)
    if unknown := set(options.experiments) - set(EXPERIMENTS):
        parser.error(f"no experiment is named {min(unknown)}; choose from: {' '.join(EXPERIMENTS)}")
    if unknown := set(options.tables or ()) - set(index.index):
        parser.error(f"index.csv lists no table named {min(unknown)}")

    options.out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")  # rare classes and constant features would flood the output
    effort = Effort(options.seconds, options.epochs, options.jobs)
    for experiment in [] if options.report_only else options.experiments or EXPERIMENTS:
        warm_up()  # or else the first table alone would pay for the imports
        for table in tables_of(experiment, index, options.tables):
            run(options.folder, experiment, table, effort, options.out)
    write_report(index, options.out)


if __name__ == "__main__":
    main()
