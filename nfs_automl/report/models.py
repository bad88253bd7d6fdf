"""Fit the model of a comparison, on the input columns and any of the features."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from nfs_automl.clock import Clock
from nfs_automl.report.trial import FOLDS, Trial
from nfs_automl.search import design, traits
from nfs_automl.search.objective import Objective
from nfs_automl.search.validation import deal_folds

_LEAST_ROUNDS, _MOST_ROUNDS, _PATIENCE = 20, 150, 10
_ROWS_FOR_ONE_FOLD = 2000
_FOREST_STEPS = 20  # looks at the clock while one forest grows
# No tree draws rows or columns, so two models differ only by their columns.
_TREES: dict[str, Any] = {
    "learning_rate": 0.15,
    "n_jobs": 1,
    "force_row_wise": True,
    "subsample_for_bin": 20_000,
    "verbosity": -1,
}


class Modeller:
    """Gives the user's estimator, or else LightGBM, its columns as the search does."""

    def __init__(self, trial: Trial, names: Sequence[str], estimator: Any, clock: Clock) -> None:
        self._trial, self._names, self._clock = trial, names, clock
        self._is_default = estimator is None
        self._estimator = self._trees() if estimator is None else traits.seeded(estimator, 0)
        self.labels = traits.labels_for(self._estimator, trial.target)
        self.weights = trial.target.weights if np.ptp(trial.target.weights) else None

    def fit(
        self, features: Sequence[int], deleted: Collection[str], train: np.ndarray
    ) -> tuple[Any, Any]:
        """A model fitted on the `train` rows, and its input for every row."""
        self._clock.check()
        X = self._matrix(list(features), deleted, train)
        options: dict[str, Any] = self._tree_options(deleted) if self._is_default else {}
        if self.weights is not None:
            options |= traits.weight_argument(self._estimator, self.weights[train])
        model, rows, labels = clone(self._estimator), take(X, train), self.labels[train]
        if self._clock.limited and _grows_in_steps(model):
            total = model.n_estimators
            step = max(total // _FOREST_STEPS, effective_n_jobs(model.n_jobs))
            for trees in range(step, total, step):
                model.set_params(n_estimators=trees, warm_start=True).fit(rows, labels, **options)
                self._clock.check()
            model.set_params(n_estimators=total)
        return model.fit(rows, labels, **options), X

    def _matrix(self, features: list[int], deleted: Collection[str], train: np.ndarray) -> Any:
        table, estimator = self._trial.table, None if self._is_default else self._estimator
        fill = traits.rejects_missing(estimator)
        added = design.tamed(self._trial.features[:, features], train, fill, clip=False)
        if estimator is not None and traits.picks_columns(estimator):
            columns = dict(zip((self._names[i] for i in features), added.T))
            return table.frame.drop(columns=list(deleted)).assign(**columns)
        encode = design.coded if traits.is_tree_model(estimator) else design.with_indicators
        inputs = encode(table, [column for column in table.usable if column.name not in deleted])
        return np.c_[design.tamed(inputs.reshape(len(table), -1), train, fill, clip=False), added]

    def _tree_options(self, deleted: Collection[str] = ()) -> dict[str, Any]:
        columns = [column for column in self._trial.table.usable if column.name not in deleted]
        return {
            "categorical_feature": [i for i, c in enumerate(columns) if design.is_nominal(c)],
            "callbacks": [lambda _: self._clock.check()],
        }

    def _trees(self) -> Any:
        """LightGBM with as many trees as suit the input columns, so as not to flatter the rest."""
        train = self._trial.splits[0][0]
        objective = Objective(self._trial.target)
        settings = {**_TREES, "min_child_samples": int(np.clip(len(train) // 20, 3, 20))}
        settings |= {k: v for k, v in objective.lightgbm.items() if k == "max_delta_step"}
        options, target = self._tree_options(), self._trial.target[train]
        rounds = _LEAST_ROUNDS
        if len(pd.unique(target.groups)) > 1 and np.ptp(target.values):
            count = 1 if len(train) * objective.outputs >= _ROWS_FOR_ONE_FOLD else FOLDS
            folds = deal_folds(target, FOLDS, np.random.default_rng(0))[:count]
            rows = lgb.Dataset(
                self._matrix([], (), train)[train],
                objective.labels[train],
                weight=target.weights,
                categorical_feature=options["categorical_feature"],
            )
            history: dict[str, Any] = lgb.cv(
                {**objective.lightgbm, "lambda_l2": 0, **settings},
                rows,
                _MOST_ROUNDS,
                folds=folds,
                callbacks=[*options["callbacks"], lgb.early_stopping(_PATIENCE, verbose=False)],
            )
            rounds = max(rounds, *map(len, history.values()))
        kind = lgb.LGBMRegressor if objective.is_regression else lgb.LGBMClassifier
        return kind(n_estimators=rounds, **settings)


def _grows_in_steps(model: Any) -> bool:
    """Whether it is a forest that a warm start gives the same trees, without warnings."""
    is_forest = isinstance(model, (RandomForestClassifier, RandomForestRegressor))
    return is_forest and not model.oob_score and model.class_weight is None


def take(X: Any, rows: np.ndarray) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
