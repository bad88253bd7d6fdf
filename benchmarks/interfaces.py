"""Wall time of the Python interfaces on generated tables, at a usual size and at ten times it.

    python benchmarks/interfaces.py [INTERFACE...]
    .venv-autosklearn/bin/python benchmarks/interfaces.py autosklearn

Each interface is fitted on a table, and then transforms or predicts as many new rows.
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import tables

from nfs_automl import FeatureDiscoveryClassifier, NeuralFeatureSearch, PaperFeatureSearch
from nfs_automl.search.launch import warm_up

# Rows, columns, and the categories of the key.
SHAPES = [(10_000, 20, 100), (100_000, 20, 100), (10_000, 200, 100), (10_000, 20, 1000)]
BUDGET, AUTOSKLEARN_BUDGET = 10, 45
BATCHES = 5

Fitted = tuple[Callable[[pd.DataFrame], Any], int]  # what to call on new rows, and its formulas


def table(rows: int, columns: int, categories: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Numbers, a key and a date. A tenth of the columns are text with eight categories."""
    rng, texts = np.random.default_rng(seed), columns // 10
    X = pd.DataFrame(rng.uniform(1, 3, (rows, columns - texts - 2))).add_prefix("x")
    kinds = rng.choice([f"kind {code}" for code in range(8)], (rows, texts))
    X = X.join(pd.DataFrame(kinds).add_prefix("text"))
    shop = rng.integers(categories, size=rows)
    X["shop"] = pd.Categorical.from_codes(shop, [f"shop {code}" for code in range(categories)])
    X["date"] = pd.to_datetime(np.sort(rng.uniform(0, 365, rows)), unit="D", origin="2024-01-01")
    signal = 3 * X.x0 / X.x1 * (X.x2 - X.x3) + np.sin(shop) + (X.date.dt.day_of_week > 4)
    return X, (signal + (X.text0 == "kind 0") + rng.logistic(0, 0.3, rows) > 0).astype(int)


def neural(X: pd.DataFrame, y: pd.Series, budget: int | None) -> Fitted:
    search = NeuralFeatureSearch(time_budget=budget, random_state=0).fit(X, y)
    return search.transform, len(search.features_)


def discovery(X: pd.DataFrame, y: pd.Series, budget: int | None) -> Fitted:
    model = FeatureDiscoveryClassifier(time_budget=budget, random_state=0).fit(X, y)
    return model.predict, len(model.features_)


def paper(X: pd.DataFrame, y: pd.Series, budget: int | None) -> Fitted:
    """With 5 trees, since one cross-validation of the default 100 outlasts the budget."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(5)
    search = PaperFeatureSearch(time_budget=budget, estimator=forest, random_state=0).fit(X, y)
    return search.transform, len(search.features_)


def optuna(X: pd.DataFrame, y: pd.Series, budget: int | None) -> Fitted:
    from lightgbm import LGBMClassifier
    from optuna import logging

    from nfs_automl.integrations.optuna import NFSSearchCV

    logging.set_verbosity(logging.WARNING)
    search = NFSSearchCV(LGBMClassifier(), budget, random_state=0).fit(X, y)
    return search.predict_proba, len(search.features_)


def lifelong(X: pd.DataFrame, y: pd.Series, budget: int | None) -> Fitted:
    """The table as a stream. Each batch but the first is predicted before it is learnt from."""
    from nfs_automl.integrations.lifelong import LifelongClassifier

    model = LifelongClassifier(time_budget=budget, n_batches=BATCHES, random_state=0)
    for rows in np.array_split(np.arange(len(X)), BATCHES):
        if model.n_batches_seen_:
            model.predict_proba(X.iloc[rows])
        model.partial_fit(X.iloc[rows], y.iloc[rows])
    return model.predict_proba, model.features_.searched.sum()


def autosklearn(X: pd.DataFrame, y: pd.Series, budget: int | None) -> Fitted:
    from autosklearn.classification import AutoSklearnClassifier

    from nfs_automl.integrations.autosklearn import features_first, formulas, register

    def typed(X: pd.DataFrame) -> pd.DataFrame:
        texts = X.select_dtypes(object)
        return tables.dates_as_numbers(X).astype(dict.fromkeys(texts, "category"))

    register("data_preprocessor")
    automl = AutoSklearnClassifier(
        time_left_for_this_task=budget,
        per_run_time_limit=budget // 3,
        get_smac_object_callback=features_first,
    ).fit(typed(X), y)
    return lambda X: automl.predict_proba(typed(X)), len(formulas(automl))


INTERFACES = {
    "neural": (neural, None),
    "discovery": (discovery, None),
    "paper": (paper, BUDGET),
    "optuna": (optuna, 2 * BUDGET),  # it searches in every fold
    "lifelong": (lifelong, BUDGET),
    "autosklearn": (autosklearn, AUTOSKLEARN_BUDGET),  # only if named: it has its own environment
}


def measure(name: str, shape: tuple[int, int, int]) -> str:
    """A row of the table."""
    fit, budget = INTERFACES[name]
    (X, y), (X_new, _) = table(*shape, seed=0), table(*shape, seed=1)
    start = time.perf_counter()
    apply, formulas = fit(X, y, budget)
    fitted = time.perf_counter()
    apply(X_new)
    seconds = f"{fitted - start:.1f} | {time.perf_counter() - fitted:.3f}"
    sizes = " | ".join(f"{size:,}" for size in shape)
    return f"| {name} | {sizes} | {budget or ''} | {seconds} | {formulas} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("interfaces", nargs="*", help=f"any of {', '.join(INTERFACES)}")
    names = parser.parse_args().interfaces or [name for name in INTERFACES if name != "autosklearn"]
    if unknown := set(names) - set(INTERFACES):
        parser.error(f"no interface is named {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore", UserWarning)  # the table shows where nothing was found
    if names != ["autosklearn"]:  # its `register` decides whether torch may be imported
        warm_up()
    print("| interface | rows | columns | categories | budget s | fit s | new rows s | formulas |")
    print("| --- |" + " ---: |" * 7)
    for name in names:
        for shape in SHAPES:
            print(measure(name, shape), flush=True)


if __name__ == "__main__":
    main()
