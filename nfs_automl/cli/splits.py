"""Validation that runs forward in time, and the rows that a report is scored on."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from nfs_automl.errors import InputError
from nfs_automl.search.validation import FOLDS, Split
from nfs_automl.table.columns import Column
from nfs_automl.table.values import Kind

_UNSEEN_SHARE = 0.2


def instants_of(times: pd.Series) -> np.ndarray:
    """The column of --time as numbers that order the rows."""
    instants = Column(times.name, "time").read(times, Kind.NUMBERS)
    if np.isnan(instants).any():
        row = times.index[np.isnan(instants)][0]
        raise InputError(
            f"Column {times.name!r}, row {row}: --time needs a value here. Fill it in, or leave "
            f"the row out with --skip-row {row}."
        )
    return instants


def forward_splits(times: pd.Series, groups: pd.Series | None = None) -> list[Split]:
    """Cut the rows into periods, and test each on a model of those before it.

    Rows with one time share a period. With `groups`, each split also tests only on a share of the
    groups, which it leaves out of training.
    """
    instants = instants_of(times)
    ends = np.quantile(instants, np.arange(1, FOLDS + 1) / (FOLDS + 1), method="lower")
    ends = np.unique([end for end in ends if end < instants.max()] or instants.min())
    period = np.searchsorted(ends, instants)
    if not period.any():
        raise InputError(f"Column {times.name!r} holds one time only. --time needs at least two.")
    share = None if groups is None else pd.factorize(groups)[0] % max(len(ends), 2)
    splits, in_order = [], np.argsort(instants, kind="stable")
    for k in range(len(ends)):
        train, test = period <= k, period == k + 1
        if share is not None:
            train, test = train & (share != k), test & (share == k)
        if train.any() and test.any():
            splits.append((np.flatnonzero(train), in_order[test[in_order]]))
    if not splits:
        raise InputError("No later rows are in other groups. Use --group or --time, not both.")
    return splits


def set_aside(
    labelled: np.ndarray, times: pd.Series | None, groups: pd.Series | None, seed: int
) -> Split:
    """The rows to search, and about a fifth to keep unseen: the latest, whole groups, or any.

    With both times and groups, the unseen rows are the later ones of a fifth of the groups, and
    the others are the earlier rows of the other groups. Unseen rows come in order of time.
    """
    searched, unseen = np.ones(len(labelled), bool), labelled.copy()
    order = np.arange(len(labelled))
    if times is not None:
        instants = instants_of(times)
        order = np.argsort(instants, kind="stable")
        last = np.quantile(instants[labelled], 1 - _UNSEEN_SHARE, method="lower")
        searched = (instants <= last) & (instants < instants[labelled].max())
        unseen &= ~searched
    if groups is not None or times is None:
        units = order if groups is None else pd.factorize(groups)[0]
        candidates = np.random.default_rng(seed).permutation(np.unique(units[unseen]))
        chosen = np.isin(units, candidates[: math.ceil(_UNSEEN_SHARE * len(candidates))])
        searched, unseen = searched & ~chosen, unseen & chosen
    if not (searched & labelled).any():
        raise InputError(
            "--report sets some rows aside, and none would be left to search. It needs more rows, "
            "groups or times."
        )
    return np.flatnonzero(searched), order[unseen[order]]
