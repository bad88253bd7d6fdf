"""Operators on keys: counts, crosses, statistics within groups and target encodings."""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas.arithmetic import mean_and_spread
from nfs_automl.formulas.operator import Binding, Operator
from nfs_automl.formulas.tally import Tally, once_per_tally
from nfs_automl.table.target import Target
from nfs_automl.table.values import Keys, Kind, combine_hashes, distinct_integers

# In a smaller group a training row mostly sees itself, which a new row never does.
MIN_GROUP_ROWS = 3
FOLDS = 8  # a power of two, so that the last bits of a row's hash are its fold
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


def _folds(row_hashes: np.ndarray) -> np.ndarray:
    return row_hashes.view(np.int64) & (FOLDS - 1)


def spans_folds(keys: Keys, row_hashes: np.ndarray) -> bool:
    """Whether enough rows have their key in another fold to be encoded by it.

    They do not if the key all but fixes a row's values, as in a table of two categories.
    """
    folds = _folds(row_hashes)
    one_fold = np.zeros(len(keys.levels), np.intp)
    one_fold[keys.codes] = folds
    return bool(np.mean(folds != one_fold[keys.codes]) > 0.1)


def _by_fold(keys: Keys, *quantities: np.ndarray | None, row_hashes: np.ndarray) -> Tally:
    """Per key, the sum of each quantity in each fold; `None` counts the rows."""
    size = len(keys.levels)
    cells = _folds(row_hashes) * size + keys.codes
    sums = [np.bincount(cells, quantity, FOLDS * size) for quantity in quantities]
    return Tally.of_levels(keys.levels, np.reshape(sums, (len(sums) * FOLDS, size)))


def _fold_counts(keys: Keys, *, row_hashes: np.ndarray) -> Tally:
    return _by_fold(keys, None, row_hashes=row_hashes)


@once_per_tally
def _counts_outside(counts: Tally) -> np.ndarray:
    return _other_folds(counts.padded())[0].ravel("F")


def _repeats(counts: Tally, keys: Keys, *, row_hashes: np.ndarray) -> np.ndarray:
    """A count that leaves out the row's own fold, so a training row does not count itself."""
    return _in_own_fold(_counts_outside(counts), counts, keys, row_hashes)


def _label_sums(
    keys: Keys, label: str | None = None, *, row_hashes: np.ndarray, target: Target
) -> Tally:
    values = target.values
    if target.classes is not None:
        values = np.array([str(name) == label for name in target.classes])[values]
    return _by_fold(keys, target.weights, target.weights * values, row_hashes=row_hashes)


@once_per_tally
def _means_outside(sums: Tally) -> np.ndarray:
    weight, total = _other_folds(sums.padded())
    all_weight, all_total = _other_folds(sums.totals[:, None])
    return ((total + PRIOR_WEIGHT * all_total / all_weight) / (weight + PRIOR_WEIGHT)).ravel("F")


def _target_mean(
    sums: Tally, keys: Keys, label: str | None = None, *, row_hashes: np.ndarray
) -> np.ndarray:
    """The key's mean label outside the row's own fold, shrunk towards the overall mean.

    A row's values pick its fold, in training and in use alike, so no row ever sees its own
    label, whichever method it arrives through.
    """
    return _in_own_fold(_means_outside(sums), sums, keys, row_hashes)


def _in_own_fold(table: np.ndarray, tally: Tally, keys: Keys, row_hashes: np.ndarray) -> np.ndarray:
    """Each row's entry in a flat table: a value per fold for each key of `tally` in turn."""
    cells = keys.spread(tally.positions(keys.levels) * FOLDS)
    cells += _folds(row_hashes)
    return table.take(cells)


def _other_folds(sums: np.ndarray) -> np.ndarray:
    # Added up rather than subtracted from a total, whose rounding would depend on the own fold.
    by_fold = sums.reshape(len(sums) // FOLDS, FOLDS, -1)
    others = np.zeros_like(by_fold)
    others[:, 1:] = by_fold[:, :-1].cumsum(axis=1)
    others[:, :-1] += by_fold[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return others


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
