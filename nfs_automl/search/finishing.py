"""Turn the chosen formulas into a fitted feature set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from nfs_automl.formulas.evaluation import Evaluator, Statistics
from nfs_automl.formulas.features import (
    MOST_RECORDED_CATEGORIES,
    Feature,
    FeatureSet,
    category_counts,
)
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.printing import column_names
from nfs_automl.search.design import fill_and_bounds
from nfs_automl.search.settings import Outcome
from nfs_automl.search.traits import is_tree_model, rejects_missing
from nfs_automl.table.table import Table
from nfs_automl.table.values import Kind

Fitter = Callable[[Sequence[Formula]], Statistics]


def finish(outcome: Outcome, fit: Fitter, sample: Table, estimator: Any) -> FeatureSet:
    """Name the features, `fit` their statistics, and make them safe for `estimator`."""
    formulas = sorted(outcome.worth, key=lambda formula: -outcome.worth[formula])
    statistics = fit([*formulas, *_recorded_categories(formulas, sample)])
    total = sum(outcome.worth.values())
    fills, clips = rejects_missing(estimator), not is_tree_model(estimator)
    evaluator = Evaluator(sample, statistics)
    features = []
    for name, formula in zip(column_names(formulas, sample.columns), formulas):
        feature = Feature(
            name, formula, float(outcome.worth[formula] / total) if total else 1 / len(formulas)
        )
        if fills or clips:
            fill, bounds = fill_and_bounds(evaluator.matrix([formula])[0])
            feature = replace(
                feature, fill=fill if fills else None, bounds=bounds if clips else None
            )
        features.append(feature)
    narrowed = set(outcome.narrowed)
    columns = tuple(
        replace(column, ignored="too weak for a wide table") if name in narrowed else column
        for name, column in sample.columns.items()
    )
    return FeatureSet(columns, tuple(features), statistics, sample.identity).without(())


def _recorded_categories(formulas: Sequence[Formula], sample: Table) -> list[Formula]:
    return [
        count
        for name, count in category_counts(formulas, sample.columns.values()).items()
        if len(sample.read(name, Kind.KEYS).levels) < MOST_RECORDED_CATEGORIES
    ]
