"""The one kind of fitted statistic: sums per key, which merge by adding."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from nfs_automl.table.values import Keys

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Tally:
    """`sums[j, i]` is the j-th quantity summed over the rows whose key is `keys[i]` (sorted)."""

    keys: np.ndarray
    sums: np.ndarray

    @classmethod
    def of_levels(cls, levels: np.ndarray, sums: Sequence[np.ndarray] | np.ndarray) -> Tally:
        """From sums per distinct level. Levels that hold nothing are left out."""
        table = np.asarray(sums, dtype=float)
        order = np.argsort(levels)
        order = order[np.count_nonzero(table, axis=0)[order] > 0]
        return cls(levels[order], np.ascontiguousarray(table[:, order]))

    @classmethod
    def of_rows(cls, keys: Keys, *quantities: np.ndarray | None) -> Tally:
        """Sum each quantity by key; `None` counts the rows."""
        size = len(keys.levels)
        return cls.of_levels(keys.levels, [np.bincount(keys.codes, q, size) for q in quantities])

    @classmethod
    def merge(cls, parts: Sequence[Tally]) -> Tally:
        """The tally of all the rows that the parts were made from."""
        if len(parts) == 1:
            return parts[0]
        keys = np.concatenate([part.keys for part in parts])
        keys.sort(kind="stable")  # which merges sorted runs in linear time
        keys = np.r_[keys[:1], keys[1:][keys[1:] != keys[:-1]]]
        sums = np.zeros((len(parts[0].sums), len(keys)))
        for part in parts:
            at = keys.searchsorted(part.keys)
            for total, addition in zip(sums, part.sums):
                total[at] += addition
        return cls(keys, sums)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.sums.sum(axis=1)

    def positions(self, levels: np.ndarray) -> np.ndarray:
        """Where each level is in `keys`, or one past the end if it was never seen."""
        at, order = np.empty(len(levels), np.intp), levels.argsort()
        at[order] = self.keys.searchsorted(levels[order])  # several times quicker in order
        if len(self.keys):
            at[self.keys.take(at, mode="clip") != levels] = len(self.keys)
        return at

    def lookup(self, levels: np.ndarray) -> np.ndarray:
        """The sums of each level, and zeros for one that was never seen."""
        if not len(self.keys):
            return np.zeros((len(self.sums), len(levels)))
        at = self.positions(levels)
        return np.where(at < len(self.keys), self.sums.take(at, axis=1, mode="clip"), 0.0)

    def padded(self) -> np.ndarray:
        """`sums` and a last column of zeros, which the position of an unseen level picks."""
        return np.concatenate([self.sums, np.zeros((len(self.sums), 1))], axis=1)


def once_per_tally(derive: Callable[[Tally], Result]) -> Callable[[Tally], Result]:
    """Keep what is derived from a tally, such as its means, for as long as the tally lives."""
    results: WeakKeyDictionary[Tally, Result] = WeakKeyDictionary()

    @wraps(derive)
    def remembered(tally: Tally) -> Result:
        if tally not in results:
            results[tally] = derive(tally)
        return results[tally]

    return remembered
