"""How often each strategy recovers a formula planted among 40 columns.

    python benchmarks/recovery.py [--seeds 2]

A formula is recovered if a new column orders fresh rows exactly as it does.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

from nfs_automl import NeuralFeatureSearch
from nfs_automl.search.launch import warm_up

PLANTED = {
    2: ["a / b**2", "(a - b) / c", "a * b / c", "(a + b) * c", "a * b - c", "a * log(b)"],
    3: [
        "(a - b) / (c + d)",
        "a * b / (c * d)",
        "(a * b + c) / d",
        "a * b - c * d",
        "abs(a - b) * c / d",
        "(a / b - c) * d",
    ],
    4: [
        "(a + b) * c / d - e",
        "a * b * c / (d * e)",
        "(a * b - c) / (d + e)",
        "(a - b) * c / d**2",
        "a / b + c * d / e",
        "sqrt(a * b) / (c + d)",
    ],
}
DRAWS = [
    lambda rng, shape: rng.uniform(0.5, 3, shape),
    lambda rng, shape: rng.lognormal(0, 0.5, shape),
]
ROWS, COLUMNS, NOISE = 4000, 40, 0.3
BUDGETS = {"neural": 10, "random": 20}


def planted_table(formula, seed):
    """Training rows, their noisy label, fresh rows and the formula's values on those."""
    rng = np.random.default_rng([seed, *formula.encode()])
    X = pd.DataFrame(DRAWS[seed % len(DRAWS)](rng, (2 * ROWS, COLUMNS))).add_prefix("x")
    chosen = X.iloc[:, rng.choice(COLUMNS, 5, replace=False)].set_axis(list("abcde"), axis=1)
    values = chosen.eval(formula)
    y = values + NOISE * values.std() * rng.standard_normal(len(X))
    return X[:ROWS], y[:ROWS], X[ROWS:], values[ROWS:]


def is_among(values, columns):
    return any(abs(stats.spearmanr(values, column)[0]) > 0.9999 for column in columns)


def recovers(formula, seed, strategy):
    X, y, fresh, values = planted_table(formula, seed)
    search = NeuralFeatureSearch(
        time_budget=BUDGETS[strategy], strategy=strategy, random_state=seed
    ).fit(X, y)
    return is_among(values, search.transform(fresh).to_numpy().T[COLUMNS:])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--strategies", nargs="+", default=list(BUDGETS), choices=list(BUDGETS))
    arguments = parser.parse_args()
    warm_up()
    results = pd.DataFrame(
        {"order": order, "formula": formula}
        | {strategy: recovers(formula, seed, strategy) for strategy in arguments.strategies}
        for order, formulas in PLANTED.items()
        for formula in formulas
        for seed in range(arguments.seeds)
    )
    print(results.groupby(["order", "formula"]).sum().to_string())
    print(f"Of {len(results)}:", results[arguments.strategies].sum().to_dict())
