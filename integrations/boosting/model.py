"""A feature search and a booster as one scikit-learn estimator."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from nfs_automl import NeuralFeatureSearch
from nfs_automl._compat import AnyTableTags
from nfs_automl.clock import Clock
from nfs_automl.estimators.base import training_frame
from nfs_automl.search.leaks import warn_of
from nfs_automl.table.frames import as_fitted
from nfs_automl.table.table import Table

from .boosters import library_of
from .encoding import Encoding
from .labelled import fit_search, labelled_table, read_labels
from .library import Job, Rows

Self = TypeVar("Self", bound="BoostedModel")


class BoostedModel(AnyTableTags, BaseEstimator):
    """A booster trained on a table's columns and on the features that a search adds.

    Parameters
    ----------
    booster : LightGBM or XGBoost scikit-learn estimator
    search : NeuralFeatureSearch
        Its `exclude` and `column_types` hold for the booster too.

    Attributes
    ----------
    search_ : NeuralFeatureSearch
    booster_ : lightgbm.Booster or xgboost.Booster
        It takes the matrix that `encode` returns.
    classes_ : ndarray
        For a classifier, the labels in sorted order.
    """

    def __init__(self, booster: Any, search: NeuralFeatureSearch) -> None:
        self.booster = booster
        self.search = search

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for features and train the booster. Rows without a label are left out."""
        library_of(self.booster)
        frame, named = training_frame(X)
        target = read_labels(self.booster, y, len(frame), sample_weight, groups)
        table = labelled_table(frame, target, self.search)
        search = fit_search(self.search, table)
        warn_of(search.summary_.leaks)
        return self.boost(search, table, Clock(), named=named)

    def boost(
        self: Self,
        search: NeuralFeatureSearch,
        table: Table,
        clock: Clock,
        validation: Table | None = None,
        named: bool = True,
    ) -> Self:
        """Train behind a fitted search, until `clock` runs out or `validation` stops improving."""
        assert table.target is not None
        self._set_inputs(search, Encoding.fit(table), table.target.classes, named)
        held_out = None if validation is None else self._rows(validation)
        job = Job(self._rows(table), self.encoding_.nominal, clock, held_out)
        self.booster_ = self.library_.train(self.booster, job)
        return self

    @property
    def features_(self) -> pd.DataFrame:
        """A row per new column: its name, formula, order and gain."""
        check_is_fitted(self, "booster_")
        return self.search_.features_

    def encode(self, X: Any) -> np.ndarray:
        """The matrix that `booster_` takes: the used input columns, and then the new ones."""
        check_is_fitted(self, "booster_")
        columns, by_name = self.encoding_.columns, hasattr(self, "feature_names_in_")
        frame = as_fitted(X, [column.name for column in columns], by_name, type(self).__name__)
        return self._matrix(Table(frame, columns))

    def _set_inputs(
        self,
        search: NeuralFeatureSearch,
        encoding: Encoding,
        classes: np.ndarray | None,
        named: bool,
    ) -> None:
        self.library_ = library_of(self.booster)
        self.search_, self.encoding_ = search, encoding
        self.n_features_in_ = len(encoding.columns)
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array([c.name for c in encoding.columns], dtype=object)
        if classes is not None:
            self.classes_ = classes

    def _matrix(self, table: Table) -> np.ndarray:
        return self.encoding_.matrix(table, self.search_.feature_set_.compute(table.frame))

    def _rows(self, table: Table) -> Rows:
        assert table.target is not None
        return Rows(self._matrix(table), table.target)

    def _outputs(self, X: Any) -> np.ndarray:
        matrix, threads = self.encode(X), effective_n_jobs(self.booster.n_jobs)
        if not len(matrix):  # LightGBM refuses an empty matrix
            return np.empty(0)
        return self.library_.predict(self.booster_, matrix, threads).astype(float)


class BoostedRegressor(RegressorMixin, BoostedModel):
    """A `BoostedModel` whose booster is a regressor."""

    def predict(self, X: Any) -> np.ndarray:
        """The predicted value of each row."""
        return self._outputs(X)


class BoostedClassifier(ClassifierMixin, BoostedModel):
    """A `BoostedModel` whose booster is a classifier."""

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each of `classes_`."""
        outputs = self._outputs(X)
        if len(self.classes_) == 2:
            return np.column_stack([1 - outputs, outputs])
        outputs = outputs.reshape(-1, len(self.classes_))
        return outputs / outputs.sum(axis=1, keepdims=True)  # XGBoost's add up only in float32

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def boosted(booster: Any, search: NeuralFeatureSearch) -> BoostedClassifier | BoostedRegressor:
    """The unfitted model of the kind that `booster` is."""
    return (BoostedClassifier if is_classifier(booster) else BoostedRegressor)(booster, search)
