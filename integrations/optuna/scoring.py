"""The score that a study maximises."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, log_loss

from nfs_automl.errors import InputError
from nfs_automl.search.traits import weighted_score
from nfs_automl.table.table import Table

Scorer = Callable[..., float]


def scorer_for(scoring: Any, task: str) -> Scorer:
    """A scikit-learn scorer. The default is the negated log loss or mean squared error."""
    if scoring is None:
        return _neg_log_loss if task == "classification" else get_scorer("neg_mean_squared_error")
    if not (isinstance(scoring, str) or callable(scoring)):
        raise InputError(f"scoring is {scoring!r}. Give one metric, as a name or a scorer.")
    try:
        return get_scorer(scoring)
    except ValueError as error:
        raise InputError(f"scoring is {scoring!r}, which cannot be used: {error}") from error


def scoring_name(scoring: Any, task: str) -> str:
    """A name for a metric that is the same in every process."""
    if scoring is None:
        return "neg_log_loss" if task == "classification" else "neg_mean_squared_error"
    name = getattr(scoring, "__name__", str(scoring))
    return type(scoring).__name__ if " at 0x" in name else name


def score_on(scorer: Scorer, model: Any, table: Table) -> float:
    target = table.target
    assert target is not None
    weights = target.weights if np.ptp(target.weights) else None
    score = float(weighted_score(scorer, model, table.frame, target.labels, weights))
    if not np.isfinite(score):
        raise InputError(
            f"scoring gave {score} on a fold of {len(table)} rows. Use fewer folds, so that each "
            "has rows enough of every class, or another metric."
        )
    return score


def _neg_log_loss(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Unlike scikit-learn's scorer, this copes with a fold that lacks a class."""
    chances = model.predict_proba(X)
    return -log_loss(y, chances, sample_weight=sample_weight, labels=model.classes_)
