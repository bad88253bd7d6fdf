"""Tell what a column of text was meant to hold, though some of its cells are wrong."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.conversion import without_missing_marks
from nfs_automl.files.dates import are_dates
from nfs_automl.files.numbers import are_codes, are_numbers, plain_numbers

_SAMPLE = 2000
_MOST_LABELS_WITH_A_UNIT = 5  # "36 months" and "60 months" do as well as categories
_WITH_UNIT = r"^[-+]?\d[\d.,]*\s?(?P<unit>[%°\pL][\pL/²³]{0,7})$"


def guess_type(texts: pa.Array) -> str:
    """One of "continuous", "time" and "categorical", by what most of the cells look like."""
    filled = without_missing_marks(texts).drop_null()
    if not len(filled) or are_codes(filled):
        return "categorical"
    sample = filled.take(np.linspace(0, len(filled) - 1, min(len(filled), _SAMPLE), dtype=int))
    if plain_numbers(sample) is not None:
        return "continuous"
    if pc.all(pc.is_in(pc.ascii_lower(sample), pa.array(["true", "false"]))).as_py():
        return "categorical"  # as labels they keep their spelling; as inputs they become binary
    # Counting distinct values too finds the numbers in a column that is mostly "unknown".
    for cells in (sample, sample.unique()):
        if _mostly(are_dates(cells)):
            return "time"
        if _mostly(are_numbers(cells)):
            return "continuous"
    return "continuous" if _share_a_unit(sample.unique()) else "categorical"


def _mostly(matches: pa.Array) -> bool:
    return 2 * matches.true_count > len(matches)


def _share_a_unit(distinct: pa.Array) -> bool:
    units = pc.extract_regex(distinct, _WITH_UNIT).flatten()[0].drop_null()
    commonest = pc.max(units.value_counts().field("counts")).as_py() or 0
    return commonest > max(len(distinct) / 2, _MOST_LABELS_WITH_A_UNIT)
