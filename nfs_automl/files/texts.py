"""Small operations on arrays of text."""

from __future__ import annotations

import unicodedata
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LETTER = r"[^\d\s[:punct:]]"  # near enough, and \pL takes milliseconds to compile
_SAMPLE = 2000


def normalize(texts: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    """Give texts one Unicode form, and plain spaces for no-break ones."""
    if not pc.string_is_ascii(texts).false_count:
        return texts
    # Arrow's own utf8_normalize does not compose accents in every release.
    encoded = texts.dictionary_encode()
    distinct = [
        unicodedata.normalize(form, text).replace("\N{NO-BREAK SPACE}", " ")
        for text in encoded.dictionary.to_pylist()
    ]
    return pa.array(distinct, texts.type).take(encoded.indices)


def tidy(texts: pa.Array, *rewrites: tuple[str, str]) -> pa.Array:
    """Trim texts and make their digits plain, then replace each pattern in turn."""
    texts = pc.utf8_trim_whitespace(normalize(texts, "NFKC"))
    for pattern, replacement in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, pattern)


def sample(texts: pa.Array) -> pa.Array:
    """Enough texts to judge by, evenly spaced."""
    return texts.take(np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLE), dtype=int))
