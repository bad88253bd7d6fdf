"""Time the `nfs` commands on generated files: `python benchmarks/commands.py [COMMAND ...]`.

The commands are help, fit, transform, tune, predict and lifelong. Each runs once, in a process of
its own, so imports count. Run it twice after an install: the first search compiles its kernels.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

BUDGET = 10
SIZES = {  # rows, columns, and categories of the key
    "10,000 × 20": (10_000, 20, 100),
    "10 × rows": (100_000, 20, 100),
    "10 × columns": (10_000, 200, 100),
    "10 × categories": (10_000, 20, 1000),
}
FIT = "-m nfs_automl fit table.csv --target y --out features.json"
TUNE = f"-m nfs_automl tune table.csv --target y --out model --time-budget {BUDGET}"
RUNS = {  # the arguments to Python, by a label that starts with the command's name
    "help": "-m nfs_automl --help",
    "fit with --report": f"{FIT} --report report.html",
    "fit": FIT,
    "transform CSV": "-m nfs_automl transform features.json table.csv --out new.csv",
    "transform yardstick: pandas' read_csv and to_csv": (
        """-c "import pandas; pandas.read_csv('table.csv').to_csv('new.csv', index=False)" """
    ),
    "transform Parquet": "-m nfs_automl transform features.json table.parquet --out new.parquet",
    f"tune with a budget of {BUDGET} s": TUNE,
    "predict CSV": "-m nfs_automl predict model table.csv --out new.csv",
    "predict Parquet": "-m nfs_automl predict model table.parquet --out new.parquet",
    f"lifelong with a budget of {BUDGET} s": (
        f"-m nfs_automl lifelong table.csv --target y --time day --out run --time-budget {BUDGET}"
    ),
}
NEEDS = {"transform": ("features.json", FIT), "predict": ("model", TUNE)}


def table(rows: int, columns: int, categories: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (rows, columns - 5)).round(4)).add_prefix("x")
    shop, days = rng.integers(categories, size=rows), rng.integers(1000, size=rows)
    score = X.x0 / X.x1 * (X.x2 - X.x3) + np.sin(shop) + (days % 7 == 0)
    return X.assign(
        shop=[f"shop {code}" for code in shop],
        day=pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D"),
        city=rng.choice(["Oslo", "Lima", "São Paulo", "New York", "Accra"], rows),
        plan=rng.choice(["free", "basic", "full"], rows),
        y=np.where(score + rng.normal(0, 0.3, rows) > 0, "yes", "no"),
    )


def timed(arguments: str, folder: Path) -> str:
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, *shlex.split(arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"python {arguments} failed:\n{done.stderr}")
    wall, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system
    return f"{wall:.1f} ({cpu - before.children_user - before.children_system:.1f})"


def main(commands: list[str], scratch: Path) -> None:
    if unknown := set(commands) - {label.split()[0] for label in RUNS}:
        sys.exit(f"Unknown: {', '.join(sorted(unknown))}.\n{__doc__}")
    folders = [scratch / str(number) for number in range(len(SIZES))]
    for folder, size in zip(folders, SIZES.values()):
        folder.mkdir()
        frame = table(*size)
        frame.to_csv(folder / "table.csv", index=False)
        frame.to_parquet(folder / "table.parquet")
    print(f"| wall (CPU) seconds | {' | '.join(SIZES)} |\n| --- |{' ---: |' * len(SIZES)}")
    for label, arguments in RUNS.items():
        command = label.split()[0]
        if commands and command not in commands:
            continue
        if command in NEEDS:
            made, maker = NEEDS[command]
            for folder in folders:
                if not (folder / made).exists():
                    timed(maker, folder)
        cells = [timed(arguments, folder) for folder in folders]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch))
