"""XGBoost."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
import xgboost as xgb
from joblib import effective_n_jobs

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError

from .library import Job, Library, Range, Rows, patience

_DEFAULT_LEARNING_RATE, _DEFAULT_ROUNDS = 0.3, 100


class XGBoost(Library):
    name = "xgboost"
    file_name = "booster.ubj"
    space: ClassVar = {
        "learning_rate": Range(0.06, 0.01, 0.3, log=True),
        "max_depth": Range(5, 2, 10),
        "min_child_weight": Range(1.0, 0.1, 100.0, log=True),
        "colsample_bytree": Range(0.8, 0.2, 1.0),
        "subsample": Range(0.9, 0.5, 1.0),
        "reg_lambda": Range(1.0, 0.01, 100.0, log=True),
        "max_cat_to_onehot": Range(4, 2, 1024, log=True),
    }
    probability_objectives = ("binary:logistic", "multi:softprob", "multi:softmax")
    per_column_parameters = (
        "feature_types",
        "feature_weights",
        "interaction_constraints",
        "monotone_constraints",
    )

    def booster(self, task: str) -> Any:
        return xgb.XGBClassifier() if task == "classification" else xgb.XGBRegressor()

    def train(self, booster: Any, job: Job) -> xgb.Booster:
        _refuse_unsuited(booster, job)
        threads = effective_n_jobs(booster.n_jobs)
        types = ["c" if i in job.nominal else "q" for i in range(job.train.matrix.shape[1])]

        def dataset(rows: Rows) -> xgb.DMatrix:
            return xgb.DMatrix(
                rows.matrix,
                rows.target.values,
                weight=rows.target.weights,
                feature_types=types,
                enable_categorical=True,
                nthread=threads,
            )

        parameters = {**booster.get_xgb_params(), "n_jobs": threads}
        parameters.pop("disable_default_eval_metric", None)  # early stopping needs one
        if job.n_classes > 2:
            parameters.update(objective="multi:softprob", num_class=job.n_classes)
        elif job.n_classes:
            parameters.update(objective="binary:logistic", num_class=None)
        wait = patience(booster.learning_rate or _DEFAULT_LEARNING_RATE)
        model = xgb.train(
            {name: value for name, value in parameters.items() if value is not None},
            dataset(job.train),
            booster.n_estimators or _DEFAULT_ROUNDS,
            evals=None if job.validation is None else [(dataset(job.validation), "validation")],
            early_stopping_rounds=None if job.validation is None else wait,
            callbacks=[_StopOnTime(job.clock)],
            verbose_eval=False,
        )
        best = model.attr("best_iteration")
        return model if best is None else model[: int(best) + 1]

    def rounds(self, model: xgb.Booster) -> int:
        return model.num_boosted_rounds()

    def gains(self, model: xgb.Booster) -> np.ndarray:
        used = model.get_score(importance_type="total_gain")
        return np.array([used.get(f"f{i}", 0.0) for i in range(model.num_features())])

    def predict(
        self, model: xgb.Booster, matrix: np.ndarray, threads: int, rounds: int = 0
    ) -> np.ndarray:
        model.set_param({"nthread": threads})
        return model.inplace_predict(matrix, iteration_range=(0, rounds))

    def dump(self, model: xgb.Booster) -> bytes:
        return bytes(model.save_raw("ubj"))

    def parse(self, content: bytes) -> xgb.Booster:
        return xgb.Booster(model_file=bytearray(content))


def _refuse_unsuited(booster: Any, job: Job) -> None:
    if booster.booster == "gblinear":
        raise InputError(
            "The booster is gblinear, and only trees can be tuned. Leave that out, or pass the "
            "linear model to NeuralFeatureSearch as its estimator."
        )
    if booster.tree_method == "exact" and job.nominal:
        raise InputError(
            "The table has categories, which XGBoost's tree_method='exact' cannot split on. "
            "Leave that out, or exclude those columns."
        )


class _StopOnTime(xgb.callback.TrainingCallback):
    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self._clock = clock

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return self._clock.remaining <= 0
