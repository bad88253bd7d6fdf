"""Statistics that leave a row's own fold out.

A row's values pick its fold, in training and in use alike, so no row ever sees its own label,
whichever method it arrives through.
"""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas.tally import Tally
from nfs_automl.table.target import Target
from nfs_automl.table.values import Keys

FOLDS = 8  # a power of two, so that the last bits of a row's hash are its fold


def fold_of(row_hashes: np.ndarray) -> np.ndarray:
    return row_hashes.view(np.int64) & (FOLDS - 1)


def spans_folds(keys: Keys, row_hashes: np.ndarray) -> bool:
    """Whether enough rows have their key in another fold to be encoded by it.

    They do not if the key all but fixes a row's values, as in a table of two categories.
    """
    folds = fold_of(row_hashes)
    one_fold = np.zeros(len(keys.levels), np.intp)
    one_fold[keys.codes] = folds
    return bool(np.mean(folds != one_fold[keys.codes]) > 0.1)


def by_fold(keys: Keys, *quantities: np.ndarray | None, row_hashes: np.ndarray) -> Tally:
    """Per key, the sum of each quantity in each fold; `None` counts the rows."""
    size = len(keys.levels)
    cells = fold_of(row_hashes) * size + keys.codes
    sums = [np.bincount(cells, quantity, FOLDS * size) for quantity in quantities]
    return Tally.of_levels(keys.levels, np.reshape(sums, (len(sums) * FOLDS, size)))


def other_folds(sums: np.ndarray) -> np.ndarray:
    """From the sums of `by_fold`, those outside each fold: by quantity, fold and key."""
    # Added up rather than subtracted from a total, whose rounding would depend on the own fold.
    own = sums.reshape(len(sums) // FOLDS, FOLDS, -1)
    others = np.zeros_like(own)
    others[:, 1:] = own[:, :-1].cumsum(axis=1)
    others[:, :-1] += own[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return others


def own_cells(tally: Tally, keys: Keys, row_hashes: np.ndarray) -> np.ndarray:
    """Each row's place in a table by fold and key of `tally`, made flat by `ravel("F")`."""
    cells = keys.spread(tally.positions(keys.levels) * FOLDS)
    cells += fold_of(row_hashes)
    return cells


def label_values(target: Target, label: str | None) -> np.ndarray:
    """What an encoding averages: a number, or whether a row has the class `label`."""
    if target.classes is None:
        return target.values
    return np.array([str(name) == label for name in target.classes])[target.values]
