"""Tell what a column of text was meant to hold, though some of its cells are wrong."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.conversion import without_missing_marks
from nfs_automl.files.dates import are_dates
from nfs_automl.files.numbers import are_numbers, plain_numbers
from nfs_automl.files.texts import sample

_MOST_LABELS_WITH_A_UNIT = 5  # "36 months" and "60 months" do as well as categories
_UNIT_AFTER = r"^[-+]?\d[\d., ]*(?P<unit>[%°\pL\p{Sc}][\pL/²³.]{0,7})$"
_UNIT_BEFORE = r"^(?P<unit>[A-Z]{3} |[A-Z]{0,2}\p{Sc} ?)-?\d[\d.,]*$"  # as in EUR 12 and R$12


def guess_type(texts: pa.Array) -> str:
    """One of "continuous", "time" and "categorical", by what most of the cells look like."""
    some = sample(without_missing_marks(texts).drop_null())
    if not pc.is_in(pc.ascii_lower(some), pa.array(["true", "false"])).false_count:
        return "categorical"  # as labels they keep their spelling; as inputs they become binary
    if plain_numbers(some) is not None:
        return "continuous"
    # Counting distinct values too finds the numbers in a column that is mostly "unknown".
    for cells in (some, some.unique()):
        if _mostly(are_dates(cells)):
            return "time"
        if _mostly(are_numbers(cells)):
            return "continuous"
    return "continuous" if _share_a_unit(some.unique()) else "categorical"


def _mostly(matches: pa.Array) -> bool:
    return 2 * matches.true_count > len(matches)


def _share_a_unit(distinct: pa.Array) -> bool:
    found = (pc.extract_regex(distinct, side).drop_null() for side in (_UNIT_AFTER, _UNIT_BEFORE))
    units = pa.concat_arrays([side.field("unit") for side in found])
    commonest = pc.max(units.value_counts().field("counts")).as_py() or 0
    return commonest > max(len(distinct) / 2, _MOST_LABELS_WITH_A_UNIT)
