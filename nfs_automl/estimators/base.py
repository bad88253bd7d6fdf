"""What every estimator that holds formulas shares: input checks, `transform` and saving."""

from __future__ import annotations

import json
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from nfs_automl._compat import AnyTableTags
from nfs_automl.errors import InputError, listing
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.formulas.storage import encode_features, write_document
from nfs_automl.table.frames import as_fitted, as_frame, has_names, is_dask_frame, with_columns

Self = TypeVar("Self", bound="FormulaTransformer")
FrameReader = Callable[[Any], pd.DataFrame]
_REGRESSION_METRIC = re.compile("^r2|error|variance|deviance|pinball")


class FormulaTransformer(AnyTableTags, TransformerMixin, BaseEstimator):
    """A transformer whose fitted state is a `FeatureSet`. Subclasses provide `fit`."""

    feature_set_: FeatureSet

    @property
    def features_(self) -> pd.DataFrame:
        """A row per new column: its name, formula, order and gain."""
        check_is_fitted(self, "feature_set_")
        return self.feature_set_.describe()

    @property
    def columns_(self) -> pd.DataFrame:
        """A row per input column: its name, its type, and why it was ignored if it was."""
        check_is_fitted(self, "feature_set_")
        rows = [(c.name, c.type, c.ignored or "") for c in self.feature_set_.columns]
        return pd.DataFrame(rows, columns=["name", "type", "ignored"])

    def transform(self, X: Any) -> Any:
        """Return the input columns and then the new ones, in the kind of container given.

        A Dask DataFrame gives another, and nothing is computed until that is.
        """
        extend = partial(_extended, self._frame_reader(), self.feature_set_)
        if is_dask_frame(X):
            from nfs_automl.estimators.partitions import extend_lazily

            return extend_lazily(X, extend)
        return extend(X, job_count(getattr(self, "n_jobs", 1)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` returns."""
        check_is_fitted(self, "feature_set_")
        names = self._input_names
        if input_features is not None:
            if len(input_features) != len(names):
                raise InputError(
                    f"input_features should have length equal to number of features "
                    f"({len(names)}), got {len(input_features)}."
                )
            if hasattr(self, "feature_names_in_") and list(input_features) != names:
                raise InputError("input_features is not equal to feature_names_in_.")
            names = list(input_features)
        deleted = set(self.feature_set_.deleted)
        kept = [name for name, fitted in zip(names, self._input_names) if fitted not in deleted]
        return np.array(kept + self.feature_set_.names, dtype=object)

    def drop(self: Self, names: str | Iterable[str]) -> Self:
        """Remove new features, in place, by their names in `features_`."""
        check_is_fitted(self, "feature_set_")
        names = [names] if isinstance(names, str) else list(names)
        known = self.feature_set_.names
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f"No new feature is named {listing(unknown)}. There are: {listing(known, 99)}."
            )
        self.feature_set_ = self.feature_set_.without(names)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted features to a JSON file, atomically, for `nfs_automl.load`."""
        check_is_fitted(self, "feature_set_")
        write_document(
            path,
            {
                "estimator": type(self).__name__,
                "parameters": _plain_parameters(self),
                "named_input": hasattr(self, "feature_names_in_"),
                "state": self._saved_state(),
                **encode_features(self.feature_set_),
            },
        )

    def _saved_state(self) -> dict[str, Any]:
        """Fitted state beyond the features, as JSON values."""
        return {}

    def _restore_state(self, state: Mapping[str, Any]) -> None:
        """Take back what `_saved_state` gave."""

    def _set_features(self, features: FeatureSet, named_input: bool) -> None:
        self.feature_set_ = features
        self.n_features_in_ = len(features.columns)
        if named_input:
            self.feature_names_in_ = np.array(self._input_names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    @property
    def _input_names(self) -> list[str]:
        return [column.name for column in self.feature_set_.columns]

    def _fitted_frame(self, X: Any) -> pd.DataFrame:
        return self._frame_reader()(X)

    def _frame_reader(self) -> FrameReader:
        if not hasattr(self, "feature_set_"):  # check_is_fitted alone is slow beside one row
            check_is_fitted(self, "feature_set_")
        by_name = hasattr(self, "feature_names_in_")
        names, owner = self._input_names, type(self).__name__
        return partial(as_fitted, names=names, by_name=by_name, owner=owner)


def _extended(read: FrameReader, features: FeatureSet, X: Any, threads: int = 1) -> Any:
    frame = read(X)
    new = features.compute(frame, threads)
    return with_columns(X, frame, new, features.header, features.deleted)


def training_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    """View the input of `fit` as a frame, and say whether its columns came with names."""
    frame = as_frame(X)
    for count, what in zip(frame.shape, ("sample", "feature")):
        if count == 0:
            raise InputError(
                f"Found 0 {what}(s) (shape={frame.shape}) while a minimum of 1 is required."
            )
    return frame, has_names(X)


def task_for(task: str, estimator: Any, scoring: Any = None) -> str:
    """The task as given or, if that is "auto", as the estimator or a named metric implies."""
    if task != "auto" or (estimator is None and not isinstance(scoring, str)):
        return task
    if estimator is None:
        return "regression" if _REGRESSION_METRIC.search(scoring) else "classification"
    return "classification" if is_classifier(estimator) else "regression"


def generator(random_state: Any) -> np.random.Generator:
    """A generator for one fit. `None` draws fresh entropy and leaves NumPy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    return np.random.default_rng(random_state)


def check_range(
    name: str, value: Any, low: float, high: float = np.inf, whole: bool = False
) -> None:
    """Refuse a setting that is not a number from `low` to `high`."""
    kind = numbers.Integral if whole else numbers.Real
    if not (isinstance(value, kind) and low <= float(value) <= high):
        span = f"from {low} to {high}" if high < np.inf else f"of at least {low}"
        raise InputError(f"{name} is {value!r}. Give a {'whole ' * whole}number {span}.")


def check_budget(time_budget: Any) -> None:
    if time_budget is not None:
        check_range("time_budget", time_budget, 0)


def job_count(n_jobs: Any) -> int:
    if not (n_jobs is None or (isinstance(n_jobs, numbers.Integral) and n_jobs)):
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of threads, or -1 for every core.")
    return effective_n_jobs(n_jobs)


def _plain_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """The parameters that are data, as JSON values. Estimators and functions are left out."""
    plain = {}
    for name, value in estimator.get_params(deep=False).items():
        with suppress(TypeError):
            plain[name] = json.loads(json.dumps(value, default=_as_builtin))
    return plain


def _as_builtin(value: Any) -> Any:
    if isinstance(value, (np.generic, np.ndarray, pd.Index, pd.Series)):
        return value.tolist()
    if isinstance(value, (set, frozenset, range)):
        return sorted(value)
    raise TypeError
