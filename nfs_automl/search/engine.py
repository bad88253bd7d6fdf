"""Rounds of search and selection. What a round keeps becomes operands for the next."""

from __future__ import annotations

from concurrent.futures import Executor
from itertools import count

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.nearby import LOCAL_MEANS
from nfs_automl.search.booster import Booster
from nfs_automl.search.guide import Guide
from nfs_automl.search.learner import Learner, default_estimator
from nfs_automl.search.linear_guide import LinearGuide
from nfs_automl.search.narrowing import narrow
from nfs_automl.search.objective import Objective
from nfs_automl.search.planes import local_means
from nfs_automl.search.proposing import Proposer
from nfs_automl.search.selection import Judge, Selector
from nfs_automl.search.settings import Outcome, Settings
from nfs_automl.search.traits import is_tree_model
from nfs_automl.search.tree_guide import TreeGuide
from nfs_automl.search.validation import Validation, summed_by_block
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_PROMISING_FALL = 0.3
_MOST_FAILURES, _MOST_DOUBLINGS = 4, 4


class Engine:
    """One search on one sample of rows."""

    def __init__(
        self,
        table: Table,
        validation: Validation,
        settings: Settings,
        clock: Clock,
        pool: Executor,
        rng: np.random.Generator,
        outcome: Outcome,
    ) -> None:
        assert table.target is not None
        self._settings, self._clock, self._pool, self._rng = settings, clock, pool, rng
        self._outcome, self._validation = outcome, validation
        objective = Objective(table.target)
        with clock.phase("narrowing"):
            columns = narrow(table, objective, validation, clock, pool)
        outcome.narrowed = [c.name for c in table.usable if c not in columns]

        with clock.phase("base model"):
            self._booster = booster = Booster(table, columns, objective, clock, pool)
            self._selector = Selector(
                self._judge(booster, columns, validation), booster, validation
            )

        operators = {
            name: op
            for name, op in settings.operators.items()
            if validation.independent or not op.uses_target
        }
        self._bench = Workbench(
            table.take(validation.searched), columns, operators, settings.max_order, clock
        )
        self._guide: Guide = (
            TreeGuide(booster, self._bench, validation)
            if is_tree_model(settings.estimator)
            else LinearGuide(objective, self._bench, validation, columns, clock)
        )
        # With more columns, ranking and judging take a few times as long as the base model did.
        selection_seconds = 6 * clock.spent["base model"]
        self._proposer = Proposer(
            self._bench, settings, clock, pool, rng, selection_seconds, outcome.curves
        )

    def _judge(self, booster: Booster, columns: list[Column], validation: Validation) -> Judge:
        estimator, scoring, table = self._settings.estimator, self._settings.scoring, booster.table
        fits = booster.cross_validate([], validation.folds)
        if estimator is None and scoring is None:
            assert table.target is not None
            summed = summed_by_block(table.target, validation, self._rng)
            return lambda formulas: summed(booster.losses(formulas, validation.splits))
        if estimator is None:
            estimator = default_estimator(booster.objective.is_regression, fits)
        resources = self._clock, self._pool, self._rng
        return Learner(estimator, scoring, table, columns, validation, *resources).losses

    def run(self) -> None:
        """Run a round, and another if it gained much. A budget buys longer ones until some fail."""
        effort = self._settings.effort
        self._round(effort, afresh=True)
        promising = self._selector.fall > _PROMISING_FALL
        self._try_local_means()
        if promising:
            self._round(effort, afresh=False)
        failures = 0
        for done in count(1):
            if not self._clock.limited or failures >= _MOST_FAILURES:
                return
            longer = effort * 2 ** min(done, _MOST_DOUBLINGS)
            failures = 0 if self._round(longer, afresh=True) else failures + 1

    def _round(self, effort: float, afresh: bool) -> bool:
        before = self._outcome.worth
        kept = list(before)
        with self._clock.phase("searching"):
            sources = self._guide.sources(kept, afresh)
            found = self._proposer.explore(sources, kept, effort)
        with self._clock.phase("shortlisting"):
            new = self._proposer.shortlist(found, sources, effort)
        with self._clock.phase("selecting"):
            for trial in self._guide.trials(kept, new, afresh):
                self._try(trial)
        self._outcome.reason = "no formula improved the model on rows that the search had not seen"
        if self._outcome.worth is before:
            self._selector.note_failed_round()
        return self._outcome.worth is not before

    def _try_local_means(self) -> None:
        """They come after formulas, which say more plainly what is smooth in a plane."""
        if not any(operator.name in self._bench.operators for operator in LOCAL_MEANS):
            return
        kept = list(self._outcome.worth)
        with self._clock.phase("selecting"):
            errors, _ = self._booster.errors(kept, self._validation)
            if means := local_means(self._bench, errors):
                self._try([*means, *kept])
                if kept:
                    self._try(means)

    def _try(self, trial: list[Formula]) -> None:
        worth = self._guide.worth(trial[: self._settings.max_features])
        for chosen in self._selector.improvements(worth):
            self._outcome.worth = {formula: worth[formula] for formula in chosen}
