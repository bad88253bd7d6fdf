"""The gate that a set of features must pass to be kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Callable

import numpy as np

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.booster import Booster
from nfs_automl.search.validation import Validation, compare

Losses = list[np.ndarray]

_SIGNAL_T = 2.5


class Selector:
    """Holds the losses of the best set so far, and tests others against them."""

    def __init__(
        self, judge: Callable[[Sequence[Formula]], Losses], booster: Booster, validation: Validation
    ) -> None:
        self._judge = judge
        self._booster = booster
        self._validation = validation
        self._kept: list[Formula] = []
        self._losses = judge([])

    def improvements(self, ranked: list[Formula]) -> Iterator[list[Formula]]:
        """Try the leading features, yielding each set that beats the best so far."""
        for size in [30]:
            trial = ranked[:size]
            if set(trial) <= set(self._kept):
                return
            losses = self._judge(trial)
            if self._improves(losses, trial) and self._label_is_predictable(trial):
                self._kept, self._losses = trial, losses
                yield trial

    def _improves(self, losses: Losses, trial) -> bool:
        """All splits give the precise comparison, and the unseen ones the unbiased."""
        unseen = slice(-self._validation.n_unseen, None)
        a, u = compare(self._losses, losses), compare(self._losses[unseen], losses[unseen])
        return a.t > 1 and u.t > -0.5

    def _label_is_predictable(self, trial: list[Formula]) -> bool:
        """Among enough formulas some fit any label, so a model must first beat a constant fairly."""
        objective, validation = self._booster.objective, self._validation
        fair = [([], validation.folds), (trial, validation.splits)]
        for (formulas, splits), first in zip(fair, (0, -validation.n_unseen)):
            chance = [
                objective.losses(objective.constant(train).repeat(len(test), axis=0), test)
                for train, test in splits
            ]
            if (
                compare(chance[first:], self._booster.losses(formulas, splits)[first:]).t
                > _SIGNAL_T
            ):
                return True
        return False
