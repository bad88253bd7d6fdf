"""Validation that runs forward in time."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nfs_automl.errors import InputError
from nfs_automl.search.validation import FOLDS, Split
from nfs_automl.table.columns import Column
from nfs_automl.table.values import Kind


def forward_splits(times: pd.Series, groups: pd.Series | None = None) -> list[Split]:
    """Cut the rows into periods, and test each on a model of those before it.

    Rows with one time share a period. With `groups`, each split also tests only on a share of the
    groups, which it leaves out of training.
    """
    instants = Column(times.name, "time").read(times, Kind.NUMBERS)
    if np.isnan(instants).any():
        row = times.index[np.isnan(instants)][0]
        raise InputError(
            f"Column {times.name!r}, row {row}: --time needs a value here. Fill it in, or leave "
            f"the row out with --skip-row {row}."
        )
    ends = np.quantile(instants, np.arange(1, FOLDS + 1) / (FOLDS + 1), method="lower")
    ends = np.unique([end for end in ends if end < instants.max()] or instants.min())
    period = np.searchsorted(ends, instants)
    if not period.any():
        raise InputError(f"Column {times.name!r} holds one time only. --time needs at least two.")
    share = None if groups is None else pd.factorize(groups)[0] % max(len(ends), 2)
    splits = []
    for k in range(len(ends)):
        train, test = period <= k, period == k + 1
        if share is not None:
            train, test = train & (share != k), test & (share == k)
        if train.any() and test.any():
            splits.append((np.flatnonzero(train), np.flatnonzero(test)))
    if not splits:
        raise InputError("No later rows are in other groups. Use --group or --time, not both.")
    return splits
