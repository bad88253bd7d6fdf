"""The lifelong pipeline, as a scikit-learn classifier."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from nfs_automl._compat import AnyTableTags
from nfs_automl.errors import InputError
from nfs_automl.estimators.base import check_budget, check_range, generator, training_frame
from nfs_automl.formulas.printing import to_text
from nfs_automl.table.frames import as_fitted

from ..boosting.boosters import library_of
from . import checkpoint as checkpoints
from .budget import Ledger, Plan
from .labels import read_labels, reported_classes
from .stream import Settings, Stream


class LifelongClassifier(AnyTableTags, ClassifierMixin, BaseEstimator):
    """Learn from batches that arrive in time order, within one time budget for them all.

    Call `partial_fit` on the first batch. For each later one call `predict_proba`, and then
    `partial_fit` once its labels are known. Rows must be in time order within a batch too.

    Parameters
    ----------
    booster : LGBMClassifier or XGBClassifier, optional
        LightGBM by default. A parameter that is not at its default is kept, and not tuned.
    time_budget : float or None, default=600
        Wall seconds inside all calls together. With None, a fixed amount of work is done for
        each batch, and one seed gives one result.
    n_batches : int, optional
        The batches in the stream, the first included. If it is not known, the plan is for 10.
    search : bool, default=True
        Whether to search for features.
    context : bool, default=True
        Whether a batch's other rows, later ones included, may feed a row's features. Their labels
        never do. Switch it off if rows must be predicted as they come.
    exclude : list, optional
        Columns that are not looked at.
    column_types : dict, optional
        Overrides such as `{"zip": "categorical"}`, as in `NeuralFeatureSearch`.
    checkpoint : path-like, optional
        A file that every `partial_fit` saves the state to, for `load`.
    n_jobs : int, optional
        Threads: one by default, and -1 for every core.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    classes_ : ndarray
        The labels seen so far, in sorted order.
    n_batches_seen_ : int
    seconds_spent_ : float
    history_ : DataFrame
        A row per batch: its score before it was learnt from, and the work that was done.
    features_ : DataFrame
        A row per feature of the current model: its `formula`, its share of the `gain`, and
        whether it was `searched` for.
    dropped_ : list of str
        The features that have gone stale.

    Examples
    --------
    >>> model = LifelongClassifier(time_budget=600, n_batches=10).partial_fit(*first)
    >>> for X, y in later:
    ...     chances = model.predict_proba(X)[:, 1]
    ...     model.partial_fit(X, y)
    """

    def __init__(
        self,
        booster: Any = None,
        time_budget: float | None = 600,
        n_batches: int | None = None,
        *,
        search: bool = True,
        context: bool = True,
        exclude: Iterable[Any] | None = None,
        column_types: Mapping[Any, str] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.booster = booster
        self.time_budget = time_budget
        self.n_batches = n_batches
        self.search = search
        self.context = context
        self.exclude = exclude
        self.column_types = column_types
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> LifelongClassifier:
        """Start a new stream, with a new budget, and learn from its first batch."""
        fresh = type(self)(**self.get_params(deep=False))  # so that a refusal loses nothing
        self.__dict__.update(vars(fresh.partial_fit(X, y, sample_weight=sample_weight)))
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> LifelongClassifier:
        """Learn from the next batch, as far as the budget allows. A refused batch leaves no trace.

        Parameters
        ----------
        X : pandas or polars DataFrame, array or sparse matrix
        y : array-like
            Matched to the rows by position. Rows whose label is missing are only counted.
        classes : array-like, optional
            Labels to have in `classes_` before any batch holds them.
        sample_weight : array-like, optional
        """
        stream, ledger = getattr(self, "stream_", None), self._ledger()
        with ledger.call() as clock:
            settings = self._settings()
            if self.checkpoint is not None:
                checkpoints.check_path(Path(self.checkpoint), resumed=stream is not None)
            frame, named = training_frame(X)
            known = [] if classes is None else np.asarray(classes).tolist()
            if stream is not None:
                frame, known = self._as_fitted(X), [*stream.learner.classes.tolist(), *known]
            target = read_labels(y, len(frame), sample_weight, known)
            if stream is None:
                seed = int(generator(self.random_state).integers(2**30))
                stream = Stream.starting(target, seed, named)
            self.stream_ = stream.after(frame, target, settings, ledger, clock)
            self.ledger_ = ledger
        if self.checkpoint is not None:
            with ledger.costs.timing("save", 0):
                self.save(self.checkpoint)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each of `classes_`. Nothing is learnt from the rows."""
        stream = self._stream
        with self.ledger_.call():
            return stream.predict(self._as_fitted(X), self.classes_, self._settings(), self.ledger_)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def spend(self, seconds: float) -> None:
        """Count time that passed outside the calls, such as reading, against the budget.

        As much is then held back for each batch to come. If nothing else has been called yet,
        the time is taken to be start-up, which does not recur.
        """
        check_range("seconds", seconds, 0)
        self.ledger_ = self._ledger()
        self.ledger_.spend_outside(seconds)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state to one file, atomically, for `load`."""
        stream = self._stream
        with self.ledger_.call():
            checkpoints.write(Path(path), self.get_params(deep=False), stream, self.ledger_)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> LifelongClassifier:
        """Take a saved stream up again, at batch `n_batches_seen_`. No code in the file is run."""
        return checkpoints.read(Path(path), cls)

    @property
    def classes_(self) -> np.ndarray:
        return reported_classes(self._stream.learner.classes)

    @property
    def n_features_in_(self) -> int:
        return len(self._stream.learner.schema.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self._stream.named:
            raise AttributeError("The first batch had no column names.")
        return np.array(self._stream.learner.schema.names, dtype=object)

    @property
    def n_batches_seen_(self) -> int:
        return len(self.stream_.steps) if hasattr(self, "stream_") else 0

    @property
    def seconds_spent_(self) -> float:
        return self._ledger().spent

    @property
    def history_(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self._stream.steps)).rename_axis("batch")

    @property
    def features_(self) -> pd.DataFrame:
        gains = ((each.formula, each.gain) for each in self._stream.learner.model.by_gain())
        rows = [(to_text(f) if f.operator else f.name, g, bool(f.operator)) for f, g in gains]
        return pd.DataFrame(rows, columns=["formula", "gain", "searched"])

    @property
    def dropped_(self) -> list[str]:
        return list(self._stream.learner.recipe.dropped)

    @property
    def _stream(self) -> Stream:
        check_is_fitted(self, "stream_")
        return self.stream_

    def _ledger(self) -> Ledger:
        return self.ledger_ if hasattr(self, "ledger_") else Ledger()

    def _as_fitted(self, X: Any) -> pd.DataFrame:
        stream = self._stream
        return as_fitted(X, stream.learner.schema.names, stream.named, type(self).__name__)

    def _settings(self) -> Settings:
        check_budget(self.time_budget)
        if self.n_batches is not None:
            check_range("n_batches", self.n_batches, 1, whole=True)
        booster = LGBMClassifier() if self.booster is None else self.booster
        library_of(booster)
        if not is_classifier(booster):
            raise InputError(f"booster is {booster!r}. Pass an LGBMClassifier or XGBClassifier.")
        plan = Plan(math.inf if self.time_budget is None else self.time_budget, self.n_batches)
        shared = ("search", "context", "exclude", "column_types", "n_jobs")
        return Settings(booster, plan, **{name: getattr(self, name) for name in shared})
