"""Small operations on arrays of text."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LETTER = r"[^\d\s[:punct:]]"  # near enough, and \pL takes milliseconds to compile
_SAMPLE = 2000


def once_per_distinct(convert: Callable[..., pa.Array]) -> Callable[..., pa.Array]:
    """Run a costly function of texts on the distinct ones only. Nulls stay null."""

    @functools.wraps(convert)
    def run(texts: pa.Array, *settings: Any) -> pa.Array:
        encoded = texts.dictionary_encode()
        return convert(encoded.dictionary, *settings).take(encoded.indices)

    return run


def normalize(texts: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    """Give texts one Unicode form, and plain spaces for no-break ones."""
    return _normalize(texts, form) if pc.string_is_ascii(texts).false_count else texts


@once_per_distinct
def _normalize(texts: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    # Arrow's own utf8_normalize does not compose accents in every release.
    normal = (unicodedata.normalize(form, text) for text in texts.to_pylist())
    return pa.array([text.replace("\N{NO-BREAK SPACE}", " ") for text in normal], texts.type)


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
