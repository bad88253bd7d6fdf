"""What the components of both slots share: their hyperparameters, and the search."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from autosklearn.pipeline.constants import DENSE, INPUT, SPARSE, UNSIGNED_DATA
from ConfigSpace import (
    CategoricalHyperparameter,
    ConfigurationSpace,
    Constant,
    UniformIntegerHyperparameter,
)
from scipy import sparse

from nfs_automl import NeuralFeatureSearch, NothingAddedWarning
from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.errors import muted
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.integrations.autosklearn.allowance import TrialShare, seconds_wanted
from nfs_automl.integrations.autosklearn.cache import fit_or_reuse
from nfs_automl.integrations.autosklearn.memory import refuse_imported_torch
from nfs_automl.search.design import fill_and_bounds
from nfs_automl.search.launch import warm_up
from nfs_automl.table.frames import as_frame

if TYPE_CHECKING:
    from nfs_automl.integrations.autosklearn.registration import Registration

NAME = "NeuralFeatureSearch"
_MOST_FEATURES = 30
_MOST_SPARSE_COLUMNS = 100

_trial_share = TrialShare()


class SearchComponent:
    """A mixin, since auto-sklearn takes only direct subclasses of its own base class."""

    registration: ClassVar[Registration | None] = None
    feature_set_: FeatureSet

    @staticmethod
    def get_properties(dataset_properties: Any = None) -> dict[str, Any]:
        return {
            "shortname": "NFS",
            "name": "Neural Feature Search",
            "handles_regression": True,
            "handles_classification": True,
            "handles_multiclass": True,
            "handles_multilabel": False,
            "handles_multioutput": False,
            "is_deterministic": False,  # how far a search gets depends on the clock
            "input": (DENSE, SPARSE, UNSIGNED_DATA),
            "output": (INPUT,),
        }

    @classmethod
    def _search_space(cls, dataset_properties: Mapping[str, Any] | None) -> ConfigurationSpace:
        properties = dataset_properties or {}
        # torch may have been imported since `register`. This is the last call before trials start.
        starting_a_run = "task" not in properties  # which trials and `refit` have
        if starting_a_run and cls.registration and cls.registration.strategy == "random":
            refuse_imported_torch()
        # Classes reach `fit` as floats, so only here can they be told from a regression's target.
        task = properties.get("target_type", "auto")
        space = ConfigurationSpace()
        space.add_hyperparameters(
            [
                Constant("task", task, meta={"registration": cls.registration}),
                # Few values, so that trials often ask for a search that has been done already.
                CategoricalHyperparameter("max_order", [1, 2, 3, 5, 8], default_value=5),
                CategoricalHyperparameter("trace_decay", [0.0, 0.4, 0.8], default_value=0.4),
                CategoricalHyperparameter("effort", [0.5, 1.0, 2.0], default_value=1.0),
                UniformIntegerHyperparameter(
                    "max_features", 1, _MOST_FEATURES, default_value=8, log=True
                ),
            ]
        )
        return space

    def _search(
        self,
        X: Any,
        y: Any,
        *,
        max_features: int,
        effort: float,
        categorical: frozenset[int] = frozenset(),
        **settings: Any,
    ) -> None:
        """Set `feature_set_`. `categorical` holds the positions of an array's category codes."""
        if self.registration is None:
            raise RuntimeError("Call register() before fitting the component.")
        self._positions = _searched_positions(X)
        frame = self._frame(X)
        with suppress(OutOfTime):  # a cold process loads libraries before the search's time starts
            warm_up(Clock(_trial_share.seconds_left()), self.registration.strategy == "neural")
        search = NeuralFeatureSearch(
            max_features=_MOST_FEATURES,  # cut afterwards, so that one search serves every number
            effort=effort,
            time_budget=min(seconds_wanted(len(frame), effort), _trial_share.seconds_left()),
            strategy=self.registration.strategy,
            column_types={f"x{at}": "categorical" for at in self._positions if at in categorical},
            n_jobs=1,  # more threads can hang a forked trial
            **settings,
        )
        with muted(NothingAddedWarning):
            found = fit_or_reuse(search, frame, np.asarray(y), self.registration.cache).feature_set_
        self.feature_set_ = _safe_for_any_learner(found.without(found.names[max_features:]), frame)

    def _new_columns(self, X: Any) -> np.ndarray:
        return self.feature_set_.compute(self._frame(X))

    def _frame(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return as_frame(X)
        names = [f"x{at}" for at in self._positions]
        return as_frame(X[:, self._positions]).set_axis(names, axis=1)


def beside(X: Any, new: np.ndarray) -> Any:
    """A dense or sparse matrix, with new columns after its own."""
    return sparse.hstack([X, new], format="csr") if sparse.issparse(X) else np.hstack([X, new])


def _searched_positions(X: Any) -> list[int]:
    """Every column, or a sparse matrix's fullest: the search makes them dense."""
    if not sparse.issparse(X):
        return list(range(X.shape[1]))
    return sorted(np.argsort(-X.getnnz(axis=0), kind="stable")[:_MOST_SPARSE_COLUMNS].tolist())


def _safe_for_any_learner(found: FeatureSet, frame: pd.DataFrame) -> FeatureSet:
    """The learner comes later, and may be one that a missing or wild value throws."""
    limits = map(fill_and_bounds, found.compute(frame).T)
    features = (
        replace(feature, fill=fill, bounds=bounds)
        for feature, (fill, bounds) in zip(found.features, limits)
    )
    return replace(found, features=tuple(features))
