"""A cheap stand-in for a forest's cross-validation, which races plans on ever more trees."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Callable, NamedTuple

import numpy as np
from scipy.special import softmax

from nfs_automl.clock import Clock
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.search import design
from nfs_automl.search.objective import Objective
from nfs_automl.search.paper import forest
from nfs_automl.search.paper.actions import DELETED, Actions, Plan, Rule, adds_feature
from nfs_automl.search.paper.judge import one_minus_rae
from nfs_automl.search.traits import steps
from nfs_automl.search.validation import Split
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_STAGES = 4  # each doubles the trees
# A vote this close counts partly for both classes, because another seed might turn it.
_CLOSE_VOTE = 0.12


class Trial(NamedTuple):
    """The sums over a number of trees in each fold."""

    trees: int
    votes: np.ndarray  # (rows, outputs)
    importances: np.ndarray  # of each input column, then of each rule's feature


class Screen:
    """Scores plans with the compiled forest, by 1 − relative absolute error or a smoothed F1."""

    def __init__(
        self,
        table: Table,
        columns: Sequence[Column],
        actions: Actions,
        estimator: Any,
        splits: list[Split],
        clock: Clock,
        rng: np.random.Generator,
        map_folds: Callable[..., Any] = map,
    ) -> None:
        assert table.target is not None
        self._table, self._actions = table, actions
        self._clock, self._rng, self._map_folds = clock, rng, map_folds
        self._splits = [(train.astype(np.uint32), test.astype(np.uint32)) for train, test in splits]
        self._inputs = np.array([self._bin_input(column) for column in columns])
        names = [column.name for column in columns]
        self._ruled = [names.index(name) for name in actions.names]
        self._feature = lru_cache(4 * len(self._ruled))(self._bin_feature)

        objective = Objective(table.target)
        self.is_regression = objective.is_regression
        usual = 1 / 3 if self.is_regression else "sqrt"
        self._max_features = getattr(steps(estimator)[-1], "max_features", usual)
        self._training_weights = objective.weights
        several = objective.outputs > 1
        self._outputs = np.where(several, objective.labels, 0).astype(np.uint8)
        self._goals = np.ones(len(table)) if several else objective.labels.astype(float)
        self.goals = np.eye(objective.outputs)[self._outputs] * self._goals[:, None]
        tests = np.bincount(np.concatenate([test for _, test in splits]), minlength=len(table))
        self._tests = np.maximum(tests, 1)[:, None]
        self.weights = objective.weights * (tests > 0)

        # More rows steady a score as more trees do, and a regression's is steadier to begin with.
        first = np.clip((160 if self.is_regression else 320) / np.sqrt(len(table)), 3, 12)
        self._trees = [int(first) * 2**stage for stage in range(_STAGES)]
        self.reseed()

    def reseed(self) -> None:
        """Draw new trees, so that a plan does not stay ahead by its luck with the old ones."""
        self._seeds = self._rng.integers(2**62, size=(len(self._splits), self._trees[-1]))
        self._trial = lru_cache(4 * _STAGES)(self._grow)
        self._merits: dict[tuple[Plan, int], float] = {}

    def merit(self, plan: Plan, stage: int = _STAGES - 1) -> float:
        if (plan, stage) not in self._merits:
            self._merits[plan, stage] = self._measure(self.predictions(plan, stage))
        return self._merits[plan, stage]

    def lead(self, challenger: Plan, holder: Plan) -> float:
        """How far `challenger` is ahead at the last stage, or at the first where it is not."""
        for stage in range(_STAGES):
            self._trial(holder, _STAGES - 1)  # keeps the holder's trees in the cache
            lead = self.merit(challenger, stage) - self.merit(holder, stage)
            if lead <= 0:
                break
        return lead

    def predictions(self, plan: Plan, stage: int = _STAGES - 1) -> np.ndarray:
        """Out-of-fold estimates of `goals`."""
        trial = self._trial(plan, stage)
        return trial.votes / (trial.trees * self._tests)

    def importances(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        """The impurity removed by each rule's input column, and by its feature."""
        importances = self._trial(plan, _STAGES - 1).importances
        return importances[self._ruled], importances[len(self._inputs) :]

    def feature_importances(self, plan: Plan) -> np.ndarray:
        """The same for the features alone, from so few trees that the clock need not be asked."""
        seeds = self._seeds[-1, : self._trees[1]]
        importances = self._grow_fold(*self._columns(plan), self._splits[-1], seeds)[1]
        return importances[len(self._inputs) :]

    def margins(self, plan: Plan) -> np.ndarray:
        """By how much of the vote each row's class beats the strongest other."""
        shares, own = _by_class(self.predictions(plan)), _by_class(self.goals)
        return (shares * own).sum(axis=1) - (shares * (1 - own)).max(axis=1)

    def _measure(self, predictions: np.ndarray) -> float:
        weights = self.weights
        if self.is_regression:
            return one_minus_rae(self._goals, predictions[:, 0], weights)
        called, own = softmax(_by_class(predictions) / _CLOSE_VOTE, axis=1), _by_class(self.goals)
        support = weights @ own
        f1 = 2 * (weights @ (called * own)) / (weights @ called + support)
        return float(f1 @ support / support.sum())

    def _bin_input(self, column: Column) -> np.ndarray:
        self._clock.check()
        return forest.binned(design.coded(self._table, [column])[:, 0])

    def _bin_feature(self, position: int, rule: Rule) -> np.ndarray:
        if not adds_feature(rule):
            return np.zeros(len(self._table), np.uint8)
        formula = self._actions.formula(position, rule)
        return forest.binned(Evaluator(self._table).matrix([formula])[0])

    def _columns(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        """Bins and which are present. Each keeps its place, so that plans share their draws."""
        bins = np.vstack([self._inputs, *map(self._feature, range(len(plan)), plan)])
        present = np.r_[np.ones(len(self._inputs), bool), list(map(adds_feature, plan))]
        present[self._ruled] = [rule != DELETED for rule in plan]
        return bins, present

    def _grow(self, plan: Plan, stage: int) -> Trial:
        before = self._trial(plan, stage - 1) if stage else Trial(0, np.zeros(1), np.zeros(1))
        columns = self._columns(plan)

        def grow_in_time(split: Split, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            self._clock.check()
            return self._grow_fold(*columns, split, seeds)

        seeds = self._seeds[:, before.trees : self._trees[stage]]
        folds = self._map_folds(grow_in_time, self._splits, seeds)
        votes, importances = (np.sum(parts, axis=0) for parts in zip(*folds))
        return Trial(self._trees[stage], before.votes + votes, before.importances + importances)

    def _grow_fold(
        self, bins: np.ndarray, present: np.ndarray, split: Split, seeds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        votes, importances = np.zeros(self.goals.shape), np.zeros(len(bins))
        tried = self._tried(int(present.sum()))
        rows = self._outputs, self._goals, self._training_weights, *split
        forest.grow(bins, present, tried, *rows, seeds, votes, importances)
        return votes, importances

    def _tried(self, columns: int) -> int:
        """How many columns a node tries, as the estimator's `max_features` has it."""
        setting = self._max_features
        if setting is None or (setting == "auto" and self.is_regression):
            return columns
        if isinstance(setting, str):
            return int(np.log2(columns or 1) if setting == "log2" else np.sqrt(columns))
        return int(setting * columns if isinstance(setting, float) else setting)


def _by_class(outputs: np.ndarray) -> np.ndarray:
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs
