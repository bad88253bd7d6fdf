"""The paper's V: an estimator's cross-validated score on the table that a plan describes."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, Callable

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone

from nfs_automl.clock import Clock
from nfs_automl.search.paper.actions import Plan
from nfs_automl.search.paper.layout import Layout
from nfs_automl.search.traits import labels_for, weight_argument, weighted_score
from nfs_automl.search.validation import Split
from nfs_automl.table.target import Target

_PROBE_ROWS = 300
# What a challenger can be expected to make up, in standard deviations of the holder's folds.
_COMEBACK = 0.4


def one_minus_rae(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """1 − relative absolute error, the paper's equation 6: 1 is perfect, and the mean scores 0."""
    error = np.average(np.abs(np.subtract(y_pred, y_true)), weights=sample_weight)
    mean = np.average(y_true, weights=sample_weight)
    spread = np.average(np.abs(mean - y_true), weights=sample_weight)
    return float(1 - error / spread) if spread else float(error == 0)


class Judge:
    """Fits each fold of each plan at most once, in parallel, and remembers every full score."""

    def __init__(
        self,
        estimator: Any,
        scorer: Callable[..., float],
        layout: Layout,
        target: Target,
        splits: list[Split],
        clock: Clock,
        parallel: Parallel,
    ) -> None:
        self.scores: dict[Plan, float] = {}
        self._estimator, self._scorer = estimator, scorer
        self._layout, self._splits = layout, splits
        self._clock, self._parallel = clock, parallel
        self._jobs = effective_n_jobs(parallel.n_jobs)
        self._labels = labels_for(estimator, target)
        self._weights = target.weights if np.ptp(target.weights) else None
        self._folds: dict[tuple[Plan, int], float] = {}
        self._fit_seconds = 0.0

    @property
    def seconds(self) -> float:
        """About how long one more cross-validation would take."""
        return self._fit_seconds * math.ceil(len(self._splits) / self._jobs)

    def probe(self, plan: Plan) -> None:
        """Estimate `seconds` from ever more rows, since a fit cannot be interrupted."""
        X, train = self._layout.matrix(plan), self._splits[-1][0]
        train = train[np.argsort(self._labels[train], kind="stable")]
        size = _PROBE_ROWS
        while 4 * size < len(train):
            rows = train[np.linspace(0, len(train) - 1, size).astype(int)]  # spans the labels
            seconds = _fit(self._estimator, X, self._labels, None, rows)[1]
            self._fit_seconds = seconds * len(train) / size
            if self.seconds < self._clock.remaining / 2 or 16 * seconds > self._clock.remaining:
                return
            size *= 4

    def merit(self, plan: Plan) -> float:
        """The mean score over all folds."""
        return self.merits([plan])[0]

    def merits(self, plans: Sequence[Plan]) -> list[float]:
        self._run([(plan, fold) for plan in plans for fold in range(len(self._splits))])
        return [self.scores[plan] for plan in plans]

    def lead(self, challenger: Plan, holder: Plan) -> float:
        """How far `challenger` is ahead, over all folds or those that show it to be hopeless."""
        self.merit(holder)
        count = len(self._splits)
        held = [self._folds[holder, fold] for fold in range(count)]
        total = 0.0
        for fold in range(count):
            if (challenger, fold) not in self._folds:
                self._run([(challenger, k) for k in range(fold, min(fold + self._jobs, count))])
            total += self._folds[challenger, fold] - held[fold]
            if total < -_COMEBACK * np.std(held) * np.sqrt(count - fold - 1):
                return total / (fold + 1)
        return total / count

    def _run(self, tasks: Sequence[tuple[Plan, int]]) -> None:
        tasks = [task for task in dict.fromkeys(tasks) if task not in self._folds]
        for start in range(0, len(tasks), self._jobs):
            self._clock.check(needed=self._fit_seconds)
            batch = tasks[start : start + self._jobs]
            matrices = {plan: self._layout.matrix(plan) for plan in dict(batch)}
            shared = self._estimator, self._scorer, self._labels, self._weights
            # Bound, since joblib would scatter arguments to Dask workers, to be lost with them.
            fits = (partial(_score, *shared, matrices[plan], self._splits[k]) for plan, k in batch)
            results = self._parallel(delayed(fit)() for fit in fits)
            self._fit_seconds = max(seconds for _, seconds in results)
            self._folds.update((task, score) for task, (score, _) in zip(batch, results))
            for plan in matrices:
                folds = [self._folds.get((plan, fold)) for fold in range(len(self._splits))]
                if None not in folds:
                    self.scores[plan] = float(np.mean(np.array(folds)))


def _fit(
    estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, rows: np.ndarray
) -> tuple[Any, float]:
    start = time.monotonic()
    argument = {} if weights is None else weight_argument(estimator, weights[rows])
    return clone(estimator).fit(X[rows], y[rows], **argument), time.monotonic() - start


def _score(
    estimator: Any,
    scorer: Callable[..., float],
    y: np.ndarray,
    weights: np.ndarray | None,
    X: np.ndarray,
    split: Split,
) -> tuple[float, float]:
    """One fold's score, and the seconds that it took."""
    start, (train, test) = time.monotonic(), split
    model = _fit(estimator, X, y, weights, train)[0]
    score = weighted_score(
        scorer, model, X[test], y[test], None if weights is None else weights[test]
    )
    return float(score), time.monotonic() - start
