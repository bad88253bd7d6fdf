"""Counts and label statistics by key, which fade with age and stay within a size."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from nfs_automl.formulas.tally import Tally

from .batch import Groups

_PRIOR_WEIGHT = 20.0
_MOST_KEYS, _MOST_KEYS_IN_ALL = 1_000_000, 30_000_000
_ROWS, _WEIGHT, _FIRST_RESIDUAL = range(3)


def quantities(weights: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """What each row adds to a tally. `hits` has a column per class, which says if it is the row's.

    Labels are taken against their own period's mean, so a shift in that mean marks no key.
    """
    weights = weights / weights[weights > 0].mean() if weights.any() else weights
    means = weights @ hits / max(weights.sum(), 1e-12)
    return np.column_stack([np.ones(len(weights)), weights, weights[:, None] * (hits - means)])


@dataclass(frozen=True)
class Running:
    """A tally of past batches for each key, cross of keys or multi-value column."""

    tallies: dict[tuple[str, ...], Tally] = field(default_factory=dict)

    def frequency(self, names: tuple[str, ...], groups: Groups) -> np.ndarray:
        """How common each row's key is, in past batches and this one together."""
        counts = groups.members.T @ np.ones(groups.members.shape[0])
        total = counts.sum()
        if past := self.tallies.get(names):
            counts, total = counts + past.lookup(groups.levels)[_ROWS], total + past.totals[_ROWS]
        return groups.members @ counts / max(total, 1)

    def rate(self, names: tuple[str, ...], groups: Groups, rated: int = 0) -> np.ndarray:
        """How much more often than usual each row's key had a class, in past batches alone."""
        if names not in self.tallies:
            return np.zeros(groups.members.shape[0])
        sums = self.tallies[names].lookup(groups.levels)
        rates = sums[_FIRST_RESIDUAL + rated] / (sums[_WEIGHT] + _PRIOR_WEIGHT)
        return groups.members @ rates.round(9)  # trees would split on the rounding error of a zero

    def still_predicts(self, names: tuple[str, ...], groups: Groups, added: np.ndarray) -> bool:
        """Whether the labels of new rows clearly go with their keys' past rates."""
        agreement = self.rate(names, groups) * added[:, _FIRST_RESIDUAL]
        return bool(agreement.sum() > 2 * np.sqrt(agreement @ agreement))

    def without_labels(self, stale: Collection[tuple[str, ...]]) -> Running:
        """With only the counts of some tallies left."""
        tallies = dict(self.tallies)
        for names in stale:
            sums = np.zeros_like(tallies[names].sums)
            sums[_ROWS] = tallies[names].sums[_ROWS]
            tallies[names] = Tally(tallies[names].keys, sums)
        return Running(tallies)

    def plus(
        self, grouped: dict[tuple[str, ...], Groups], added: np.ndarray, kept: float
    ) -> Running:
        """With new rows added, and the past scaled by `kept`. The rarest keys make room."""
        most = min(_MOST_KEYS, _MOST_KEYS_IN_ALL // max(len(grouped), 1))
        tallies = {}
        for names, groups in grouped.items():
            tally = Tally.of_levels(groups.levels, (groups.members.T @ added).T)
            if past := self.tallies.get(names):
                tally = Tally.merge([Tally(past.keys, kept * past.sums), tally])
            if len(tally.keys) > most:
                common = np.sort(np.argpartition(-tally.sums[_ROWS], most)[:most])
                tally = Tally(tally.keys[common], tally.sums[:, common])
            tallies[names] = tally
        return Running(tallies)
