"""A column's type as fixed at `fit`, and how its cells are read under that type."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nfs_automl.errors import InputError
from nfs_automl.table.values import MISSING_KEY, Keys, Kind, Times, Tokens, hash_texts

TYPES = ("continuous", "binary", "ordinal", "categorical", "multi_value", "time")
MISSING_MARKS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "?", "-"])
TOKEN_SEPARATORS = r"\s*[,;|]\s*"
_TRUTH = {"true": "1", "false": "0"}
_UTC_OFFSET = re.compile(r"(?<=\d\d:\d\d)((?::\d\d)?(?:\.\d+)?)\s?(?:Z|[+-]\d\d(?::?\d\d)?)$")
_FEW_CATEGORIES = 100  # reading this many is quicker than finding those that are in use
_EPOCH = np.datetime64(0, "s")
_SECOND = np.timedelta64(1, "s")


@dataclass(frozen=True)
class Column:
    """What `fit` learnt about an input column, so that later tables are read the same way."""

    name: str
    type: str
    textual: bool = False  # whether values are compared as text, so that "007" is not 7
    levels: tuple[str, ...] = ()  # the order of a textual binary or ordinal column
    zone: str | None = None  # the time zone whose wall clock gives calendar parts
    ticks: float = 1.0  # units per second, for times given as numbers
    ignored: str | None = None  # why it enters no formula

    @property
    def is_numeric(self) -> bool:
        return self.type in ("continuous", "binary", "ordinal")

    def read(self, cells: pd.Series, kind: Kind) -> Any:
        """Convert cells to the given form, or say which cell cannot be."""
        return getattr(self, f"_{kind.value}")(cells)

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        if self.type == "time":
            return self._times(cells).instant
        if self.levels:
            codes, texts = distinct_texts(cells)
            ranks = {level: rank for rank, level in enumerate(self.levels)}
            return _spread(np.array([ranks.get(text, np.nan) for text in texts]), codes)
        if cells.dtype == object:
            cells = cells.infer_objects()
        if cells.dtype.kind == "m":
            return cells.dt.total_seconds().to_numpy(float, na_value=np.nan)
        if cells.dtype.kind in "biuf":
            plain = isinstance(cells.dtype, np.dtype)
            values = cells.to_numpy(float) if plain else cells.to_numpy(float, na_value=np.nan)
        else:
            codes, texts = distinct_texts(cells)
            parsed = parse_numbers(texts)
            self._refuse_unparsed(cells, codes, texts, np.isnan(parsed), "a number")
            values = _spread(parsed, codes)
        infinite = np.isinf(values)
        return np.where(infinite, np.nan, values) if infinite.any() else values

    def _keys(self, cells: pd.Series) -> Keys:
        if not self.textual:
            return Keys.from_numbers(self._numbers(cells))
        codes, texts = distinct_texts(cells)
        hashes = np.where(texts == "", MISSING_KEY, hash_texts(texts))
        merged = Keys.from_hashes(np.append(hashes, MISSING_KEY))
        return Keys(merged.codes.take(codes), merged.levels)

    def _times(self, cells: pd.Series) -> Times:
        if cells.dtype.kind in "iuf" and not self.textual:
            seconds = Column(self.name, "continuous")._numbers(cells) / self.ticks
            return Times(seconds, seconds)
        if cells.dtype.kind == "M":
            stamps = pd.DatetimeIndex(cells)
            return self._on_wall_clock(stamps) if stamps.tz else self._from_wall_clock(stamps)
        codes, texts = distinct_texts(cells)
        stamps = parse_times(texts)
        # Among dates such as 20240131, another number, such as 0, stands for an unknown one.
        failed = stamps.isna() & np.isnan(parse_numbers(texts)) if self.textual else stamps.isna()
        self._refuse_unparsed(cells, codes, texts, failed, "a date such as 2024-01-31")
        times = self._from_texts(texts, stamps)
        return Times(_spread(times.instant, codes), _spread(times.local, codes))

    def _from_texts(self, texts: np.ndarray, stamps: pd.DatetimeIndex) -> Times:
        """A text with no offset from UTC is on the wall clock, though `stamps` has it in UTC."""
        bare = np.array([_UTC_OFFSET.sub(r"\1", text) for text in texts], dtype=object)
        has_offset = bare != texts
        if not has_offset.any():
            return self._from_wall_clock(stamps.tz_localize(None))
        written = self._from_wall_clock(parse_times(bare).tz_localize(None))
        instant = np.where(has_offset, _seconds(stamps), written.instant)
        moved = has_offset & (self.zone is not None)
        return Times(instant, np.where(moved, self._on_wall_clock(stamps).local, written.local))

    def _on_wall_clock(self, stamps: pd.DatetimeIndex) -> Times:
        local = stamps.tz_convert(self.zone) if self.zone else stamps
        return Times(_seconds(stamps), _seconds(local.tz_localize(None)))

    def _from_wall_clock(self, stamps: pd.DatetimeIndex) -> Times:
        local = _seconds(stamps)
        if self.zone is None:
            return Times(local, local)
        return Times(_seconds(stamps.tz_localize(self.zone, "NaT", "shift_forward")), local)

    def _tokens(self, cells: pd.Series) -> Tokens:
        codes, texts = distinct_texts(cells)
        lists = pc.split_pattern_regex(pa.array([*texts, ""], pa.large_string()), TOKEN_SEPARATORS)
        tokens = pc.list_flatten(lists)
        present = pc.not_equal(tokens, "")
        owners = pc.list_parent_indices(lists).filter(present).to_numpy()
        encoded = tokens.filter(present).dictionary_encode()
        counts = sparse.csr_matrix(
            (np.ones(len(owners)), (owners, encoded.indices.to_numpy())),
            shape=(len(lists), len(encoded.dictionary)),
        )
        return Tokens(counts[codes], encoded.dictionary.to_numpy(zero_copy_only=False))

    def _refuse_unparsed(
        self, cells: pd.Series, codes: np.ndarray, texts: np.ndarray, failed: np.ndarray, what: str
    ) -> None:
        suspects = [i for i in np.flatnonzero(failed) if not is_missing_mark(texts[i])]
        if suspects and len(rows := np.flatnonzero(np.isin(codes, suspects))):
            raise InputError(
                f"Column {self.name!r} is {self.type}, but row {cells.index[rows[0]]} holds "
                f"{texts[codes[rows[0]]]!r}, which is not {what}. Correct or blank that value, "
                "or fit with another type for the column."
            )


def distinct_texts(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the distinct values (-1 if missing), and those values as text.

    Padding and the encoding of accents are dropped, so two of the texts can be equal.
    """
    if isinstance(cells.dtype, pd.StringDtype):  # makes no index, which is slow beside one row
        codes, values = cells.array.factorize()
        return codes, _tidied(values.to_numpy(object))
    if isinstance(cells.array, pd.Categorical):
        codes, values = cells.array.codes, cells.array.categories
        if len(values) > max(len(codes), _FEW_CATEGORIES):
            codes, used = pd.factorize(np.where(codes < 0, np.nan, codes))
            values = values.take(used.astype(np.intp))
    else:
        try:
            codes, values = pd.factorize(cells)
        except (TypeError, NotImplementedError):  # lists cannot be hashed
            codes, values = pd.factorize(cells.astype(object).map(_as_text, na_action="ignore"))
    texts = values.to_numpy(object) if values.inferred_type == "string" else map(_as_text, values)
    return codes, _tidied(texts)


def _tidied(texts: Iterable[str]) -> np.ndarray:
    return np.array([normalize("NFC", text.strip()) for text in texts], dtype=object)


def _as_text(value: Any) -> str:
    """Spell a value the same whatever type it arrives in: 7, 7.0 and "7" are all "7"."""
    if isinstance(value, (list, tuple, np.ndarray)):
        return ",".join(map(_as_text, value))
    if isinstance(value, (set, frozenset)):
        return ",".join(sorted(map(_as_text, value)))
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return str(int(float(value))) if float(value).is_integer() else str(value)
    return str(value)


def is_missing_mark(text: str) -> bool:
    """Whether text says "no value". Only columns of numbers and dates are read this way."""
    return text.strip().lower() in MISSING_MARKS


def parse_numbers(texts: np.ndarray) -> np.ndarray:
    """Read texts as numbers, with NaN for those that are not."""
    words = (text.strip().lower() for text in texts)
    spelt = np.array([_TRUTH.get(word, word) for word in words], dtype=object)
    return pd.to_numeric(spelt, errors="coerce").astype(float)


def parse_times(texts: Any) -> pd.DatetimeIndex:
    """Read ISO 8601 texts as instants in UTC, with NaT for other texts."""
    return pd.to_datetime(
        pd.Index(texts, dtype=object), errors="coerce", format="ISO8601", utc=True
    )


def _seconds(stamps: pd.DatetimeIndex) -> np.ndarray:
    naive = stamps.tz_convert(None) if stamps.tz else stamps
    return (naive.to_numpy().astype("datetime64[us]") - _EPOCH) / _SECOND


def _spread(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each row's number, from those of the distinct values. The code -1 picks NaN."""
    return np.append(values, np.nan).take(codes)
