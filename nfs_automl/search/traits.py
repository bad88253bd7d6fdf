"""What kind of learner an estimator is."""

from __future__ import annotations

from typing import Any

from sklearn.pipeline import Pipeline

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
