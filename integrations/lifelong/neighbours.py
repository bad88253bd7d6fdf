"""What the other rows of a batch say about a row. No value here holds a label."""

from __future__ import annotations

import numpy as np
import pandas as pd

_CYCLES = (-2, -1, 1, 2)
_TESTED_ROWS = 20_000


def matter(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether, beyond chance, a row's value or label goes with the value next to it."""
    pair = (pd.Series(each[-_TESTED_ROWS:]).rank() for each in (values, labels))
    x, y = ((ranks - ranks.mean()).fillna(0).to_numpy() for ranks in pair)
    products = (x[1:] * x[:-1], x[1:] * y[:-1], y[1:] * x[:-1])
    return any(abs(each.sum()) > 3.5 * np.linalg.norm(each) for each in products)


def against_neighbours(values: np.ndarray, first: int, last: int) -> np.ndarray:
    """Each value less the mean of those from `first` to `last` rows after it."""
    padded = pd.Series(np.pad(values, max(-first, last), constant_values=np.nan))
    means = padded.rolling(last - first + 1, min_periods=1).mean().to_numpy()
    return values - means[max(-first, last) + last :][: len(values)]


def gaps(codes: np.ndarray, times: np.ndarray, step: int) -> np.ndarray:
    """The time since the previous row with the same key, or with `step` 1 until the next."""
    order = np.argsort(codes, kind="stable")
    between = np.where(np.diff(codes[order]) == 0, np.diff(times[order]), np.nan)
    found = np.full(len(codes), np.nan)
    found[order[:-1] if step > 0 else order[1:]] = between
    return found


def traffic(codes: np.ndarray, times: np.ndarray, reach: float, cycle: float = 0) -> np.ndarray:
    """How many rows with the same key lie within `reach` seconds. It is unknown near the ends.

    With a `cycle`, such as a week, it is a share of the most at that point of nearby cycles.
    """
    found, known = np.full(len(times), np.nan), np.flatnonzero(~np.isnan(times))
    if not len(known):
        return found
    offsets = times[known] - times[known].min()
    span = offsets.max()
    line = codes[known] * (span + 1) + offsets  # every key's times, end to end
    order = np.argsort(line, kind="stable")
    line, offsets = line[order], offsets[order]

    def near(shift: float) -> np.ndarray:
        count = line.searchsorted(line + shift + reach, "right")
        count -= line.searchsorted(line + shift - reach)
        inside = (offsets + shift >= reach) & (offsets + shift + reach <= span)
        return np.where(inside, count + 1.0, np.nan)

    usual = np.fmax.reduce([near(step * cycle) for step in _CYCLES]) if cycle else 1
    found[known[order]] = near(0) / usual
    return found
