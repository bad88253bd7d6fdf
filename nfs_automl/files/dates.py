"""Dates as people write them."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.options import DateOrder
from nfs_automl.files.texts import LETTER, matches, once_per_distinct, tidy

COMPACT_DATE = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"
_GAP, _DAY, _MONTH, _YEAR = r"[-/., ]+", r"[0-3]?\d", rf"{LETTER}{{3,9}}", r"(?:[12]\d{3}|\d\d)"
_ENGLISH_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_REWRITES = (
    (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (r"(?i)(\d)(st|nd|rd|th)\b", r"\1"),
    (r"(?i)\bsept\b", "Sep"),
    (rf"(?i)^(\d\d?)({_ENGLISH_MONTH})(\d)", r"\1-\2-\3"),  # SAS and Stata: 31JAN2024
    (r"(?i)^([a-z]+ +\d+) (\d+:.+) (\d{4})$", r"\1 \3 \2"),  # Unix: Jan 31 10:00:00 2024
    (r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3"),
    (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6"),
    (r"^(0?[1-9]|1[0-2])[-/]((?:19|20)\d\d)$", r"\2-\1-1"),
)
_DATE_SHAPES = (
    rf"[12]\d{{3}}{_GAP}(?:{_DAY}|{_MONTH}){_GAP}{_DAY}",
    rf"{_DAY}{_GAP}(?:{_DAY}|{_MONTH}){_GAP}{_YEAR}",
    rf"{_MONTH}{_GAP}{_DAY}{_GAP}[12]\d{{3}}",
    r"\d\d[-/.][01]\d[-/.][0-3]\d",
    r"[12]\d{3}[-/](?:0[1-9]|1[0-2])",
    rf"{_ENGLISH_MONTH}{_GAP}{_YEAR}",
)
_DATE = rf"(?i)^(?P<day>{'|'.join(_DATE_SHAPES)})"
_DATE_AND_CLOCK = (
    rf"{_DATE}"
    r"(?:(?:[T:]|,? +)(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)"
    r" ?(?P<zone>[a-z]{1,4}|[-+]\d\d(?::?\d\d)?)?)?$"
)
_YEAR_FIRST_DAYS = ("%Y-%m-%d", "%Y-%m")
_NAMED_MONTH_DAYS = tuple(
    spelling.replace("%b", month)
    for spelling in ("%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%Y-%b-%d", "%b-%Y")
    for month in ("%b", "%B")
)
_ORDERED_DAYS = {
    None: (),
    DateOrder.DMY: ("%d-%m-%Y", "%d-%m-%y"),
    DateOrder.MDY: ("%m-%d-%Y", "%m-%d-%y"),
    DateOrder.YMD: ("%y-%m-%d",),
}
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p", "%I:%M:%S.%f%p")


@once_per_distinct
def are_dates(texts: pa.Array) -> pa.Array:
    """Whether each text has the shape of a date, though it may not be one that can be read."""
    return matches(tidy(texts, *_REWRITES), rf"{_DATE}\.?(?:[T:, ]+\d.*)?$")


def plain_dates(texts: pa.Array) -> pa.Array | None:
    """The fast way, if every text is an ISO 8601 date without a time zone."""
    try:
        texts[:16].cast(pa.timestamp("us"))  # a cast that fails still goes through every cell
        return texts.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None


@once_per_distinct
def parse_dates(texts: pa.Array, order: DateOrder | None) -> pa.Array:
    """Spell dates in ISO 8601, with nulls for other texts and for dates that need an `order`.

    They stay text because each may have its own UTC offset.
    """
    texts = tidy(texts, *_REWRITES).cast(pa.string())
    day, clock, zone = pc.extract_regex(texts, _DATE_AND_CLOCK).flatten()
    day = pc.replace_substring_regex(day, _GAP, "-")
    spellings = [*_ORDERED_DAYS[order], *_YEAR_FIRST_DAYS]
    if matches(day, LETTER).true_count:  # a spelling is slowest on texts that it does not fit
        spellings += _NAMED_MONTH_DAYS
    day = _respell(day, spellings, "%Y-%m-%d")
    clock = pc.if_else(pc.equal(clock, ""), "00:00", pc.replace_substring(clock, " ", ""))
    zone = pc.replace_substring_regex(zone, "(?i)^(z|utc|gmt)$", "+00:00")
    zone = pc.if_else(matches(zone, f"^{LETTER}"), None, zone)  # CST is three zones
    return pc.binary_join_element_wise(day, _respell(clock, _CLOCKS, "T%H:%M:%S.%f"), zone, "")


@once_per_distinct
def _respell(texts: pa.Array, spellings: Sequence[str], standard: str) -> pa.Array:
    """Rewrite each text from the first of `spellings` that fits it."""
    left = pd.Series(texts.to_pylist(), dtype=object)
    respelt = pd.Series(None, left.index, dtype=object)
    for spelling in spellings:
        if left.empty:
            break
        stamps = pd.to_datetime(left, format=spelling, errors="coerce").dropna()
        respelt[stamps.index] = stamps.dt.strftime(standard)
        left = left.drop(stamps.index)
    return pa.array(respelt, pa.string(), from_pandas=True)
