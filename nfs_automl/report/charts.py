"""The geometry of the page's charts, in percent of their area. The templates draw them."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from nfs_automl.table.target import Target

_DOTS, _MOST_BINS, _ROWS_PER_BIN, _MOST_CLASSES = 300, 16, 15, 5
_MARGIN = 3


class Chart(NamedTuple):
    lines: list[tuple[str, str]]  # a label and an SVG path
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    dots: str = ""
    note: str = ""


def number(value: float, digits: int = 3) -> str:
    """Write a number briefly, but with no exponent at everyday sizes."""
    whole = 10**digits <= abs(value) < 1e7
    return (f"{value:,.0f}" if whole else f"{value:,.{digits}g}").replace("-", "−")


def target_chart(values: np.ndarray, target: Target) -> Chart | None:
    """The mean label, or each class's share, along a feature's ranks, which outliers leave be."""
    known = ~np.isnan(values)
    if not known.any():
        return None
    missing = 1 - known.mean()
    note = f"undefined in {max(missing, 0.01):.0%} of rows" if missing else ""
    values, shown = values[known], target[known]
    x = _spread(rankdata(values), 1, len(values))
    bins = pd.factorize(x * np.clip(len(x) // _ROWS_PER_BIN, 2, _MOST_BINS) // 100, sort=True)[0]

    def means(of: np.ndarray) -> np.ndarray:
        return np.bincount(bins, of * shown.weights) / np.bincount(bins, shown.weights)

    dots = ""
    if target.classes is None:
        series = [("mean", means(shown.values))]
        low, high = np.quantile(target.values, [0.01, 0.99])
        low, high = min(low, series[0][1].min()), max(high, series[0][1].max())
        some = np.random.default_rng(0).permutation(len(x))[:_DOTS]
        some = some[(low <= shown.values[some]) & (shown.values[some] <= high)]
        heights = 100 - _spread(shown.values[some], low, high)
        dots = "".join(f"M{a:.1f} {b:.1f}h0" for a, b in zip(x[some], heights))
        y_ticks = _ticks(low, high)
    else:
        commonest = np.argsort(-np.bincount(target.values), kind="stable")[:_MOST_CLASSES]
        codes = [1] if len(target.classes) == 2 else np.sort(commonest).tolist()
        series = [(str(target.classes[code]), means(shown.values == code)) for code in codes]
        low, high = 0, min(1.15 * max(shares.max() for _, shares in series), 1) or 1
        y_ticks = _ticks(low, 100 * high, "%")
    lines = [(label, _path(means(x), _spread(y, low, high))) for label, y in series]
    marks = np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))
    x_ticks = [(round(float(x[values == mark][0]), 1), number(mark)) for mark in marks]
    return Chart(lines, x_ticks, y_ticks, dots, note)


def learning_chart(curves: Sequence[Sequence[tuple[float, float]]]) -> Chart | None:
    """Each batch's best and mean score, averaged over the policies that were not cut short."""
    curves = [curve for curve in curves if len(curve) > 1]
    if not curves:
        return None
    length = median_low(map(len, curves))
    mean, best = np.mean([curve[:length] for curve in curves if len(curve) >= length], axis=0).T
    if not np.isfinite([mean, best]).all():
        return None
    low, high = mean.min(), best.max()
    x = _spread(np.arange(length), 0, length - 1)
    lines = [(n, _path(x, _spread(y, low, high))) for n, y in (("best", best), ("mean", mean))]
    x_ticks = [(round(x[i], 1), str(i + 1)) for i in sorted({0, (length - 1) // 2, length - 1})]
    return Chart(lines, x_ticks, _ticks(low, high))


def _spread(values: np.ndarray, low: float, high: float) -> np.ndarray:
    shares = (values - low) / (high - low) if high > low else np.full(len(values), 0.5)
    return _MARGIN + (100 - 2 * _MARGIN) * shares


def _path(x: np.ndarray, y: np.ndarray) -> str:
    return "M" + "L".join(f"{a:.1f} {100 - b:.1f}" for a, b in zip(x, y)) + "h0"


def _ticks(low: float, high: float, unit: str = "") -> list[tuple[float, str]]:
    """Up to five round values, with their distances from the top."""
    values, digits = np.array([low]), 3
    if high > low:
        power = 10 ** np.floor(np.log10((high - low) / 4))
        step = next(power * m for m in (1, 2, 5, 10) if (high - low) / (power * m) < 5)
        values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
        digits = max(int(np.log10(max(abs(low), abs(high)) / step)) + 2, 3)
    tops = 100 - _spread(values, low, high)
    return [(round(top, 1), number(value, digits) + unit) for top, value in zip(tops, values)]
