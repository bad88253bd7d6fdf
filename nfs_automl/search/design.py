"""Input columns and features as the matrices that models take."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import stats

from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.formula import Formula
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table
from nfs_automl.table.values import LARGEST, Kind

_MAX_INDICATORS = 24
_RANKED_VALUES = 1000


def is_nominal(column: Column) -> bool:
    return column.type in ("categorical", "multi_value")


def coded(table: Table, columns: Sequence[Column]) -> np.ndarray:
    """A float32 matrix of rows by columns, with categories as codes."""
    matrix = np.empty((len(table), len(columns)), np.float32, order="F")
    for values, column in zip(matrix.T, columns):
        if is_nominal(column):
            values[:] = _by_frequency(table, column)
        else:
            values[:] = np.clip(table.read(column.name, Kind.NUMBERS), -LARGEST, LARGEST)
    return matrix


def _by_frequency(table: Table, column: Column) -> np.ndarray:
    keys = table.read(column.name, Kind.KEYS)
    commonest_first = np.lexsort((keys.levels, -np.bincount(keys.codes, None, len(keys.levels))))
    return commonest_first.argsort()[keys.codes]


def with_indicators(table: Table, columns: Sequence[Column]) -> np.ndarray:
    """A matrix of rows by terms, with an indicator for each common category."""
    terms: list[np.ndarray] = []
    for values, column in zip(coded(table, columns).T, columns):
        if is_nominal(column):
            terms.extend(
                values == code for code in range(min(int(values.max()) + 1, _MAX_INDICATORS))
            )
        else:
            terms.append(np.clip(table.read(column.name, Kind.NUMBERS), -LARGEST, LARGEST))
    return np.array(terms, dtype=float).T


def feature_matrix(
    table: Table, formulas: Sequence[Formula], training_rows: np.ndarray
) -> np.ndarray:
    """Rows by features, with statistics fitted on `training_rows` alone, as they will be in use."""
    return Evaluator(table, training_rows=training_rows).matrix(formulas).T


def fill_and_bounds(values: np.ndarray) -> tuple[float, tuple[float, float]]:
    """A column's median, and its range widened by its own length on each side."""
    known = values[~np.isnan(values)]
    low, median, high = np.quantile(known, [0, 0.5, 1]).tolist() if len(known) else (0.0, 0.0, 0.0)
    margin = high - low
    return median, (max(low - margin, -LARGEST), min(high + margin, LARGEST))


def tamed(matrix: np.ndarray, training_rows: np.ndarray, fill: bool, clip: bool) -> np.ndarray:
    """A copy with missing values filled and wild ones clipped, judging by `training_rows`."""
    matrix = np.array(matrix, dtype=float, order="F")
    for values in matrix.T:
        median, bounds = fill_and_bounds(values[training_rows])
        if clip:
            np.clip(values, *bounds, out=values)
        if fill:
            values[np.isnan(values)] = median
    return matrix


def standardised(matrix: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and spread 1, where missing values are at the mean."""
    known = ~np.isnan(matrix)
    centred = np.where(known, matrix, 0.0)
    centred = (centred - centred.sum(axis=0) / np.maximum(known.sum(axis=0), 1)) * known
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, 1)


def standard_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks within each row's first values, scaled so that a dot product is a rank correlation."""
    head = values[:, :_RANKED_VALUES]
    ranks = np.where(
        np.isnan(head), np.nan, stats.rankdata(np.nan_to_num(head, nan=np.inf), axis=1)
    )
    return standardised(ranks.T).T / np.sqrt(head.shape[1])
