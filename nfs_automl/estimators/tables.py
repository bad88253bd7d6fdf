"""The input of a search: a sample to search, and the whole to fit statistics on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.evaluation import Statistics, fit_statistics
from nfs_automl.formulas.formula import Formula
from nfs_automl.table.table import Table


class Tables(NamedTuple):
    """The input of `fit`, typed. The whole table may be in memory or spread over workers."""

    sample: Table  # what is searched
    rows: np.ndarray  # the sample's positions in the target
    fit_statistics: Callable[[Sequence[Formula], Clock], Statistics]  # on the whole table
    pass_seconds: float  # about how long one pass over the whole table takes
    size: int  # the whole table's rows

    @classmethod
    def in_memory(cls, whole: Table, sample: Table, rows: np.ndarray, row_seconds: float) -> Tables:
        def fit(formulas: Sequence[Formula], clock: Clock) -> Statistics:
            return fit_statistics(formulas, whole, clock)

        return cls(sample, rows, fit, row_seconds * len(whole), len(whole))

    def fitter(self, clock: Clock) -> Callable[[Sequence[Formula]], Statistics]:
        return lambda formulas: self.fit_statistics(formulas, clock)
