"""What kind of learner an estimator is."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from nfs_automl._compat import allows_missing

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


def is_tree_model(estimator: Any) -> bool:
    """Whether a learner sees only the order of a column's values. The default learner does."""
    last = steps(estimator)[-1]
    return last is None or any(
        kind.__module__.startswith(_TREE_PACKAGES) for kind in type(last).__mro__
    )


def rejects_missing(estimator: Any) -> bool:
    return estimator is not None and not all(map(allows_missing, steps(estimator)))


def weight_argument(estimator: Any, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The argument of `fit` that hands `weights` to the last step, if that takes any."""
    last, prefix = estimator, ""
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        prefix += f"{name}__"
    return {f"{prefix}sample_weight": weights} if has_fit_parameter(last, "sample_weight") else {}


def seeded(estimator: Any, seed: int) -> Any:
    """A copy that repeats itself, and leaves NumPy's global generator alone."""
    unset = [
        k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
