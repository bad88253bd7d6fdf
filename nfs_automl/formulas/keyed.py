"""Operators on keys: counts, crosses, statistics within groups and target encodings."""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas.arithmetic import mean_and_spread
from nfs_automl.formulas.folds import by_fold, label_values, other_folds, own_cells
from nfs_automl.formulas.operator import Binding, Operator
from nfs_automl.formulas.tally import Tally, once_per_tally
from nfs_automl.table.target import Target
from nfs_automl.table.values import Keys, Kind, combine_hashes, distinct_integers

# In a smaller group a training row mostly sees itself, which a new row never does.
MIN_GROUP_ROWS = 3
PRIOR_WEIGHT = 5.0


def _cross(first: Keys, second: Keys) -> Keys:
    width = len(second.levels)
    cells = np.multiply(first.codes, width, dtype=np.int64)
    cells += second.codes
    codes, pairs = distinct_integers(cells)
    left, right = np.divmod(pairs, width)
    return Keys(codes, combine_hashes(first.levels[left], second.levels[right]))


def key_numbers(keys: Keys) -> np.ndarray:
    """An arbitrary but fixed number for each key, small enough to be exact in float32."""
    return keys.spread((keys.levels >> np.uint64(40)).astype(float))


def _row_counts(keys: Keys) -> Tally:
    return Tally.of_rows(keys, None)


def _count(counts: Tally, keys: Keys) -> np.ndarray:
    return keys.spread(counts.lookup(keys.levels)[0])


def _group_moments(x: np.ndarray, keys: Keys) -> Tally:
    finite = np.isfinite(x)
    if not finite.all():
        x, keys = x[finite], keys[finite]
    x = np.asarray(x, dtype=float)
    return Tally.of_rows(keys, None, x, x * x)


@once_per_tally
def _means_and_spreads(moments: Tally) -> tuple[np.ndarray, np.ndarray]:
    sums = moments.padded()
    return mean_and_spread(np.where(sums[0] < MIN_GROUP_ROWS, np.nan, sums))


def _group_mean(moments: Tally, x: np.ndarray, keys: Keys) -> np.ndarray:
    means, _ = _means_and_spreads(moments)
    return keys.spread(means[moments.positions(keys.levels)])


def _group_std(moments: Tally, x: np.ndarray, keys: Keys) -> np.ndarray:
    _, spreads = _means_and_spreads(moments)
    return keys.spread(spreads[moments.positions(keys.levels)])


def _group_offset(moments: Tally, x: np.ndarray, keys: Keys) -> np.ndarray:
    return x - _group_mean(moments, x, keys)


def _group_ratio(moments: Tally, x: np.ndarray, keys: Keys) -> np.ndarray:
    return x / _group_mean(moments, x, keys)


def _group_z(moments: Tally, x: np.ndarray, keys: Keys) -> np.ndarray:
    return _group_offset(moments, x, keys) / _group_std(moments, x, keys)


def _fold_counts(keys: Keys, *, row_hashes: np.ndarray) -> Tally:
    return by_fold(keys, None, row_hashes=row_hashes)


@once_per_tally
def _counts_outside(counts: Tally) -> np.ndarray:
    return other_folds(counts.padded())[0].ravel("F")


def _repeats(counts: Tally, keys: Keys, *, row_hashes: np.ndarray) -> np.ndarray:
    """A count that leaves out the row's own fold, so a training row does not count itself."""
    return _counts_outside(counts).take(own_cells(counts, keys, row_hashes))


def _label_sums(
    keys: Keys, label: str | None = None, *, row_hashes: np.ndarray, target: Target
) -> Tally:
    weighted = target.weights * label_values(target, label)
    return by_fold(keys, target.weights, weighted, row_hashes=row_hashes)


@once_per_tally
def _means_outside(sums: Tally) -> np.ndarray:
    weight, total = other_folds(sums.padded())
    all_weight, all_total = other_folds(sums.totals[:, None])
    return ((total + PRIOR_WEIGHT * all_total / all_weight) / (weight + PRIOR_WEIGHT)).ravel("F")


def _target_mean(
    sums: Tally, keys: Keys, label: str | None = None, *, row_hashes: np.ndarray
) -> np.ndarray:
    """The key's mean label outside the row's own fold, shrunk towards the overall mean."""
    return _means_outside(sums).take(own_cells(sums, keys, row_hashes))


_KEY, _GROUPED = (Kind.KEYS,), (Kind.NUMBERS, Kind.KEYS)

CROSS = Operator(
    "cross", _cross, _KEY * 2, "{0} & {1}", Binding.SUM, output=Kind.KEYS, commutative=True
)
COUNT = Operator("count", _count, _KEY, summarise=_row_counts)
REPEATS = Operator("repeats", _repeats, _KEY, summarise=_fold_counts, cross_fitted=True)
GROUP_MEAN = Operator(
    "group_mean", _group_mean, _GROUPED, "mean({0} by {1})", summarise=_group_moments
)
GROUP_STD = Operator("group_std", _group_std, _GROUPED, "std({0} by {1})", summarise=_group_moments)
GROUP_Z = Operator("group_z", _group_z, _GROUPED, "z({0} by {1})", summarise=_group_moments)
GROUP_OFFSET = Operator(
    "group_offset", _group_offset, _GROUPED, "{0} - mean({0} by {1})", Binding.SUM, _group_moments
)
GROUP_RATIO = Operator(
    "group_ratio", _group_ratio, _GROUPED, "{0} / mean({0} by {1})", Binding.PRODUCT, _group_moments
)
TARGET_MEAN = Operator(
    "target_mean", _target_mean, _KEY, "mean(target by {0})",
    summarise=_label_sums, cross_fitted=True, uses_target=True,
)  # fmt: skip
TARGET_RATE = Operator(
    "target_rate", _target_mean, _KEY, "mean(target == {1} by {0})",
    summarise=_label_sums, constants=(str,), cross_fitted=True, uses_target=True,
)  # fmt: skip
