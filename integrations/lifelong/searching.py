"""Search for formulas of the leading signals: in an Optuna study, if there is time for one."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import TimeSeriesSplit

from nfs_automl import NeuralFeatureSearch
from nfs_automl.clock import Clock
from nfs_automl.errors import LeakWarning, NothingAddedWarning, muted
from nfs_automl.formulas.formula import Formula

from ..optuna import NFSSearchCV
from .model import DEFAULTS, Trainer
from .review import Review
from .signals import Signal

_MOST_ROWS, _MOST_OPERANDS, _MOST_FORMULAS = 30_000, 24, 12
_LEAST_SECONDS, _LOADING_SECONDS, _AMPLE_SECONDS = 1.5, 3.0, 6.0
_STUDY_SECONDS, _STUDY_ROWS_PER_SECOND, _MOST_TRIALS = (20.0, 60.0), 500, 24
_STUDY_RATE = 0.12  # the refit sets the rate by the time it has, so the study leaves it alone
_SEARCH_PARAMETERS = ("max_features", "max_order", "trace_decay")


@dataclass(frozen=True)
class Finds:
    """What a search proposes."""

    formulas: list[Formula]
    study: dict[str, Any] = field(default_factory=dict)  # the best parameters, if Optuna ran

    @property
    def parameters(self) -> dict[str, Any]:
        """Those of the booster."""
        return {name: v for name, v in self.study.items() if name not in _SEARCH_PARAMETERS}


def least_seconds() -> float:
    """The time below which a search is not worth starting."""
    return _LEAST_SECONDS + _LOADING_SECONDS * ("torch" not in sys.modules)


def search(
    review: Review,
    signals: Mapping[str, Signal],
    trainer: Trainer,
    seconds: float,
    last_study: Mapping[str, Any],
) -> Finds:
    """Search the rows that `review` trains on, so that those it judges on stay unseen."""
    leaders = (f.formula.name for f in review.model.by_gain() if not f.formula.operator)
    # A mean of past rates over a group would hold a row's own label, by way of later rows.
    names = [name for name in leaders if signals[name].kind != "past_rate"]
    names = sorted(names, key=lambda name: signals[name].needs_batch)[:_MOST_OPERANDS]
    sample = review.sample(_MOST_ROWS)
    X, target = sample.signals[names], sample.target
    if not (X.nunique() > 1).any() or np.ptp(target.values) == 0:
        return Finds([])
    settings = {
        "cv": TimeSeriesSplit(3),
        "max_features": _MOST_FORMULAS,
        "column_types": {
            name: "categorical" if name in sample.keys else "continuous" for name in names
        },
        "n_jobs": trainer.n_jobs,
        "random_state": trainer.seed + len(review.earlier),
    }
    clock = Clock(seconds)
    best: dict[str, Any] = {}
    if clock.limited and seconds >= _STUDY_SECONDS[0] and find_spec("optuna"):
        ample = np.clip(len(X) / _STUDY_ROWS_PER_SECOND, *_STUDY_SECONDS)
        study = NFSSearchCV(
            clone(trainer.booster).set_params(learning_rate=_STUDY_RATE),
            min(seconds, ample),
            n_trials=_MOST_TRIALS,
            first_params=last_study or DEFAULTS[trainer.library.name],
            **settings,
        )
        with muted(UserWarning):  # the user asked for no study, so its advice would only puzzle
            study.fit(X, target.values, target.weights)
        best = {} if pd.isna(study.best_score_) else study.best_params_
        # A study's searches are short, so one that found nothing is not the last word.
        formulas = _formulas(study.best_estimator_.search_)
        if formulas or clock.remaining < least_seconds():
            return Finds(formulas, best)
    most = least_seconds() + _AMPLE_SECONDS
    budget = min(max(clock.remaining, 0), most) if clock.limited else None
    plain = NeuralFeatureSearch(time_budget=budget, task="classification", **settings)
    with muted(LeakWarning, NothingAddedWarning):  # they speak of signals, not columns
        return Finds(_formulas(plain.fit(X, target.values, target.weights)), best)


def _formulas(fitted: NeuralFeatureSearch) -> list[Formula]:
    """Those without cross-fitted statistics, for which the running ones stand in."""
    return [
        formula
        for formula in fitted.feature_set_.formulas
        if not any(part.operator and part.operator.cross_fitted for part in formula.parts())
    ]
