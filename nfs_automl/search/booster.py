"""LightGBM as the search's own model: it gives gradients, ranks candidates and judges them."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import count
from typing import Any, NamedTuple

import lightgbm as lgb
import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula
from nfs_automl.search import design
from nfs_automl.search.objective import Objective
from nfs_automl.search.validation import Split, Validation
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

# One thread a model: folds run side by side instead, which repeats exactly and survives a fork.
_SETTINGS = {
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "learning_rate": 0.2,
    "num_leaves": 31,
    "bin_construct_sample_cnt": 2000,
    "feature_fraction": 0.8,
}

# Few bins are much faster. The leading inputs and features keep LightGBM's usual number, or
# their near copies would seem useful for adding resolution.
_FINE_BINS, _COARSE_BINS, _FINE_COLUMNS = 255, 63, 3
MOST_ROUNDS, _PATIENCE = 100, 6
# A slow learner averages over many similar features. This fast one does if it sees fewer a tree.
# Not with several classes, where that alone lowers the loss and would flatter the features.
_MANY_FEATURES = 20


class Fit(NamedTuple):
    predictions: np.ndarray  # raw scores of the test rows, a column per output
    importances: np.ndarray
    rounds: int


class Booster:
    """Fits LightGBM on some input columns of a table plus any features, both best first."""

    def __init__(
        self,
        table: Table,
        columns: Sequence[Column],
        objective: Objective,
        clock: Clock,
        pool: Executor,
    ) -> None:
        self.table = table
        self.objective = objective
        self._clock = clock
        self._pool = pool
        self._inputs = design.coded(table, columns)
        self._nominal = [i for i, column in enumerate(columns) if design.is_nominal(column)]
        self._fits: dict[tuple, list[Fit]] = {}

    def cross_validate(self, formulas: Sequence[Formula], splits: list[Split]) -> list[Fit]:
        key = (tuple(formulas), id(splits))
        if key not in self._fits:
            # With one seed, the same luck in drawing columns would recur in every split.
            fits = self._pool.map(
                lambda seed, split: self.fit(formulas, split, seed=seed), count(), splits
            )
            self._fits[key] = list(fits)
        return self._fits[key]

    def out_of_fold(self, formulas: Sequence[Formula], folds: list[Split]) -> np.ndarray:
        predictions = np.empty((len(self.table), self.objective.outputs))
        for (_, test), fit in zip(folds, self.cross_validate(formulas, folds)):
            predictions[test] = fit.predictions
        return predictions

    def errors(
        self, formulas: Sequence[Formula], validation: Validation
    ) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives of the out-of-fold loss on the searched rows."""
        rows = validation.searched
        return self.objective.derivatives(self.out_of_fold(formulas, validation.folds)[rows], rows)

    def losses(self, formulas: Sequence[Formula], splits: list[Split]) -> list[np.ndarray]:
        """Per split, the loss of each test row."""
        fits = self.cross_validate(formulas, splits)
        return [
            self.objective.losses(fit.predictions, test) for fit, (_, test) in zip(fits, splits)
        ]

    def additive(self, formulas: Sequence[Formula], rows: np.ndarray) -> np.ndarray:
        """Raw scores on `rows` of stumps fitted to them: what is left over is interaction."""
        stumps = {"num_leaves": 2, "learning_rate": 0.5, "feature_fraction": 1.0}
        matrix = self._matrix(formulas, rows)
        model = self._train(matrix, rows, stumps, MOST_ROUNDS)
        return self._predict(model, matrix[rows])

    def uses(self, formulas: Sequence[Formula], rows: np.ndarray) -> np.ndarray:
        """How often small trees fitted to `rows` split on each feature, in two heats."""
        small = {"num_leaves": 6, "learning_rate": 0.3, "feature_fraction": 0.35}
        rounds = max(MOST_ROUNDS // self.objective.outputs, 10)
        uses = np.zeros(len(formulas))

        def run(heat: slice) -> None:
            model = self._train(self._matrix(formulas[heat], rows), rows, small, rounds)
            uses[heat] = model.feature_importance("split")[self._inputs.shape[1] :]

        list(self._pool.map(run, [slice(0, None, 2), slice(1, None, 2)][: len(formulas)]))
        return uses

    def fit(
        self, formulas: Sequence[Formula], split: Split, rounds: int = MOST_ROUNDS, **settings: Any
    ) -> Fit:
        """Train on one side of a split until the other stops improving."""
        train, test = split
        matrix = self._matrix(formulas, train)
        model = self._train(matrix, train, settings, rounds, test)
        importances = model.feature_importance("gain", model.best_iteration)
        return Fit(self._predict(model, matrix[test]), importances, model.best_iteration)

    def _matrix(self, formulas: Sequence[Formula], training_rows: np.ndarray) -> np.ndarray:
        self._clock.check()
        features = design.feature_matrix(self.table, formulas, training_rows)
        return np.ascontiguousarray(np.hstack([self._inputs, features.astype(np.float32)]))

    def _train(
        self,
        matrix: np.ndarray,
        train: np.ndarray,
        settings: dict[str, Any],
        rounds: int,
        test: np.ndarray | None = None,
    ) -> lgb.Booster:
        def dataset(rows: np.ndarray) -> lgb.Dataset:
            labels, weights = self.objective.labels[rows], self.objective.weights[rows]
            return lgb.Dataset(
                matrix[rows], labels, weight=weights, categorical_feature=self._nominal
            )

        inputs = self._inputs.shape[1]
        if matrix.shape[1] - inputs >= _MANY_FEATURES and self.objective.outputs == 1:
            settings = {"feature_fraction": 0.5, **settings}
        ranks = [*range(inputs), *range(matrix.shape[1] - inputs)]
        stopping = [] if test is None else [lgb.early_stopping(_PATIENCE, verbose=False)]
        return lgb.train(
            {
                **_SETTINGS,
                "min_data_in_leaf": int(np.clip(len(train) // 20, 3, 20)),
                "max_bin_by_feature": [
                    _FINE_BINS if rank < _FINE_COLUMNS else _COARSE_BINS for rank in ranks
                ],
                **self.objective.lightgbm,
                **settings,
            },
            dataset(train),
            rounds,
            valid_sets=None if test is None else [dataset(test)],
            callbacks=[lambda _: self._clock.check(), *stopping],
            keep_training_booster=True,
        )

    def _predict(self, model: lgb.Booster, matrix: np.ndarray) -> np.ndarray:
        self._clock.check()
        return np.reshape(model.predict(matrix, raw_score=True, num_threads=1), (len(matrix), -1))
