"""What kind of learner an estimator is."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import has_fit_parameter

from nfs_automl._compat import allows_missing
from nfs_automl.errors import InputError
from nfs_automl.table.target import Target

_TREE_PACKAGES = ("sklearn.ensemble", "sklearn.tree", "lightgbm", "xgboost", "catboost")


def steps(estimator: Any) -> list[Any]:
    if not isinstance(estimator, Pipeline):
        return [estimator]
    return [
        inner
        for _, step in estimator.steps
        if step not in (None, "passthrough")
        for inner in steps(step)
    ]


def _nested(estimator: Any) -> list[Any]:
    """The estimators inside a pipeline, ensemble or wrapper, at any depth."""
    inside = estimator.get_params(deep=True).values()
    return [part for part in inside if hasattr(part, "fit") and hasattr(part, "get_params")]


def is_tree_model(estimator: Any) -> bool:
    """Whether a learner sees only the order of a column's values. The default learner does."""
    if estimator is None:
        return True
    last = steps(estimator)[-1]
    models = [part for part in _nested(last) if hasattr(part, "predict")]
    if models:
        return all(map(is_tree_model, models))
    return any(kind.__module__.startswith(_TREE_PACKAGES) for kind in type(last).__mro__)


def picks_columns(estimator: Any) -> bool:
    """Whether an estimator refers to the input's columns, and so needs them as they are."""
    parts = [estimator, *_nested(estimator)]
    pickers = [part for part in parts if isinstance(part, ColumnTransformer)]
    for picker in pickers:
        if picker.remainder == "drop" and not any(callable(t[2]) for t in picker.transformers):
            raise InputError(
                "The estimator's ColumnTransformer would drop every new column. "
                "Give it remainder='passthrough', or a transformer as its remainder."
            )
    return bool(pickers) or any(np.ndim(getattr(p, "categorical_features", 0)) for p in parts)


def rejects_missing(estimator: Any) -> bool:
    return estimator is not None and not all(map(allows_missing, steps(estimator)))


def weight_argument(estimator: Any, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The argument of `fit` that hands `weights` to the last step, if that takes any."""
    last, prefix = estimator, ""
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        prefix += f"{name}__"
    return {f"{prefix}sample_weight": weights} if has_fit_parameter(last, "sample_weight") else {}


def weighted_score(scorer: Any, model: Any, X: Any, y: Any, weights: np.ndarray | None) -> float:
    """Call a scorer, with `weights` if there are any."""
    if weights is None:
        return scorer(model, X, y)
    try:
        return scorer(model, X, y, sample_weight=weights)
    except TypeError as error:
        if "sample_weight" not in str(error):
            raise
        raise InputError(
            "fit was given sample_weight, but the scoring function does not take it. "
            "Add a sample_weight parameter to the function, or leave the weights out."
        ) from error


def labels_for(estimator: Any, target: Target) -> np.ndarray:
    """The labels as the user gave them, or their codes where those would be refused."""
    takes_codes = type(steps(estimator)[-1]).__module__.startswith("xgboost")
    classes = target.classes
    if classes is None or takes_codes or type_of_target(classes) not in ("binary", "multiclass"):
        return target.values
    return target.labels


def seeded(estimator: Any, seed: int) -> Any:
    """A copy that repeats itself, and leaves NumPy's global generator alone."""
    unset = [
        k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
