"""Steering the search for tree models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.simplify import rank_equivalents
from nfs_automl.search import design
from nfs_automl.search.booster import Booster
from nfs_automl.search.guide import ERROR_PICKS, Guide, Source
from nfs_automl.search.indices import linear_indices
from nfs_automl.search.proxy import HistogramProxy
from nfs_automl.search.validation import Validation
from nfs_automl.search.workbench import Workbench

_SAME_RANKS = 0.995
_LABEL_PICKS = 6
_HALVED_COLUMNS = 3


class TreeGuide(Guide):
    """Follows LightGBM, which also stands in for other tree models."""

    def __init__(self, booster: Booster, bench: Workbench, validation: Validation) -> None:
        self._booster = booster
        self._bench = bench
        self._validation = validation
        rows = validation.searched
        constant = booster.objective.constant(rows, len(rows))
        self._label = booster.objective.derivatives(constant, rows)

    def sources(self, kept: Sequence[Formula]) -> list[Source]:
        """The full model's errors, and an additive model's, which show half-learnt interactions.

        At first there is also the label itself, for a formula that sums up the whole signal.
        """
        rows, objective = self._validation.searched, self._booster.objective
        full = self._booster.out_of_fold(kept, self._validation.folds)[rows]
        additive = self._booster.additive(kept, rows)
        sources = [
            _histograms(*objective.derivatives(scores, rows), ERROR_PICKS)
            for scores in (additive, full)
        ]
        return sources if kept else [_histograms(*self._label, _LABEL_PICKS), *sources]

    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        """Rank by the gain of their splits in one model that has them all."""
        new = [*map(self._upright, new)]
        formulas = [
            *kept,
            *self._distinct([*new[:1], *([] if kept else self._indices()), *new[1:]], kept),
        ]
        if len(formulas) == len(kept):
            return {}
        split = (self._validation.searched, self._validation.unseen)
        worth = self._booster.fit(formulas, split, feature_fraction=1.0).importances[
            -len(formulas) :
        ]
        return {formulas[i]: worth[i] for i in np.argsort(-worth, kind="stable") if worth[i] > 0}

    def _indices(self) -> list[Formula]:
        """Linear indices of the label: on all rows, and on each half of the strongest columns."""
        if LINEAR.name not in self._bench.operators:
            return []
        numbers, (gradients, hessians) = self._bench.numbers, self._label
        values = self._bench.values(numbers)
        parts = [np.ones(len(hessians), dtype=bool)]
        for column in values[: _HALVED_COLUMNS // gradients.shape[1]]:
            low = column <= np.nanmedian(column)
            parts += [low, ~low]
        return [
            index
            for rows in parts
            for index in linear_indices(
                numbers, values[:, rows], gradients[rows], hessians[rows], self._bench.max_order
            )
        ]

    def _upright(self, formula: Formula) -> Formula:
        """Of a ratio's spellings that trees cannot tell apart, one that rises with the label."""
        options = self._bench.permitted(rank_equivalents(formula))
        if len(options) < 2:
            return formula
        own, *ranks = _standard_ranks(self._bench.values([formula, *options]))
        label = self._label[0][: len(own), 0]
        rising = (o for o, r in zip(options, ranks) if abs(r @ own) > 0.9999 and r @ label > 0)
        return next(rising, formula)

    def _distinct(self, new: Sequence[Formula], kept: Sequence[Formula]) -> list[Formula]:
        """Drop formulas whose ranks nearly repeat an input's, a kept feature's or each other's."""
        formulas = [*self._bench.inputs, *kept, *new]
        values = self._bench.values(formulas)
        ranks = _standard_ranks(values)
        # Compared where both are defined, or 1 / x would pass for new wherever x has zeros.
        shared = ranks**2 @ ~np.isnan(values[:, : ranks.shape[1]]).T
        alike = np.abs(ranks @ ranks.T) > _SAME_RANKS * np.sqrt(shared * shared.T)
        known = len(formulas) - len(new)
        taken = list(range(known))
        for row in range(known, len(formulas)):
            if ranks[row].any() and not alike[row, taken].any():
                taken.append(row)
        return [formulas[row] for row in taken[known:]]


def _histograms(gradients: np.ndarray, hessians: np.ndarray, picks: int) -> Source:
    return Source(lambda rows: HistogramProxy(gradients[:rows], hessians[:rows]), picks)


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks within the first rows, scaled so that a dot product is a rank correlation."""
    head = values[:, :2000]
    ranks = np.where(np.isnan(head), np.nan, [_mid_ranks(row) for row in head])
    return design.standardised(ranks.T).T / np.sqrt(head.shape[1])


def _mid_ranks(row: np.ndarray) -> np.ndarray:
    _, at, counts = np.unique(row, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[at]
