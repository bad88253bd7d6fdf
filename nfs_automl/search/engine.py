"""Rounds of search and selection. What a round keeps becomes operands for the next."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial
from itertools import count, islice

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula
from nfs_automl.search.booster import Booster
from nfs_automl.search.exploration import Explorer
from nfs_automl.search.guide import Guide, Source
from nfs_automl.search.learner import Learner, default_estimator
from nfs_automl.search.linear_guide import LinearGuide
from nfs_automl.search.narrowing import narrow
from nfs_automl.search.objective import Objective
from nfs_automl.search.policy import Policy
from nfs_automl.search.polishing import polish, prune
from nfs_automl.search.rules import Vocabulary
from nfs_automl.search.selection import Judge, Selector
from nfs_automl.search.settings import Outcome, Settings
from nfs_automl.search.traits import is_tree_model
from nfs_automl.search.tree_guide import TreeGuide
from nfs_automl.search.validation import Validation
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_USUAL_ROUNDS, _MOST_FAILURES, _MOST_DOUBLINGS = 2, 4, 4
# Each policy trains on this many rows, for this many batches, and hands on this many formulas.
_POLICY_ROWS, _BATCHES, _FINDS = 3000, 10, 100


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
        self._outcome = outcome
        objective = Objective(table.target)
        with clock.phase("narrowing"):
            columns = narrow(table, objective, validation, clock, pool)
        outcome.narrowed = [c.name for c in table.usable if c not in columns]

        with clock.phase("base model"):
            booster = Booster(table, columns, objective, clock, pool)
            self._selector = Selector(
                self._judge(booster, columns, validation), booster, validation
            )
        # With more columns, ranking and judging take a few times as long as the base model did.
        self._selection_seconds = 5 * clock.spent["base model"]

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

    def _judge(self, booster: Booster, columns: list[Column], validation: Validation) -> Judge:
        estimator, scoring, table = self._settings.estimator, self._settings.scoring, booster.table
        fits = booster.cross_validate([], validation.folds)
        if estimator is None and scoring is None:
            return partial(booster.losses, splits=validation.splits)
        if estimator is None:
            estimator = default_estimator(booster.objective.is_regression, fits)
        resources = self._clock, self._pool, self._rng
        return Learner(estimator, scoring, table, columns, validation.splits, *resources).losses

    def run(self) -> None:
        """Run a round, and another if it helped. A budget buys longer ones until several fail."""
        failures = 0
        for done in count():
            usual = done < _USUAL_ROUNDS and not failures
            if not usual and (not self._clock.limited or failures >= _MOST_FAILURES):
                return
            effort = self._settings.effort * (1 if usual else 2 ** min(done, _MOST_DOUBLINGS))
            failures = 0 if self._round(effort) else failures + 1

    def _round(self, effort: float) -> bool:
        kept = list(self._outcome.worth)
        with self._clock.phase("searching"):
            sources = self._guide.sources(kept)
            found = self._explore(sources, kept, effort)
        with self._clock.phase("shortlisting"):
            new = self._shortlist(found, sources)
        with self._clock.phase("selecting"):
            worth = self._guide.rank(kept, new)
            improved = False
            leaders = dict(islice(worth.items(), self._settings.max_features))
            for chosen in self._selector.improvements(leaders):
                self._outcome.worth = {formula: worth[formula] for formula in chosen}
                improved = True
        self._outcome.reason = "no formula improved the model on rows that the search had not seen"
        return improved

    def _explore(self, sources: list[Source], kept: list[Formula], effort: float) -> list[Formula]:
        """Train a policy on each source, side by side."""
        vocabulary = self._bench.vocabulary(kept, _POLICY_ROWS)
        if not (vocabulary.operators and vocabulary.numbers):
            return []
        explorers = [
            Explorer(
                self._policy(vocabulary), source.proxy(_POLICY_ROWS), self._settings.trace_decay
            )
            for source in sources
        ]
        # A round cut short finds nothing, so selection gets a good margin on its estimate.
        left = self._clock.remaining if self._clock.limited else 0.0
        deadline = self._clock.less(min(self._selection_seconds + 0.2 * left, 0.85 * left))
        for _ in range(max(1, round(effort * _BATCHES))):
            self._clock.check()
            list(self._pool.map(Explorer.train, explorers))
            if deadline.remaining <= 0:
                break
        self._outcome.curves += [explorer.curve for explorer in explorers]
        found = (formula for explorer in explorers for formula in explorer.best(_FINDS))
        return [*map(self._bench.simplified, found)]

    def _policy(self, vocabulary: Vocabulary) -> Policy:
        arguments = (
            vocabulary,
            self._settings.max_order,
            np.random.default_rng(self._rng.integers(2**63)),
        )
        if self._settings.strategy == "random":
            return Policy(*arguments)
        from nfs_automl.search.controller import Controller  # torch is slow to import

        return Controller(*arguments)

    def _shortlist(self, found: list[Formula], sources: list[Source]) -> list[Formula]:
        """Score candidates on all the searched rows, and keep those that add to each other."""
        bench, rows = self._bench, len(self._bench.table)
        encodings = bench.encodings(sources[-1].proxy(rows))
        written = [formula for formula in bench.permitted(found) if formula.operator]

        def best_for(source: Source) -> list[Formula]:
            proxy = source.proxy(rows)
            polished = [polish([*bench.readings, *written], bench, proxy)] if written else []
            picked = bench.pick(
                [*polished, *bench.readings, *encodings, *written], source.proxy(rows), source.picks
            )
            return [*polished, *(prune(f, bench, proxy) for f in picked if f not in polished)]

        return [f for picked in self._pool.map(best_for, sources) for f in picked if f.operator]
