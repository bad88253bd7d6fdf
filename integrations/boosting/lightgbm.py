"""LightGBM."""

from __future__ import annotations

from typing import Any, ClassVar

import lightgbm as lgb
import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.class_weight import compute_sample_weight

from .library import Job, Library, Range, Rows, patience

_BINARY, _MULTICLASS = ("binary", "cross_entropy"), ("multiclass", "multiclassova")
_NO_METRIC = ("none", "na", "null", "custom")


class LightGBM(Library):
    name = "lightgbm"
    file_name = "booster.txt"
    space: ClassVar = {
        "learning_rate": Range(0.06, 0.01, 0.3, log=True),
        "num_leaves": Range(31, 4, 255, log=True),
        "min_child_samples": Range(20, 2, 100, log=True),
        "colsample_bytree": Range(0.8, 0.2, 1.0),
        "subsample": Range(0.9, 0.5, 1.0),
        "reg_lambda": Range(1.0, 0.01, 100.0, log=True),
        "cat_smooth": Range(10.0, 1.0, 200.0, log=True),
        "extra_trees": Range(False),
    }
    probability_objectives = (None, *_BINARY, *_MULTICLASS)
    per_column_parameters = (
        "categorical_feature",
        "feature_contri",
        "interaction_constraints",
        "max_bin_by_feature",
        "monotone_constraints",
    )

    def booster(self, task: str) -> Any:
        return lgb.LGBMClassifier() if task == "classification" else lgb.LGBMRegressor()

    def train(self, booster: Any, job: Job) -> lgb.Booster:
        def dataset(rows: Rows) -> lgb.Dataset:
            weights = rows.target.weights
            if job.n_classes and booster.class_weight is not None:
                weights = weights * compute_sample_weight(booster.class_weight, rows.target.labels)
            return lgb.Dataset(
                rows.matrix,
                rows.target.values,
                weight=weights,
                categorical_feature=list(job.nominal),
            )

        def stop_on_time(progress: lgb.callback.CallbackEnv) -> None:
            if job.clock.remaining <= 0:
                raise lgb.EarlyStopException(progress.iteration, [])

        callbacks: list[Any] = [stop_on_time]
        if job.validation is not None:
            callbacks.append(lgb.early_stopping(patience(booster.learning_rate), verbose=False))
        return lgb.train(
            _parameters(booster, job.n_classes),
            dataset(job.train),
            booster.n_estimators,
            valid_sets=None if job.validation is None else [dataset(job.validation)],
            callbacks=callbacks,
        )

    def rounds(self, model: lgb.Booster) -> int:
        return model.current_iteration()

    def gains(self, model: lgb.Booster) -> np.ndarray:
        return model.feature_importance("gain")

    def predict(
        self, model: lgb.Booster, matrix: np.ndarray, threads: int, rounds: int = 0
    ) -> np.ndarray:
        return np.asarray(model.predict(matrix, num_iteration=rounds or None, num_threads=threads))

    def dump(self, model: lgb.Booster) -> bytes:
        return model.model_to_string().encode()

    def parse(self, content: bytes) -> lgb.Booster:
        return lgb.Booster(model_str=content.decode())


def _parameters(booster: Any, n_classes: int) -> dict[str, Any]:
    given = {name: value for name, value in booster.get_params().items() if value is not None}
    for name in ("class_weight", "importance_type", "n_estimators"):
        given.pop(name, None)
    if str(given.get("metric")).lower() in _NO_METRIC:  # early stopping needs one
        given.pop("metric", None)
    defaults = {
        "verbose": -1,
        "histogram_pool_size": 256,  # megabytes: those of a very wide table would take gigabytes
        # Left to itself, LightGBM picks a layout by timing both, and then does not repeat exactly.
        "force_col_wise": not given.get("force_row_wise"),
        "deterministic": True,
    }
    samples_by_gradient = "goss" in (booster.boosting_type, given.get("data_sample_strategy"))
    return {
        **defaults,
        **given,
        "objective": _objective(booster.objective, n_classes),
        "num_class": n_classes if n_classes > 2 else 1,
        "n_jobs": effective_n_jobs(booster.n_jobs),
        # The scikit-learn default of 0 would switch `subsample` off. GOSS refuses any other.
        "subsample_freq": 0 if samples_by_gradient else booster.subsample_freq or 1,
        "early_stopping_round": 0,  # `train` sees to it, and only if there are rows to validate on
    }


def _objective(given: str | None, n_classes: int) -> str:
    """The user's, unless it is for another number of classes, as it may be midway in a stream."""
    if not n_classes:
        return given or "l2"
    suitable = _BINARY if n_classes == 2 else _MULTICLASS
    return given if given in suitable else suitable[0]
