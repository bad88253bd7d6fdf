"""The pair of columns that places rows on a map, if a table has one."""

from __future__ import annotations

import re
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.nearby import TARGET_MEAN_NEAR, TARGET_RATE_NEAR
from nfs_automl.search.derived import of_target
from nfs_automl.search.workbench import Workbench

Plane = tuple[Formula, Formula]

_COLUMNS, _LEAST_VALUES = 14, 50
_SIDES = (16, 48, 144)  # of the grids of quantiles on which errors are compared
_LEAST_CLUSTERING = 4.0
# Errors cluster in the plane of any two distances too, but true coordinates resolve more.
_NAMED_BONUS = 4.0
_LATITUDE, _LONGITUDE = re.compile("lat(itude)?"), re.compile("longitude|long?|lng")
_SPACINGS = (0.02, 0.08)  # in standard deviations
_CLASSES = 4


def local_means(bench: Workbench, errors: np.ndarray) -> list[Formula]:
    """The label's means around each row, in the plane in which a model's errors cluster most."""
    values = dict(zip(bench.numbers, bench.values(bench.numbers)))
    fine = {axis: row for axis, row in values.items() if len(pd.unique(row)) > _LEAST_VALUES}
    plane = _best_plane(fine, errors)
    if plane is None:
        return []
    means = []
    for spacing in _SPACINGS if errors.shape[1] == 1 else _SPACINGS[:1]:
        steps = (float(f"{spacing * _spread(fine[axis]):.1g}") for axis in plane)
        means += of_target(bench.table, TARGET_MEAN_NEAR, TARGET_RATE_NEAR, *plane, *steps)
    return bench.permitted(means)


def _best_plane(values: dict[Formula, np.ndarray], errors: np.ndarray) -> Plane | None:
    named = _coordinates(list(values))
    planes = [*named, *combinations(list(values)[:_COLUMNS], 2)]
    ranks = {
        axis: stats.rankdata(np.nan_to_num(values[axis], nan=np.inf)) / (len(errors) + 1)
        for axis in set().union(*planes)
    }
    largest = errors.T[np.argsort(-errors.var(axis=0))[:_CLASSES]]
    scores = {
        (x, y): max(_clustering(ranks[x], ranks[y], of_class) for of_class in largest)
        + _NAMED_BONUS * ((x, y) in named)
        for x, y in planes
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > _LEAST_CLUSTERING else None


def _spread(values: np.ndarray) -> float:
    """About a standard deviation, but for stray points such as a GPS's (0, 0)."""
    low, high = np.nanquantile(np.unique(values).astype(float), [0.05, 0.95])
    return (high - low) / 3.3


def _coordinates(columns: list[Formula]) -> list[Plane]:
    """The pairs that are named alike, but for latitude and longitude."""
    return [
        (x, y)
        for x in columns
        for y in columns
        if _LATITUDE.search(x.name.lower())
        and _LATITUDE.sub("?", x.name.lower()) == _LONGITUDE.sub("?", y.name.lower())
    ]


def _clustering(x: np.ndarray, y: np.ndarray, errors: np.ndarray) -> float:
    """How far the errors of rows that share a cell agree, in standard errors."""
    grids = ((x * side).astype(int) * side + (y * side).astype(int) for side in _SIDES)
    return float(np.mean([_agreement(cells, errors) for cells in grids]))


def _agreement(cells: np.ndarray, errors: np.ndarray) -> float:
    """The products of different rows' errors within cells, over their spread under chance."""
    squares = errors * errors
    quantities = None, errors, squares, squares * squares
    count, total, square, fourth = (np.bincount(cells, quantity) for quantity in quantities)
    weights = 1 / (count + 1)
    variance = 2 * weights**2 @ (square**2 - fourth).clip(0)
    return weights @ (total**2 - square) / np.sqrt(variance + 1e-300)
