"""A compiled random forest that predicts test rows as it grows, and keeps no trees.

Columns are cut into 64 bins, so one machine word says which bins a node fills and a small node
costs only its own rows. A node's random draws depend on its path alone: with one seed, two sets
of features grow the same trees until a feature that differs wins a split.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from nfs_automl.search.kernels import compiled

BINS = 64
_MAX_DEPTH = 60
_lowest_bit: Any = numbers.trailing_zeros  # one instruction, and callable only in compiled code


def binned(values: np.ndarray) -> np.ndarray:
    """A bin for each distinct value or, if there are too many, each quantile. NaN comes last."""
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) > BINS:
        ranks = ((counts.cumsum() - counts // 2 - 1) * BINS // len(values))[ranks]
    return ranks.astype(np.uint8)


@compiled
def grow(
    bins: np.ndarray,
    present: np.ndarray,
    tried: int,
    outputs: np.ndarray,
    goals: np.ndarray,
    weights: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    seeds: np.ndarray,
    votes: np.ndarray,
    importances: np.ndarray,
) -> None:
    """Add each tree's predictions to `votes[test]`, and its splits' gains to `importances`.

    `bins` has a row per column, of which a node tries `tried` among those `present`. A data row
    aims at `goals[row]` in output `outputs[row]` and at 0 in the others, so that squared error
    serves for classes too, where it is the Gini impurity.
    """
    width = votes.shape[1]
    histogram = np.zeros((BINS, width + 1))  # the weight, then the weighted goal of each output
    total, left = np.empty(width + 1), np.empty(width + 1)
    drawn = np.empty(len(weights))
    rows, test, spare = train.copy(), test.copy(), np.empty(len(weights), train.dtype)
    order = np.arange(len(bins))
    stack = np.empty((_MAX_DEPTH + 2, 6), np.int64)
    for seed in seeds:
        stack[0] = 0, _bootstrap(train, weights, seed, drawn, rows), 0, len(test), 0, seed
        top = 1
        while top:
            top -= 1
            low, high, test_low, test_high, depth, state = stack[top]
            if test_low == test_high:
                continue  # no test row comes this way
            for lane in range(width + 1):
                total[lane] = 0
            mixed, first = False, rows[low]
            for at in range(low, high):
                row = rows[at]
                total[0] += drawn[row]
                total[1 + outputs[row]] += drawn[row] * goals[row]
                mixed |= (goals[row] != goals[first]) | (outputs[row] != outputs[first])

            best, best_column, best_cut = -1.0, -1, 0
            if mixed and depth < _MAX_DEPTH:
                for at in range(len(order)):
                    order[at] = at
                draws, visited = state, 0
                for at in range(len(order)):
                    draws = _scramble(draws)
                    pick = at + _below(draws, len(order) - at)
                    column, order[pick] = order[pick], order[at]
                    if not present[column]:
                        continue
                    filled = np.uint64(0)
                    for position in range(low, high):
                        row = rows[position]
                        level = bins[column, row]
                        filled |= np.uint64(1) << level
                        histogram[level, 0] += drawn[row]
                        histogram[level, 1 + outputs[row]] += drawn[row] * goals[row]
                    merit, cut = _best_cut(histogram, filled, total, left)
                    if merit > best:
                        best, best_column, best_cut = merit, column, cut
                    visited += 1
                    if visited >= tried and best_column >= 0:
                        break

            if best_column < 0:
                for at in range(test_low, test_high):
                    for lane in range(width):
                        votes[test[at], lane] += total[1 + lane] / total[0]
                continue
            for lane in range(1, width + 1):
                best -= total[lane] ** 2 / total[0]
            importances[best_column] += best
            middle = _partition(rows, low, high, bins, best_column, best_cut, spare)
            test_middle = _partition(test, test_low, test_high, bins, best_column, best_cut, spare)
            stack[top] = low, middle, test_low, test_middle, depth + 1, _scramble(state + 1)
            stack[top + 1] = middle, high, test_middle, test_high, depth + 1, _scramble(state + 2)
            top += 2


@compiled
def _bootstrap(
    train: np.ndarray, weights: np.ndarray, state: int, drawn: np.ndarray, rows: np.ndarray
) -> int:
    """Draw from `train` with replacement. Fill in each row's weight, and list the distinct rows."""
    drawn[:] = 0
    state = ~state
    for _ in range(len(train)):
        state = _scramble(state)
        row = train[_below(state, len(train))]
        drawn[row] += weights[row]
    count = 0
    for row in train:
        rows[count] = row
        count += drawn[row] > 0
    return count


@compiled
def _best_cut(
    histogram: np.ndarray, filled: np.uint64, total: np.ndarray, left: np.ndarray
) -> tuple[float, int]:
    """The merit and last left bin of the best split, or -1 if there is none. Clears `histogram`."""
    best, best_cut = -1.0, 0
    for lane in range(len(left)):
        left[lane] = 0
    while True:
        level = np.int64(_lowest_bit(filled))
        filled &= filled - np.uint64(1)
        left[0] += histogram[level, 0]
        histogram[level, 0] = 0
        left_squares = right_squares = 0.0
        for lane in range(1, len(left)):
            left[lane] += histogram[level, lane]
            histogram[level, lane] = 0
            left_squares += left[lane] ** 2
            right_squares += (total[lane] - left[lane]) ** 2
        if not filled:
            return best, best_cut
        merit = left_squares / left[0] + right_squares / (total[0] - left[0])
        if merit > best:
            best, best_cut = merit, int(level + np.int64(_lowest_bit(filled))) // 2


@compiled
def _partition(
    rows: np.ndarray,
    low: int,
    high: int,
    bins: np.ndarray,
    column: int,
    cut: int,
    spare: np.ndarray,
) -> int:
    """Move the rows whose bin is at most `cut` to the front, and return where they end."""
    middle, moved = low, 0
    for at in range(low, high):  # without branches, since the outcome is a coin toss
        row = rows[at]
        goes_left = bins[column, row] <= cut
        rows[middle] = spare[moved] = row
        middle += goes_left
        moved += not goes_left
    for at in range(moved):
        rows[middle + at] = spare[at]
    return middle


@compiled
def _scramble(state: int) -> int:
    state = state * 6364136223846793005 + 1442695040888963407
    return state ^ ((state >> 29) & 0x7FFFFFFFF)


@compiled
def _below(state: int, bound: int) -> int:
    return (((state >> 33) & 0x7FFFFFFF) * bound) >> 31
