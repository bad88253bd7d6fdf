"""Notice a column or a short formula that all but fixes the target.

There is one test. Sort the rows by the suspect: if neighbours then have the same label, it fixes
the label, whether it is a copy, a rescaling, a threshold or a category.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from nfs_automl.clock import Clock
from nfs_automl.errors import LeakWarning, listing, warn
from nfs_automl.formulas.arithmetic import ADD, DIVIDE, LINEAR, MULTIPLY, POWER, SUBTRACT
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.formula import Formula, apply, column
from nfs_automl.formulas.printing import to_text
from nfs_automl.search.design import is_nominal, standardised
from nfs_automl.search.stepwise import forward_selection
from nfs_automl.table.table import Table
from nfs_automl.table.values import Kind

_ROWS, _LEAST_ROWS, _MOST_CELLS = 2000, 200, 400_000
_MOST_LEAKS, _MOST_TERMS = 5, 4
_MOST_FITTED_COLUMNS, _MOST_STEPS = 1000, 30
_BUDGET_SHARE, _LEAST_SECONDS = 0.05, 0.05
# How much neighbours may differ, as a share of how much random pairs do. That is about a
# correlation of 0.999, or 1% of rows in the wrong class.
_ROUGHNESS = 0.04
_LEAST_EVIDENCE = 10  # in random pairs' differences: fewer could agree by luck
_UNEXPLAINED = _ROUGHNESS**2
_RIDGE = 1e-14  # a row: so small that the difference of two nearly equal columns still counts
_TIED_SHARE = 0.9  # of neighbours, for a column to be read as categories


class Leak(NamedTuple):
    """A likely leak."""

    formula: str
    columns: tuple[str, ...]

    @property
    def message(self) -> str:
        return (
            f"Likely leak: {self.formula} all but fixes the target. Unless it is known when you "
            f"predict, remove {listing(self.columns)} from the table and fit again."
        )


def warn_of(leaks: Iterable[Leak]) -> None:
    """Warn the caller of the `fit` that calls this."""
    for leak in leaks:
        warn(leak.message, LeakWarning, stacklevel=3)


class LeakFinder:
    """Collects `leaks` from a few rows of a table, in a small share of any budget."""

    def __init__(self, table: Table, clock: Clock) -> None:
        assert table.target is not None
        self.leaks: list[Leak] = []
        self._clock = clock
        # Shuffled, or rows that a column ties would stay in an order that may follow the label.
        size = np.clip(_MOST_CELLS // len(table.columns), _LEAST_ROWS, _ROWS)
        rows = np.random.default_rng(0).choice(len(table), min(size, len(table)), replace=False)
        self._table, self._target = table.take(rows), table.target[rows]
        self._is_regression = self._target.classes is None
        values = self._target.values
        self._labels = rankdata(values) / len(rows) if self._is_regression else values

    def check_columns(self) -> None:
        """Try each column, ids too since they reach the model, and then sums and products."""
        columns = self._table.columns.values()
        self.check(column(c.name) for c in columns if c.ignored in (None, "id-like"))
        if self._is_regression:
            self.check(self._fitted_formulas())

    def check(self, formulas: Iterable[Formula]) -> None:
        """Try the short ones among `formulas` that do not just repeat a leak already found."""
        clock = Clock(max(_BUDGET_SHARE * self._clock.remaining, _LEAST_SECONDS))
        for formula in formulas:
            if clock.remaining <= 0 or len(self.leaks) == _MOST_LEAKS:
                return
            if self._is_suspect(formula) and self._fixes_target(formula):
                self.leaks.append(Leak(to_text(formula), tuple(sorted(formula.columns))))

    def _is_suspect(self, formula: Formula) -> bool:
        is_new = not formula.columns & self._blamed
        return is_new and formula.order <= _MOST_TERMS and not formula.uses_target

    def _fixes_target(self, formula: Formula) -> bool:
        nominal = formula.operator is None and is_nominal(self._table.columns[formula.name])
        if nominal:
            values = self._table.read(formula.name, Kind.KEYS).codes
        else:
            values = Evaluator(self._table).matrix([formula])[0]
        return any(self._agree(*pairs) for pairs in _neighbours(values, nominal))

    @property
    def _blamed(self) -> set[str]:
        return {name for leak in self.leaks for name in leak.columns}

    def _agree(self, left: np.ndarray, right: np.ndarray, tied: bool) -> bool:
        if self._target.groups is not None:  # rows of one group may well share a label
            apart = self._target.groups[left] != self._target.groups[right]
            left, right = left[apart], right[apart]
        labels, shuffled = self._labels[left], self._labels[np.sort(right)]
        ordered = np.sort(labels)
        # Along even a perfect column, the label must step through its values.
        least = 0.0 if tied else self._distance(ordered[:-1], ordered[1:])
        chance = self._distance(labels, shuffled[::-1]) - least
        found = self._distance(labels, self._labels[right]) - least
        return chance >= _LEAST_EVIDENCE and found <= _ROUGHNESS * chance

    def _distance(self, a: np.ndarray, b: np.ndarray) -> float:
        return float(np.abs(a - b).sum() if self._is_regression else (a != b).sum())

    def _fitted_formulas(self) -> Iterator[Formula]:
        """The weighted sum and the product of powers that give the target, if there are any."""
        names = [c.name for c in self._table.usable if not is_nominal(c)]
        names = [name for name in names if name not in self._blamed]
        if not 2 <= len(names) <= _MOST_FITTED_COLUMNS:
            return
        X = Evaluator(self._table).matrix([*map(column, names)]).T
        y = self._target.values
        if weights := _sparse_fit(X, y):
            yield _sum({column(names[i]): weight for i, weight in weights.items()})
        rows = y != 0
        with np.errstate(divide="ignore"):
            logs = np.log(np.abs(X[rows]))
        if powers := _sparse_fit(np.where(np.isinf(logs), np.nan, logs), np.log(np.abs(y[rows]))):
            yield _product({column(names[i]): power for i, power in powers.items()})


def _neighbours(values: np.ndarray, nominal: bool) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Pairs of rows that are adjacent by value, and whether they are only those that tie."""
    order = np.argsort(values, kind="stable")
    left, right = order[:-1], order[1:]
    tied, known = values[left] == values[right], ~np.isnan(values[right])
    if tied.sum() >= _TIED_SHARE * len(tied):
        yield left[tied], right[tied], True
    if not nominal:
        yield left, right, False
        if len(known) / 2 <= known.sum() < len(known):
            yield left[known], right[known], False


def _sparse_fit(X: np.ndarray, y: np.ndarray) -> dict[int, float]:
    """The weights, by column, of a few columns that explain `y`, or nothing if none do."""
    if len(y) <= 2 * _LEAST_EVIDENCE or np.ptp(y) == 0:
        return {}
    scale = np.abs(y).max()
    y = y / scale
    steps = forward_selection(standardised(X), (y - y.mean()) / y.std(), _RIDGE * len(y))
    chosen, unexplained = [], 1.0
    for best, gain in islice(steps, min(_MOST_STEPS, len(y) // 4)):
        chosen.append(best)
        unexplained -= gain / len(y)
        if unexplained < _UNEXPLAINED:
            break
    else:
        return {}
    for candidate in chosen[::-1]:  # an early choice may only have stood in for later ones
        others = [i for i in chosen if i != candidate]
        if others and _least_squares(X[:, others], y)[1] < _UNEXPLAINED:
            chosen = others
    if not 2 <= len(chosen) <= _MOST_TERMS:
        return {}
    chosen.sort()
    weights = _least_squares(X[:, chosen], y)[0] * scale
    return {i: float(f"{weight:.3g}") for i, weight in zip(chosen, weights)}


def _least_squares(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights, and the share of the variance that they leave."""
    terms, centred = standardised(X), y - y.mean()
    weights = np.linalg.lstsq(terms, centred, rcond=None)[0]
    left = np.mean((centred - terms @ weights) ** 2) / y.var()
    return weights / np.nanstd(X, axis=0), float(left)


def _sum(weights: dict[Formula, float]) -> Formula:
    terms = sorted(weights, key=lambda term: weights[term] < 0)
    if weights[terms[0]] != 1 or any(abs(weight) != 1 for weight in weights.values()):
        return apply(LINEAR, *terms, *(weights[term] for term in terms))
    return reduce(lambda a, b: apply(ADD if weights[b] > 0 else SUBTRACT, a, b), terms)


def _product(powers: dict[Formula, float]) -> Formula:
    def raised(term: Formula, power: float) -> Formula:
        return term if round(power, 1) == 1 else apply(POWER, term, round(power, 2))

    first, *others = sorted(powers, key=lambda term: powers[term] < 0)
    formula = raised(first, powers[first])
    for term in others:
        operator = MULTIPLY if powers[term] > 0 else DIVIDE
        formula = apply(operator, formula, raised(term, abs(powers[term])))
    return formula
