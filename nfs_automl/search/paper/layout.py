"""The table that a plan describes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from nfs_automl.search import design
from nfs_automl.search.paper.actions import Actions, Plan
from nfs_automl.search.traits import is_tree_model, rejects_missing
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_ALL_ROWS: Any = slice(None)


class Layout:
    """Builds what `transform` would return for a plan, as the numbers that an estimator takes."""

    def __init__(
        self, table: Table, columns: Sequence[Column], actions: Actions, estimator: Any
    ) -> None:
        self._table = table
        self._actions = actions
        self._fill = rejects_missing(estimator)
        encode = design.coded if is_tree_model(estimator) else design.with_indicators
        self._inputs = {column.name: encode(table, [column]) for column in columns}

    def matrix(self, plan: Plan) -> np.ndarray:
        """Rows by columns: the inputs that `plan` keeps, then its features."""
        deleted = self._actions.deleted(plan)
        kept = [block for name, block in self._inputs.items() if name not in deleted]
        features = design.feature_matrix(self._table, self._actions.formulas(plan), _ALL_ROWS)
        if not kept:  # a constant column lets the estimator guess, which gives a score of chance
            return np.zeros((len(self._table), 1))
        matrix = np.hstack([*kept, features])
        return design.tamed(matrix, _ALL_ROWS, fill=True, clip=False) if self._fill else matrix
