"""Fisher's linear discriminant, with its cuts placed by training error."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_RIDGE = 1e-6  # keeps repeated, constant and perfectly separating features solvable


class Discriminant(NamedTuple):
    """A linear score for each class. The highest wins."""

    weights: np.ndarray  # classes by features
    offsets: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Classes by rows, from features by rows."""
        return self.weights @ features + self.offsets[:, None]


def fit_discriminant(features: np.ndarray, labels: np.ndarray) -> Discriminant:
    """Fit to a matrix of features by rows, and labels 0, 1, ... that all occur."""
    counts = np.bincount(labels)
    centre, spread = features.mean(axis=1), features.std(axis=1)
    spread[spread == 0] = 1
    standard = (features - centre[:, None]) / spread[:, None]
    means = standard @ np.eye(len(counts))[labels] / counts
    within = standard - means.take(labels, axis=1)
    scatter = within @ within.T / len(labels) + _RIDGE * np.eye(len(features))
    directions = np.linalg.solve(scatter, means).T
    offsets = np.log(counts / len(labels)) - (directions * means.T).sum(axis=1) / 2
    offsets -= _cuts(Discriminant(directions, offsets).scores(standard), labels)
    weights = directions / spread
    return Discriminant(weights, offsets - weights @ centre)


def _cuts(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How far to lower each class's score, in turn, for the fewest errors.

    The Gaussian cut lies midway between the class means. A product of waves piles its values
    up at zero, so missing zero by a hair can misplace one row in a hundred.
    """
    n_classes, n_rows = scores.shape
    cuts = np.zeros(n_classes)
    own = scores[labels, np.arange(n_rows)]
    best_earlier = np.full(n_rows, -np.inf)
    best_later = [*np.maximum.accumulate(scores[:0:-1])[::-1], best_earlier]
    for label in range(1 if n_classes == 2 else n_classes):  # two classes share one cut
        rival = np.maximum(best_earlier, best_later[label])
        member = labels == label
        rival_is_right = ~member & (own - cuts[labels] == rival)
        cuts[label] = _best_cut(scores[label] - rival, member.astype(int) - rival_is_right)
        best_earlier = np.maximum(best_earlier, scores[label] - cuts[label])
    return cuts


def _best_cut(margins: np.ndarray, worth: np.ndarray) -> float:
    """The cut that leaves the most worth above it. Of equals, the one nearest to zero."""
    order = np.argsort(margins)
    edges = np.concatenate([[margins.min() - 2], margins[order], [margins.max() + 2]])
    lost = np.concatenate([[0.0], np.cumsum(worth[order])])
    lost[np.diff(edges) < 1e-9] = np.inf  # no cut can part equal margins
    best = np.flatnonzero(lost == lost.min())
    cuts = (edges[best] + edges[best + 1]) / 2
    return cuts[np.abs(cuts).argmin()]
