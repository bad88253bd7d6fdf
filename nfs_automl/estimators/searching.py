"""The course of a fit, which both searches follow."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.errors import NothingAddedWarning
from nfs_automl.estimators.base import FormulaTransformer, generator, task_for, training_frame
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.progress import progress_bar
from nfs_automl.search.settings import Outcome
from nfs_automl.search.validation import FOLDS, Validation, plan_validation
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target, read_target

MIN_ROWS = 40

Self = TypeVar("Self", bound="FeatureSearch")


@dataclass(frozen=True)
class Summary:
    """How a fit went."""

    task: str
    message: str  # how many features were added, or why none was
    seconds: dict[str, float] = field(default_factory=dict)  # wall time by phase
    curves: list = field(default_factory=list)  # per policy, each batch's mean and best score


class Tables(NamedTuple):
    """The input of `fit`, typed."""

    whole: Table  # what statistics are fitted on
    sample: Table  # what is searched
    rows: np.ndarray  # the sample's positions in the input


class FeatureSearch(FormulaTransformer):
    """Reads, searches and finishes. Subclasses provide the steps, and the parameters below."""

    time_budget: float | None
    max_features: int | None
    estimator: Any
    scoring: Any
    cv: Any
    task: str
    n_jobs: int | None
    random_state: Any
    verbose: int

    _outcome_type: ClassVar[type[Outcome]] = Outcome
    _default_folds: ClassVar[int] = FOLDS

    def fit(
        self: Self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Search for features. After a `KeyboardInterrupt` it is fitted with the best so far.

        Parameters
        ----------
        X : pandas or polars DataFrame, array or sparse matrix
        y : array-like
            Matched to the rows by position. Rows whose label is missing are not searched.
        sample_weight : array-like, optional
        groups : array-like, optional
            Rows of one group stay on one side of every split, and target encodings are off.
        """
        self._check_settings()
        clock, rng = Clock(self.time_budget), generator(self.random_state)
        with progress_bar(clock, shown=self.verbose > 0):
            with clock.phase("reading"):
                frame, named = training_frame(X)
                task = task_for(self.task, self.estimator, self.scoring)
                target = read_target(y, len(frame), task, sample_weight, groups)
                tables = self._read(frame, target, clock, rng)
                settings = self._settings(target.task, rng)
            outcome, interruption = self._outcome_type(reason=self._obstacle(tables.sample)), None
            try:
                if not outcome.reason:
                    cv = self._default_folds if self.cv is None else self.cv
                    validation = plan_validation(target, tables.rows, cv, rng)
                    self._search(tables, validation, settings, clock, rng, outcome)
            except KeyboardInterrupt as error:
                outcome.reason, interruption = "the search was interrupted", error
            with clock.phase("finishing"):
                features = self._finish(tables, settings, clock, outcome)
        self._set_features(features, named)
        self.summary_ = Summary(target.task, outcome.message, clock.spent, outcome.curves)
        if interruption:
            raise interruption
        if self.max_features != 0 and not outcome.worth:
            warnings.warn(outcome.message, NothingAddedWarning, stacklevel=2)
        return self

    def _check_settings(self) -> None:
        """Refuse bad parameters, before any work is done."""
        raise NotImplementedError

    def _read(
        self, frame: pd.DataFrame, target: Target, clock: Clock, rng: np.random.Generator
    ) -> Tables:
        raise NotImplementedError

    def _settings(self, task: str, rng: np.random.Generator) -> Any:
        """The parameters in the form that `_search` and `_finish` take."""
        raise NotImplementedError

    def _obstacle(self, sample: Table) -> str:
        """Why there is nothing to search, if so."""
        raise NotImplementedError

    def _search(
        self,
        tables: Tables,
        validation: Validation,
        settings: Any,
        clock: Clock,
        rng: np.random.Generator,
        outcome: Any,
    ) -> None:
        """Keep the best so far in `outcome`, and leave time on `clock` to finish."""
        raise NotImplementedError

    def _finish(self, tables: Tables, settings: Any, clock: Clock, outcome: Any) -> FeatureSet:
        raise NotImplementedError

    def _saved_state(self) -> dict[str, Any]:
        return {"task": self.summary_.task, "message": self.summary_.message}

    def _restore_state(self, state: Mapping[str, Any]) -> None:
        self.summary_ = Summary(state["task"], state["message"])
