"""Numbers as people write them."""

from __future__ import annotations

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.options import Decimal
from nfs_automl.files.texts import matches, once_per_distinct, tidy

_TRUTH = (("(?i)^true$", "1"), ("(?i)^false$", "0"))
_SIGNS = (("−", "-"), (r"^\((.+)\)$", r"-\1"), (r"^(.+)-$", r"-\1"), (r"^\+", ""))
_MARKS = {Decimal.POINT: (".", ","), Decimal.COMMA: (",", ".")}  # of decimals, and of thousands
_GAPS = " '\N{RIGHT SINGLE QUOTATION MARK}"  # between thousands, with either decimal mark


def plain_numbers(texts: pa.Array) -> pa.Array | None:
    """The fast way, if every text is a number as a program would write it."""
    with suppress(pa.ArrowInvalid):
        texts[:16].cast(pa.float64())  # a cast that fails still goes through every cell
        numbers = texts.cast(pa.float64())
        with suppress(pa.ArrowInvalid):
            texts[:16].cast(pa.int64())
            numbers = texts.cast(pa.int64())
        return numbers
    return None


@once_per_distinct
def parse_numbers(texts: pa.Array, decimal: Decimal) -> pa.Array:
    """Read texts as floats, with nulls for those that are not numbers."""
    mark, thousands = _MARKS[decimal]
    texts = _undecorated(texts)
    texts = pc.if_else(matches(texts, _pattern(decimal)), texts, None)
    texts = pc.replace_substring_regex(texts, f"[{thousands}{_GAPS}]", "")
    return pc.replace_substring(texts, mark, ".").cast(pa.float64())


def are_numbers(texts: pa.Array) -> pa.Array:
    """Whether each text is a number with either decimal mark."""
    return matches(_undecorated(texts), "|".join(f"(?:{_pattern(mark)})" for mark in Decimal))


def first_code(texts: pa.Array) -> int | None:
    """Among whole numbers, the first that a float would spoil: 007, or one of over 15 digits."""
    first = pc.index(matches(texts, r"^(0\d+|-?\d{16,})$"), True).as_py()
    return None if first < 0 or matches(texts, r"^-?\d+[.,]\d+$").true_count else first


def _pattern(decimal: Decimal) -> str:
    mark, thousands = _MARKS[decimal]
    in_threes = rf"[1-9]\d{{0,2}}([{thousands}{_GAPS}]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?([{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"({in_threes}|{in_lakhs}|\d+)([{mark}]\d*)?|[{mark}]\d+"
    return rf"(?i)^-?(({digits})(e[-+]?\d+)?|inf(inity)?)$"


def _undecorated(texts: pa.Array) -> pa.Array:
    # Only the first currency is removed: amounts in two cannot be compared.
    signs = pc.extract_regex(texts, r"(?P<sign>\p{Sc})").drop_null()[:1].to_pylist()
    return tidy(texts, *((f" ?[{found['sign']}] ?", "") for found in signs), *_TRUTH, *_SIGNS)
