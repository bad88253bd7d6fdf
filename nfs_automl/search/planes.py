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

_COLUMNS, _LEAST_VALUES = 14, 50
_SIDES = (16, 48, 144)  # of the grids of quantiles on which errors are compared
_LEAST_CLUSTERING = 4.0
# Errors cluster in the plane of any two distances too, but true coordinates resolve more.
_NAMED_BONUS = 3.0
_LATITUDE, _LONGITUDE = re.compile("lat(itude)?"), re.compile("longitude|long?|lng")
_REACHES = (0.16, 0.04, 0.01)  # in standard deviations


def local_means(bench: Workbench, errors: np.ndarray) -> list[Formula]:
    """The label's means around each row, in the plane in which a model's errors cluster most."""
    values = dict(zip(bench.numbers, bench.values(bench.numbers)))
    fine = [axis for axis, row in values.items() if len(pd.unique(row)) > _LEAST_VALUES]
    named = _coordinates(fine)
    planes = [*named, *combinations(fine[:_COLUMNS], 2)]
    ranks = {
        axis: stats.rankdata(np.nan_to_num(values[axis], nan=np.inf)) / (len(errors) + 1)
        for axis in set().union(*planes)
    }
    scores = {
        (x, y): _clustering(ranks[x], ranks[y], errors) + _NAMED_BONUS * ((x, y) in named)
        for x, y in planes
    }
    if max(scores.values(), default=0) < _LEAST_CLUSTERING:
        return []
    plane = max(scores, key=scores.__getitem__)
    spreads = [np.nanstd(values[axis], dtype=float) for axis in plane]
    steps = ([float(f"{reach * spread:.1g}") for spread in spreads] for reach in _REACHES)
    return bench.permitted(
        formula
        for both in steps
        for formula in of_target(bench.table, TARGET_MEAN_NEAR, TARGET_RATE_NEAR, *plane, *both)
    )


def _coordinates(columns: list[Formula]) -> list[tuple[Formula, Formula]]:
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
    squares = np.square(errors)
    quantities = None, errors, squares, np.square(squares)
    count, total, square, fourth = (np.bincount(cells, quantity) for quantity in quantities)
    weights = 1 / (count + 1)
    variance = 2 * weights**2 @ (square**2 - fourth)
    return weights @ (total**2 - square) / np.sqrt(max(variance, 1e-300))
