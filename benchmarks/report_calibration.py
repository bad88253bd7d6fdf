"""How often a report claims a gain that is not there: `python benchmarks/report_calibration.py`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.formulas.arithmetic import MULTIPLY
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.formula import apply, column
from nfs_automl.report.comparison import compare
from nfs_automl.report.summary import Summary
from nfs_automl.report.trial import Rows, plan_trial
from nfs_automl.table.columns import Column

TABLES = 200
TARGETS = [  # normal, skewed, balanced and unbalanced
    ("regression", lambda score: score),
    ("regression", lambda score: np.exp(score / 2)),
    ("classification", lambda score: score > 0),
    ("classification", lambda score: score > 1.7),
]
NOISE = list("cdefgh")
INPUTS = tuple(Column(name, "continuous") for name in ["a", "b", *NOISE])
PAIRS = [("c", "d"), ("e", "f"), ("g", "h")]
USELESS = FeatureSet(
    INPUTS, tuple(Feature(x + y, apply(MULTIPLY, column(x), column(y))) for x, y in PAIRS)
)
# Products of other pairs of noise are just as useless. They start as inputs, and are swapped out.
RIVALS = ("de", "fg", "hc")
SWAPPED = replace(
    USELESS, columns=(*INPUTS, *(Column(name, "continuous") for name in RIVALS)), deleted=RIVALS
)


def draw(count: int, label, grouped: bool, rng: np.random.Generator) -> Rows:
    """Rows of one group share half the variance of every column, and of the label's noise."""
    groups = np.arange(count) // 5 if grouped else np.arange(count)
    own, shared = rng.normal(size=(2, count, len(INPUTS) + 1))
    X = pd.DataFrame((own + shared[groups]) / np.sqrt(2), columns=["error", "a", "b", *NOISE])
    y = label(X.a + X.a * X.b + X.pop("error"))
    X = X.assign(**{name: X[name[0]] * X[name[1]] for name in RIVALS})
    return Rows(X, y, groups=groups if grouped else None)


def verdicts(seed: int, with_training: bool) -> list[str]:
    """The direction of the gain from adding useless features, and from swapping them for others."""
    rng = np.random.default_rng(seed)
    (task, label), grouped = TARGETS[seed % 4], seed % 8 >= 4
    count = int(rng.integers(50, 601))
    unseen = draw(count, label, grouped, rng)
    train = draw(4 * count, label, grouped, rng) if with_training else None
    directions = []
    for fitted in (USELESS, SWAPPED):
        trial = plan_trial(fitted, Summary(task, ""), unseen, train, Clock())
        gain = compare(trial, fitted, None, None, 1, Clock()).gain
        directions.append(gain.direction if gain else "unclear")
    return directions


if __name__ == "__main__":
    print(f"| {TABLES} tables | A useless set is said to help | Two are said to differ |")
    print("| --- | ---: | ---: |\n| Promised, at most | 2.5% | 5.0% |")
    for way, with_training in {"With `train`": True, "Without": False}.items():
        added, swapped = np.array([verdicts(seed, with_training) for seed in range(TABLES)]).T
        helped, differed = np.mean(added == "better"), np.mean(swapped != "unclear")
        print(f"| {way} | {helped:.1%} | {differed:.1%} |", flush=True)
