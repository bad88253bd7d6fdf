"""A stream under its budget: how much of each batch's work is done, and which model predicts."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError
from nfs_automl.table.target import Target

from . import rhythm
from .batch import Batch, digest
from .budget import PLANNED_BATCHES, Allowance, Ledger, Plan
from .evidence import Score
from .labels import are_sorted
from .learner import Learner, Step
from .model import LEAST_ROUNDS, LEAST_ROWS, Model, Trainer

_ABSORBING_SHARE, _LEAST_ABSORBED_SHARE = 0.6, 0.1
_MOST_SCORED_ROWS, _MOST_DIGESTS = 50_000, 1000
_PREDICTING_SHARE = 0.6
_NO_TIME = (
    "time_budget leaves no time to apply the model to this batch, so every row gets the classes' "
    "shares. Give it more time."
)
# Fewer rows than both of these cannot give each other the context that the model was trained on.
_SHORT_SHARE, _SHORT_ROWS = 0.05, 2000


class Settings(NamedTuple):
    """The checked parameters of `LifelongClassifier`."""

    booster: Any
    plan: Plan
    search: bool
    context: bool
    exclude: Iterable[Any] | None
    column_types: Mapping[Any, str] | None
    n_jobs: int | None


class Prediction(NamedTuple):
    batch: Batch
    classes: np.ndarray
    probabilities: np.ndarray


@dataclass
class Stream:
    """A learner, with its history."""

    learner: Learner
    seed: int
    named: bool  # whether columns are matched by name
    steps: tuple[Step, ...] = ()
    # The last batch is likely to come back with its labels, and need not be read twice.
    _predicted: Prediction | None = field(default=None, init=False)
    _without_context: Model | None = field(default=None, init=False)

    @classmethod
    def starting(cls, target: Target, seed: int, named: bool) -> Stream:
        assert target.classes is not None
        if not target.weights.any():
            raise InputError("The first batch has no labelled row with a weight. Start with one.")
        shares = np.bincount(target.values, target.weights, len(target.classes))
        prior = Model(target.classes, shares / shares.sum())
        return cls(Learner(target.classes, prior), seed, named)

    def predict(
        self, frame: pd.DataFrame, classes: np.ndarray, settings: Settings, ledger: Ledger
    ) -> np.ndarray:
        learner, trainer = self.learner, self._trainer(settings, ledger)
        if not len(frame):
            return np.empty((0, len(classes)))
        plan, rows = settings.plan, len(frame)
        batch = Batch(frame.copy(), learner.schema)
        model = self._model_for(batch, settings, ledger, trainer)
        left, to_come = plan.budget - ledger.spent, plan.to_come(len(self.steps))
        if 0 < left < math.inf and len(self.steps) < (plan.n_batches or PLANNED_BATCHES):
            share = _PREDICTING_SHARE * (left - (to_come - 1) * ledger.overhead(rows)) / to_come
            model = trainer.shortened(model, rows, share - learner.reading_seconds(rows, trainer))
            # Keeping the budget with no model is of use only if earlier batches were predicted.
            worth_keeping = plan.n_batches and len(self.steps) > 1
            if worth_keeping and left < learner.prediction_seconds(model, rows, trainer):
                warnings.warn(_NO_TIME, stacklevel=3)
                return trainer.probabilities(replace(model, booster=None), frame, classes)
        probabilities = trainer.probabilities(model, learner.read(batch, model, trainer), classes)
        if model.booster is learner.model.booster:
            self._predicted = Prediction(batch, classes, probabilities.copy())
        return probabilities

    def after(
        self, frame: pd.DataFrame, target: Target, settings: Settings, ledger: Ledger, call: Clock
    ) -> Stream:
        """The stream with one more batch. Short of time, it learns from the last rows or none."""
        assert target.classes is not None
        learner, step = copy.copy(self.learner), Step(len(frame))
        trainer = self._trainer(settings, ledger)
        if len(target.classes) > len(learner.classes):
            learner.classes = target.classes
            learner.memory = learner.memory.with_classes(target.classes)
        batch, score = self._recalled(frame, target)
        step.score = score.value if score else np.nan
        mark = digest(frame, target)
        if are_sorted(target):
            order = np.random.default_rng([self.seed, len(self.steps)]).permutation(len(frame))
            frame, target, batch = frame.iloc[order], target[order], None
        ledger.note_outside(len(frame))
        ledger.costs.record("check", call.elapsed, len(frame))
        allowance = self._allowance(frame, ledger.spent + call.elapsed, settings, ledger, trainer)
        clock = Clock(allowance.routine)
        # The past rates of a batch that comes again would hold its own labels.
        repeated = mark in learner.digests
        rows = 0 if repeated else self._rows_to_absorb(frame, target, allowance, trainer)
        if rows:
            if mark:
                learner.digests = [*learner.digests, mark][-_MOST_DIGESTS:]
            schema = learner.schema.extended(
                frame.iloc[-rows:], settings.column_types, settings.exclude
            )
            if batch is None or len(batch) > rows or batch.schema != schema:
                batch = Batch(frame.iloc[-rows:], schema)
            score = score or self._score(batch, target[-rows:], trainer)
            step.score = score.value
            step.drift = learner.absorb(batch, target[-rows:], score, settings.context, trainer)
            measured = rhythm.measure(batch, learner.memory.signals.values())
            batch = self._predicted = None  # to make room for training
            learner.improve(step, clock, allowance, settings.search, trainer)
            if step.trained_rows:
                learner.rhythm = measured
        learner.describe(step)
        step.seconds = ledger.close_batch(call)
        following = Stream(learner, self.seed, self.named, (*self.steps, step))
        following._without_context = None if rows else self._without_context
        return following

    def _trainer(self, settings: Settings, ledger: Ledger) -> Trainer:
        return Trainer(settings.booster, settings.n_jobs, self.seed, ledger.costs)

    def _recalled(self, frame: pd.DataFrame, target: Target) -> tuple[Batch | None, Score | None]:
        """The batch as it was read, and the score of its predictions, if it was just predicted."""
        if self._predicted is None or not self._predicted.batch.frame.equals(frame):
            return None, None
        batch, classes, probabilities = self._predicted
        same = np.array_equal(classes, np.asarray(target.classes))
        return batch, Score.of(probabilities, target) if same else None

    def _score(self, batch: Batch, target: Target, trainer: Trainer) -> Score:
        """How the model does on a batch that it has not learnt from."""
        assert target.classes is not None
        model, rows = self.learner.model, slice(None, None, 1 + len(batch) // _MOST_SCORED_ROWS)
        if not self.steps:
            return Score(np.nan, np.zeros(0))
        signals = self.learner.memory.read(batch, model.inputs, rows)
        return Score.of(trainer.probabilities(model, signals, target.classes), target[rows])

    def _allowance(
        self,
        frame: pd.DataFrame,
        spent: float,
        settings: Settings,
        ledger: Ledger,
        trainer: Trainer,
    ) -> Allowance:
        rows, learner = len(frame), self.learner
        if not self.steps:  # no model has been timed, and every later batch builds on this one
            return settings.plan.share_out(spent, 1, ledger.overhead(rows), turns=2)
        predicting = learner.prediction_seconds(learner.model, rows, trainer)
        compulsory = predicting + ledger.overhead(rows)
        skipped = list(takewhile(lambda step: not step.trained_rows, reversed(self.steps)))
        return settings.plan.share_out(spent, len(self.steps) + 1, compulsory, 1 + len(skipped))

    def _rows_to_absorb(
        self, frame: pd.DataFrame, target: Target, allowance: Allowance, trainer: Trainer
    ) -> int:
        """How many of the batch's last rows to learn from."""
        absorbing = _ABSORBING_SHARE * allowance.routine
        rows = min(trainer.costs.rows("absorb", absorbing, frame.shape[1]), len(frame))
        window = self.learner.memory.window
        if window is None:  # there must be a model, even if the latest rows have no label yet
            first_needed = int(np.flatnonzero(target.weights)[-LEAST_ROWS:][0])
            return max(rows, min(LEAST_ROWS, len(frame)), len(frame) - first_needed)
        width = len(self.learner.model.features.features)
        trained = trainer.affordable_rows(
            (1 - _ABSORBING_SHARE) * allowance.routine, width, 2 * LEAST_ROUNDS, window
        )
        least = min(max(LEAST_ROWS, _LEAST_ABSORBED_SHARE * len(frame)), len(frame))
        return rows if rows >= least and trained >= LEAST_ROWS else 0

    def _lacks_context(self, batch: Batch) -> bool:
        """Whether the rows are too few, or too unlike the usual in their order, for the model."""
        learner, signals = self.learner, self.learner.memory.signals
        used = [signals[name] for name in learner.model.inputs]
        if len(batch) < min(_SHORT_SHARE * learner.designed_rows, _SHORT_ROWS):
            return any(signal.needs_batch for signal in used)
        if not (learner.rhythm and any(signal.needs_order for signal in used)):
            return False
        return rhythm.differs(rhythm.measure(batch, signals.values()), learner.rhythm)

    def _model_for(
        self, batch: Batch, settings: Settings, ledger: Ledger, trainer: Trainer
    ) -> Model:
        """The learner's model, or else one that needs no context."""
        learner = self.learner
        if not self._lacks_context(batch):
            return learner.model
        if self._without_context is None:
            seconds = settings.plan.share_out(ledger.spent, len(self.steps), compulsory=0).routine
            self._without_context = learner.without_context(Clock(seconds / 2), trainer)
        return self._without_context
