"""Training rows, with the feature searches that were run on them."""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from nfs_automl import NeuralFeatureSearch
from nfs_automl.search.validation import FOLDS, Split, Validation, deal_folds
from nfs_automl.table.table import Table

from ..boosting.labelled import fit_search


class TrainingSet:
    """Some rows of a table. A search sees no others, and is run once for each T and λ."""

    def __init__(self, table: Table, rows: np.ndarray, validation: Validation, most: int) -> None:
        self._whole, self._rows, self._most = table, rows, most
        self._cv = None if validation.independent else self._inner_splits(validation.splits)
        self._searches: dict[tuple[int, float] | None, NeuralFeatureSearch] = {}

    def table(self) -> Table:
        is_whole = np.array_equal(self._rows, np.arange(len(self._whole)))
        return self._whole if is_whole else self._whole.take(self._rows)

    def searched(self, wanted: NeuralFeatureSearch, seconds: float | None) -> NeuralFeatureSearch:
        """The search `wanted`, fitted. Fewer features are the best few of the same search."""
        count = wanted.max_features
        key = (wanted.max_order, wanted.trace_decay) if count else None
        if key not in self._searches:
            full = clone(wanted).set_params(
                max_features=self._most if count else 0, time_budget=seconds, cv=self._cv
            )
            self._searches[key] = fit_search(full, self.table())
        search = copy.copy(self._searches[key]).set_params(max_features=count)
        return search.drop(search.feature_set_.names[count:])

    def _inner_splits(self, splits: list[Split]) -> list[Split]:
        """What these rows hold of the study's splits, so that groups and time order are kept."""
        position = np.full(len(self._whole), -1)
        position[self._rows] = np.arange(len(self._rows))
        moved = ((position[train], position[test]) for train, test in splits)
        inner = [(train[train >= 0], test[test >= 0]) for train, test in moved]
        if usable := [(train, test) for train, test in inner if len(train) > 1 and len(test)]:
            return usable
        # The earliest period holds no split. Any list keeps features made from the label off.
        assert self._whole.target is not None
        target = self._whole.target[self._rows]
        if target.groups is not None and np.ptp(target.groups) == 0:
            target = replace(target, groups=None)
        return deal_folds(target, FOLDS, np.random.default_rng(0))
