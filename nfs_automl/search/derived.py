"""Features of times, multi-value cells and keys: few enough to try without a policy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from nfs_automl.formulas import calendar, keyed, tokens
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.folds import spans_folds
from nfs_automl.formulas.formula import Formula, apply, column
from nfs_automl.formulas.operator import Operator
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table
from nfs_automl.table.values import Kind

_MAX_PAIRED_TIMES = 8
_MAX_TOKENS = 30
_MAX_RATED_CLASSES = 4
_MIN_ROWS_PER_KEY = 3


def readings(table: Table, columns: Sequence[Column]) -> Iterator[Formula]:
    """The numbers that can be read from times and multi-value cells."""
    times = [column(c.name) for c in columns if c.type == "time"]
    for time in times:
        yield from (apply(part, time) for part in calendar.CALENDAR_PARTS)
    for pair in combinations(times[:_MAX_PAIRED_TIMES], 2):
        first, second = (table.read(time.name, Kind.NUMBERS) for time in pair)
        later_first = (first > second).sum() >= (first < second).sum()
        yield apply(calendar.DAYS_BETWEEN, *(pair if later_first else pair[::-1]))
    for name in (c.name for c in columns if c.type == "multi_value"):
        yield apply(tokens.SIZE, column(name))
        yield apply(tokens.TOKEN_COUNT, column(name))
        cells = table.read(name, Kind.TOKENS)
        commonest = np.argsort(-tokens.token_totals(cells), kind="stable")[:_MAX_TOKENS]
        yield from (
            apply(tokens.OCCURRENCES, column(name), token) for token in cells.names[commonest]
        )


def key_columns(table: Table, columns: Sequence[Column]) -> list[Formula]:
    """The columns that can group rows: categories, and numbers that repeat."""
    return [
        column(c.name)
        for c in columns
        if c.type == "categorical"
        or len(table.read(c.name, Kind.KEYS).levels) * _MIN_ROWS_PER_KEY <= len(table)
    ]


def key_readings(readings: Sequence[Formula]) -> list[Formula]:
    """The calendar parts that rows are worth grouping by."""
    return [reading for reading in readings if reading.name in ("hour", "weekday", "month", "date")]


def crosses(keys: Sequence[Formula], others: Sequence[Formula]) -> list[Formula]:
    """Each key crossed with each of the others that it does not already hold."""
    found: dict[frozenset[Formula], Formula] = {}
    for key in keys:
        members = _members(key)
        for other in others:
            if other not in members:
                found.setdefault(members | {other}, apply(keyed.CROSS, key, other))
    return list(found.values())


def _members(key: Formula) -> frozenset[Formula]:
    if key.operator != keyed.CROSS:
        return frozenset([key])
    return frozenset().union(*map(_members, key.arguments))


def encodings(
    table: Table, keys: Sequence[Formula], operators: Mapping[str, Operator]
) -> Iterator[Formula]:
    """The ways to make a number of each key."""
    encodes_target = any(operator.uses_target for operator in operators.values())
    evaluator = Evaluator(table)
    for key in keys:
        yield apply(keyed.COUNT, key)
        if not (encodes_target and spans_folds(evaluator.keys(key), table.row_hashes())):
            yield from [key] if key.operator == keyed.CROSS else []
        else:
            yield from of_target(table, keyed.TARGET_MEAN, keyed.TARGET_RATE, key)


def of_target(
    table: Table, mean: Operator, rate: Operator, *arguments: Formula | float
) -> list[Formula]:
    """The mean of a number, the rate of one of two classes, or those of the commonest of more."""
    target = table.target
    assert target is not None
    if target.classes is None:
        return [apply(mean, *arguments)]
    counts = np.bincount(target.values)
    rated = np.argsort(-counts, kind="stable")[:_MAX_RATED_CLASSES] if len(counts) > 2 else [1]
    return [apply(rate, *arguments, str(target.classes[code])) for code in rated]
