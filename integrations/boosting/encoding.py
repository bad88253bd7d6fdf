"""Input columns as the numbers that both boosters take, the same for any later table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nfs_automl.search.design import is_nominal
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table
from nfs_automl.table.values import LARGEST, Kind

MAX_CATEGORIES = 1000


@dataclass(frozen=True)
class Encoding:
    """Numbers stay, times become seconds, and categories become codes, the commonest first."""

    columns: tuple[Column, ...]
    categories: Mapping[str, np.ndarray]  # per nominal column, the hash of each code's value

    @classmethod
    def fit(cls, table: Table) -> Encoding:
        nominal = [c.name for c in table.usable if is_nominal(c)]
        return cls(tuple(table.columns.values()), {n: _commonest(table, n) for n in nominal})

    @property
    def used(self) -> list[Column]:
        return [column for column in self.columns if not column.ignored]

    @property
    def nominal(self) -> list[int]:
        return [i for i, column in enumerate(self.used) if column.name in self.categories]

    def matrix(self, table: Table, features: np.ndarray) -> np.ndarray:
        """The used columns and then `features`. A category without a code is missing."""
        inputs = [self._values(table, column.name) for column in self.used]
        return np.column_stack([*inputs, features.astype(np.float32)])

    def _values(self, table: Table, name: str) -> np.ndarray:
        if name not in self.categories:
            return np.clip(table.read(name, Kind.NUMBERS), -LARGEST, LARGEST).astype(np.float32)
        keys = table.read(name, Kind.KEYS)
        codes = pd.Index(self.categories[name]).get_indexer(keys.levels)
        return np.where(codes < 0, np.nan, codes).astype(np.float32)[keys.codes]


def _commonest(table: Table, name: str) -> np.ndarray:
    keys = table.read(name, Kind.KEYS)
    counts = np.bincount(keys.codes, minlength=len(keys.levels))
    order = np.lexsort((keys.levels, -counts))[: min(np.count_nonzero(counts), MAX_CATEGORIES)]
    return keys.levels[order]
