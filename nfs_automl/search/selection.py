"""The gate that a set of features must pass to be kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Callable, NamedTuple

import numpy as np

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.booster import Booster
from nfs_automl.search.complexity import cost
from nfs_automl.search.validation import Split, Validation

Losses = list[np.ndarray]  # per split, the loss of each test row or block of rows
Judge = Callable[[Sequence[Formula]], Losses]

_CORE_SHARE = 0.1  # of the best feature's worth
_NEARLY_ALL = 0.98
# The bars, in standard errors of the paired losses.
_LOWEST_BAR, _HIGHEST_BAR, _BAR_PER_NOISE = 1.25, 3.5, 30
_NO_WORSE_BAR, _SIGNAL_BAR = -1.0, 2.5
_DOUBT_PER_STEP = 10  # per nat of unexplained loss
_DECISIVE_FALL, _DECISIVE_BAR = 0.4, 2.0  # so large a fall is itself the main source of the noise


class Change(NamedTuple):
    """A fall in loss."""

    t: float  # its mean, in standard errors
    noise: float  # its standard error, as a share of the loss


def compare(before: Losses, after: Losses) -> Change:
    old, new = (np.concatenate(losses, dtype=float) for losses in (before, after))
    scored = np.isfinite(old) & np.isfinite(new)
    if scored.sum() < 2:
        return Change(0.0, np.inf)
    falls, level = old[scored] - new[scored], old[scored].mean()
    error = max(falls.std(ddof=1) / np.sqrt(len(falls)), 1e-150)
    # A negative loss is a negated score such as accuracy, whose room to improve ends at 1.
    room = min(abs(level), abs(1 + level))
    return Change(falls.mean() / error, error / max(room, 1e-150))


class Selector:
    """Holds the losses of the best set so far, and tests others against them."""

    def __init__(self, judge: Judge, booster: Booster, validation: Validation) -> None:
        self._judge = judge
        self._booster = booster
        self._validation = validation
        self._unseen = slice(-validation.n_unseen, None)
        self._kept: list[Formula] = []
        self._losses = judge([])
        # How much the inputs leave unexplained: the log loss, or half a nat for a Gaussian error.
        base = np.concatenate(booster.losses([], validation.folds))
        self._nats = max(len(base) / 2 if booster.objective.is_regression else base.sum(), 1.0)

    def improvements(self, worth: dict[Formula, float]) -> Iterator[list[Formula]]:
        """Try the features together and then their core alone, yielding each set that is kept."""
        trial, first = list(worth), not self._kept
        if set(trial) <= set(self._kept):
            return
        won = self._keep_if(self._is_better, trial)
        if won:
            yield trial
        core = [formula for formula in trial if worth[formula] >= _CORE_SHARE * max(worth.values())]
        rest_is_idle = sum(worth[formula] for formula in core) >= _NEARLY_ALL * sum(worth.values())
        if won and rest_is_idle and core != trial:
            if self._keep_if(self._is_no_worse, core):
                yield core
        elif first and 2 * len(core) <= len(trial) and self._keep_if(self._is_better, core):
            yield core

    def _keep_if(
        self, passes: Callable[[Losses, list[Formula]], bool], trial: list[Formula]
    ) -> bool:
        losses = self._judge(trial)
        if not (passes(losses, trial) and self._label_is_predictable(trial)):
            return False
        self._kept, self._losses = trial, losses
        return True

    def _is_better(self, losses: Losses, trial: list[Formula]) -> bool:
        """All splits give the precise comparison, and the unseen ones the unbiased.

        The noisier the first, the more a mistake costs, so the higher its bar. The more steps
        were chosen for what the label can tell, the more it is flattered, so the more the second
        must confirm it.
        """
        overall = compare(self._losses, losses)
        bar = min(_LOWEST_BAR + _BAR_PER_NOISE * overall.noise, _HIGHEST_BAR)
        if overall.t * overall.noise > _DECISIVE_FALL:
            bar = min(bar, _DECISIVE_BAR)
        steps = sum(cost(formula) for formula in trial if formula not in self._kept)
        doubt = min(_DOUBT_PER_STEP * steps / self._nats, 1.0)
        unseen = compare(self._losses[self._unseen], losses[self._unseen])
        return overall.t - (1 + 2 * doubt) * max(doubt - unseen.t, 0) > bar

    def _is_no_worse(self, losses: Losses, trial: list[Formula]) -> bool:
        return compare(self._losses, losses).t > _NO_WORSE_BAR

    def _label_is_predictable(self, trial: list[Formula]) -> bool:
        """Among enough formulas some fit any label, so a model must beat a constant fairly."""
        return self._beats_constant(
            [], self._validation.folds, slice(None)
        ) or self._beats_constant(trial, self._validation.splits, self._unseen)

    def _beats_constant(self, formulas: list[Formula], splits: list[Split], which: slice) -> bool:
        objective = self._booster.objective
        chance = [
            objective.losses(objective.constant(train, len(test)), test)
            for train, test in splits[which]
        ]
        return compare(chance, self._booster.losses(formulas, splits)[which]).t > _SIGNAL_BAR
