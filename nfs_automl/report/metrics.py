"""The score that a comparison states, and how it is taken on any subset of predicted rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import get_scorer

_RESPONSES = ("predict", "predict_proba", "predict_log_proba", "decision_function")


class Metric(NamedTuple):
    name: str
    scorer: Callable[..., float]  # higher is better
    is_loss: bool  # whether people read it negated, so that lower is better


def choose_metric(scoring: Any, estimator: Any, is_regression: bool) -> Metric:
    """The user's metric, or else the one that the search judges `estimator` by."""
    if isinstance(scoring, str):
        name = scoring.removeprefix("neg_").replace("_", " ").replace("roc auc", "ROC AUC")
        return Metric(name, get_scorer(scoring), scoring.startswith("neg_"))
    if scoring is not None:
        function = getattr(scoring, "_score_func", scoring)  # what `make_scorer` was given
        name = getattr(function, "__name__", "score").replace("_", " ").strip()
        return Metric(name, scoring, getattr(scoring, "_sign", 1) < 0)
    if is_regression:
        return Metric("RMSE", _negated_rmse, is_loss=True)
    if estimator is None:
        return Metric("log loss", _negated_log_loss, is_loss=True)
    if hasattr(estimator, "predict_proba"):
        return Metric("Brier score", _negated_brier_score, is_loss=True)
    return choose_metric("accuracy", estimator, is_regression)


def _negated_rmse(model: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    return -np.sqrt(np.average((model.predict(X).ravel() - y) ** 2, weights=sample_weight))


def _negated_log_loss(model: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    chances = model.predict_proba(X)[y[:, None] == model.classes_]
    return np.average(np.log(chances.clip(1e-15)), weights=sample_weight)


def _negated_brier_score(model: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    errors = model.predict_proba(X) - (y[:, None] == model.classes_)
    return -np.average(np.square(errors).sum(axis=1), weights=sample_weight)


class Replay:
    """Stands in for the models of all splits before a scorer, which takes only one.

    Each model predicts its own test rows, once. `rows` says which of those a scorer is given.
    """

    def __init__(self, models: Sequence[Any], tests: Sequence[Any]) -> None:
        self.rows: Any = slice(None)
        self._models, self._tests = models, tests
        self._responses: dict[str, np.ndarray] = {}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        kind = ClassifierMixin if is_classifier(self._models[0]) else RegressorMixin
        return kind.score(self, X, y, sample_weight)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._models[0], name)
        if name not in _RESPONSES:
            return attribute

        def respond(X: Any) -> np.ndarray:
            if name not in self._responses:
                parts = [getattr(m, name)(test) for m, test in zip(self._models, self._tests)]
                self._responses[name] = np.concatenate(parts)
            return self._responses[name][self.rows]

        respond.__name__ = name  # scikit-learn tells the kind of response by it
        return respond
