"""All that is kept of past batches, and how a labelled batch is absorbed into it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import column
from nfs_automl.table.columns import Column
from nfs_automl.table.target import Target

from .batch import Batch, Groups
from .model import Recipe, Trainer
from .running import Running, quantities
from .signals import MOST_LEADERS, Signal, basic_signals, further_signals, keys_among
from .window import Window, draw, room

_MOST_RATED = 4
_KEPT_PER_BATCH, _FULL_BATCH_ROWS = 0.85, 2000
# With no past to go by, a batch is cut into periods, each rated by those before it.
_PERIODS = 4
_RANKING_SHARE, _RANKING_ROWS, _RANKING_RATE, _RANKING_ROUNDS = 0.2, (1000, 30_000), 0.2, 20


@dataclass(frozen=True)
class Memory:
    """It is never changed in place, so a batch that fails leaves no trace."""

    signals: dict[str, Signal] = field(default_factory=dict)
    rated: tuple[Any, ...] = ()  # the classes whose rates are tallied
    running: Running = field(default_factory=Running)
    window: Window | None = None
    rows: int = 0  # absorbed so far

    def read(self, batch: Batch, names: Iterable[str], rows: Any = slice(None)) -> pd.DataFrame:
        """Some signals of some rows of a batch that has not been absorbed."""
        values = {n: self.signals[n].compute(batch, self.running)[rows] for n in names}
        return pd.DataFrame(values, pd.RangeIndex(len(np.arange(len(batch))[rows])), copy=False)

    def redesigned(
        self, batch: Batch, target: Target, needed: Collection[str], context: bool, trainer: Trainer
    ) -> Memory:
        """With the signals that suit this batch, and those that are still `needed`."""
        rated = self.rated or _commonest(target)
        taken = set(batch.schema.names)

        def named(signals: Iterable[Signal]) -> dict[str, Signal]:
            return {s.name(taken): s for s in signals if context or not s.needs_batch}

        basic = Memory(named(basic_signals(batch, len(rated))), rated)
        ranked = basic._ranked_columns(batch, target, trainer)
        further = named(further_signals(batch, target.values, ranked, len(rated)))
        signals = {**basic.signals, **further, **{name: self.signals[name] for name in needed}}
        return replace(self, signals=signals, rated=rated)

    def absorbed(
        self, batch: Batch, target: Target, drifted: bool, rng: np.random.Generator
    ) -> Memory:
        """With a batch added to the tallies and the window. No row's signals hold its own label."""
        rows, kept_target = draw(target, room(self.window, len(self.signals)), rng)
        rates = {name: s for name, s in self.signals.items() if s.kind == "past_rate"}
        values = self.read(batch, (name for name in self.signals if name not in rates), rows)
        running, rated = self._tallied(batch, target, rates, drifted, rows)
        values = pd.concat([values, pd.DataFrame(rated, values.index)], axis=1)
        new = Window(values, kept_target, np.full(len(rows), self.rows), keys_among(self.signals))
        window = self.window.followed_by(new, rng) if self.window else new
        return replace(self, running=running, window=window, rows=self.rows + len(batch))

    def with_classes(self, classes: np.ndarray) -> Memory:
        """With the labels in the window numbered among more classes."""
        if self.window is None:
            return self
        target = self.window.target
        renumbered = classes.searchsorted(self.window.classes)[target.values]
        window = replace(self.window, target=Target(renumbered, target.weights, classes))
        return replace(self, window=window)

    def _tallied(
        self,
        batch: Batch,
        target: Target,
        rates: dict[str, Signal],
        drifted: bool,
        rows: np.ndarray,
    ) -> tuple[Running, dict[str, np.ndarray]]:
        """The tallies with the batch added, and the `rates` of its `rows` from before they were."""
        assert target.classes is not None
        grouped = {
            s.columns: batch.groups(*s.columns) for s in self.signals.values() if s.is_tallied
        }
        hits = target.values[:, None] == target.classes.searchsorted(self.rated)
        running = self.running
        if drifted:
            added = quantities(target.weights, hits)
            sound = [n for n in grouped if running.still_predicts(n, grouped[n], added)]
            running = running.without_labels(set(running.tallies).difference(sound))
        periods = _PERIODS if drifted or not running.tallies else 1
        kept = _KEPT_PER_BATCH ** (min(len(batch) / _FULL_BATCH_ROWS, 1) / periods)
        values = {name: np.empty(len(rows), np.float32) for name in rates}
        edges = np.unique(np.linspace(0, len(batch), periods + 1).astype(int))
        for start, end in zip(edges, edges[1:]):
            parts = grouped
            if periods > 1:
                parts = {n: Groups(g.members[start:end], g.levels) for n, g in grouped.items()}
            inside = slice(*rows.searchsorted([start, end]))
            for name, (_, names, rated) in rates.items():
                rate = running.rate(names, parts[names], *rated)
                values[name][inside] = rate[rows[inside] - start]
            added = quantities(target.weights[start:end], hits[start:end])
            running = running.plus(parts, added, kept)
        return running, values

    def _ranked_columns(self, batch: Batch, target: Target, trainer: Trainer) -> list[Column]:
        """The usable columns, by their worth in a small model of the end of the batch."""
        columns, rng = batch.schema.usable, np.random.default_rng(trainer.seed)
        keys = sum(each.type == "categorical" for each in columns)
        size = int(np.clip(_RANKING_SHARE * len(batch), *_RANKING_ROWS))
        end, labels = Batch(batch.frame.iloc[-size:], batch.schema), target[-size:]
        if max(2 * keys, len(columns) - keys) <= MOST_LEADERS or not labels.weights.any():
            return columns
        window = self.absorbed(end, labels, False, rng).window
        assert window is not None
        features = [column(name) for name in self.signals]
        model = trainer.train(window, features, Recipe(), _RANKING_RATE, _RANKING_ROUNDS, Clock())
        worth = dict.fromkeys(batch.schema.names, 0.0)
        for feature in model.features.features:
            worth[self.signals[feature.formula.name].columns[0]] += feature.gain
        return sorted(columns, key=lambda each: -worth[each.name])


def _commonest(target: Target) -> tuple[Any, ...]:
    """One of two classes, or the commonest few of more."""
    assert target.classes is not None
    if len(target.classes) <= 2:
        return tuple(target.classes[-1:].tolist())
    weights = np.bincount(target.values, target.weights, len(target.classes))
    return tuple(target.classes[np.argsort(-weights, kind="stable")[:_MOST_RATED]].tolist())
