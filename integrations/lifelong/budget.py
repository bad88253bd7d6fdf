"""One budget for a whole stream, shared out by what each kind of work was measured to cost."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from nfs_automl.clock import Clock

PLANNED_BATCHES, _BATCHES_PAST_PLAN = 10, 3
# Every plan still fits if the machine turns this much slower.
SLOWDOWN = 2.2
# Held back for a batch that is much longer than those before it.
_SPARE_SHARE = 0.08
_SEARCH_SHARE = 0.2
# A call costs as much as this many more rows would.
_OVERHEAD_ROWS = 2000
# Seconds per unit, until the work has been timed. A unit is a row times its width.
_FIRST_GUESSES = {"absorb": 1e-6, "boost": 2e-8, "apply": 1e-7}


@dataclass
class Costs:
    """Seconds per unit of each kind of work."""

    rates: dict[str, float] = field(default_factory=dict)

    def seconds(self, work: str, rows: int, width: float = 1) -> float:
        return self._rate(work) * (rows + _OVERHEAD_ROWS) * width

    def rows(self, work: str, seconds: float, width: float = 1) -> int:
        """How many rows can be worked on in the time."""
        rows = seconds / max(self._rate(work) * width, 1e-15) - _OVERHEAD_ROWS
        return int(min(max(rows, 0), 1e15))

    def record(self, work: str, seconds: float, rows: int, width: float = 1) -> None:
        """A higher cost is believed at once, and a lower one by halves."""
        rate = seconds / ((rows + _OVERHEAD_ROWS) * max(width, 1))
        self.rates[work] = max(rate, (rate + self.rates.get(work, rate)) / 2)

    @contextmanager
    def timing(self, work: str, rows: int, width: float = 1) -> Iterator[None]:
        clock = Clock()
        yield
        self.record(work, clock.elapsed, rows, width)

    def _rate(self, work: str) -> float:
        if work == "read" and work not in self.rates:  # it is a part of absorbing
            return self._rate("absorb") / 3
        return self.rates.get(work, _FIRST_GUESSES.get(work, 0.0))


class Allowance(NamedTuple):
    """The seconds that learning from one batch may take."""

    routine: float  # to absorb the batch, review the recipe and refit
    search: float  # on top of that, if a search is due
    most: float  # for both together


class Plan(NamedTuple):
    """The user's terms."""

    budget: float
    n_batches: int | None

    def to_come(self, seen: int) -> int:
        """How many predictions to hold time for, once `seen` batches have been learnt from."""
        if self.n_batches is None:
            return max(PLANNED_BATCHES - seen, _BATCHES_PAST_PLAN)
        return max(self.n_batches - seen, 1)

    def share_out(self, spent: float, seen: int, compulsory: float, turns: int = 1) -> Allowance:
        """Plan one batch, given the `compulsory` seconds that each of those to come will take.

        It gets the shares of `turns` batches, so that skipped refits save up for one.
        """
        left, to_come = (1 - _SPARE_SHARE) * self.budget - spent, self.to_come(seen)
        if math.isinf(left):
            return Allowance(math.inf, math.inf, math.inf)
        safe = max(left - SLOWDOWN * to_come * compulsory, 0) / SLOWDOWN
        free = max(left - to_come * compulsory, 0)
        # The last refit may take only a part of what is left, so it counts as several.
        routine = min(free * turns / (to_come + turns - 2 + SLOWDOWN), safe)
        return Allowance(routine, min(_SEARCH_SHARE * free, safe / 2), safe)


@dataclass
class Ledger:
    """The time that a stream has used."""

    spent: float = 0.0
    closed: float = 0.0  # what had been spent when the last batch ended
    costs: Costs = field(default_factory=Costs)
    outside: float | None = None  # spent between calls on this batch, or None during start-up

    def spend_outside(self, seconds: float) -> None:
        self.spent += seconds
        self.outside = 0.0 if self.outside is None else self.outside + seconds

    @contextmanager
    def call(self) -> Iterator[Clock]:
        clock, self.outside = Clock(), self.outside or 0.0
        try:
            yield clock
        finally:
            self.spent += clock.elapsed

    def overhead(self, rows: int) -> float:
        """What a batch costs besides its predictions, if nothing is learnt from it."""
        per_row = sum(self.costs.seconds(work, rows) for work in ("outside", "check"))
        return per_row + self.costs.seconds("save", 0)

    def note_outside(self, rows: int) -> None:
        """Learn from the time between calls that a batch of `rows` took."""
        self.costs.record("outside", self.outside or 0.0, rows)
        self.outside = 0.0

    def close_batch(self, call: Clock) -> float:
        """The seconds since the last batch ended."""
        opened, self.closed = self.closed, self.spent + call.elapsed
        return self.closed - opened
