"""The user's own estimator and metric, as the judge of a set of features."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import check_scoring

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.printing import column_names
from nfs_automl.search import design
from nfs_automl.search.booster import Fit
from nfs_automl.search.traits import (
    is_tree_model,
    labels_for,
    picks_columns,
    rejects_missing,
    seeded,
    weight_argument,
    weighted_score,
)
from nfs_automl.search.validation import Validation, blocked_split
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table


def default_estimator(is_regression: bool, fits: Sequence[Fit]) -> Any:
    """The search's own booster, in the form that a scorer takes."""
    kind = lgb.LGBMRegressor if is_regression else lgb.LGBMClassifier
    rounds = 10 + 2 * max(fit.rounds for fit in fits)
    return kind(
        n_estimators=rounds,
        max_bin=63,
        max_delta_step=0 if is_regression else 4,
        n_jobs=1,
        verbosity=-1,
        force_col_wise=True,
    )


class Learner:
    """Cross-validates an estimator on the input columns plus some features."""

    def __init__(
        self,
        estimator: Any,
        scoring: Any,
        table: Table,
        columns: Sequence[Column],
        validation: Validation,
        clock: Clock,
        pool: Executor,
        rng: np.random.Generator,
    ) -> None:
        assert table.target is not None
        self._estimator = seeded(estimator, int(rng.integers(2**31)))
        if scoring is None and hasattr(estimator, "predict_proba"):
            scoring = _negated_brier_score
        self._scorer = check_scoring(estimator, scoring)
        self._table, self._target = table, table.target
        self._clock, self._pool = clock, pool
        self._fill, self._clip = rejects_missing(estimator), not is_tree_model(estimator)
        self._inputs = self._encoded([column for column in table.usable if column in columns])
        self._weighted = np.ptp(self._target.weights) > 0
        self._splits = [
            blocked_split(self._target, split, validation, rng) for split in validation.splits
        ]
        self._seconds_per_cell = 0.0
        self._most_rows = len(table)
        if clock.limited:
            self._most_rows = pool.submit(self._affordable_rows).result()

    def losses(self, formulas: Sequence[Formula]) -> list[np.ndarray]:
        """Per split, the negated score of each block of its test rows."""
        jobs = [(formulas, train[: self._most_rows], blocks) for train, blocks in self._splits]
        losses = list(self._pool.map(self._losses, *zip(*jobs)))
        if not formulas and not np.isfinite(np.concatenate(losses)).any():
            raise InputError(
                "No split could be scored: scoring gave no number, or no two classes were on both "
                "sides of any split. Pass another scoring or cv."
            )
        return losses

    def _encoded(self, columns: Sequence[Column]) -> np.ndarray | None:
        if picks_columns(self._estimator):
            return None
        return (design.with_indicators if self._clip else design.coded)(self._table, columns)

    def _affordable_rows(self) -> int:
        """A fit cannot be interrupted, so double the rows only while time is plentiful."""
        train, blocks = max(self._splits, key=lambda split: len(split[0]))
        rows = 250
        while True:
            start = time.monotonic()
            self._losses([], train[:rows], blocks)
            if rows >= len(train):
                return len(self._table)
            if (time.monotonic() - start) * len(self._splits) * 25 > self._clock.remaining:
                return rows
            rows *= 2

    def _losses(
        self, formulas: Sequence[Formula], train: np.ndarray, blocks: list[np.ndarray]
    ) -> np.ndarray:
        if not blocks:
            return np.array([np.nan])
        self._clock.check()
        X = self._matrix(formulas, train)
        rows = X.iloc if isinstance(X, pd.DataFrame) else X
        y = labels_for(self._estimator, self._target.among(train))
        weights = self._target.weights
        cells = len(train) * X.shape[1]
        self._clock.check(needed=1.5 * self._seconds_per_cell * cells)
        start = time.monotonic()
        weighting = weight_argument(self._estimator, weights[train]) if self._weighted else {}
        model = clone(self._estimator).fit(rows[train], y[train], **weighting)
        scores = [
            weighted_score(
                self._scorer, model, rows[b], y[b], weights[b] if self._weighted else None
            )
            for b in blocks
        ]
        self._seconds_per_cell = (time.monotonic() - start) / cells
        return -np.array(scores)

    def _matrix(self, formulas: Sequence[Formula], train: np.ndarray) -> Any:
        features = design.feature_matrix(self._table, formulas, train)
        features = design.tamed(features, train, self._fill, self._clip)
        if self._inputs is not None:
            return np.c_[design.tamed(self._inputs, train, self._fill, clip=False), features]
        frame = self._table.frame
        added = pd.DataFrame(features, frame.index, column_names(formulas, frame.columns))
        return pd.concat([frame, added], axis=1)


def _negated_brier_score(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Finer than accuracy, and unlike log loss not ruled by a forest's few zero probabilities."""
    errors = model.predict_proba(X) - (y[:, None] == np.unique(y))
    return -np.average(np.square(errors).sum(axis=1), weights=sample_weight)
