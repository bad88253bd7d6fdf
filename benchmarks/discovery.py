"""Accuracy and time of FeatureDiscoveryClassifier on the paper's problem and its relatives.

Each run draws 2,000 training points and 20,000 fresh ones from [0, 100] in every column.

    python benchmarks/discovery.py [PROBLEM ...] [--seeds N] [--time-budget S] [--no-screening]
"""

from __future__ import annotations

import argparse
import time
from typing import Any, Callable, NamedTuple

import numpy as np
import pandas as pd

from nfs_automl import FeatureDiscoveryClassifier

SOLVED_ACCURACY = 0.99


class Problem(NamedTuple):
    """A rule that labels points by their first columns. Any further columns are distractions."""

    rule: Callable[..., np.ndarray]
    n_columns: int = 2
    flipped_share: float = 0.0  # of the training labels


def parity(*terms: np.ndarray) -> np.ndarray:
    """Whether an odd number of the terms have an odd whole part."""
    return (np.floor(terms) % 2).sum(axis=0) % 2


def paper(x: np.ndarray, y: np.ndarray, *_: np.ndarray) -> np.ndarray:
    return parity(x**2 * y**2, y)


PROBLEMS = {
    "paper": Problem(paper),
    "x3y,2x": Problem(lambda x, y: parity(x**3 * y, 2 * x)),
    "3xy2,2y": Problem(lambda x, y: parity(3 * x * y**2, 2 * y)),
    "5x3y2,7x2": Problem(lambda x, y: parity(5 * x**3 * y**2, 7 * x**2)),
    "2x3y3,3xy": Problem(lambda x, y: parity(2 * x**3 * y**3, 3 * x * y)),
    "x4y,y/2": Problem(lambda x, y: parity(x**4 * y, y / 2)),
    "x2/y,4x": Problem(lambda x, y: parity(x**2 / y, 4 * x)),
    "xy2z,2z": Problem(lambda x, y, z: parity(x * y**2 * z, 2 * z), n_columns=3),
    "x2y,2y,x": Problem(lambda x, y: parity(x**2 * y, 2 * y, x)),
    "nested": Problem(lambda x, y: parity(x * np.sin(np.pi * y), y)),
    "5-columns": Problem(paper, n_columns=5),
    "10-columns": Problem(paper, n_columns=10),
    "noisy": Problem(paper, flipped_share=0.1),
    "3-classes": Problem(lambda x, y: np.floor(x * y) % 3),
    "4-classes": Problem(lambda x, y: 2 * parity(x * y**2, x) + parity(3 * y)),
}


def run(problem: Problem, seed: int, **settings: Any) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    train, fresh = (rng.uniform(0, 100, (n, problem.n_columns)) for n in (2000, 20_000))
    labels = problem.rule(*train.T)
    labels = np.where(rng.random(len(train)) < problem.flipped_share, 1 - labels, labels)
    wall, cpu = time.perf_counter(), time.process_time()
    model = FeatureDiscoveryClassifier(random_state=seed, **settings).fit(train, labels)
    return {
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
        "accuracy": model.score(fresh, problem.rule(*fresh.T)),
        "formulas": len(model.features_),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problems", nargs="*", help=f"any of: {' '.join(PROBLEMS)}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--time-budget", type=float)
    parser.add_argument("--no-screening", dest="screening", action="store_false")
    options = parser.parse_args()
    if unknown := set(options.problems) - set(PROBLEMS):
        parser.error(f"no problem is named {min(unknown)}; choose from: {' '.join(PROBLEMS)}")
    settings = {"time_budget": options.time_budget, "screening": options.screening}

    print(
        "| problem | solved | median accuracy | least accuracy | median formulas "
        "| median CPU s | most CPU s | most wall s |\n" + "| --- " * 8 + "|"
    )
    for name in options.problems or PROBLEMS:
        runs = pd.DataFrame(run(PROBLEMS[name], seed, **settings) for seed in range(options.seeds))
        print(
            f"| {name} | {(runs.accuracy >= SOLVED_ACCURACY).sum()}/{len(runs)} "
            f"| {runs.accuracy.median():.2%} | {runs.accuracy.min():.2%} "
            f"| {runs.formulas.median():g} | {runs.cpu.median():.1f} | {runs.cpu.max():.1f} "
            f"| {runs.wall.max():.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
