"""What a family of learners is missing, and which candidates supply it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Callable, NamedTuple

import numpy as np
from scipy import optimize

from nfs_automl.clock import Clock
from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.simplify import rank_equivalents
from nfs_automl.search import design
from nfs_automl.search.booster import Booster
from nfs_automl.search.indices import linear_indices
from nfs_automl.search.objective import Objective
from nfs_automl.search.proxy import HistogramProxy, LinearProxy, Proxy
from nfs_automl.search.validation import Validation
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.columns import Column

_SAME_RANKS = 0.995
_LEAST_LINEAR_SCORE = 10.0
_ERROR_PICKS, _LABEL_PICKS = 20, 6
_HALVED_COLUMNS = 3


class Source(NamedTuple):
    """One view of what a model gets wrong."""

    proxy: Callable[[int], Proxy]  # makes a fresh proxy on the first so many searched rows
    picks: int  # how many candidates it may put forward


class Guide(ABC):
    """Steers the search for one family of learners."""

    @abstractmethod
    def sources(self, kept: Sequence[Formula]) -> list[Source]:
        """Views of what a model with the kept features still gets wrong."""

    @abstractmethod
    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        """The useful features with their worth, best first."""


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
            _histograms(*objective.derivatives(scores, rows), _ERROR_PICKS)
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
        """Of a ratio's spellings that trees cannot tell apart, the one that rises with the label."""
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


class LinearGuide(Guide):
    """Follows a generalised linear model, for which a log or a square is news."""

    def __init__(
        self,
        objective: Objective,
        bench: Workbench,
        validation: Validation,
        columns: Sequence[Column],
        clock: Clock,
    ) -> None:
        self._objective = objective
        self._bench = bench
        self._rows = validation.searched
        self._clock = clock
        self._inputs = design.standardised(design.with_indicators(bench.table, columns))
        self._worth: dict[Formula, float] = {}

    def sources(self, kept: Sequence[Formula]) -> list[Source]:
        terms = np.c_[self._inputs, design.standardised(self._bench.values(kept).T.astype(float))]
        gradients, hessians = self._objective.derivatives(self._fitted(terms), self._rows)
        return [
            Source(
                lambda rows: LinearProxy(gradients[:rows], hessians[:rows], terms[:rows]),
                _ERROR_PICKS,
            )
        ]

    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        """Rank by forward selection, after the features already kept."""
        proxy = self.sources(kept)[0].proxy(len(self._rows))
        picked = self._bench.pick(new, proxy, len(new), _LEAST_LINEAR_SCORE)
        self._worth.update(picked)
        return {formula: self._worth[formula] for formula in [*kept, *picked]}

    def _fitted(self, terms: np.ndarray) -> np.ndarray:
        """The raw scores of a lightly penalised linear model."""
        objective, rows = self._objective, self._rows
        terms = np.c_[np.ones(len(rows)), terms]
        if objective.is_regression:
            weighted = terms.T * objective.weights[rows]
            gram = weighted @ terms + 1e-3 * np.eye(terms.shape[1])
            return terms @ np.linalg.solve(gram, weighted @ objective.labels[rows, None])

        def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
            self._clock.check()
            scores = terms @ flat.reshape(-1, objective.outputs)
            slope = flat - (terms.T @ objective.derivatives(scores, rows)[0]).ravel()
            return objective.losses(scores, rows).sum() + flat @ flat / 2, slope

        start = np.zeros(terms.shape[1] * objective.outputs)
        best = optimize.minimize(
            loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}
        )
        return terms @ best.x.reshape(-1, objective.outputs)
