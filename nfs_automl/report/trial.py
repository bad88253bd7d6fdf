"""The rows of a comparison: which train its models, which score them, and in what blocks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.report.summary import Summary
from nfs_automl.search.sampling import sample_rows
from nfs_automl.search.validation import Split
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target, read_target

FOLDS, _BLOCKS, _LEAST_ROWS = 5, 30, 20
# With training rows a model is fitted once, not once a fold, so a second affords more of them.
_SINGLE_FIT_SPEEDUP, _MOST_SECONDS = 3, 120


class Rows(NamedTuple):
    """Labelled rows as a user gives them, with the columns seen at `fit`."""

    frame: pd.DataFrame
    y: Any
    sample_weight: Any = None
    groups: Any = None


@dataclass(frozen=True)
class Trial:
    """Any training rows and then the unseen ones, each of which is scored once."""

    table: Table
    target: Target
    features: np.ndarray  # rows by features, with the statistics of `fit`
    blocks: np.ndarray  # each unseen row's block, taken as independent of the others; else -1
    unit: str  # what a block holds whole: "rows", "groups" or "runs" of consecutive rows
    sampled: bool
    rare_rows: int  # left out, since their class could not be both learnt and scored

    @property
    def unseen(self) -> np.ndarray:
        return np.flatnonzero(self.blocks >= 0)

    @property
    def training(self) -> np.ndarray:
        return np.flatnonzero(self.blocks < 0)

    @property
    def splits(self) -> list[Split]:
        if len(self.training):
            return [(self.training, self.unseen)]
        fold = _folds(self.blocks)
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]

    @property
    def obstacle(self) -> str:
        """Why these rows allow no comparison, if so."""
        if not self.table.usable:
            return "every column is constant, id-like or excluded"
        if len(self.unseen) < _LEAST_ROWS <= len(self.unseen) + self.rare_rows:
            return "too few unseen rows are of a class that can be both learnt and scored"
        if len(self.unseen) < _LEAST_ROWS:
            return f"it takes {_LEAST_ROWS} unseen rows, and {len(self.unseen)} could be used"
        if len(np.unique(self.blocks[self.unseen])) < 2:
            return "the unseen rows are all in one group"
        if np.ptp(self.target.values[self.unseen]) == 0:
            return "the target has only one value in the unseen rows"
        return ""


def plan_trial(
    fitted: FeatureSet, summary: Summary, unseen: Rows, train: Rows | None, clock: Clock
) -> Trial:
    """Sample and split the rows. The same input gives the same trial."""
    rng = np.random.default_rng(0)
    width = sum(not column.ignored for column in fitted.columns) + len(fitted.features) + 1
    if train is not None:
        clock = Clock(min(_SINGLE_FIT_SPEEDUP * clock.remaining, _MOST_SECONDS))
    parts, sampled = [], False
    for given in [unseen] if train is None else [train, unseen]:
        target = read_target(given.y, len(given.frame), summary.task, *given[2:])
        rows = sample_rows(target, width, clock, rng)
        parts.append((given.frame.iloc[rows], target[rows]))
        sampled |= len(rows) < int(np.count_nonzero(target.weights))
    frames, targets = zip(*parts)
    target, last = _joined(targets), targets[-1]
    unit = "groups" if last.groups is not None else "rows" if summary.independent else "runs"
    blocks = np.r_[np.full(len(target) - len(last), -1), _blocks(last, unit, rng)]
    kept = _learnable(target, blocks)
    frame, target = pd.concat(frames).iloc[kept], target[kept].among(np.arange(len(kept)))
    table = Table(frame, fitted.columns, target)
    rare_rows = len(blocks) - len(kept)
    return Trial(table, target, fitted.compute(frame), blocks[kept], unit, sampled, rare_rows)


def _joined(targets: tuple[Target, ...]) -> Target:
    """One after another, with classes numbered alike."""
    labels = pd.concat([pd.Series(target.labels) for target in targets])
    joined = read_target(labels, len(labels), targets[0].task)
    groups = [np.arange(len(t)) if t.groups is None else t.groups for t in targets]
    weights = np.concatenate([target.weights for target in targets])
    return replace(joined, weights=weights, groups=np.concatenate(groups))


def _blocks(target: Target, unit: str, rng: np.random.Generator) -> np.ndarray:
    units = np.arange(len(target)) if target.groups is None else pd.factorize(target.groups)[0]
    count = units.max() + 1
    places = units if unit == "runs" else rng.permutation(count)[units]
    return places * _BLOCKS // count


def _folds(blocks: np.ndarray) -> np.ndarray:
    return blocks * FOLDS // _BLOCKS


def _learnable(target: Target, blocks: np.ndarray) -> np.ndarray:
    """The rows whose class every model trains on, and every score sees: metrics fail otherwise."""
    if target.classes is None or blocks.max() < 1:
        return np.arange(len(target))
    has_training = blocks.min() < 0
    parts = pd.Series(blocks if has_training else _folds(blocks)).groupby(target.values)
    spread = parts.transform("nunique").to_numpy()
    if has_training:
        return np.flatnonzero((parts.transform("min").to_numpy() < 0) & (spread > 2))
    return np.flatnonzero(spread > 1)
