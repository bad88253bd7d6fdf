"""A booster on some signals and on formulas of them, and how one is trained in a given time."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import clone

from nfs_automl.clock import Clock
from nfs_automl.formulas.evaluation import fit_statistics
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.printing import column_names
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

from ..boosting.boosters import chosen_parameters, library_of
from ..boosting.library import Job, Rows, patience
from .budget import Costs
from .window import Window

# Cautious, since the next batch will differ from the last.
DEFAULTS: dict[str, dict[str, Any]] = {
    "lightgbm": {
        "colsample_bytree": 0.5,
        "min_child_samples": 40,
        "reg_lambda": 5.0,
        "max_bin": 63,
    },
    "xgboost": {"colsample_bytree": 0.5, "max_depth": 5, "reg_lambda": 5.0, "max_bin": 64},
}
LEAST_ROWS, LEAST_ROUNDS = 1000, 15
_MOST_ROUNDS, _FINE_RATE, _FAIR_RATE, _COARSE_RATE = 400, 0.03, 0.1, 0.3
_SETUP_ROUNDS = 20  # what binning the rows costs
_SPLITTING_WIDTH = 15  # what a round costs whatever the features
_APPLYING_SHARE = 0.3  # of a refit's time, for its predictions on one batch
_CHUNK_ROWS = 100_000
_MOST_CATEGORIES, _ROWS_PER_CATEGORY = 500, 10
_BEFORE_CUT, _OLDEST_FADED = 1e-3, 0.05  # weights
_UNSEEN_CHANCE = 1e-6  # of a class that no training row has


@dataclass(frozen=True)
class Recipe:
    """What the evidence so far says about how to train."""

    formulas: tuple[Formula, ...] = ()  # found by searches
    dropped: tuple[str, ...] = ()  # signals that have gone stale
    nominal: bool = True  # whether the booster splits keys as categories, or else as numbers
    cut: int = 0  # batches that arrived before this row of the stream hardly count
    fading: bool = False  # whether older batches count less
    parameters: Mapping[str, Any] = field(default_factory=dict)  # found by Optuna
    length: float = 8.0  # rounds times learning rate

    def emphasis(self, arrivals: np.ndarray) -> np.ndarray:
        """The weight of each row, for the time at which it arrived."""
        cut = min(self.cut, arrivals[-1])
        weights = np.where(arrivals < cut, _BEFORE_CUT, 1.0)
        if not self.fading:
            return weights
        return weights * _OLDEST_FADED ** ((arrivals[-1] - arrivals) / max(arrivals[-1] - cut, 1))


@dataclass(frozen=True)
class Model:
    """Without a booster, it gives every row the classes' shares."""

    classes: np.ndarray
    shares: np.ndarray
    features: FeatureSet = field(default_factory=lambda: FeatureSet(()))
    booster: Any = None
    rounds: int = 0
    rows: int = 0
    categories: Mapping[int, np.ndarray] = field(default_factory=dict)  # by feature, its values

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.features.columns]

    @property
    def trees(self) -> int:
        """What a prediction costs: however few the rounds, the features must be computed."""
        return max(self.rounds, LEAST_ROUNDS) * _trees_per_round(self.classes)

    def matrix(self, signals: pd.DataFrame) -> np.ndarray:
        """What the booster takes. A category that it does not know is missing."""
        values = self.features.compute(signals)
        for position, known in self.categories.items():
            codes = pd.Index(known).get_indexer(values[:, position])
            values[:, position] = np.where(codes < 0, np.nan, codes)
        return np.ascontiguousarray(values, dtype=np.float32)

    def by_gain(self) -> list[Feature]:
        return sorted(self.features.features, key=lambda feature: -feature.gain)


class Trainer:
    """Trains and applies models with the user's booster, and times that work."""

    def __init__(self, booster: Any, n_jobs: int | None, seed: int, costs: Costs) -> None:
        self.booster, self.n_jobs, self.seed, self.costs = booster, n_jobs, seed, costs
        self.library, self._chosen = library_of(booster), chosen_parameters(booster)
        self._threads = effective_n_jobs(self._chosen.get("n_jobs", n_jobs or 1))

    def affordable_rows(self, seconds: float, width: int, rounds: int, window: Window) -> int:
        return self.costs.rows("boost", seconds, _work(width, rounds, window))

    def refit(
        self, window: Window, features: Sequence[Formula], recipe: Recipe, clock: Clock, ahead: int
    ) -> Model | None:
        """The best model that time allows, to predict `ahead` rows. None if it was cut too short.

        Finer steps are given up first, and then rows.
        """
        seconds, width = 0.8 * clock.remaining, len(features)
        per_round = self.costs.seconds("apply", ahead, _trees_per_round(window.classes))
        most = min(_MOST_ROUNDS, _APPLYING_SHARE * seconds / max(per_round, 1e-12))
        for rate in (_FINE_RATE, 2 * _FINE_RATE, _FAIR_RATE, 2 * _FAIR_RATE):
            rounds = int(max(min(recipe.length / rate, most), LEAST_ROUNDS))
            rows = self.affordable_rows(seconds, width, rounds, window)
            if rows >= (len(window) if rate < _FAIR_RATE else min(len(window), 10 * LEAST_ROWS)):
                break
        rng = np.random.default_rng([self.seed, int(window.arrivals[-1])])
        sample = window.sample(max(rows, LEAST_ROWS), rng, recipe.emphasis(window.arrivals))
        rate = min(recipe.length / rounds, _COARSE_RATE)
        model = self.train(sample, features, recipe, rate, rounds, clock)
        return None if clock.remaining <= 0 < model.rounds < rounds / 2 else model

    def smallest(self, window: Window, features: Sequence[Formula], recipe: Recipe) -> Model:
        """The least that is worth calling a model, whatever the time."""
        sample = window.sample(LEAST_ROWS, np.random.default_rng(self.seed))
        return self.train(sample, features, recipe, _COARSE_RATE, LEAST_ROUNDS, Clock())

    def train(
        self,
        sample: Window,
        formulas: Sequence[Formula],
        recipe: Recipe,
        rate: float,
        rounds: int,
        clock: Clock,
        validation: Window | None = None,
    ) -> Model:
        """Train on all of `sample`. With `validation`, stop at the round that is best on it."""
        timer, target = Clock(), sample.target.among(np.arange(len(sample)))
        target = replace(target, weights=target.weights / target.weights.mean())
        assert target.classes is not None
        shares = np.bincount(target.values, target.weights) / len(target)
        if len(shares) < 2 or not formulas:
            return Model(target.classes, shares)
        features = _fitted(formulas, sample.signals)
        categories = _categories(formulas, sample) if recipe.nominal else {}
        model = Model(target.classes, shares, features, rows=len(sample), categories=categories)
        held_out = None
        if validation is not None and len(shares) == len(validation.classes):
            held_out = Rows(model.matrix(validation.signals), validation.target)
        job = Job(Rows(model.matrix(sample.signals), target), list(categories), clock, held_out)
        booster = self.library.train(self._configured(recipe, rate, rounds, len(sample)), job)
        done = self.library.rounds(booster)
        ran = done if held_out is None else min(done + patience(rate), rounds)
        self.costs.record("boost", timer.elapsed, len(sample), _work(len(formulas), ran, sample))
        gains = self.library.gains(booster)
        shared = zip(features.features, gains / max(gains.sum(), 1e-300))
        features = replace(features, features=tuple(replace(f, gain=float(g)) for f, g in shared))
        return replace(model, features=features, booster=booster, rounds=done)

    def shortened(self, model: Model, rows: int, seconds: float) -> Model:
        """With only as many rounds as can be applied to `rows` in the time, or the least."""
        share = seconds / max(self.costs.seconds("apply", rows, model.trees), 1e-12)
        rounds = min(max(share * model.rounds, LEAST_ROUNDS), model.rounds)
        return replace(model, rounds=int(rounds))

    def probabilities(self, model: Model, signals: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
        """Each row's probability of each of `classes`, some of which the model may not know."""
        found = np.full((len(signals), len(classes)), _UNSEEN_CHANCE)
        known = classes.searchsorted(model.classes)
        if model.booster is None:
            found[:, known] = model.shares
            return found / found.sum(axis=1, keepdims=True)
        with self.costs.timing("apply", len(signals), model.trees):
            for start in range(0, len(signals), _CHUNK_ROWS):
                rows = slice(start, start + _CHUNK_ROWS)
                matrix = model.matrix(signals.iloc[rows])
                chances = self.library.predict(model.booster, matrix, self._threads, model.rounds)
                found[rows, known] = np.c_[1 - chances, chances] if len(known) == 2 else chances
        return found / found.sum(axis=1, keepdims=True)

    def _configured(self, recipe: Recipe, rate: float, rounds: int, rows: int) -> Any:
        ours = {**DEFAULTS[self.library.name], **recipe.parameters, "learning_rate": rate}
        if "min_child_samples" in ours:
            ours["min_child_samples"] = min(ours["min_child_samples"], max(rows // 20, 2))
        ours = {**ours, "n_jobs": self._threads, "random_state": self.seed, **self._chosen}
        # The user's rate sets how far a round goes, and their rounds are an upper limit.
        rounds = math.ceil(rounds * min(rate / ours["learning_rate"], 4))
        ours["n_estimators"] = min(rounds, self._chosen.get("n_estimators", rounds))
        return clone(self.booster).set_params(**ours)


def _trees_per_round(classes: Any) -> int:
    return len(classes) if len(classes) > 2 else 1


def _work(width: int, rounds: int, window: Window) -> float:
    return (width + _SPLITTING_WIDTH) * (rounds * _trees_per_round(window.classes) + _SETUP_ROUNDS)


def _fitted(formulas: Sequence[Formula], signals: pd.DataFrame) -> FeatureSet:
    names = sorted(set().union(*(formula.columns for formula in formulas)))
    columns = tuple(Column(name, "continuous") for name in names)
    features = tuple(map(Feature, column_names(formulas, names), formulas))
    return FeatureSet(columns, features, fit_statistics(formulas, Table(signals, columns)))


def _categories(formulas: Sequence[Formula], sample: Window) -> dict[int, np.ndarray]:
    """The values of each key that has few enough for the rows. Trees would overfit the others."""
    most = min(_MOST_CATEGORIES, len(sample) // _ROWS_PER_CATEGORY)
    values = {
        position: np.unique(sample.signals[formula.name].dropna()).astype(float)
        for position, formula in enumerate(formulas)
        if not formula.operator and formula.name in sample.keys
    }
    return {position: known for position, known in values.items() if 2 < len(known) <= most}
