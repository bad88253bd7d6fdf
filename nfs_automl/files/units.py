"""Units beside numbers. None is dropped unasked: 12% may stand for 12, or for 0.12."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.texts import LETTER, matches

_MOST_LABELS = 5  # "36 months" and "60 months" do as well as categories
_NUMBER = r"[-+−]?\d(?:[\d., ]*\d)?"
_AFTER = rf"^{_NUMBER} ?(?P<unit>(?:[%$]|{LETTER})(?:[/.]|{LETTER}){{0,7}})$"
_BEFORE = rf"^(?P<unit>[A-Z]{{3}} |[A-Z]{{0,2}}\p{{Sc}} ?){_NUMBER}$"  # as in EUR 12 and R$12
_MARKED_FRACTION = rf"^['<>~\p{{Sc}}]?-?\d+[.,]\d+ ?{LETTER}{{0,3}}$"  # as in $1.5M and 2.5 kg


def without_units(texts: pa.Array, units: Sequence[str]) -> pa.Array:
    """Remove any of `units` from either side of a number."""
    for unit in map(re.escape, units):
        pattern = f"^(?:{unit} ?({_NUMBER})|({_NUMBER}) ?{unit})$"
        texts = pc.replace_substring_regex(texts, pattern, r"\1\2")
    return texts


def commonest_unit(texts: pa.Array) -> tuple[str, int]:
    """The unit that the most texts have, and how many have it."""
    found = (pc.extract_regex(texts, side).drop_null().field("unit") for side in (_AFTER, _BEFORE))
    counts = Counter(unit.strip() for units in found for unit in units.to_pylist())
    return counts.most_common(1)[0] if counts else ("", 0)


def are_amounts(distinct: pa.Array) -> bool:
    """Whether these are numbers with units, and not labels such as the seats 12A and 14C."""
    amounts = max(commonest_unit(distinct)[1], matches(distinct, _MARKED_FRACTION).true_count)
    return amounts > max(len(distinct) / 2, _MOST_LABELS)
