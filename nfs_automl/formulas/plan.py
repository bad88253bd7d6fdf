"""Fitted formulas as a flat list of steps, which is run on one chunk of rows at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nfs_automl.formulas.evaluation import CONVERSIONS, Statistics, outer_step, write_finite
from nfs_automl.formulas.formula import Formula
from nfs_automl.table.table import Table
from nfs_automl.table.values import Kind

_BLOCK_ROWS = 2**20  # columns are converted by the block: seldom, and yet in bounded memory
_CHUNK_ROWS = 2**15  # steps are run by the chunk, whose values stay in the processor's cache
_TABLE, _ROWS, _OUT = range(3)  # the slots that are filled before the first step


class _Step(NamedTuple):
    """Calls `function` on the values in the slots `inputs`, and fills the next slot."""

    function: Callable[..., Any]
    inputs: tuple[int, ...]
    spent: list[int]  # the slots that no later step reads


class Plan:
    """Computes what an `Evaluator` would, but works out the order of the steps only once.

    Each value is let go after its last use, so the next reuses memory that is still in the cache.
    `textual` names the columns whose keys are not made from their numbers.
    """

    def __init__(
        self, formulas: Sequence[Formula], statistics: Statistics, textual: Collection[str]
    ) -> None:
        self._statistics, self._textual, self._width = statistics, textual, len(formulas)
        self._steps: list[_Step] = []
        self._slots: dict[tuple[Formula, Kind], int] = {}
        self._row_hashes: int | None = None
        for position, formula in enumerate(formulas):
            self._add(partial(_write, position), _OUT, self._slot(formula, Kind.NUMBERS))
        last_readers = {slot: step for step in self._steps for slot in step.inputs}
        for slot, step in last_readers.items():
            step.spent.append(slot)

    def matrix(self, table: Table, threads: int = 1) -> np.ndarray:
        """A row of values per formula: finite, or NaN where undefined."""
        out = np.empty((self._width, len(table)))
        # Threads wait for each other between steps, so theirs are longer.
        chunk_rows = _CHUNK_ROWS * (1 if threads == 1 else 4)
        block_rows = min(max(math.ceil(len(table) / threads), chunk_rows), _BLOCK_ROWS)
        parts = _slices(len(table), block_rows)

        def fill(part: slice) -> None:
            block = table.take(part) if len(parts) > 1 else table
            with np.errstate(all="ignore"):
                for rows in _slices(len(block), chunk_rows):
                    self._run([block, rows, out[:, part][:, rows]])

        if min(threads, len(parts)) > 1:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fill, parts))
        else:
            list(map(fill, parts))
        return out

    def _run(self, slots: list[Any]) -> None:
        for function, inputs, spent in self._steps:
            slots.append(function(*[slots[slot] for slot in inputs]))
            for slot in spent:
                slots[slot] = None

    def _slot(self, formula: Formula, kind: Kind) -> int:
        """Where a formula's values will be. The steps that make them are added the first time."""
        if (formula, kind) not in self._slots:
            self._slots[formula, kind] = self._add_steps(formula, kind)
        return self._slots[formula, kind]

    def _add_steps(self, formula: Formula, kind: Kind) -> int:
        operator = formula.operator
        if operator is None:
            if kind == Kind.KEYS and formula.name not in self._textual:  # quicker by the chunk
                return self._add(CONVERSIONS[kind], self._slot(formula, Kind.NUMBERS))
            return self._add(partial(_read, formula.name, kind), _TABLE, _ROWS)
        if kind != operator.output:
            return self._add(CONVERSIONS[kind], self._slot(formula, operator.output))
        inputs = [self._slot(*argument) for argument in formula.inputs]
        if operator.cross_fitted:
            self._row_hashes = self._row_hashes or self._add(_hash_rows, _TABLE, _ROWS)
            inputs.append(self._row_hashes)
        return self._add(outer_step(formula, self._statistics), *inputs)

    def _add(self, function: Callable[..., Any], *inputs: int) -> int:
        self._steps.append(_Step(function, inputs, []))
        return _OUT + len(self._steps)


def _slices(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _read(name: str, kind: Kind, table: Table, rows: slice) -> Any:
    values = table.read(name, kind)[rows]
    # Operators look up every level or token, so ids must not bring the block's to each chunk.
    return values.trimmed(_CHUNK_ROWS) if kind in (Kind.KEYS, Kind.TOKENS) else values


def _hash_rows(table: Table, rows: slice) -> np.ndarray:
    return table.hashes_of(table.identity, rows)


def _write(position: int, out: np.ndarray, values: np.ndarray) -> None:
    write_finite(out[position], values)
