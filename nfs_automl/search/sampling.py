"""The rows that a search works on."""

from __future__ import annotations

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.search.objective import MAX_CLASSES
from nfs_automl.search.settings import MAX_SEARCHED_COLUMNS
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target
from nfs_automl.table.values import Kind

_IDENTITY_COLUMNS = 6
# A fit costs about rows × columns × outputs. These say how much of that to take on.
_DEFAULT_WORK = 12e6
_WORK_PER_SECOND = 2e5
_DEFAULT_ROWS, _MOST_ROWS, _LEAST_ROWS = 20_000, 100_000, 1000
_MOST_CELLS = 20_000_000


def sample_rows(target: Target, width: int, clock: Clock, rng: np.random.Generator) -> np.ndarray:
    """As many labelled rows as the search can afford, in their original order."""
    classes = 0 if target.classes is None else len(target.classes)
    work_per_row = (min(width, MAX_SEARCHED_COLUMNS) + 30) * (
        min(classes, MAX_CLASSES) if classes > 2 else 1
    )
    most = min(_DEFAULT_ROWS, _DEFAULT_WORK / work_per_row)
    if clock.limited:
        affordable = _WORK_PER_SECOND * clock.remaining / work_per_row
        most = min(affordable, max(most, affordable / 4), _MOST_ROWS)
    size = int(max(min(most, _MOST_CELLS / width), _LEAST_ROWS))
    labelled = np.flatnonzero(target.weights)
    return labelled if len(labelled) <= size else np.sort(rng.choice(labelled, size, replace=False))


def identity_columns(table: Table) -> tuple[str, ...]:
    """The few columns that best tell rows apart."""
    variety = {c.name: len(table.read(c.name, Kind.KEYS).levels) for c in table.usable[:200]}
    return tuple(sorted(variety, key=lambda name: -variety[name])[:_IDENTITY_COLUMNS])
