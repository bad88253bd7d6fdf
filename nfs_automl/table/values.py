"""The forms in which operators see a column: numbers, keys, times or tokens."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

# XGBoost and scikit-learn's trees work in float32 and reject anything larger.
LARGEST = float(np.finfo(np.float32).max)
MISSING_KEY = np.uint64(0x9E3779B97F4A7C15)


class Kind(Enum):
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
        return cls(*pd.factorize(hashes))

    @property
    def hashes(self) -> np.ndarray:
        return self.levels[self.codes]

    def __getitem__(self, rows: Any) -> Keys:
        return Keys(self.codes[rows], self.levels)


@dataclass(frozen=True)
class Times:
    """Seconds since 1970: in UTC for differences, and on the wall clock for calendar parts."""

    instant: np.ndarray
    local: np.ndarray

    def __getitem__(self, rows: Any) -> Times:
        return Times(self.instant[rows], self.local[rows])


@dataclass(frozen=True)
class Tokens:
    """How often each token occurs in each row's cell, as a matrix of rows by `names`."""

    counts: sparse.csr_matrix
    names: np.ndarray

    def __getitem__(self, rows: Any) -> Tokens:
        return Tokens(self.counts[rows], self.names)


def scramble(bits: np.ndarray) -> np.ndarray:
    """Spread 64-bit integers evenly, with the SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def combine_hashes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return scramble(first * np.uint64(31) + second)


def hash_texts(texts: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(np.asarray(texts, dtype=object), categorize=False)


def hash_numbers(numbers: np.ndarray) -> np.ndarray:
    """Hash whole numbers exactly and fractions as float32, which a CSV round trip preserves."""
    with np.errstate(over="ignore"):
        canonical = np.where(numbers == np.rint(numbers), numbers, numbers.astype(np.float32))
    bits = (canonical + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    return np.where(np.isnan(numbers), MISSING_KEY, scramble(bits))
