"""The labelled rows that are kept to train on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.table.target import Target

_MOST_ROWS, _MOST_CELLS = 400_000, 100_000_000
_LEAST_NEW_SHARE = 0.4


def draw(target: Target, size: int, rng: np.random.Generator) -> tuple[np.ndarray, Target]:
    """At most `size` rows in order, favouring heavy rows and rare classes, and fair weights."""
    rows = np.flatnonzero(target.weights)
    weights = target.weights[rows]
    if len(rows) > size:
        rarity = np.bincount(target.values[rows], weights)[target.values[rows]] ** -0.5
        # Priority sampling: the first row left out sets everyone's chance of being in.
        priority = weights * rarity / (1 - rng.random(len(rows)))
        order = np.argpartition(-priority, size)
        chosen = np.sort(order[:size])
        undone = np.maximum(weights, priority[order[size]] / rarity)[chosen]
        rows, weights = rows[chosen], undone * (weights.mean() / undone.mean())
    return rows, replace(target[rows], weights=weights)


@dataclass(frozen=True)
class Window:
    """Rows in time order, with their signals as they were when the rows arrived."""

    signals: pd.DataFrame
    target: Target
    arrivals: np.ndarray  # for each row, the rows of the stream that came before its batch
    keys: tuple[str, ...]  # the signals whose values are codes

    def __len__(self) -> int:
        return len(self.arrivals)

    @property
    def classes(self) -> np.ndarray:
        assert self.target.classes is not None
        return self.target.classes

    def __getitem__(self, rows: Any) -> Window:
        return Window(self.signals.iloc[rows], self.target[rows], self.arrivals[rows], self.keys)

    def sample(self, size: int, rng: np.random.Generator, emphasis: Any = 1.0) -> Window:
        """At most `size` rows, with their weights multiplied by `emphasis`."""
        rows, target = draw(replace(self.target, weights=self.target.weights * emphasis), size, rng)
        return replace(self if len(rows) == len(self) else self[rows], target=target)

    def followed_by(self, new: Window, rng: np.random.Generator) -> Window:
        """With the rows and the signals of `new`. Old rows are thinned to make room."""
        old = self.sample(_capacity(new.signals.shape[1]) - len(new), rng)
        known = old.signals.reindex(columns=new.signals.columns).astype(np.float32)
        target = Target(
            np.r_[old.target.values, new.target.values],
            np.r_[old.target.weights, new.target.weights],
            new.target.classes,
        )
        signals = pd.concat([known, new.signals], ignore_index=True)
        return Window(signals, target, np.r_[old.arrivals, new.arrivals], new.keys)


def room(window: Window | None, width: int) -> int:
    """How many rows of a new batch can be kept."""
    capacity = _capacity(width)
    return max(capacity - (len(window) if window else 0), int(_LEAST_NEW_SHARE * capacity))


def _capacity(width: int) -> int:
    return min(_MOST_ROWS, _MOST_CELLS // max(width, 1))
