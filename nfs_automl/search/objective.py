"""The default loss: squared error or log loss, with its derivatives."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special, stats

from nfs_automl.table.target import Target

MAX_CLASSES = 32  # the rarest of more are pooled, since every class costs a tree per round
_CLIP_SPREADS = 4


class Objective:
    """The loss of raw scores, which have a column per output."""

    def __init__(self, target: Target) -> None:
        self.weights = target.weights / target.weights.mean()
        self.is_regression = target.classes is None
        self.outputs = 1
        self.lightgbm: dict[str, Any] = {"objective": "l2", "lambda_l2": 1}
        if self.is_regression:
            scaled = target.values / np.abs(target.values).max()
            self.labels = (scaled - scaled.mean()) / scaled.std()
            return
        _, codes, counts = np.unique(target.values, return_inverse=True, return_counts=True)
        ranks = np.argsort(-counts, kind="stable").argsort()
        self.labels = (
            np.minimum(ranks, MAX_CLASSES - 1)[codes] if len(counts) > MAX_CLASSES else codes
        )
        self.lightgbm = {"objective": "binary", "lambda_l2": 1}
        if len(counts) > 2:
            self.outputs = min(len(counts), MAX_CLASSES)
            # A nearly pure leaf would take a huge step. It is capped, because an L2 penalty
            # would swamp a class's small hessians and keep the model from converging.
            self.lightgbm = {
                "objective": "multiclass",
                "num_class": self.outputs,
                "max_delta_step": 4,
            }

    def losses(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The weighted loss of each of `rows`."""
        labels, weights = self.labels[rows], self.weights[rows]
        if self.is_regression:
            return weights * (scores[:, 0] - labels) ** 2
        if self.outputs == 1:
            return weights * np.logaddexp(0, (1 - 2 * labels) * scores[:, 0])
        return -weights * special.log_softmax(scores, axis=1)[np.arange(len(rows)), labels]

    def constant(self, rows: np.ndarray, count: int) -> np.ndarray:
        """The raw scores, for `count` rows, of a model that knows only the labels of `rows`."""
        mean = np.average(self._goals(rows), axis=0, weights=self.weights[rows])
        if not self.is_regression:
            mean = (special.logit if self.outputs == 1 else np.log)(mean.clip(1e-6, 1 - 1e-6))
        return np.tile(mean, (count, 1))

    def derivatives(self, scores: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's negative gradients, and one hessian that its outputs share."""
        goals, weights = self._goals(rows), self.weights[rows]
        if self.is_regression:
            residuals = goals - scores
            limit = _CLIP_SPREADS * residuals.std()
            residuals = np.clip(residuals, -limit, limit)
            return (residuals - np.average(residuals, weights=weights[:, None])) * weights[
                :, None
            ], weights
        chances = special.expit(scores) if self.outputs == 1 else special.softmax(scores, axis=1)
        curvature = (chances * (1 - chances)).mean(axis=1)
        return (goals - chances) * weights[:, None], (
            curvature + 0.1 * curvature.mean() + 1e-9
        ) * weights

    def label_signal(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives for a constant model. A number's are those of its rank, made normal."""
        if not self.is_regression:
            return self.derivatives(self.constant(rows, len(rows)), rows)
        scores = special.ndtri(stats.rankdata(self.labels[rows]) / (len(rows) + 1))
        weights = self.weights[rows]
        return ((scores - np.average(scores, weights=weights)) * weights)[:, None], weights

    def _goals(self, rows: np.ndarray) -> np.ndarray:
        labels = self.labels[rows, None]
        return labels if self.outputs == 1 else (labels == np.arange(self.outputs)).astype(float)
