"""Recognise the totals that close a spreadsheet's table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nfs_automl.files.source import Chunk
from nfs_automl.files.texts import matches

_LABEL = r"(?i)^\s*((grand )?totals?|sum):?\s*$"
_LAST_ROWS = 4  # an average or a count may follow the totals
_FEWEST_TERMS = 10


def ends_in_totals(chunk: Chunk) -> bool:
    """Whether the first text in the last row says "Total", as no other in its column does."""
    for cells in chunk.table.itercolumns():
        if cells.type in ("string", "large_string") and cells[-1].as_py():
            totals = matches(cells, _LABEL).combine_chunks()
            return totals[-1].as_py() and totals.true_count == 1
    return False


def first_sum(cells: pd.Series) -> int | None:
    """The row near the end that adds up the numbers above it, whatever its label says."""
    if cells.dtype.kind not in "iuf":
        return None
    values = cells.to_numpy(float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, 0)
    for position in range(max(len(values) - _LAST_ROWS, _FEWEST_TERMS), len(values)):
        value, above = values[position], values[:position]
        # Only a value that dwarfs the others is unlikely to equal their sum by chance.
        if (
            abs(value - above.sum()) < 1e-4 * abs(value)
            and abs(value) > _FEWEST_TERMS / 2 * np.abs(above).max()
        ):
            return cells.index[position]
    return None
