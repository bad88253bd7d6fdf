"""Scores with their uncertainty, and the signs that a feature has gone stale."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nfs_automl.table.target import Target

_BINS, _STRETCHES = 8, 24
_LEAST_DROP = 0.03


@dataclass(frozen=True)
class Score:
    """2·AUC − 1, averaged over classes, as a sum over rows so that it has a standard error."""

    value: float
    deviations: np.ndarray  # how far each row moves it (DeLong's method)

    @classmethod
    def of(cls, probabilities: np.ndarray, target: Target) -> Score:
        """NaN unless the rows hold two classes."""
        present = np.flatnonzero(np.bincount(target.values, target.weights))
        if len(present) < 2:
            return cls(math.nan, np.zeros(len(target)))
        values, deviations = zip(
            *(
                _area(probabilities[:, k], target.values == k, target.weights)
                for k in (present if len(present) > 2 else present[1:])
            )
        )
        return cls(2 * float(np.mean(values)) - 1, 2 * np.mean(deviations, axis=0))

    @property
    def error(self) -> float:
        return _error_of_sum(self.deviations)

    def beats(self, other: Score, errors: float) -> bool:
        """Whether it leads a score of the same rows by that many standard errors."""
        noise = _error_of_sum(self.deviations - other.deviations)
        return bool(self.value - other.value >= errors * noise + 1e-9 * errors)

    def falls_short_of(self, expected: float) -> bool:
        """Whether, beyond chance, a fifth of the skill has gone or the errors are up by half."""
        large = max(min(expected / 5, (1 - expected) / 2), _LEAST_DROP)
        return expected - self.value > max(large, 4 * self.error)


def _error_of_sum(terms: np.ndarray) -> float:
    """Rows that are close in time often err together, so stretches of them are compared too."""
    if not len(terms):
        return 0.0
    terms = terms - terms.mean()
    stretches = np.bincount(np.arange(len(terms)) * _STRETCHES // len(terms), terms)
    return float(max(np.linalg.norm(terms), np.linalg.norm(stretches)))


def _area(scores: np.ndarray, hits: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    ranks = np.unique(scores, return_inverse=True)[1]
    positive, negative = (weights * side / weights[side].sum() for side in (hits, ~hits))

    def below(mass: np.ndarray) -> np.ndarray:
        tied = np.bincount(ranks, mass)
        return (tied.cumsum() - tied / 2)[ranks]

    outranked, outranking = below(negative), 1 - below(positive)
    area = float(positive @ outranked)
    return area, positive * (outranked - area) + negative * (outranking - area)


def has_gone_stale(then: np.ndarray, before: Target, now: np.ndarray, after: Target) -> bool:
    """Whether a feature has left its old range, or lost most of its old bearing on the label."""
    known = np.sort(then[~np.isnan(then)])
    if not len(known):
        return False
    if np.mean((now < known[0]) | (now > known[-1])) > 0.5:
        return True
    edges = np.r_[known[np.arange(1, _BINS) * len(known) // _BINS], np.inf]  # NaN comes after it
    old, new = edges.searchsorted(then), edges.searchsorted(now)
    watched = np.bincount(before.values, before.weights).argmax()
    residuals = [_centred(t.values == watched, t.weights) for t in (before, after)]
    effects = np.bincount(old, before.weights * residuals[0], _BINS + 1)
    effects = effects / (np.bincount(old, before.weights, _BINS + 1) + 20 * before.weights.mean())
    centred = _centred(effects[new], after.weights)
    foreseen = after.weights * centred
    agreement = foreseen * residuals[1]
    return bool(agreement.sum() + 3 * _error_of_sum(agreement) < 0.4 * foreseen @ centred)


def _centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values - np.average(values, weights=weights)
