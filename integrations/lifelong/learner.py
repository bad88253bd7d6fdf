"""One step of the stream: watch for drift, absorb a batch, review the recipe, search, refit."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.formulas.formula import Formula
from nfs_automl.table.target import Target

from . import searching
from .batch import Batch, Schema
from .budget import Allowance
from .evidence import Score
from .memory import Memory
from .model import LEAST_ROUNDS, Model, Recipe, Trainer
from .review import LEAST_REVIEWED_ROWS, Review, candidates, forward_split
from .window import Window

_REVIEW_SHARE, _SEARCHING_SHARE = 0.5, 0.85
_LEAST_ROW_SHARE = 0.4
_MOST_FEATURES, _MOST_FORMULAS = 80, 24
_GROWTH_TO_REDESIGN = 4
_GROWTH_AFTER_GAIN, _GROWTH_AFTER_NONE = 1.5, 4  # of the stream, from one search to the next


@dataclass
class Step:
    """What was seen and done at one batch: a row of `history_`."""

    rows: int
    score: float = math.nan
    drift: bool = False
    search: str = ""
    trained_rows: int = 0
    memory: str = ""
    features: int = 0
    formulas: int = 0
    dropped: int = 0
    seconds: float = 0.0


@dataclass
class Learner:
    """The state of a stream. Fields are replaced and never changed, so a shallow copy is safe."""

    classes: np.ndarray
    model: Model
    schema: Schema = field(default_factory=Schema)
    memory: Memory = field(default_factory=Memory)
    recipe: Recipe = field(default_factory=Recipe)
    expected: float = math.nan  # the next batch's score, if nothing changes
    drifted: bool = False  # at the last batch
    designed_rows: int = 0  # in the batch that the signals were chosen on
    search_after: float = 0  # rows of the stream
    study: dict[str, Any] = field(default_factory=dict)  # where the next one starts
    digests: list[str] = field(default_factory=list)  # of the last batches that were absorbed
    rhythm: dict[str, Any] = field(default_factory=dict)  # of the model's latest batch

    def read(self, batch: Batch, model: Model, trainer: Trainer) -> pd.DataFrame:
        with trainer.costs.timing("read", len(batch), len(self.schema.columns)):
            return self.memory.read(batch, model.inputs)

    def reading_seconds(self, rows: int, trainer: Trainer) -> float:
        return trainer.costs.seconds("read", rows, len(self.schema.columns))

    def prediction_seconds(self, model: Model, rows: int, trainer: Trainer) -> float:
        applying = trainer.costs.seconds("apply", rows, model.trees)
        return self.reading_seconds(rows, trainer) + applying

    def absorb(
        self, batch: Batch, target: Target, score: Score, context: bool, trainer: Trainer
    ) -> bool:
        """Take a batch in, and say whether its `score` shows drift."""
        drift, memory = score.falls_short_of(self.expected), self.memory
        grown = len(batch) >= _GROWTH_TO_REDESIGN * self.designed_rows
        with trainer.costs.timing("absorb", len(batch), len(batch.schema.columns)):
            if drift or grown or batch.schema != self.schema or self.model.booster is None:
                memory = memory.redesigned(batch, target, self.model.inputs, context, trainer)
                self.schema, self.designed_rows = batch.schema, max(len(batch), self.designed_rows)
            rng = np.random.default_rng([trainer.seed, memory.rows])
            self.memory = memory.absorbed(batch, target, drift, rng)
        return drift

    def improve(
        self, step: Step, clock: Clock, allowance: Allowance, search: bool, trainer: Trainer
    ) -> None:
        """Review, search and refit, as far as `clock` allows. A search has time of its own."""
        window, recipe, first = self.memory.window, self.recipe, self.model.booster is None
        assert window is not None
        drifted_before, self.drifted = self.drifted, step.drift
        if not (first or step.drift or self._refit_is_worthwhile(window, clock, trainer)):
            return
        # Only the batch itself can show what a sudden change led to. If changes keep coming,
        # what matters is what lasts from one batch to the next.
        review = self._review(step.drift and not drifted_before, clock, trainer)
        if review is None:
            features = candidates(window, recipe)
            self.expected = self.expected if math.isnan(step.score) else step.score
            if len(features) > _MOST_FEATURES and not first:
                features = self.model.features.formulas
            if step.drift:  # it is all the evidence that there is time for
                recipe = replace(recipe, cut=int(window.arrivals[-1]))
        else:
            due = search and (step.drift or self.memory.rows >= self.search_after)
            if due and allowance.search >= searching.least_seconds():
                left = clock.remaining
                step.search = self._search(review, Clock(allowance.search), trainer)
                clock = Clock(min(left, allowance.most - clock.elapsed))
            # A review's models are small, so they may fall short of the one in use.
            self.expected = float(np.fmax(review.score.value, step.score))
            features = _leading(review)
            formulas = tuple(formula for formula in features if formula.operator)
            recipe = replace(review.recipe, formulas=formulas)
        model = trainer.refit(window, features, recipe, clock, step.rows)
        if model is None and first:
            model = trainer.smallest(window, features, recipe)
        if model is not None and (first or model.booster is not None):
            self.model, self.recipe, step.trained_rows = model, recipe, model.rows

    def describe(self, step: Step) -> None:
        """Note what the model is now made of."""
        formulas, recipe = self.model.features.formulas, self.recipe
        step.features, step.dropped = len(formulas), len(recipe.dropped)
        step.formulas = sum(formula.operator is not None for formula in formulas)
        step.memory = "fading" if recipe.fading else "recent" if recipe.cut else "all"

    def without_context(self, clock: Clock, trainer: Trainer) -> Model:
        """A model of only the features that a row has on its own."""
        window, signals = self.memory.window, self.memory.signals
        assert window is not None
        features = [
            formula
            for formula in candidates(window, self.recipe)
            if not any(signals[name].needs_batch for name in formula.columns)
        ]
        model = trainer.refit(window, features, self.recipe, clock, 1)
        return model or trainer.smallest(window, features, self.recipe)

    def _refit_is_worthwhile(self, window: Window, clock: Clock, trainer: Trainer) -> bool:
        """On a steady stream, a model of far fewer rows would be a step back."""
        seconds, width = (1 - _REVIEW_SHARE) * clock.remaining, len(self.model.features.features)
        rows = trainer.affordable_rows(seconds, width, 3 * LEAST_ROUNDS, window)
        return rows >= _LEAST_ROW_SHARE * min(self.model.rows, len(window))

    def _review(self, within_batch: bool, clock: Clock, trainer: Trainer) -> Review | None:
        window, review = self.memory.window, None
        assert window is not None
        if len(window) < LEAST_REVIEWED_ROWS:
            return None
        earlier, later = forward_split(window, within_batch)
        if np.ptp(earlier.target.values) == 0 or np.ptp(later.target.values) == 0:
            return None
        with suppress(OutOfTime):
            share = Clock(_REVIEW_SHARE * clock.remaining)
            review = Review(earlier, later, self.recipe, trainer, share)
            review.adapt()
            review.doubt_the_formulas()
            review.choose_how_keys_are_split()
            review.measure_length()
        return review

    def _search(self, review: Review, clock: Clock, trainer: Trainer) -> str:
        seconds, paid = _SEARCHING_SHARE * clock.remaining, False
        finds = searching.search(review, self.memory.signals, trainer, seconds, self.study)
        review.clock = clock
        with suppress(OutOfTime):
            paid = review.add(finds.formulas)
            if finds.study:
                paid |= review.tune(finds.parameters)
        self.study = finds.study or self.study
        self.search_after = self.memory.rows * (_GROWTH_AFTER_GAIN if paid else _GROWTH_AFTER_NONE)
        return "optuna" if finds.study else "search"


def _leading(review: Review) -> list[Formula]:
    """The features that the best trial used most."""
    ranked = [f.formula for f in review.model.by_gain() if f.gain or not f.formula.operator]
    weak = [formula for formula in ranked if formula.operator][_MOST_FORMULAS:]
    return [formula for formula in ranked if formula not in weak][:_MOST_FEATURES]
