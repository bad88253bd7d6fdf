"""What a family of learners is missing, and which candidates supply it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Callable

import numpy as np
from scipy import optimize

from nfs_automl.clock import Clock
from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.formula import Formula
from nfs_automl.search import design
from nfs_automl.search.booster import Booster
from nfs_automl.search.candidates import Workbench
from nfs_automl.search.indices import linear_indices
from nfs_automl.search.objective import Objective
from nfs_automl.search.proxy import HistogramProxy, LinearProxy, Proxy
from nfs_automl.search.validation import Validation
from nfs_automl.table.columns import Column

# Makes a fresh proxy on the first so many of the searched rows.
Source = Callable[[int], Proxy]


class Guide(ABC):
    """Steers the search for one family of learners."""

    @abstractmethod
    def sources(self, kept: Sequence[Formula]) -> list[Source]:
        """Views of what a model with the kept features still gets wrong."""

    @abstractmethod
    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        """The useful features with their worth, best first."""

    def suggestions(self, kept: Sequence[Formula]) -> list[Formula]:
        """Candidates that go to ranking without a proxy score."""
        return []

    def distinct(self, formulas: Sequence[Formula], kept: Sequence[Formula]) -> list[Formula]:
        """Drop the formulas that the learner could not tell from a column that it has."""
        return [f for f in dict.fromkeys(formulas) if f.operator and f not in kept]


class TreeGuide(Guide):
    """Follows LightGBM, which also stands in for other tree models."""

    def __init__(self, booster: Booster, bench: Workbench, validation: Validation) -> None:
        self._booster = booster
        self._bench = bench
        self._validation = validation

    def sources(self, kept: Sequence[Formula]) -> list[Source]:
        rows = self._validation.searched
        options = {
            "f": lambda: self._booster.out_of_fold(kept, self._validation.folds)[rows],
            "a": lambda: self._booster.additive(kept, rows),
            "c": lambda: self._constant(),
        }
        return [self._source(options[k]()) for k in ("fa" if kept else "fa")]

    def distinct(self, formulas: Sequence[Formula], kept: Sequence[Formula]) -> list[Formula]:
        return self._bench.distinct(formulas, kept)

    def _constant(self) -> np.ndarray:
        rows = self._validation.searched
        return self._booster.objective.constant(rows).repeat(len(rows), axis=0)

    def _source(self, scores: np.ndarray) -> Source:
        gradients, hessians = self._booster.objective.derivatives(scores, self._validation.searched)
        return lambda rows: HistogramProxy(gradients[:rows], hessians[:rows])

    def suggestions(self, kept: Sequence[Formula]) -> list[Formula]:
        if LINEAR.name not in self._bench.operators:
            return []
        gradients, hessians = self._booster.objective.derivatives(
            self._constant(), self._validation.searched
        )
        operands = self._bench.numbers
        indices = linear_indices(
            operands, self._bench.values(operands), gradients, hessians, self._bench.max_order
        )
        longest = [
            i
            for i, after in zip(indices, indices[1:] + [None])
            if after is None or after.order <= i.order
        ]
        return longest if not kept else []

    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        formulas = [*kept, *new]
        split = (self._validation.searched, self._validation.unseen)
        worth = self._booster.fit(formulas, split, feature_fraction=0.5).importances[
            -len(formulas) :
        ]
        return {formulas[i]: worth[i] for i in np.argsort(-worth, kind="stable") if worth[i] > 0}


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
        return [lambda rows: LinearProxy(gradients[:rows], hessians[:rows], terms[:rows])]

    def _fitted(self, terms: np.ndarray) -> np.ndarray:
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

    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        proxy = self.sources(kept)[0](len(self._rows))
        self._worth.update(self._bench.shortlist(new, proxy, len(new), least=8.0))
        ranked = [
            *kept,
            *sorted((f for f in new if f in self._worth), key=lambda f: -self._worth[f]),
        ]
        return {formula: self._worth[formula] for formula in ranked}
