"""A batch's labels, among the classes of the whole stream."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.errors import InputError, listing
from nfs_automl.table.target import Target, read_target, refuse_continuous

MAX_CLASSES = 100
_SORTED_SHARE = 0.02  # of the changes of label that shuffled rows would have
_LEAST_SORTED_ROWS = 5  # outside the commonest class. Fewer may lie together by chance.


def read_labels(y: Any, n_rows: int, sample_weight: Any, known: Sequence[Any]) -> Target:
    """The target, with the `known` classes and any new ones in sorted order."""
    unlabelled = y is not None and np.size(y) == n_rows and np.all(pd.isna(np.asarray(y)))
    if unlabelled and len(known):
        return Target(np.zeros(n_rows, int), np.zeros(n_rows), _sorted_classes(known))
    target = read_target(y, n_rows, "classification", sample_weight)
    assert target.classes is not None
    classes = _sorted_classes([*known, *target.classes.tolist()])
    weights = target.weights
    if sample_weight is not None:  # undo the scaling to a mean of 1, since batches are compared
        given = np.asarray(sample_weight, dtype=float)
        weights = weights * given[given > 0].mean()
    return Target(classes.searchsorted(target.classes)[target.values], weights, classes)


def _sorted_classes(labels: Sequence[Any]) -> np.ndarray:
    distinct = list(dict.fromkeys(labels))
    refuse_continuous(distinct)
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"y has {len(distinct):,} classes and the limit is {MAX_CLASSES}. Merge the rare ones."
        )
    if not any(all(isinstance(each, kind) for each in distinct) for kind in (str, (int, float))):
        raise InputError(
            f"The labels so far are {listing(distinct, 6)}. Make them all text or all numbers."
        )
    return pd.Series(sorted(distinct)).infer_objects().to_numpy()


def are_sorted(target: Target) -> bool:
    """Whether the classes lie in a few blocks, so that a row's place gives its label away."""
    values = target.values[target.weights > 0]
    counts = np.bincount(values, minlength=1)
    by_chance = len(values) - counts @ counts / max(len(values), 1)
    most = max(np.count_nonzero(counts) - 1, _SORTED_SHARE * by_chance)
    enough = len(values) - counts.max() >= _LEAST_SORTED_ROWS
    return bool(enough and np.count_nonzero(np.diff(values)) <= most)


def reported_classes(seen: np.ndarray) -> np.ndarray:
    """While only 0 or only 1 has been seen, the other is taken to exist."""
    return np.array([0, 1], seen.dtype) if seen.tolist() in ([0], [1]) else seen
