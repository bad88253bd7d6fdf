"""Turn the chosen formulas into a fitted feature set."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from nfs_automl.clock import Clock
from nfs_automl.formulas.evaluation import Evaluator, fit_statistics
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.printing import column_names
from nfs_automl.search.design import fill_and_bounds
from nfs_automl.search.settings import Outcome
from nfs_automl.search.traits import is_tree_model, rejects_missing
from nfs_automl.table.table import Table


def finish(
    outcome: Outcome, whole: Table, sample: Table, estimator: Any, clock: Clock
) -> FeatureSet:
    """Name the features, fit their statistics on `whole`, and make them safe for `estimator`."""
    formulas = sorted(outcome.worth, key=lambda formula: -outcome.worth[formula])
    statistics = fit_statistics(formulas, whole, clock)
    total = sum(outcome.worth.values())
    fills, clips = rejects_missing(estimator), not is_tree_model(estimator)
    evaluator = Evaluator(sample, statistics)
    features = []
    for name, formula in zip(column_names(formulas, whole.columns), formulas):
        feature = Feature(name, formula, float(outcome.worth[formula] / total))
        if fills or clips:
            fill, bounds = fill_and_bounds(evaluator.matrix([formula])[0])
            feature = replace(
                feature, fill=fill if fills else None, bounds=bounds if clips else None
            )
        features.append(feature)
    narrowed = set(outcome.narrowed)
    columns = tuple(
        replace(column, ignored="too weak for a wide table") if name in narrowed else column
        for name, column in whole.columns.items()
    )
    return FeatureSet(columns, tuple(features), statistics, whole.identity)
