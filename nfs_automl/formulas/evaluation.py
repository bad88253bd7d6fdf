"""Compute formulas on a table, and fit the statistics that they need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.keyed import key_numbers
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.table import Table
from nfs_automl.table.values import LARGEST, Keys, Kind

Statistics = dict[Formula, Tally]

# How an operator's output becomes the other kind, by the kind that is wanted.
CONVERSIONS: dict[Kind, Callable[[Any], Any]] = {
    Kind.KEYS: Keys.from_numbers,
    Kind.NUMBERS: key_numbers,
}

_PART_ROWS = 200_000
_MOST_UNMERGED = 6  # parts: each can hold nearly as many keys as rows


class Evaluator:
    """Computes formulas on one table, each part once.

    A statistic that `statistics` lacks is fitted there and then, on `training_rows`.
    """

    def __init__(
        self, table: Table, statistics: Statistics | None = None, training_rows: Any = slice(None)
    ) -> None:
        self.table = table
        self.statistics = {} if statistics is None else statistics
        self._training_rows = training_rows
        self._values: dict[tuple[Formula, Kind], Any] = {}

    def matrix(self, formulas: Sequence[Formula], out: np.ndarray | None = None) -> np.ndarray:
        """A row of values per formula: finite, or NaN where undefined."""
        out = np.empty((len(formulas), len(self.table))) if out is None else out
        with np.errstate(all="ignore"):
            for row, formula in zip(out, formulas):
                write_finite(row, self._read(formula, Kind.NUMBERS))
        return out

    def keys(self, formula: Formula) -> Keys:
        with np.errstate(all="ignore"):
            return self._read(formula, Kind.KEYS)

    def summarise(self, formula: Formula) -> Tally:
        """The statistic of a formula's outermost operator."""
        operator, rows = formula.operator, self._training_rows
        assert operator is not None
        assert operator.summarise is not None
        context: dict[str, Any] = {}
        if operator.cross_fitted:
            context["row_hashes"] = self.table.row_hashes()[rows]
        if operator.uses_target:
            assert self.table.target is not None
            context["target"] = self.table.target[rows]
        with np.errstate(all="ignore"):
            arguments = [self._read(*argument)[rows] for argument in formula.inputs]
            return operator.summarise(*arguments, *formula.constants, **context)

    def _read(self, formula: Formula, kind: Kind) -> Any:
        if formula.operator is None:
            return self.table.read(formula.name, kind)
        values = self._values.get((formula, kind))
        if values is None:
            values = self._values[formula, kind] = self._compute(formula, kind)
        return values

    def _compute(self, formula: Formula, kind: Kind) -> Any:
        operator = formula.operator
        assert operator is not None
        if kind != operator.output:
            return CONVERSIONS[kind](self._read(formula, operator.output))
        if operator.summarise and formula not in self.statistics:
            self.statistics[formula] = self.summarise(formula)
        inputs = [self._read(*argument) for argument in formula.inputs]
        if operator.cross_fitted:
            inputs.append(self.table.row_hashes())
        return outer_step(formula, self.statistics)(*inputs)


def outer_step(formula: Formula, statistics: Statistics) -> Callable[..., Any]:
    """A formula as a function of its arguments' values and, if cross-fitted, the row hashes."""
    assert formula.operator is not None
    fitted = (statistics[formula],) if formula.operator.summarise else ()
    return partial(_call, formula.operator, fitted, formula.constants)


def _call(operator: Operator, fitted: tuple, constants: tuple, *inputs: Any) -> Any:
    if operator.cross_fitted:
        return operator.function(*fitted, *inputs[:-1], *constants, row_hashes=inputs[-1])
    values = operator.function(*fitted, *inputs, *constants)
    return np.asarray(values, dtype=float) if operator.output == Kind.NUMBERS else values


def write_finite(row: np.ndarray, values: np.ndarray) -> None:
    """Copy `values` into `row`, with NaN for any past `LARGEST`. Few have one, so look first."""
    row[:] = values
    if len(row) and (np.fmax.reduce(values) > LARGEST or np.fmin.reduce(values) < -LARGEST):
        row[np.abs(row) > LARGEST] = np.nan


def fitted_parts(formulas: Iterable[Formula]) -> list[Formula]:
    """The distinct parts that need a statistic, innermost first."""
    parts = (part for formula in formulas for part in formula.parts())
    return list(dict.fromkeys(p for p in parts if p.operator and p.operator.summarise))


def fitting_stages(formulas: Iterable[Formula]) -> list[list[Formula]]:
    """Group the fitted parts into passes over the data: each needs only earlier passes' results."""
    depths: dict[Formula, int] = {}
    for part in fitted_parts(formulas):
        depths[part] = max((depths[inner] + 1 for inner in fitted_parts(part.arguments)), default=0)
    return [[p for p in depths if depths[p] == depth] for depth in sorted(set(depths.values()))]


def summarise(stage: Sequence[Formula], table: Table, known: Statistics) -> list[Tally]:
    """One stage's tallies on one part of the data."""
    evaluator = Evaluator(table, known)
    return [evaluator.summarise(part) for part in stage]


def fit_statistics(
    formulas: Sequence[Formula], table: Table, clock: Clock | None = None
) -> Statistics:
    """Fit every statistic on the table, a part at a time to bound memory.

    The parts are interleaved, so that if `clock` runs out those done are a fair sample.
    """
    statistics: Statistics = {}
    count = -(-len(table) // _PART_ROWS)
    for stage in fitting_stages(formulas):
        tallies = []
        for start in range(count):
            part = table.take(slice(start, None, count)) if count > 1 else table
            tallies.append(summarise(stage, part, statistics))
            if len(tallies) == _MOST_UNMERGED:
                tallies = [[*map(Tally.merge, zip(*tallies))]]
            if clock is not None and clock.remaining <= 0:
                break
        statistics.update(zip(stage, map(Tally.merge, zip(*tallies))))
    return statistics
