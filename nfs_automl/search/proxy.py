"""Cheap scores that stand in for refitting a model with a candidate column."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Callable

import numpy as np

from nfs_automl.search import kernels
from nfs_automl.search.complexity import net_of_cost

_BINS = 16
_EDGE_SAMPLE = 255
_RESCORED = 12
_LEAST_NOVELTY = 1e-4
_REACHES = (4, 16, 64, 256)


class Proxy(ABC):
    """Scores rows of candidate values as a log-likelihood ratio: noise scores about 0 ± 5."""

    @abstractmethod
    def score(self, values: np.ndarray) -> np.ndarray:
        """How much of what the model misses each float32 row of `values` explains."""

    @abstractmethod
    def absorb(self, values: np.ndarray) -> None:
        """Count what one candidate explains as explained, so that its copies score nothing."""

    def fine_measure(self, example: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A slower score that tells apart candidates about as good as `example`."""
        return self.score

    def pick(
        self, values: np.ndarray, costs: np.ndarray, count: int, least: float
    ) -> dict[int, float]:
        """Choose up to `count` candidates that each add to those before, absorbing them."""
        merits = net_of_cost(self.score(values), costs)
        stale = np.zeros(len(values), dtype=bool)
        chosen: dict[int, float] = {}
        while len(chosen) < count and (merits > least).any():
            best = int(merits.argmax())
            if stale[best]:
                # Absorbing mostly lowers scores, so only the leaders are scored again.
                leaders = np.argsort(-merits, kind="stable")
                rows = leaders[stale[leaders]][:_RESCORED]
                merits[rows] = net_of_cost(self.score(values[rows]), costs[rows])
                stale[rows] = False
            else:
                chosen[best], merits[best] = float(merits[best]), -np.inf
                self.absorb(values[best])
                stale = merits > least
        return chosen


def _likelihood_ratio(explained: np.ndarray, loss: float, rows: int, outputs: int) -> np.ndarray:
    """On this scale, halving the error that is left is worth as much at any level."""
    share = np.minimum(explained / max(loss, 1e-30), 1 - 1e-6)
    return -rows * np.sqrt(outputs) * np.log1p(-share)


class HistogramProxy(Proxy):
    """For trees: the loss that a histogram of one column would remove. Rows must be shuffled."""

    def __init__(self, gradients: np.ndarray, hessians: np.ndarray) -> None:
        self._lanes = np.ascontiguousarray(np.c_[hessians, hessians, gradients], dtype=np.float32)
        self._ridge = 10 * float(hessians.mean())
        self._square_gradients()

    def score(self, values: np.ndarray) -> np.ndarray:
        gains = np.empty(len(values))
        kernels.histogram_gains(values, _edges(values), self._lanes, self._ridge, gains)
        return self._scaled(gains)

    def fine_measure(self, example: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Predict each row from its neighbours in rank, as many as suit `example` best."""
        reach = max(_REACHES, key=lambda reach: self._smoothed_gain(example, reach))
        return lambda values: self._scaled(
            np.array([self._smoothed_gain(row, reach) for row in values])
        )

    def _smoothed_gain(self, values: np.ndarray, reach: int) -> float:
        lanes = self._lanes.take(values.argsort(), axis=0).T
        running = np.pad(lanes, ((0, 0), (reach + 1, reach))).cumsum(axis=1, dtype=float)
        around = running[:, 2 * reach + 1 :] - running[:, : -2 * reach - 1] - lanes
        steps = around[2:] / around[0]
        return float((steps * (2 * lanes[2:] - lanes[0] * steps)).sum())

    def _scaled(self, gains: np.ndarray) -> np.ndarray:
        rows, lanes = self._lanes.shape
        return _likelihood_ratio(gains, self._loss, rows, lanes - 2)

    def absorb(self, values: np.ndarray) -> None:
        bins = np.empty(len(values), np.int32)
        kernels.assign_bins(values, _edges(values[None])[0], bins)
        sums = np.empty((_BINS + 1, self._lanes.shape[1]), np.float32)
        kernels.sum_by_bin(bins, self._lanes, sums)
        steps = sums[:, 2:] / (sums[:, :1] + self._ridge)
        self._lanes[:, 2:] -= steps[bins] * self._lanes[:, :1]
        self._square_gradients()

    def _square_gradients(self) -> None:
        self._lanes[:, 1] = np.einsum("ij,ij->i", self._lanes[:, 2:], self._lanes[:, 2:])
        hessian, squares = self._lanes[:, :2].T
        self._loss = float(squares.sum() / hessian.mean())


def _edges(values: np.ndarray) -> np.ndarray:
    """Quantiles of the first rows, symmetric so that a reversed order scores the same."""
    head = np.sort(values[:, :_EDGE_SAMPLE], axis=1)
    last = (head < np.inf).sum(axis=1, keepdims=True) - 1
    at = np.maximum(last, 0) * np.arange(1, _BINS) // _BINS
    return np.take_along_axis(head, at, axis=1)


class LinearProxy(Proxy):
    """For linear models: the loss that one more term would remove, given the terms in `design`."""

    def __init__(self, gradients: np.ndarray, hessians: np.ndarray, design: np.ndarray) -> None:
        self._root = np.sqrt(hessians).astype(np.float32)
        terms = np.c_[np.ones(len(design)), design] * self._root[:, None]
        strengths, directions = np.linalg.eigh(terms.T @ terms)
        kept = strengths > 1e-9 * strengths[-1]
        self._basis = (terms @ (directions[:, kept] / np.sqrt(strengths[kept]))).astype(np.float32)
        residuals = (gradients / self._root[:, None]).astype(np.float32)
        self._residuals = residuals - self._basis @ (self._basis.T @ residuals)

    def score(self, values: np.ndarray) -> np.ndarray:
        terms = self._terms(values)
        terms -= (terms @ self._basis) @ self._basis.T
        novel = np.einsum("ij,ij->i", terms, terms)
        # As for histograms, only agreement between different rows counts.
        squares = np.square(self._residuals).sum(axis=1)
        agreement = np.square(terms @ self._residuals).sum(axis=1) - np.square(terms) @ squares
        explained = np.where(novel > _LEAST_NOVELTY, agreement / (novel + 1e-9), 0).astype(float)
        return _likelihood_ratio(explained, float(squares.sum()), *self._residuals.shape)

    def absorb(self, values: np.ndarray) -> None:
        term = self._terms(values[None])[0]
        term -= self._basis @ (term @ self._basis)
        if term @ term <= _LEAST_NOVELTY:
            return
        term /= np.linalg.norm(term)
        self._basis = np.c_[self._basis, term]
        self._residuals = self._residuals - np.outer(term, term @ self._residuals)

    def _terms(self, values: np.ndarray) -> np.ndarray:
        """Weighted, centred and of unit length; zero for a column that a few rows dominate."""
        with np.errstate(all="ignore"):
            known = np.isfinite(values)
            terms = np.where(known, values, 0)
            terms -= (terms.sum(axis=1) / known.sum(axis=1))[:, None]
            terms *= known * self._root
            terms /= np.sqrt(np.einsum("ij,ij->i", terms, terms))[:, None]
            steady = np.abs(terms).max(axis=1) ** 2 < max(0.1, 20 / values.shape[1])
        terms[~steady] = 0
        return terms
