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
from sklearn.compose import ColumnTransformer
from sklearn.metrics import check_scoring

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.printing import column_names
from nfs_automl.search import design
from nfs_automl.search.booster import Fit
from nfs_automl.search.traits import (
    is_tree_model,
    labels_for,
    rejects_missing,
    seeded,
    steps,
    weight_argument,
    weighted_score,
)
from nfs_automl.search.validation import Split, deal_folds
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target

_BLOCKS = 8
_MIN_BLOCK_ROWS = 10


def default_estimator(target: Target, fits: Sequence[Fit]) -> Any:
    """The search's own booster, in the form that a scorer takes."""
    kind = lgb.LGBMRegressor if target.classes is None else lgb.LGBMClassifier
    rounds = 10 + 2 * max(fit.rounds for fit in fits)
    return kind(
        n_estimators=rounds,
        max_bin=63,
        max_delta_step=0 if target.classes is None else 4,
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
        splits: list[Split],
        clock: Clock,
        pool: Executor,
        rng: np.random.Generator,
    ) -> None:
        assert table.target is not None
        self._estimator = seeded(estimator, int(rng.integers(2**31)))
        self._scorer = check_scoring(estimator, scoring)
        self._table, self._target = table, table.target
        self._clock, self._pool = clock, pool
        self._fill, self._clip = rejects_missing(estimator), not is_tree_model(estimator)
        self._inputs = self._encoded(columns)
        self._weighted = np.ptp(self._target.weights) > 0
        self._labels = labels_for(estimator, self._target)
        self._splits = [
            (self._shuffled(train, rng), self._blocks(test, rng)) for train, test in splits
        ]
        self._seconds_per_cell = 0.0
        self._most_rows = (
            pool.submit(self._affordable_rows).result() if clock.limited else len(table)
        )

    def losses(self, formulas: Sequence[Formula]) -> list[np.ndarray]:
        """Per split, the negated score of each block of its test rows."""
        return list(
            self._pool.map(
                lambda s: self._losses(formulas, s[0][: self._most_rows], s[1]), self._splits
            )
        )

    def _encoded(self, columns: Sequence[Column]) -> np.ndarray | None:
        if any(isinstance(step, ColumnTransformer) for step in steps(self._estimator)):
            return None  # the pipeline picks and encodes the columns itself
        return (design.with_indicators if self._clip else design.coded)(self._table, columns)

    def _shuffled(self, train: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """In random order, led by a row of each class so that any head of it holds them all."""
        train = rng.permutation(train)
        if self._target.classes is None:
            return train
        firsts = np.unique(self._target.values[train], return_index=True)[1]
        return np.r_[train[firsts], np.delete(train, firsts)]

    def _blocks(self, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """A metric gives no loss per row, so its spread is taken over blocks of the test rows."""
        target = self._target[test]
        count = min(_BLOCKS, len(test) // _MIN_BLOCK_ROWS)
        if target.classes is not None:
            count = min(count, np.unique(target.values, return_counts=True)[1].min())
        if count < 2 or (target.groups is not None and np.ptp(target.groups) == 0):
            return [test]
        return [test[block] for _, block in deal_folds(target, count, rng)]

    def _affordable_rows(self) -> int:
        """A fit cannot be interrupted, so double the rows only while time is plentiful."""
        train, blocks = self._splits[-1]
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
        self._clock.check()
        X = self._matrix(formulas, train)
        cells = len(train) * X.shape[1]
        self._clock.check(needed=1.5 * self._seconds_per_cell * cells)
        start = time.monotonic()
        model = clone(self._estimator)
        rows = X.iloc if isinstance(X, pd.DataFrame) else X
        model.fit(rows[train], self._labels[train], **self._fit_weights(train))
        losses = np.array([-self._score(model, rows[block], block) for block in blocks])
        self._seconds_per_cell = (time.monotonic() - start) / cells
        return losses

    def _matrix(self, formulas: Sequence[Formula], train: np.ndarray) -> Any:
        features = design.feature_matrix(self._table, formulas, train)
        features = design.tamed(features, train, self._fill, self._clip)
        if self._inputs is not None:
            return np.c_[design.tamed(self._inputs, train, self._fill, clip=False), features]
        frame = self._table.frame
        added = pd.DataFrame(features, frame.index, column_names(formulas, frame.columns))
        return pd.concat([frame, added], axis=1)

    def _fit_weights(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        if not self._weighted:
            return {}
        return weight_argument(self._estimator, self._target.weights[rows])

    def _score(self, model: Any, X: Any, rows: np.ndarray) -> float:
        weights = self._target.weights[rows] if self._weighted else None
        return weighted_score(self._scorer, model, X, self._labels[rows], weights)
