"""Numbers as people write them."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.options import Decimal

_CURRENCY = "[$€£¥₹]"
_GAPS = " '\N{RIGHT SINGLE QUOTATION MARK}"  # between thousands, with either decimal mark
_TRUTH = (("(?i)^true$", "1"), ("(?i)^false$", "0"))
_SIGNS = (("−", "-"), (r"^\((.+)\)$", r"-\1"), (r"^(.+)-$", r"-\1"), (r"^\+", ""))
_MARKS = {Decimal.POINT: (".", ","), Decimal.COMMA: (",", ".")}  # of decimals, and of thousands


def _pattern(decimal: Decimal) -> str:
    mark, thousands = _MARKS[decimal]
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{_GAPS}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
    return rf"(?i)^-?((({grouped}|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf(inity)?)$"


def parse_numbers(texts: pa.Array, decimal: Decimal) -> pa.Array:
    """Read texts as floats, with nulls for those that are not numbers."""
    mark, thousands = _MARKS[decimal]
    texts = _undecorated(texts)
    texts = pc.if_else(pc.match_substring_regex(texts, _pattern(decimal)), texts, None)
    texts = pc.replace_substring_regex(texts, f"[{thousands}{_GAPS}]", "")
    return pc.replace_substring(texts, mark, ".").cast(pa.float64())


def plain_numbers(texts: pa.Array) -> pa.Array | None:
    """The fast way, if every text is a number as a program would write it."""
    for kind in (pa.int64(), pa.float64()):
        try:
            texts[:16].cast(kind)  # a cast that fails still goes through every cell
            if kind == pa.float64() or _all_match(texts, r"^-?\d+$"):  # Arrow accepts 0x1F
                return texts.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def are_numbers(texts: pa.Array) -> pa.Array:
    """Whether each text is a number with either decimal mark."""
    either = "|".join(f"(?:{_pattern(decimal)})" for decimal in Decimal)
    return pc.match_substring_regex(_undecorated(texts), either)


def are_codes(texts: pa.Array) -> bool:
    """Whether digits would lose something as numbers: leading zeros, or places past a float's."""
    return bool(
        pc.any(pc.match_substring_regex(texts, r"^(0\d+|-?\d{16,})$")).as_py()
        and not pc.any(pc.match_substring_regex(texts, r"^-?\d+[.,]\d+$")).as_py()
    )


def _all_match(texts: pa.Array, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(texts, pattern), min_count=0).as_py()


def _undecorated(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
    # Only the first currency is removed: amounts in two cannot be compared.
    signs = pc.extract_regex(texts, f"(?P<sign>{_CURRENCY})").drop_null()
    if len(signs):
        sign = signs[0]["sign"].as_py()
        texts = pc.replace_substring_regex(texts, f" ?[{sign}] ?", "", max_replacements=1)
    for pattern, replacement in (*_TRUTH, *_SIGNS):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
