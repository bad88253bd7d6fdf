"""Read the features out of a fitted ensemble."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nfs_automl.errors import InputError
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.integrations.autosklearn.component import SearchComponent


def formulas(automl: Any) -> pd.DataFrame:
    """List the features that a fitted auto-sklearn ensemble uses.

    Parameters
    ----------
    automl : AutoSklearnClassifier or AutoSklearnRegressor

    Returns
    -------
    DataFrame
        A row per formula, the most used first: its `name`, `formula` and `order`, its mean `gain`
        in the searches that found it, and the total `weight` of the models that use it. It is
        empty if no model uses any.
    """
    fitted = getattr(automl, "automl_", None)
    if fitted is None or not fitted.fitted:
        raise InputError("formulas() needs a fitted auto-sklearn estimator. Call fit first.")
    tables = [
        features.describe().assign(weight=weight)
        for weight, pipeline in _weighted_pipelines(fitted)
        for features in _feature_sets(pipeline)
        if features.features
    ]
    listed = pd.concat(tables or [FeatureSet(()).describe().assign(weight=0.0)])
    merged = listed.groupby("formula", as_index=False).agg(
        {"name": "first", "order": "first", "gain": "mean", "weight": "sum"}
    )
    return merged[listed.columns].sort_values(
        ["weight", "gain"], ascending=False, ignore_index=True
    )


def _weighted_pipelines(fitted: Any) -> Iterator[tuple[float, Any]]:
    """The pipelines that predict: after cross-validation and until `refit`, one for each fold."""
    if not fitted.ensemble_:
        return
    for identifier, weight in fitted.ensemble_.get_identifiers_with_weights():
        if weight > 0:
            pipelines = [fitted.models_[identifier]]
            if fitted.cv_models_ and not _feature_sets(pipelines[0]):
                pipelines = fitted.cv_models_[identifier].estimators_
            yield from ((weight / len(pipelines), pipeline) for pipeline in pipelines)


def _feature_sets(pipeline: Any) -> list[FeatureSet]:
    # The dummy model, which stands in if every trial fails, has no steps.
    choices = (getattr(step, "choice", None) for _, step in getattr(pipeline, "steps", ()))
    return [
        choice.feature_set_
        for choice in choices
        if isinstance(choice, SearchComponent) and hasattr(choice, "feature_set_")
    ]
