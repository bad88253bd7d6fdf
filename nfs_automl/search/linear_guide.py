"""Steering the search for linear and other smooth models."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Callable

import numpy as np
from scipy import optimize

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.search import design
from nfs_automl.search.complexity import cost
from nfs_automl.search.guide import ERROR_PICKS, Guide, Source
from nfs_automl.search.objective import Objective
from nfs_automl.search.proxy import LinearProxy, Proxy
from nfs_automl.search.validation import Validation
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.columns import Column

_LEAST_SCORE = 10.0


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
        self._curves: dict[Formula, float] = {}
        self._worth: dict[Formula, float] = {}
        self._fits: dict[tuple[Formula, ...], Callable[[int], Proxy]] = {}

    def sources(self, kept: Sequence[Formula], afresh: bool) -> list[Source]:
        """The errors left once each column has its best curve, so that rules go after the rest."""
        self._fits.clear()
        proxy = self._proxies(kept)(len(self._rows))
        curves = self._bench.permitted(
            apply(op, x) for op in self._bench.steps if op.arity == 1 for x in self._bench.numbers
        )
        self._curves = self._bench.pick(
            [*curves, *self._bench.readings], proxy, ERROR_PICKS, _LEAST_SCORE
        )
        return [
            Source(self._proxies(terms), ERROR_PICKS) for terms in (kept, [*kept, *self._curves])
        ]

    def trials(
        self, kept: Sequence[Formula], new: Sequence[Formula], afresh: bool
    ) -> Iterator[list[Formula]]:
        """Select forwards, with and without the curves first, and then remove what is idle."""
        fresh, rows = self._proxies(kept), len(self._rows)
        after_curves = self._proxies([*kept, *self._curves])(rows)
        picked = [
            self._bench.pick(new, proxy, len(new), _LEAST_SCORE)
            for proxy in (fresh(rows), after_curves)
        ]
        needed = self._needed(list({**self._curves, **picked[0], **picked[1]}), fresh(rows))
        self._worth.update(self._bench.pick(needed, fresh(rows), len(needed)))
        yield [*kept, *(f for f in self._worth if f in needed and f not in kept)]

    def worth(self, formulas: Sequence[Formula]) -> dict[Formula, float]:
        if unranked := [formula for formula in formulas if formula not in self._worth]:
            proxy = self._proxies([])(len(self._rows))
            self._worth.update(self._bench.pick(unranked, proxy, len(unranked)))
        return {formula: self._worth[formula] for formula in formulas if formula in self._worth}

    def _needed(self, formulas: list[Formula], proxy: Proxy) -> list[Formula]:
        """Drop each formula that adds nothing to the others, the costliest first."""
        values = dict(zip(formulas, self._bench.values(formulas)))
        for formula in sorted(formulas, key=cost, reverse=True):
            self._clock.check()
            others = copy.copy(proxy)
            for other, row in values.items():
                if other != formula:
                    others.absorb(row)
            if others.score(values[formula][None])[0] < _LEAST_SCORE:
                del values[formula]
        return list(values)

    def _proxies(self, kept: Sequence[Formula]) -> Callable[[int], Proxy]:
        """Makes proxies for a model with these features, which is fitted once a round."""
        if tuple(kept) not in self._fits:
            self._fits[tuple(kept)] = self._fit_proxies(kept)
        return self._fits[tuple(kept)]

    def _fit_proxies(self, kept: Sequence[Formula]) -> Callable[[int], Proxy]:
        terms = np.c_[self._inputs, design.standardised(self._bench.values(kept).T.astype(float))]
        gradients, hessians = self._objective.derivatives(self._fitted(terms), self._rows)
        return lambda rows: LinearProxy(gradients[:rows], hessians[:rows], terms[:rows])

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
