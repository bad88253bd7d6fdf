"""Which rows are searched, and which judge the result."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Callable

import numpy as np
import pandas as pd
from sklearn import model_selection

from nfs_automl.errors import InputError
from nfs_automl.table.target import Target

Split = tuple[np.ndarray, np.ndarray]

FOLDS = 4
_MAX_SPLITS = 10
_UNSEEN_SHARE = 0.15
_BLOCKS, _MIN_BLOCK_ROWS = 8, 10
_ROW_WISE = (
    model_selection.KFold,
    model_selection.StratifiedKFold,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedShuffleSplit,
)


@dataclass(frozen=True)
class Validation:
    """Splits of the sampled rows. The search never scores the test rows of the last few."""

    splits: list[Split]  # the user's, or else the same as `folds`
    folds: list[Split]  # test every row once, for out-of-fold gradients
    n_unseen: int
    searched: np.ndarray  # in random order
    unseen: np.ndarray
    independent: bool  # whether rows are exchangeable, so that labels may be shared between them


def plan_validation(
    target: Target, rows: np.ndarray, cv: Any, rng: np.random.Generator
) -> Validation:
    """Split `rows`, a sample of the labelled rows, as `cv` splits the whole table."""
    counted = cv is None or isinstance(cv, Integral)
    splits = folds = deal_folds(target[rows], int(cv) if counted and cv else FOLDS, rng)
    if not counted:
        splits = _sampled_splits(cv, target, rows)
    unseen = np.zeros(len(rows), dtype=bool)
    for n_unseen, (_, test) in enumerate(reversed(splits), 1):
        unseen[test] = True
        if unseen.mean() >= _UNSEEN_SHARE or n_unseen >= len(splits) // 2:
            break
    independent = target.groups is None and (counted or isinstance(cv, _ROW_WISE))
    return Validation(
        splits,
        folds,
        n_unseen,
        rng.permutation(np.flatnonzero(~unseen)),
        np.flatnonzero(unseen),
        independent,
    )


def deal_folds(target: Target, count: int, rng: np.random.Generator) -> list[Split]:
    """Deal whole groups, or else rows in order of label, so that no class is too rare."""
    if target.groups is None:
        shuffled = rng.permutation(len(target))
        units = np.empty(len(target), dtype=int)
        units[shuffled[np.argsort(target.values[shuffled], kind="stable")]] = np.arange(len(target))
    else:
        codes, groups = pd.factorize(target.groups)
        if len(groups) < 2:
            raise InputError("All labelled rows are in one group. Validation needs at least two.")
        units = rng.permutation(len(groups))[codes]
    fold = units % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def blocks_of(
    target: Target, count: int, validation: Validation, rng: np.random.Generator
) -> list[np.ndarray]:
    """Up to `count` blocks of test rows whose errors are about unrelated.

    They are whole groups, or else runs in order. A lone group is cut up only as far as is needed
    for all the splits together to show a spread.
    """
    if target.groups is not None and np.ptp(target.groups) == 0:
        count = min(count, math.ceil(_BLOCKS / len(validation.splits)))
    elif validation.independent or target.groups is not None:
        return [block for _, block in deal_folds(target, count, rng)]
    return np.array_split(np.arange(len(target)), min(count, len(target)))


def summed_by_block(
    target: Target, validation: Validation, rng: np.random.Generator
) -> Callable[[list[np.ndarray]], list[np.ndarray]]:
    """Sums each split's losses by block if rows are related, as one by one they prove too much."""
    if validation.independent:
        return list
    blocks = [blocks_of(target[test], _BLOCKS, validation, rng) for _, test in validation.splits]
    return lambda losses: [
        np.array([rows[block].sum() for block in of_split])
        for rows, of_split in zip(losses, blocks)
    ]


def blocked_split(
    target: Target, split: Split, validation: Validation, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Shuffled training rows, and blocks of test rows over which to take a metric's spread.

    Metrics and estimators fail on a missing class. So only classes on both sides are used, and
    every block and every head of the training rows holds them all.
    """
    train, test = rng.permutation(split[0]), split[1]
    classes = None
    if target.classes is not None:
        classes = np.intersect1d(target.values[train], target.values[test])
        train, test = (rows[np.isin(target.values[rows], classes)] for rows in (train, test))
        firsts = np.unique(target.values[train], return_index=True)[1]
        train = np.r_[train[firsts], np.delete(train, firsts)]
        if len(classes) < 2:
            return train, []
    for count in range(min(_BLOCKS, len(test) // _MIN_BLOCK_ROWS), 1, -1):
        blocks = [test[block] for block in blocks_of(target[test], count, validation, rng)]
        if classes is None or all(np.isin(classes, target.values[block]).all() for block in blocks):
            return train, blocks
    return train, [test]


def _sampled_splits(cv: Any, target: Target, rows: np.ndarray) -> list[Split]:
    if target.groups is not None and isinstance(cv, _ROW_WISE):
        raise InputError(
            f"fit was given groups, but {type(cv).__name__} would split them. "
            "Pass a splitter such as GroupKFold, or a number of folds."
        )
    if hasattr(cv, "split"):
        groups = () if target.groups is None else (target.groups,)
        cv = cv.split(np.empty((len(target), 0)), target.values, *groups)
    position = np.full(len(target), -1)
    position[rows] = np.arange(len(rows))
    sampled = ([position[part] for part in split] for split in cv)
    splits = ((train[train >= 0], test[test >= 0]) for train, test in sampled)
    usable = list(deque((s for s in splits if len(s[0]) > 1 and len(s[1])), maxlen=_MAX_SPLITS))
    if not usable:
        raise InputError(
            "cv gave no split with labelled rows on both sides. Pass another splitter."
        )
    return usable
