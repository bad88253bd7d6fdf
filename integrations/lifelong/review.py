"""Challenge the recipe: train on earlier rows, and judge on the latest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula, column

from .evidence import Score, has_gone_stale
from .model import LEAST_ROWS, Model, Recipe, Trainer
from .window import Window

LEAST_REVIEWED_ROWS = 200
_MOST_ROWS, _MOST_JUDGED_ROWS = 40_000, 20_000
_RATE, _MOST_ROUNDS, _USUAL_TRIALS = 0.2, 100, 7
_LEAST_LENGTH, _LENGTH_FOR_MORE_ROWS = 4.0, 1.3
_LATER_SHARE = 0.3
# Standard errors by which a challenger must lead. More rows and fewer features are the safer bet.
_TO_FORGET, _TO_REMEMBER = 1.5, 0.0
_TO_ADD, _TO_DROP, _TO_CHANGE = 1.5, 0.5, 1.0


def forward_split(window: Window, within_batch: bool) -> tuple[Window, Window]:
    """The earlier rows, and the latest batch or only its end."""
    later = int(np.count_nonzero(window.arrivals == window.arrivals[-1]))
    if within_batch or 3 * later > 2 * len(window):
        later = int(_LATER_SHARE * later)
    later = max(later, min(LEAST_REVIEWED_ROWS, int(_LATER_SHARE * len(window))))
    return window[:-later], window[-later:]


def candidates(window: Window, recipe: Recipe) -> list[Formula]:
    """Every feature that a recipe allows."""
    return [*(column(n) for n in window.signals if n not in recipe.dropped), *recipe.formulas]


class Review:
    """Holds the best recipe so far. A trial that time cuts short raises `OutOfTime`."""

    def __init__(
        self, earlier: Window, later: Window, recipe: Recipe, trainer: Trainer, clock: Clock
    ) -> None:
        self.earlier, self.clock, self._trainer = earlier, clock, trainer
        width, self._rounds = len(candidates(earlier, recipe)), round(0.8 * recipe.length / _RATE)
        seconds = clock.remaining / _USUAL_TRIALS
        rows = trainer.affordable_rows(seconds, width, self._rounds, earlier)
        self._rows = min(max(rows, LEAST_ROWS), _MOST_ROWS)
        self._later = later.sample(min(self._rows, _MOST_JUDGED_ROWS), self._rng())
        self.recipe = recipe
        self.model, self.score = self._try(recipe)

    def adapt(self) -> None:
        """Meet change by dropping stale features or by forgetting old rows, whichever is better."""
        recipe = self.recipe
        self._drop_stale_features()
        self._weigh_the_past(recipe)
        if recipe.dropped:
            dropped = tuple(name for name in self.recipe.dropped if name not in recipe.dropped)
            self._challenge(replace(self.recipe, dropped=dropped), _TO_ADD)

    def doubt_the_formulas(self) -> None:
        """They were chosen on fewer rows, and perhaps within one batch."""
        if self.recipe.formulas:
            self._challenge(replace(self.recipe, formulas=()), _TO_CHANGE)

    def choose_how_keys_are_split(self) -> None:
        other = replace(self.recipe, nominal=not self.recipe.nominal)
        if self.model.categories or (other.nominal and self.earlier.keys):
            self._challenge(other, _TO_CHANGE)

    def measure_length(self) -> None:
        """Move halfway to where boosting stops helping."""
        rounds = self._train(self.recipe, _MOST_ROUNDS, self._later).rounds
        length = max(_LENGTH_FOR_MORE_ROWS * _RATE * rounds, _LEAST_LENGTH)
        self.recipe = replace(self.recipe, length=(self.recipe.length + length) / 2)

    def add(self, formulas: Sequence[Formula]) -> bool:
        """Take new formulas on if they help, and say whether they did."""
        known = self.recipe.formulas
        more = replace(self.recipe, formulas=tuple(dict.fromkeys([*known, *formulas])))
        return more.formulas != known and self._challenge(more, _TO_ADD)

    def tune(self, parameters: dict[str, object]) -> bool:
        """Take the booster's new parameters on if they help, and say whether they did."""
        tuned = replace(self.recipe, parameters=parameters)
        return tuned != self.recipe and self._challenge(tuned, _TO_CHANGE)

    def sample(self, rows: int, recipe: Recipe | None = None) -> Window:
        """Earlier rows, weighted as a recipe says."""
        emphasis = (recipe or self.recipe).emphasis(self.earlier.arrivals)
        return self.earlier.sample(rows, self._rng(), emphasis)

    def _drop_stale_features(self) -> None:
        before, after, features = self.sample(self._rows), self._later, self.model.features
        values = (features.compute(rows.signals).T for rows in (before, after))
        stale = [
            feature.formula
            for feature, then, now in zip(features.features, *values)
            if feature.gain and has_gone_stale(then, before.target, now, after.target)
        ]
        if stale:
            formulas = tuple(formula for formula in self.recipe.formulas if formula not in stale)
            dropped = (*self.recipe.dropped, *(f.name for f in stale if not f.operator))
            self._challenge(replace(self.recipe, formulas=formulas, dropped=dropped), _TO_DROP)

    def _weigh_the_past(self, recipe: Recipe) -> None:
        """Choose between the most recent batch alone, fading ones, and all alike."""
        arrivals = self.earlier.arrivals
        for cut, fading in ((int(arrivals[-1]), False), (recipe.cut, True), (0, False)):
            other = replace(recipe, cut=cut, fading=fading)
            kept, first, best = (r.emphasis(arrivals).sum() for r in (other, recipe, self.recipe))
            if kept not in (first, best):
                self._challenge(other, _TO_REMEMBER if kept > best else _TO_FORGET)

    def _challenge(self, recipe: Recipe, errors: float) -> bool:
        model, score = self._try(recipe)
        if wins := score.beats(self.score, errors):
            self.recipe, self.model, self.score = recipe, model, score
        return wins

    def _train(self, recipe: Recipe, rounds: int, validation: Window | None = None) -> Model:
        self.clock.check()
        sample = self.sample(self._rows, recipe)
        features = candidates(sample, recipe)
        model = self._trainer.train(sample, features, recipe, _RATE, rounds, self.clock, validation)
        self.clock.check()
        return model

    def _try(self, recipe: Recipe) -> tuple[Model, Score]:
        # Stopping early would hide a harmful feature, by ending before it is used.
        model, later = self._train(recipe, self._rounds), self._later
        chances = self._trainer.probabilities(model, later.signals, later.classes)
        return model, Score.of(chances, later.target)

    def _rng(self) -> np.random.Generator:
        """The same for every trial, so that they differ by their recipes alone."""
        return np.random.default_rng([self._trainer.seed, len(self.earlier)])
