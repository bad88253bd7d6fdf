"""Tell what a column of text was meant to hold, though some of its cells are wrong."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.conversion import without_missing_marks
from nfs_automl.files.dates import are_dates
from nfs_automl.files.numbers import are_numbers, plain_numbers
from nfs_automl.files.texts import matches, sample
from nfs_automl.files.units import are_amounts


def guess_type(texts: pa.Array) -> str:
    """One of "continuous", "time" and "categorical", by what most of the cells look like."""
    some = sample(without_missing_marks(texts).drop_null())
    if not pc.is_in(pc.ascii_lower(some), pa.array(["true", "false"])).false_count:
        return "categorical"  # as labels they keep their spelling; as inputs they become binary
    if plain_numbers(some) is not None:
        return "continuous"
    if not matches(some, r"(?i)\p{Nd}|^(true|false)$").true_count:
        return "categorical"
    # Counting distinct values too finds the numbers in a column that is mostly "unknown".
    for cells in (some, some.unique()):
        if _mostly(are_dates(cells)):
            return "time"
        if _mostly(are_numbers(cells)):
            return "continuous"
    return "continuous" if are_amounts(some.unique()) else "categorical"


def _mostly(found: pa.Array) -> bool:
    return 2 * found.true_count > len(found)
