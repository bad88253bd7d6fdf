"""The Optuna study, as a scikit-learn search."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from nfs_automl import NeuralFeatureSearch
from nfs_automl._compat import WrapsPredictor
from nfs_automl.atomic import replacing_folder
from nfs_automl.clock import Clock
from nfs_automl.errors import warn
from nfs_automl.estimators.base import (
    check_budget,
    check_range,
    generator,
    task_for,
    training_frame,
)
from nfs_automl.progress import progress_bar
from nfs_automl.search.leaks import warn_of
from nfs_automl.search.validation import Split, plan_validation
from nfs_automl.table.table import Table

from ..boosting import storage
from ..boosting.boosters import chosen_parameters, library_of, with_defaults
from ..boosting.encoding import Encoding
from ..boosting.labelled import labelled_table, read_labels
from ..optional import require
from .budget import share_out, thinned
from .picture import draw_scores
from .scoring import scorer_for, scoring_name
from .suggest import check_limits

PICTURE = "scores.png"
SAVED_FILES = (*storage.FILES, PICTURE)
_DEFAULT_TRIALS = 30
# Held back from a budget for what cannot be interrupted: a last round, and copying the model.
_CLOSING_SECONDS, _CLOSING_SHARE = 0.1, 0.01


class NFSSearchCV(WrapsPredictor, BaseEstimator):
    """Tune a feature search and a booster together, and refit the best.

    An Optuna study chooses T, λ, the number of new features (which may be none) and the booster's
    parameters. Features are searched inside each training fold.

    Parameters
    ----------
    booster : LGBMClassifier, LGBMRegressor, XGBClassifier or XGBRegressor
        A parameter that is not at its default is kept, and not tuned. `n_estimators` is an upper
        limit: early stopping sets the number of rounds.
    time_budget : float, optional
        Wall seconds for one call of `fit`, the refit included. Without one, one seed gives one
        result.
    n_trials : int, optional
        Stop once the study has this many, those of other processes and earlier runs included.
        By default there is no limit with a `time_budget`, and it is 30 without one.
    scoring : str or callable, optional
        By default trials are compared by negated log loss or mean squared error.
    cv : int, splitter or iterable of splits, optional
        By default 4 stratified folds, or folds of whole groups if `fit` is given any.
    max_order : int, default=5
        The highest T to try.
    max_features : int, default=40
        The most new columns to try. With 0, only the booster is tuned.
    effort : float, default=1.0
        Scales the number of rules that each round of a search tries.
    exclude : list, optional
        Columns that neither the search nor the booster looks at.
    column_types : dict, optional
        Overrides such as `{"zip": "categorical"}`, as in `NeuralFeatureSearch`.
    first_params : dict, optional
        Where the study starts, such as the `best_params_` of a study on earlier data.
    storage : path-like, str or Optuna storage, optional
        A journal file or a database URL, through which a study is resumed or shared.
    study_name : str, default="nfs"
    n_jobs : int, optional
        Threads: one by default, and -1 for every core.
    random_state : int, RandomState or Generator, optional
        Seeds the sampler, the searches and the booster. The default folds do not depend on it.
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    best_estimator_ : BoostedClassifier or BoostedRegressor
    best_params_ : dict
        `max_features`, then `max_order` and `trace_decay` unless it is 0, then the booster's.
    best_score_ : float
        The best trial's mean score over the folds. Having been selected, it is optimistic.
    features_ : DataFrame
        A row per new column of `best_estimator_`.
    study_ : optuna.Study
    classes_ : ndarray

    Examples
    --------
    >>> search = NFSSearchCV(LGBMClassifier(), time_budget=120, random_state=0)
    >>> search.fit(X_train, y_train).predict_proba(X_test)
    """

    def __init__(
        self,
        booster: Any,
        time_budget: float | None = None,
        *,
        n_trials: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        max_order: int = 5,
        max_features: int = 40,
        effort: float = 1.0,
        exclude: Iterable[Any] | None = None,
        column_types: Mapping[Any, str] | None = None,
        first_params: Mapping[str, Any] | None = None,
        storage: Any = None,
        study_name: str = "nfs",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.booster = booster
        self.time_budget = time_budget
        self.n_trials = n_trials
        self.scoring = scoring
        self.cv = cv
        self.max_order = max_order
        self.max_features = max_features
        self.effort = effort
        self.exclude = exclude
        self.column_types = column_types
        self.first_params = first_params
        self.storage = storage
        self.study_name = study_name
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> NFSSearchCV:
        """Run the study, and refit its best trial.

        Parameters
        ----------
        X : pandas or polars DataFrame, array or sparse matrix
        y : array-like
            Matched to the rows by position. Rows whose label is missing are left out.
        sample_weight : array-like, optional
            Used in searching, training and scoring.
        groups : array-like, optional
            Rows of one group stay on one side of every split.
        """
        self._check_settings()
        clock = Clock(self.time_budget)
        if clock.limited:
            clock = clock.less(_CLOSING_SECONDS + _CLOSING_SHARE * clock.budget)
        require("optuna", extra="optuna")
        from .sampler import ReusingSampler
        from .studies import best_trial, open_study
        from .tuner import Tuner

        seed = int(generator(self.random_state).integers(2**31))
        n_trials = self.n_trials or (None if clock.limited else _DEFAULT_TRIALS)
        booster, search = with_defaults(self.booster, self.n_jobs, seed), self._search(seed)
        scorer = scorer_for(self.scoring, task_for("auto", self.booster))
        with progress_bar(clock, shown=self.verbose > 0):
            frame, named = training_frame(X)
            target = read_labels(booster, y, len(frame), sample_weight, groups)
            table = labelled_table(frame, target, search)
            # Not seeded by `random_state`: processes that share a study must share its folds.
            dealer = np.random.default_rng(0)
            validation = plan_validation(target, np.flatnonzero(target.weights), self.cv, dealer)
            splits = validation.splits
            if clock.limited:
                splits = [(thinned(train), thinned(test)) for train, test in splits]
            seconds = max(clock.remaining, 0) if clock.limited else None
            shares = share_out(
                seconds, n_trials, len(splits), len(splits[-1][0]), len(table.usable)
            )
            tuner = Tuner(table, validation, splits, booster, search, scorer, shares, clock)
            sampler = ReusingSampler(tuner.start, shares.searches, seed, self.first_params)
            problem = "" if self.storage is None else self._problem(table, splits)
            study = open_study(self.storage, self.study_name, sampler, problem)
            tuner.run(study, n_trials)
            best = best_trial(study)
            parameters = best.params if best else tuner.untuned
            self.best_estimator_ = tuner.refit(parameters, best.user_attrs if best else {}, named)
        self.study_, self.best_params_ = study, parameters
        self.best_score_ = best.value if best else math.nan
        warn_of(self.best_estimator_.search_.summary_.leaks)
        if shares.refit_rows < len(table):
            warn(
                f"time_budget allows training on only about {shares.refit_rows:,} of the "
                f"{len(table):,} rows, drawn at random. Give it more time to use them all.",
                stacklevel=2,
            )
        if best is None:
            warn(
                "No trial finished within time_budget, so the booster is untuned, has no new "
                "features and may have few trees. Give it more time.",
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The predictions of `best_estimator_`."""
        return self._best.predict(X)

    @property
    def predict_proba(self) -> Callable[[Any], np.ndarray]:
        """Each row's probability of each of `classes_`. A regressor has no such method."""
        if not is_classifier(self.booster):
            raise AttributeError("predict_proba needs a booster that is a classifier.")

        def predict_proba(X: Any) -> np.ndarray:
            return self._best.predict_proba(X)

        return predict_proba

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The score by `scoring` if there is one, and otherwise accuracy or R²."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        if self.scoring is None:
            return self._best.score(X, y, **weights)
        return scorer_for(self.scoring, task_for("auto", self.booster))(self._best, X, y, **weights)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `best_estimator_`, for `load_model`, and a picture of the score over T and λ.

        The folder is written whole or not at all. One that holds other files is refused.
        """
        with replacing_folder(folder, SAVED_FILES) as scratch:
            storage.write_model(self._best, scratch)
            draw_scores(self.study_, self.metric_name, self.max_order, scratch / PICTURE)

    @property
    def metric_name(self) -> str:
        """What `best_score_` and the study's values measure."""
        return scoring_name(self.scoring, task_for("auto", self.booster))

    @property
    def features_(self) -> pd.DataFrame:
        return self._best.features_

    @property
    def classes_(self) -> np.ndarray:
        return self._best.classes_

    @property
    def n_features_in_(self) -> int:
        return self._best.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self._best.feature_names_in_

    @property
    def _best(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    @property
    def _predictor(self) -> Any:
        return self.booster

    def _check_settings(self) -> None:
        library_of(self.booster)
        check_limits(self.max_order, self.max_features)
        check_range("effort", self.effort, 0, 1000)
        check_budget(self.time_budget)
        if self.n_trials is not None:
            check_range("n_trials", self.n_trials, 1, whole=True)
        if isinstance(self.cv, Integral):
            check_range("cv", self.cv, 2)

    def _search(self, seed: int) -> NeuralFeatureSearch:
        shared = ("max_order", "max_features", "effort", "exclude", "column_types", "n_jobs")
        return NeuralFeatureSearch(random_state=seed, **{p: getattr(self, p) for p in shared})

    def _problem(self, table: Table, splits: list[Split]) -> str:
        """A digest of what makes one trial's score comparable with another's."""
        assert table.target is not None
        kept = chosen_parameters(self.booster)
        for name in ("n_jobs", "random_state", "verbose", "verbosity"):
            kept.pop(name, None)
        kind = type(self.booster).__name__
        settings = (kind, sorted(kept.items()), self.metric_name, self.max_order, self.max_features)
        digest = hashlib.sha256(repr(settings).encode())
        inputs = Encoding.fit(table).matrix(table, np.empty((len(table), 0)))
        rows = (part for split in splits for part in split)
        for array in (inputs, table.target.values, table.target.weights, *rows):
            digest.update(array.tobytes())
        return digest.hexdigest()
