"""What both searches share: the course of a fit, and its report."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.validation import check_is_fitted

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, NothingAddedWarning, warn
from nfs_automl.estimators.base import (
    FormulaTransformer,
    check_budget,
    generator,
    job_count,
    task_for,
    training_frame,
)
from nfs_automl.estimators.tables import Tables
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.progress import progress_bar
from nfs_automl.report.summary import Summary
from nfs_automl.search.leaks import Leak, LeakFinder, warn_of
from nfs_automl.search.sampling import sample_size
from nfs_automl.search.settings import Outcome
from nfs_automl.search.validation import FOLDS, Validation, plan_validation
from nfs_automl.table.frames import is_dask_frame
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target, read_target

MIN_ROWS = 40
_PAGE_SECONDS = 0.25  # held back from a report's budget, to draw and write it

Self = TypeVar("Self", bound="FeatureSearch")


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
        X : pandas, polars or Dask DataFrame, array or sparse matrix
        y : array-like
            Matched to the rows by position. Rows whose label is missing are not searched.
            With a Dask DataFrame, this and the next two are Dask Series of the same table.
        sample_weight : array-like, optional
        groups : array-like, optional
            Rows of one group stay on one side of every split, and target encodings are off.
        """
        self._check_settings()
        clock, rng = Clock(self.time_budget), generator(self.random_state)
        with progress_bar(clock, shown=self.verbose > 0):
            with clock.phase("reading"):
                read = self._read_partitions if is_dask_frame(X) else self._read_memory
                tables, target, named = read((X, y, sample_weight, groups), clock, rng)
                settings = self._settings(target.task, rng)
            with clock.phase("checking for leaks"):
                finder = LeakFinder(tables.sample, clock)
                finder.check_columns()
            independent = groups is None
            outcome, interruption = self._outcome_type(reason=self._obstacle(tables.sample)), None
            try:
                if not outcome.reason:
                    cv = self._default_folds if self.cv is None else self.cv
                    validation = plan_validation(target, tables.rows, cv, rng)
                    independent = validation.independent
                    self._search(tables, validation, settings, clock, rng, outcome)
            except KeyboardInterrupt as error:
                outcome.reason, interruption = "the search was interrupted", error
            with clock.phase("finishing"):
                features = self._finish(tables, settings, clock, outcome)
                finder.check(features.formulas)
        self._set_features(features, named)
        self.summary_ = Summary(
            target.task, outcome.message, finder.leaks, independent, clock.spent, outcome.curves
        )
        if interruption:
            raise interruption
        warn_of(finder.leaks)
        if self.max_features != 0 and not outcome.worth:
            warn(outcome.message, NothingAddedWarning, stacklevel=2)
        return self

    def report(
        self,
        path: str | os.PathLike[str],
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        train: tuple[Any, ...] | None = None,
        time_budget: float | None = None,
    ) -> str:
        """Test the features on unseen rows, write one self-contained page, and return its verdict.

        Parameters
        ----------
        path : path-like
            The HTML file, which is written whole or not at all.
        X, y, sample_weight, groups
            As for `fit`, but of rows that it did not see.
        train : tuple, optional
            The arguments of `fit`, such as `(X_train, y_train)`, to train the compared models on.
            By default they are cross-validated within `X`, where fewer rows often make new
            features worth more.
        time_budget : float, optional
            Wall seconds. The verdict is measured first, and then as many features as fit.
        """
        check_budget(time_budget)
        clock = Clock(time_budget).less(_PAGE_SECONDS)
        check_is_fitted(self, "feature_set_")
        if train is not None and not (isinstance(train, (tuple, list)) and 2 <= len(train) <= 4):
            raise InputError("train must hold the arguments of fit: pass (X_train, y_train).")
        from nfs_automl.report.comparison import compare
        from nfs_automl.report.page import write_page
        from nfs_automl.report.trial import Rows, plan_trial

        fitted, summary = self.feature_set_, self.summary_
        unseen = Rows(self._fitted_frame(X), y, sample_weight, groups)
        training = None if train is None else Rows(self._fitted_frame(train[0]), *train[1:])
        trial = plan_trial(fitted, summary, unseen, training, clock)
        threads = job_count(self.n_jobs)
        comparison = compare(trial, fitted, *self._learner(summary.task), threads, clock)
        name = getattr(y, "name", None) or "the target"
        return write_page(path, type(self).__name__, str(name), fitted, summary, trial, comparison)

    def _read_memory(
        self, given: tuple[Any, ...], clock: Clock, rng: np.random.Generator, size: int = 0
    ) -> tuple[Tables, Target, bool]:
        """Type the arguments of `fit`, which may be a sample of `size` rows."""
        X, y, sample_weight, groups = given
        frame, named = training_frame(X)
        task = task_for(self.task, self.estimator, self.scoring)
        target = read_target(y, len(frame), task, sample_weight, groups)
        return self._read(frame, target, max(size, len(frame)), clock, rng), target, named

    def _read_partitions(
        self, given: tuple[Any, ...], clock: Clock, rng: np.random.Generator
    ) -> tuple[Tables, Target, bool]:
        """Fetch a sample of a Dask table to search, and leave the statistics to its workers."""
        from nfs_automl.estimators.partitions import Partitions

        by_position = isinstance(self.cv, PredefinedSplit) or not hasattr(self.cv, "split")
        if by_position and not (self.cv is None or isinstance(self.cv, Integral)):
            raise InputError(
                "cv names rows by position, which a Dask DataFrame does not have. Pass a number "
                "of folds, or a splitter such as TimeSeriesSplit."
            )
        X, y, sample_weight, groups = given
        # Drawn from a copy, so that a table that is sampled whole is searched as in memory.
        seed = int(copy.deepcopy(rng).integers(2**63))
        most, start = sample_size(len(X.columns), clock), clock.elapsed
        whole = Partitions(X, y, sample_weight, groups, most, seed)
        seconds = clock.elapsed - start
        tables, target, named = self._read_memory(whole.sample, clock, rng, whole.size)
        spread = tables._replace(
            fit_statistics=lambda formulas, _: whole.fit_statistics(formulas, tables.sample),
            pass_seconds=seconds,
            size=whole.size,
        )
        return spread, target, named

    @property
    def _repr_html_(self) -> Any:
        return self._card if hasattr(self, "summary_") else super()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "summary_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._card()}

    def _card(self) -> str:
        """The short form of the report, for a notebook."""
        from nfs_automl.report.rendering import render

        return render("notebook.html", type(self).__name__, self.feature_set_, self.summary_)

    def _learner(self, task: str) -> tuple[Any, Any]:
        """The estimator and scoring that the features are for. `None` is the report's default."""
        return self.estimator, self.scoring

    def _check_settings(self) -> None:
        """Refuse bad parameters, before any work is done."""
        raise NotImplementedError

    def _read(
        self, frame: pd.DataFrame, target: Target, size: int, clock: Clock, rng: np.random.Generator
    ) -> Tables:
        """Type and sample a frame, which is all or part of a table of `size` rows."""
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
        return {
            key: getattr(self.summary_, key) for key in ("task", "message", "leaks", "independent")
        }

    def _restore_state(self, state: Mapping[str, Any]) -> None:
        leaks = [Leak(formula, tuple(columns)) for formula, columns in state.get("leaks", ())]
        self.summary_ = Summary(
            state["task"], state["message"], leaks, state.get("independent", True)
        )
