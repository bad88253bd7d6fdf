"""The rows that a search works on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.search.objective import MAX_CLASSES
from nfs_automl.search.settings import MAX_SEARCHED_COLUMNS
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target
from nfs_automl.table.values import Kind

_IDENTITY_COLUMNS, _COMPARED_COLUMNS = 6, 200
_AGREEING_SHARE, _CHANCE_COMBINATIONS = 0.95, 10
# A fit costs about rows × columns × outputs. These say how much of that to take on.
_DEFAULT_WORK = 12e6
_WORK_PER_SECOND = 2e5
_DEFAULT_ROWS, _MOST_ROWS, _LEAST_ROWS = 20_000, 100_000, 1000
_MOST_CELLS = 20_000_000


def sample_rows(target: Target, width: int, clock: Clock, rng: np.random.Generator) -> np.ndarray:
    """As many labelled rows as the search can afford, in their original order."""
    size = sample_size(width, clock, 0 if target.classes is None else len(target.classes))
    labelled = np.flatnonzero(target.weights)
    return labelled if len(labelled) <= size else np.sort(rng.choice(labelled, size, replace=False))


def sample_size(width: int, clock: Clock, classes: int = 0) -> int:
    work_per_row = (min(width, MAX_SEARCHED_COLUMNS) + 30) * (
        min(classes, MAX_CLASSES) if classes > 2 else 1
    )
    most = min(_DEFAULT_ROWS, _DEFAULT_WORK / work_per_row)
    if clock.limited:
        affordable = _WORK_PER_SECOND * clock.remaining / work_per_row
        most = min(affordable, max(most, affordable / 4), _MOST_ROWS)
    return int(max(min(most, _MOST_CELLS / max(width, 1)), _LEAST_ROWS))


def typed_tables(
    frame: pd.DataFrame,
    target: Target,
    rows: np.ndarray,
    column_types: Mapping[Any, str] | None,
    exclude: Iterable[Any] | None,
    size: int,
) -> tuple[Table, Table]:
    """The sampled `rows` and the whole frame, typed from the former as a table of `size` rows."""
    sampled = frame if len(rows) == len(frame) else frame.iloc[rows]
    columns = infer_columns(sampled, column_types, exclude, size)
    sample = Table(sampled, columns, target[rows])
    sample.identity = _identity_columns(sample)
    return sample, sample if sampled is frame else Table(frame, columns, target, sample.identity)


def without_copies(sample: Table) -> np.ndarray:
    """The positions of the rows to validate on: a copy in another fold would reward memorising.

    Rows that repeat because the columns have few combinations, or whose labels differ, are
    separate observations, and all stay.
    """
    assert sample.target is not None
    variety = _variety(sample)
    labels = pd.Series(sample.target.values).groupby(sample.hashes_of(variety))
    repeats = (labels.cumcount() > 0).to_numpy()
    copies = repeats & (labels.transform("nunique") == 1).to_numpy()
    by_chance = math.prod(variety.values()) <= _CHANCE_COMBINATIONS * len(sample)
    if by_chance or copies.sum() < _AGREEING_SHARE * repeats.sum():
        return np.arange(len(sample))
    return np.flatnonzero(~copies)


def _identity_columns(table: Table) -> tuple[str, ...]:
    """The few columns that best tell rows apart."""
    variety = _variety(table)
    return tuple(sorted(variety, key=lambda name: -variety[name])[:_IDENTITY_COLUMNS])


def _variety(table: Table) -> dict[str, int]:
    columns = table.usable[:_COMPARED_COLUMNS]
    return {column.name: len(table.read(column.name, Kind.KEYS).levels) for column in columns}
