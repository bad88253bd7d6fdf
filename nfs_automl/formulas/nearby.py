"""The mean label around a point in the plane of two columns, such as latitude and longitude.

Each training row is shared between the four nearest points of a grid, and a new row reads those
four back. Unlike a search for neighbours, that is a tally: it merges, and it stores no rows.
"""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas.arithmetic import TWO
from nfs_automl.formulas.folds import by_fold, fold_of, label_values, other_folds, own_cells
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.tally import Tally, once_per_tally
from nfs_automl.table.target import Target
from nfs_automl.table.values import Keys

# Saved features depend on these. Where rows are sparse, a grid leans on the next coarser one.
_SPACINGS = np.array([16.0, 4.0, 1.0])
_COARSER_WEIGHT = 0.3
_POINTS_PER_ROW = 4 * len(_SPACINGS)
_AXIS_BITS = 31  # a point's key holds its grid and its two lines


def _grid_lines(values: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The line below and above each value, and its share of each: by grid, side and row."""
    position = values / (step * _SPACINGS[:, None, None])
    known = np.abs(position) < 2**52
    position = np.where(known, position, 0)
    lines = np.floor(position) + np.array([[0], [1]])
    return lines.astype(np.int64) % 2**_AXIS_BITS, known * (1 - np.abs(position - lines))


def _corners(x: np.ndarray, y: np.ndarray, x_step: float, y_step: float) -> tuple[Keys, np.ndarray]:
    """The grid points around each row, and the row's share of each: by grid, corner and row."""
    (x_lines, x_shares), (y_lines, y_shares) = _grid_lines(x, x_step), _grid_lines(y, y_step)
    grids = np.arange(len(_SPACINGS), dtype=np.int64)[:, None, None]
    columns = ((grids << _AXIS_BITS) + x_lines).astype(np.uint64) << np.uint64(_AXIS_BITS)
    points = columns[:, :, None] + y_lines.astype(np.uint64)[:, None]
    shares = x_shares[:, :, None] * y_shares[:, None]
    return Keys.from_hashes(points.ravel()), shares.reshape(len(_SPACINGS), 4, len(x))


def _sums_by_point(
    x: np.ndarray,
    y: np.ndarray,
    x_step: float,
    y_step: float,
    label: str | None = None,
    *,
    row_hashes: np.ndarray,
    target: Target,
) -> Tally:
    points, shares = _corners(x, y, x_step, y_step)
    weights = shares * target.weights
    weighted = weights * label_values(target, label)
    hashes = np.tile(row_hashes, _POINTS_PER_ROW)
    return by_fold(points, weights.ravel(), weighted.ravel(), row_hashes=hashes)


@once_per_tally
def _outside(sums: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Flat tables of the weights and sums outside each fold, and the mean outside each."""
    weight, total = other_folds(sums.padded())
    return weight.ravel("F"), total.ravel("F"), total.sum(axis=1) / weight.sum(axis=1)


def _mean_nearby(
    sums: Tally,
    x: np.ndarray,
    y: np.ndarray,
    x_step: float,
    y_step: float,
    label: str | None = None,
    *,
    row_hashes: np.ndarray,
) -> np.ndarray:
    points, shares = _corners(x, y, x_step, y_step)
    cells = own_cells(sums, points, np.tile(row_hashes, _POINTS_PER_ROW)).reshape(shares.shape)
    weights, totals, overall = _outside(sums)
    mean = overall[fold_of(row_hashes)]
    for at, share in zip(cells, shares):
        weight, total = ((share * table.take(at)).sum(axis=0) for table in (weights, totals))
        mean = (total + _COARSER_WEIGHT * mean) / (weight + _COARSER_WEIGHT)
    return mean


TARGET_MEAN_NEAR = Operator(
    "target_mean_near", _mean_nearby, TWO, "mean(target by {0} within {2}, {1} within {3})",
    summarise=_sums_by_point, constants=(float, float), cross_fitted=True, uses_target=True,
)  # fmt: skip
TARGET_RATE_NEAR = Operator(
    "target_rate_near", _mean_nearby, TWO, "mean(target == {4} by {0} within {2}, {1} within {3})",
    summarise=_sums_by_point, constants=(float, float, str), cross_fitted=True, uses_target=True,
)  # fmt: skip
LOCAL_MEANS = (TARGET_MEAN_NEAR, TARGET_RATE_NEAR)
