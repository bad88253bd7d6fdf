"""The numbers that a stream's columns are turned into, before any search."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from nfs_automl.formulas.calendar import DAYS_BETWEEN
from nfs_automl.formulas.formula import column
from nfs_automl.formulas.keyed import key_numbers
from nfs_automl.formulas.printing import to_text
from nfs_automl.formulas.registry import BUILT_IN
from nfs_automl.table.columns import Column
from nfs_automl.table.values import LARGEST, Kind

from . import neighbours
from .batch import Batch
from .running import Running

# Only this many columns of a kind get the signals that multiply.
MOST_LEADERS = 12
_MOST_CROSSED, _MOST_TIMES = 6, 6
_DAY, _WEEK = 86_400, 604_800
# A calendar part whose cycle is much longer than a batch would only tell the batches apart.
_LEAST_SPANS = {"time_of_day": 0, "weekday": 0, "day": 60 * _DAY, "day_of_year": 120 * _DAY}
_NEIGHBOURS = ((-1, -1), (1, 1), (-8, -1), (-64, -1), (-7, 7))
_TRAFFIC_ROWS = (32, 128, 512)
_CONTEXT = ("frequency", "against_rows", "gap", "traffic")


class Signal(NamedTuple):
    """A kind of number, and the columns that it is read from."""

    kind: str
    columns: tuple[str, ...]
    settings: tuple[int, ...] = ()

    @property
    def needs_batch(self) -> bool:
        """Whether it depends on the other rows of the batch."""
        return self.kind in _CONTEXT

    @property
    def needs_order(self) -> bool:
        """Whether it changes if the batch is shuffled or thinned."""
        return self.needs_batch and not self.is_tallied

    @property
    def is_tallied(self) -> bool:
        return self.kind in ("frequency", "past_rate")

    def name(self, taken: Container[str]) -> str:
        """Its column's name, or a description that is none of the `taken` names."""
        if self.kind == "value":
            return self.columns[0]
        arguments = (*(to_text(column(name)) for name in self.columns), *map(str, self.settings))
        name = f"{self.kind}({', '.join(arguments)})"
        while name in taken:
            name += "'"
        return name

    def compute(self, batch: Batch, running: Running) -> np.ndarray:
        """A value for each row. `running` must not hold the batch yet."""
        with np.errstate(all="ignore"):
            return np.clip(self._values(batch, running), -LARGEST, LARGEST).astype(np.float32)

    def _values(self, batch: Batch, running: Running) -> np.ndarray:
        kind, names, settings = self
        if kind == "value":
            return batch.read(names[0])
        if kind == "code":
            return key_numbers(batch.groups(*names).keys)
        if kind == "size":
            return np.diff(batch.groups(*names).members.indptr)
        if kind == "frequency":
            return running.frequency(names, batch.groups(*names))
        if kind == "past_rate":
            return running.rate(names, batch.groups(*names), *settings)
        if kind == "against_rows":
            return neighbours.against_neighbours(batch.read(names[0]), *settings)
        if kind == "gap":
            times = batch.read(names[1]) if names[1:] else np.arange(len(batch))
            return neighbours.gaps(batch.groups(names[0]).keys.codes, times, *settings)
        if kind == "traffic":
            codes = batch.groups(names[1]).keys.codes if names[1:] else np.zeros(len(batch))
            return neighbours.traffic(codes, batch.read(names[0]), *settings)
        return BUILT_IN[kind].function(*(batch.read(name, Kind.TIMES) for name in names))


def keys_among(signals: Mapping[str, Signal]) -> tuple[str, ...]:
    return tuple(name for name, signal in signals.items() if signal.kind == "code")


def basic_signals(batch: Batch, n_rated: int) -> Iterator[Signal]:
    """The few signals that every column gets."""
    columns = batch.schema.usable
    for each in columns:
        names = (each.name,)
        if each.type == "time":
            yield from _calendar(batch, each.name)
        elif each.is_numeric:
            yield Signal("value", names)
            if _may_be_key(batch, each):
                yield from _rates(names, n_rated)
        else:
            yield Signal("size" if each.type == "multi_value" else "code", names)
            yield Signal("frequency", names)
            yield from _rates(names, n_rated)
    times = [each.name for each in columns if each.type == "time"][:_MOST_TIMES]
    yield from (Signal(DAYS_BETWEEN.name, pair) for pair in combinations(times, 2))


def further_signals(
    batch: Batch, labels: np.ndarray, ranked: Sequence[Column], n_rated: int
) -> Iterator[Signal]:
    """Crosses and context, for the columns that come first in `ranked`."""
    serial = (
        c.name for c in ranked if c.is_numeric and neighbours.matter(batch.read(c.name), labels)
    )
    numbers = list(islice(serial, MOST_LEADERS))
    keys = [each.name for each in ranked if each.type == "categorical"][:MOST_LEADERS]
    clock = [c.name for c in ranked if c.type == "time" and in_order(batch.read(c.name))][:1]
    for pair in combinations(sorted(keys[:_MOST_CROSSED]), 2):
        yield from _rates(pair, n_rated)
    yield from (Signal("against_rows", (name,), rows) for name in numbers for rows in _NEIGHBOURS)
    yield from (Signal("gap", (name, *clock), (step,)) for name in keys for step in (-1, 1))
    if clock:
        yield from _traffic(batch, clock[0], keys[:_MOST_CROSSED])


def _rates(names: tuple[str, ...], n_rated: int) -> Iterator[Signal]:
    return (Signal("past_rate", names, (k,) if n_rated > 1 else ()) for k in range(n_rated))


def _may_be_key(batch: Batch, each: Column) -> bool:
    """Whole numbers that repeat are often codes that nobody declared."""
    values = batch.read(each.name)
    if each.type != "continuous" or (values - np.rint(values) > 0).any():
        return False
    return 3 * len(batch.groups(each.name).levels) <= len(batch)


def _calendar(batch: Batch, name: str) -> Iterator[Signal]:
    times = batch.read(name)
    yield from (
        Signal(part, (name,)) for part, span in _LEAST_SPANS.items() if _span(times) >= span
    )
    if not in_order(times):  # or else every later row would be past the last split
        yield Signal("value", (name,))


def _traffic(batch: Batch, clock: str, keys: Sequence[str]) -> Iterator[Signal]:
    span = _span(batch.read(clock))
    reaches = [2 ** int(np.log2(1 + rows * span / len(batch)) + 0.5) for rows in _TRAFFIC_ROWS]
    yield from (Signal("traffic", (clock,), (reach,)) for reach in reaches)
    if span >= 3 * _DAY:
        cycle = _WEEK if span >= 3 * _WEEK else _DAY
        yield from (Signal("traffic", (clock,), (reach, cycle)) for reach in reaches)
        yield from (Signal("traffic", (clock, key), (reaches[1], cycle)) for key in keys)


def _span(times: np.ndarray) -> float:
    return float(np.nan_to_num(np.fmax.reduce(times) - np.fmin.reduce(times)))


def in_order(times: np.ndarray) -> bool:
    """Whether the times follow the rows, give or take some stragglers."""
    known = times[~np.isnan(times)]
    return (
        len(known) > 1
        and np.ptp(known) > 0
        and np.corrcoef(known, np.arange(len(known)))[0, 1] > 0.9
    )
