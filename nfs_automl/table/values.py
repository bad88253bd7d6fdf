"""The forms in which operators see a column: numbers, keys, times or tokens."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# XGBoost and scikit-learn's trees work in float32 and reject anything larger.
LARGEST = float(np.finfo(np.float32).max)
DAY = 86_400  # seconds
MISSING_KEY = np.uint64(0x9E3779B97F4A7C15)
_NO_DATE = float(np.iinfo(np.int64).min)  # the bits of NaT
# As arrays, which NumPy would otherwise make of them in every operation.
_SHIFTS = [np.array(shift, np.uint64) for shift in (30, 27, 31)]
_MULTIPLIERS = [np.array(odd, np.uint64) for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)]


class Kind(str, Enum):
    """A form of values. Numbers are a plain float array with NaN for a missing value."""

    NUMBERS = "numbers"
    KEYS = "keys"
    TIMES = "times"
    TOKENS = "tokens"


@dataclass(frozen=True)
class Keys:
    """Each row's group, as a position in `levels`. A missing value is a group like any other.

    A level is a 64-bit hash of the value, so tables agree on it without sharing a vocabulary.
    Saved features hold these hashes: how they are made is part of the file format.
    """

    codes: np.ndarray
    levels: np.ndarray

    @classmethod
    def from_hashes(cls, hashes: np.ndarray) -> Keys:
        return cls(*_factorize(hashes))

    @classmethod
    def from_numbers(cls, numbers: np.ndarray) -> Keys:
        """The levels are those of `hash_numbers`. Whole numbers are grouped first, to hash few."""
        with np.errstate(invalid="ignore"):
            whole = numbers.astype(np.int64)
        if (whole != numbers).any():
            return cls.from_hashes(hash_numbers(numbers))
        codes, distinct = distinct_integers(whole)
        return cls(codes, hash_exactly(distinct))

    @property
    def hashes(self) -> np.ndarray:
        return self.spread(self.levels)

    def spread(self, by_level: np.ndarray) -> np.ndarray:
        """Each row's value, from that of each level."""
        return by_level.take(self.codes)

    def trimmed(self, most: int) -> Keys:
        """Without the levels that no row has, if there are more than `most`."""
        if len(self.levels) <= most:
            return self
        codes, used = distinct_integers(self.codes)
        return Keys(codes, self.levels[used])

    def __getitem__(self, rows: Any) -> Keys:
        return Keys(self.codes[rows], self.levels)


@dataclass(frozen=True)
class Times:
    """Seconds since 1970: in UTC for differences, and on the wall clock for calendar parts."""

    instant: np.ndarray
    local: np.ndarray

    @property
    def days(self) -> np.ndarray:
        """Whole days since 1970 on the wall clock."""
        return np.floor(self.local / DAY)

    @cached_property
    def dates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position among the distinct dates on the wall clock, and those dates."""
        known = np.abs(self.local) < 1e15  # NumPy's calendar overflows further out
        days = np.where(known, self.days, _NO_DATE)
        codes, distinct = distinct_integers(days.astype(np.int64))
        return codes, distinct.view("datetime64[D]")

    def __getitem__(self, rows: Any) -> Times:
        return Times(self.instant[rows], self.local[rows])


@dataclass(frozen=True)
class Tokens:
    """How often each token occurs in each row's cell, as a matrix of rows by `names`."""

    counts: sparse.csr_matrix
    names: np.ndarray

    def trimmed(self, most: int) -> Tokens:
        """Without the tokens that no row has, if there are more than `most`."""
        if len(self.names) <= most:
            return self
        used = np.unique(self.counts.indices)
        return Tokens(self.counts[:, used], self.names[used])

    def __getitem__(self, rows: Any) -> Tokens:
        return Tokens(self.counts[rows], self.names)


def distinct_integers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's position among the distinct values, and those values."""
    if len(values) < 2:
        return np.zeros(len(values), np.intp), values
    least = int(values.min())
    span = int(values.max()) - least + 1
    if span > len(values):
        return _factorize(values)
    # Marking values that lie close together is several times quicker than hashing them.
    offsets, present = values - least, np.zeros(span, bool)
    present[offsets] = True
    distinct = np.flatnonzero(present) + least
    return offsets if len(distinct) == span else (present.cumsum() - 1).take(offsets), distinct


def _factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # By default pandas makes room for every value to differ, which outgrows the cache.
    return pd.factorize(values, size_hint=min(len(values), 4096))


def scramble(bits: np.ndarray) -> np.ndarray:
    """Spread 64-bit integers evenly, with the SplitMix64 finaliser."""
    bits = bits ^ (bits >> _SHIFTS[0])
    bits *= _MULTIPLIERS[0]
    bits ^= bits >> _SHIFTS[1]
    bits *= _MULTIPLIERS[1]
    bits ^= bits >> _SHIFTS[2]
    return bits


def combine_hashes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return scramble(first * np.uint64(31) + second)


def hash_texts(texts: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(np.asarray(texts, dtype=object), categorize=False)


def hash_numbers(numbers: np.ndarray) -> np.ndarray:
    """Hash whole numbers exactly and fractions as float32, which a CSV round trip preserves."""
    with np.errstate(over="ignore"):
        canonical = np.where(numbers == np.rint(numbers), numbers, numbers.astype(np.float32))
    return hash_exactly(canonical)


def hash_exactly(numbers: np.ndarray) -> np.ndarray:
    """Hash numbers without rounding them."""
    bits = np.add(numbers, 0.0, dtype=float).view(np.uint64)  # adding zero turns -0.0 into 0.0
    hashes = scramble(bits)
    hashes[np.isnan(numbers)] = MISSING_KEY
    return hashes
