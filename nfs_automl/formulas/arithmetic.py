"""Operators on numbers."""

from __future__ import annotations

from functools import partial, reduce

import numpy as np

from nfs_automl.formulas.operator import Binding, Operator
from nfs_automl.formulas.tally import Tally, once_per_tally
from nfs_automl.table.values import Kind

ONE, TWO = (Kind.NUMBERS,), (Kind.NUMBERS, Kind.NUMBERS)


def _modulo(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x - y * np.floor(x / y)  # np.mod is twenty times slower


def _distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.abs(x - y)


def _hypot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`np.hypot` is slow, so it gets only the values whose squares overflow or vanish."""
    squares = x * x + y * y
    limits = np.finfo(squares.dtype)
    lost = ~((squares > limits.tiny) & (squares < limits.max))
    return np.hypot(x, y, out=np.sqrt(squares), where=lost)


def _linear(*columns_then_weights: np.ndarray) -> np.ndarray:
    terms = len(columns_then_weights) // 2
    columns, weights = columns_then_weights[:terms], columns_then_weights[terms:]
    total = columns[0] * weights[0]
    for x, weight in zip(columns[1:], weights[1:]):
        total += x * weight
    return total


def _monomial(*columns_then_powers: np.ndarray) -> np.ndarray:
    terms = len(columns_then_powers) // 2
    factors = zip(columns_then_powers[:terms], columns_then_powers[terms:])
    return reduce(np.multiply, (x if power == 1 else x**power for x, power in factors))


def _extremes(x: np.ndarray) -> Tally:
    """Count the least and greatest value, keyed by their bits: a merge keeps the extremes."""
    x = x[np.isfinite(x)]
    ends = np.array([x.min(), x.max()] if len(x) else [], dtype=float)
    keys, counts = np.unique(ends.view(np.uint64), return_counts=True)
    return Tally(keys, np.array([counts], dtype=float))


@once_per_tally
def _least_and_range(extremes: Tally) -> tuple[float, float]:
    ends = extremes.keys.view(float) if len(extremes.keys) else np.array([np.nan])
    return ends.min(), np.ptp(ends)


def _min_max(extremes: Tally, x: np.ndarray) -> np.ndarray:
    least, span = _least_and_range(extremes)
    return (x - least) / span


def _moments(x: np.ndarray, y: np.ndarray) -> Tally:
    """The count, sum and sum of squares of each argument, or of its rows, keyed by position."""
    rows = np.vstack([x, y]).astype(float, copy=False)
    unknown = ~np.isfinite(rows)
    rows[unknown] = 0
    counts = rows.shape[1] - np.count_nonzero(unknown, axis=1)
    sums = [counts, rows.sum(axis=1), np.einsum("ij,ij->i", rows, rows)]
    return Tally(np.arange(len(rows), dtype=np.uint64), np.array(sums))


def mean_and_spread(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations from counts, sums and sums of squares."""
    count, total, squares = sums
    mean = total / count
    variance = squares / count - mean**2
    # Below this, a variance is the rounding error of the subtraction.
    return mean, np.sqrt(np.where(variance < 1e-14 * mean**2, 0, variance))


@once_per_tally
def _means_and_scales(moments: Tally) -> np.ndarray:
    mean, spread = mean_and_spread(moments.lookup(np.arange(max(len(moments.keys), 2), dtype="u8")))
    return np.array([mean, 1 / spread])


def _standard_sum(sign: int, moments: Tally, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    fitted = _means_and_scales(moments).astype(x.dtype).reshape(4, *x.shape[:-1], 1)
    x_mean, y_mean, x_scale, y_scale = fitted
    first, second = x - x_mean, y - y_mean  # the only two arrays made
    first *= x_scale
    second *= sign * y_scale
    first += second
    return first


LOG = Operator("log", np.log, monotone=True)
LOG1P = Operator("log1p", np.log1p, template="log(1 + {0})", monotone=True)
SQRT = Operator("sqrt", np.sqrt, monotone=True)
SQUARE = Operator("square", np.square, template="{0}^2", binding=Binding.POWER)
RECIPROCAL = Operator("reciprocal", np.reciprocal, template="1 / {0}", binding=Binding.PRODUCT)
MIN_MAX = Operator("min_max", _min_max, summarise=_extremes, monotone=True)
ABS = Operator("abs", np.abs)
SIN = Operator("sin", np.sin)
COS = Operator("cos", np.cos)

ADD = Operator("add", np.add, TWO, "{0} + {1}", Binding.SUM, commutative=True)
SUBTRACT = Operator("subtract", np.subtract, TWO, "{0} - {1}", Binding.SUM)
MULTIPLY = Operator("multiply", np.multiply, TWO, "{0} * {1}", Binding.PRODUCT, commutative=True)
DIVIDE = Operator("divide", np.divide, TWO, "{0} / {1}", Binding.PRODUCT)
MODULO = Operator("modulo", _modulo, TWO, "{0} % {1}", Binding.PRODUCT)
MIN = Operator("min", np.minimum, commutative=True)
MAX = Operator("max", np.maximum, commutative=True)
DISTANCE = Operator("distance", _distance, template="abs({0} - {1})", commutative=True)
HYPOT = Operator("hypot", _hypot, commutative=True)
Z_ADD = Operator(
    "z_add", partial(_standard_sum, 1), TWO, "z({0}) + z({1})", Binding.SUM, _moments,
    commutative=True,
)  # fmt: skip
Z_SUBTRACT = Operator(
    "z_subtract", partial(_standard_sum, -1), TWO, "z({0}) - z({1})", Binding.SUM, _moments
)

POWER = Operator("power", np.power, ONE, "{0}^{1}", Binding.POWER, constants=(float,))
LINEAR = Operator("linear", _linear, ONE, binding=Binding.SUM, constants=(float,), weighted=True)
MONOMIAL = Operator(
    "monomial", _monomial, ONE, binding=Binding.PRODUCT, constants=(float,), weighted=True
)
