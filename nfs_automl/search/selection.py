"""The gate that a set of features must pass to be kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Callable, NamedTuple

import numpy as np
from scipy import stats

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.booster import Booster
from nfs_automl.search.complexity import cost
from nfs_automl.search.design import standardised
from nfs_automl.search.validation import Split, Validation

Losses = list[np.ndarray]  # per split, the loss of each test row or block of rows
Judge = Callable[[Sequence[Formula]], Losses]

_CORE_SIZE, _CORE_SHARE = 5, 0.05  # the share is of the best feature's worth
_NEARLY_ALL = 0.93
_SECOND_TRY = 1.3  # times the bar, for a core that was chosen on the rows that test it
_ANOTHER_ROUND = 1.2
# The bars, in standard errors of the paired losses. The first three are for a sum of two tests.
_BAR, _SWAP_BAR, _DOUBT_BAR = 1.25, 0.75, 2.75
_NO_WORSE_BAR, _SIGNAL_BAR, _RANK_BAR = -0.5, 2.5, 4.0
_UNCAPPED = 0.99  # the share of changes in squared error that count in full
_DOUBT_PER_STEP = 10  # per nat of unexplained loss


class Change(NamedTuple):
    """A fall in loss."""

    t: float  # its mean, in standard errors
    share: float  # and as a share of the loss


def compare(before: Losses, after: Losses, uncapped: float = 1.0) -> Change:
    """A paired t-test, in which all but the `uncapped` share of changes are cut down to those."""
    old, new = (np.concatenate(losses, dtype=float) for losses in (before, after))
    scored = np.isfinite(old) & np.isfinite(new)
    if scored.sum() < 2:
        return Change(0.0, 0.0)
    falls, level = old[scored] - new[scored], old[scored].mean()
    cap = np.quantile(np.abs(falls), uncapped)
    falls = falls.clip(-cap, cap)
    error = max(falls.std(ddof=1) / np.sqrt(len(falls)), 1e-150)
    # A negative loss is a negated score such as accuracy, whose room to improve ends at 1.
    room = min(abs(level), abs(1 + level))
    return Change(falls.mean() / error, falls.mean() / max(room, 1e-150))


def _rank_agreement(predictions: np.ndarray, labels: np.ndarray) -> float:
    """A rank correlation, in standard errors."""
    first, second = standardised(stats.rankdata([predictions, labels], axis=1).T).T
    return float(first @ second / np.sqrt(len(labels)))


class Selector:
    """Holds the losses of the best set so far, and tests others against them."""

    def __init__(self, judge: Judge, booster: Booster, validation: Validation) -> None:
        self._judge = cache(judge)
        self._booster = booster
        self._validation = validation
        self._unseen = slice(-validation.n_unseen, None)
        self._kept: list[Formula] = []
        self._failed_rounds = 0
        self._losses = self._judge(())
        # How much the inputs leave unexplained: the log loss, or half a nat for a Gaussian error.
        base = np.concatenate(booster.losses([], validation.folds))
        self._nats = max(len(base) / 2 if booster.objective.is_regression else base.sum(), 1.0)

    @property
    def fall(self) -> float:
        """The share of the loss that the kept features remove."""
        return compare(self._judge(()), self._losses).share

    def note_failed_round(self) -> None:
        """Every round is another chance for luck, so the first success needs more proof."""
        if not self._kept:
            self._failed_rounds += 1

    def improvements(self, worth: dict[Formula, float]) -> Iterator[list[Formula]]:
        """Try the features together and then their core alone, yielding each set that is kept."""
        trial, first = list(worth), not self._kept
        if set(trial) == set(self._kept) or not trial:
            return
        won = self._keep_if_better(trial)
        if won:
            yield trial
        leaders = sorted(trial, key=lambda formula: -worth[formula])[:_CORE_SIZE]
        core = [formula for formula in leaders if worth[formula] >= _CORE_SHARE * worth[leaders[0]]]
        rest_is_idle = sum(worth[formula] for formula in core) >= _NEARLY_ALL * sum(worth.values())
        worth_testing = rest_is_idle if won else first and self._is_no_worse(trial)
        if len(core) < len(trial) and worth_testing and self._keep_if_better(core, _SECOND_TRY):
            yield core

    def _keep_if_better(self, trial: list[Formula], strictness: float = 1.0) -> bool:
        """A few features replace more unless they are worse. Any others must prove better."""
        passes = self._is_no_worse(trial) and (
            self._is_plainer(trial) or self._is_better(trial, strictness)
        )
        if not (passes and self._label_is_predictable(trial)):
            return False
        self._kept, self._losses, self._failed_rounds = trial, self._judge(tuple(trial)), 0
        return True

    def _is_plainer(self, trial: list[Formula]) -> bool:
        """Few and short, with nothing new that is made from the label."""
        return (
            len(trial) <= min(_CORE_SIZE, len(self._kept))
            and self._added_steps(trial) < 0
            and not any(formula.uses_target for formula in set(trial) - set(self._kept))
        )

    def _added_steps(self, trial: list[Formula]) -> float:
        return sum(map(cost, trial)) - sum(map(cost, self._kept))

    def _is_better(self, trial: list[Formula], strictness: float) -> bool:
        """All splits give the precise comparison and the unseen ones the unbiased, so both count.

        The more steps were chosen for what the label can tell, the more the first is flattered.
        """
        losses = self._judge(tuple(trial))
        evidence = sum(self._t(self._losses[at], losses[at]) for at in (slice(None), self._unseen))
        doubt = np.clip(_DOUBT_PER_STEP * self._added_steps(trial) / self._nats, 0, 1)
        is_swap = len(trial) <= len(self._kept)  # either mistake then costs the same
        bar = (_SWAP_BAR if is_swap else _BAR) + _DOUBT_BAR * np.sqrt(doubt)
        return bool(evidence > bar * strictness * _ANOTHER_ROUND**self._failed_rounds)

    def _t(self, before: Losses, after: Losses) -> float:
        """A few wild labels can drown what all other rows agree on, so they get half a say."""
        plain = compare(before, after).t
        if not self._booster.objective.is_regression:
            return plain
        return (plain + compare(before, after, _UNCAPPED).t) / 2

    def _is_no_worse(self, trial: list[Formula]) -> bool:
        return compare(self._losses, self._judge(tuple(trial))).t > _NO_WORSE_BAR

    def _label_is_predictable(self, trial: list[Formula]) -> bool:
        """Among enough formulas some fit any label, so a model must beat a constant fairly."""
        return self._beats_constant(
            [], self._validation.folds, slice(None)
        ) or self._beats_constant(trial, self._validation.splits, self._unseen)

    def _beats_constant(self, formulas: list[Formula], splits: list[Split], which: slice) -> bool:
        objective = self._booster.objective
        if objective.is_regression:  # by ranks, since no tree predicts a skewed label's extremes
            fits = self._booster.cross_validate(formulas, splits)[which]
            scores = [
                _rank_agreement(fit.predictions[:, 0], objective.labels[test])
                for fit, (_, test) in zip(fits, splits[which])
            ]
            return bool(np.sum(scores) / np.sqrt(len(scores)) > _RANK_BAR)
        chance = [
            objective.losses(objective.constant(train, len(test)), test)
            for train, test in splits[which]
        ]
        return compare(chance, self._booster.losses(formulas, splits)[which]).t > _SIGNAL_BAR
