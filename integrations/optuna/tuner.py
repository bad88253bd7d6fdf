"""Run trials while time allows, and fit the best on every row that time allows."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna import Study, TrialPruned
from optuna.trial import BaseTrial, FixedTrial, Trial, TrialState
from sklearn.base import clone

from nfs_automl import NeuralFeatureSearch
from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.search.launch import warm_up
from nfs_automl.search.validation import Split, Validation
from nfs_automl.table.table import Table

from ..boosting.boosters import open_space
from ..boosting.model import BoostedClassifier, BoostedRegressor, boosted
from .budget import Shares, at_most
from .folds import TrainingSet
from .sampler import ReusingSampler
from .scoring import Scorer, score_on
from .studies import best_trial, count_finished
from .suggest import suggest_parameters, suggest_search

_UNTUNED_ROUNDS = 200
_MARGIN = 1.5  # on the time of the last fit, as foreseen from a fold's
_MOST_REFIT_SHARE = 0.4


@dataclass
class Tuner:
    """One process's part in a study."""

    table: Table
    validation: Validation
    splits: list[Split]  # those of `validation`, or samples of them
    booster: Any
    search: NeuralFeatureSearch  # its `max_order` and `max_features` are the highest to try
    scorer: Scorer
    shares: Shares
    clock: Clock

    def __post_init__(self) -> None:
        self._space = open_space(self.booster)
        splits = [[self._sample(rows, self.shares.fold_rows) for rows in s] for s in self.splits]
        self._folds = [(self._training_set(train), test) for train, test in splits]
        refit_rows = self._sample(np.arange(len(self.table)), self.shares.refit_rows)
        self._everything = self._training_set(refit_rows)
        self._growth = float(len(refit_rows) / np.mean([len(train) for train, _ in splits]))

    @property
    def start(self) -> dict[str, Any]:
        """A fair value for every parameter."""
        given = self.search.get_params()
        searched = {name: given[name] for name in ("max_features", "max_order", "trace_decay")}
        return {**self.untuned, **searched}

    @property
    def untuned(self) -> dict[str, Any]:
        """The parameters to fall back on if no trial finishes."""
        return {"max_features": 0, **{name: span.start for name, span in self._space.items()}}

    def run(self, study: Study, n_trials: int | None) -> None:
        """Add trials until the study has `n_trials`, or the time left is needed for `refit`."""
        if self.search.max_features and self.shares.final_search:
            clock = self.clock.less(self.shares.final_search)
            # The first trial has no features, and is there to fall back on.
            if not self._add_trials(study, 1, clock):
                return  # no other would finish either
            # Or loading torch would use up the first fold's whole search.
            with self.clock.phase("loading libraries"), suppress(OutOfTime):
                warm_up(clock.less(clock.remaining / 2))
            self._add_trials(study, n_trials, clock)
            best = best_trial(study)
            if best and best.params["max_features"]:
                return
            # There will be no final search, so the booster can have its time.
            assert isinstance(study.sampler, ReusingSampler)
            study.sampler.give_up_features()
        self._add_trials(study, n_trials, self.clock)

    def refit(
        self, parameters: dict[str, Any], measured: dict[str, Any], named: bool
    ) -> BoostedClassifier | BoostedRegressor:
        """Search and train afresh, given a trial's parameters and user attributes."""
        wanted, booster = self._configured(FixedTrial(parameters))
        # More rows bear more rounds, though not in proportion.
        rounds = math.ceil(measured.get("rounds", _UNTUNED_ROUNDS) * math.sqrt(self._growth))
        booster.set_params(n_estimators=min(rounds, booster.n_estimators))
        seconds = self.clock.remaining - self._refit_seconds(measured.get("fold_seconds", 0.0))
        with self.clock.phase("refitting"):
            search = self._everything.searched(wanted, _least(self.shares.final_search, seconds))
            table = self._everything.table()
            return boosted(booster, search).boost(search, table, self.clock, named=named)

    def _add_trials(self, study: Study, n_trials: int | None, clock: Clock) -> bool:
        """Say whether there was time to reach `n_trials`."""
        while n_trials is None or count_finished(study) < n_trials:
            best = best_trial(study)
            fold_seconds = best.user_attrs["fold_seconds"] if best else 0.0
            reserve = self._refit_seconds(fold_seconds)
            if clock.remaining <= reserve + fold_seconds:  # a fold's start cannot be interrupted
                return False
            trial = study.ask()
            try:
                with self.clock.phase("tuning"):
                    score = self._evaluate(trial, clock, reserve)
            except TrialPruned:
                study.tell(trial, state=TrialState.PRUNED)
            except OutOfTime:
                trial.set_user_attr("out_of_time", True)
                study.tell(trial, state=TrialState.PRUNED)
                return False
            except BaseException:
                study.tell(trial, state=TrialState.FAIL)
                raise
            else:
                study.tell(trial, score)
        return True

    def _evaluate(self, trial: Trial, clock: Clock, reserve: float) -> float:
        """The mean score over the folds. After each, the trial may be pruned."""
        wanted, booster = self._configured(trial)
        scores, rounds, counts, slowest = [], [], [], 0.0
        for step, (training, test) in enumerate(self._folds):
            # Should this trial turn out the best, it is the one to be refitted.
            usable = clock.less(max(reserve, self._refit_seconds(slowest)))
            usable.check(needed=slowest)
            source, seconds = training, self.shares.fold_search
            if not wanted.max_features:  # it learns nothing from its rows, so the refit's will do
                source, seconds = self._everything, self.shares.final_search
            search = source.searched(wanted, _least(seconds, usable.remaining))
            usable.check()
            timer = Clock(_least(self.shares.fold_booster, usable.remaining))
            held_out = self.table.take(test)
            model = boosted(booster, search).boost(search, training.table(), timer, held_out)
            scores.append(score_on(self.scorer, model, held_out))
            slowest = max(slowest, timer.elapsed)
            rounds.append(model.library_.rounds(model.booster_))
            counts.append(len(search.feature_set_.names))
            trial.report(float(np.mean(scores)), step)
            if len(scores) < len(self._folds) and trial.should_prune():
                raise TrialPruned
        trial.set_user_attr("fold_scores", scores)
        trial.set_user_attr("fold_features", counts)
        trial.set_user_attr("fold_seconds", slowest)
        trial.set_user_attr("rounds", float(np.mean(rounds)))
        return float(np.mean(scores))

    def _configured(self, trial: BaseTrial) -> tuple[NeuralFeatureSearch, Any]:
        settings = self.search.get_params()
        del settings["trace_decay"]
        search = suggest_search(trial, **settings)
        return search, clone(self.booster).set_params(**suggest_parameters(trial, self._space))

    def _sample(self, rows: np.ndarray, size: int) -> np.ndarray:
        """About `size` of the rows, with every class, or a rare one could not be scored."""
        target = self.table.target
        assert target is not None
        if target.classes is None or len(rows) <= size:
            return at_most(rows, size)
        firsts = np.unique(target.values[rows], return_index=True)[1]
        return np.union1d(at_most(rows, size), rows[firsts])

    def _training_set(self, rows: np.ndarray) -> TrainingSet:
        return TrainingSet(self.table, rows, self.validation, self.search.max_features)

    def _refit_seconds(self, fold_seconds: float) -> float:
        return min(_MARGIN * self._growth * fold_seconds, _MOST_REFIT_SHARE * self.clock.budget)


def _least(share: float | None, remaining: float) -> float | None:
    return None if share is None else max(min(share, remaining), 0.0)
