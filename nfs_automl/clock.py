"""The one clock that holds a time budget."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(Exception):
    """Unwinds unfinished work when the clock runs out. It never reaches the user."""


class Clock:
    """Counts wall time from its creation. Without a budget it runs out only if it is stopped."""

    def __init__(self, budget: float | None = None) -> None:
        self.budget = math.inf if budget is None else float(budget)
        self.spent: dict[str, float] = {}
        self._start = time.monotonic()
        self._stopped = False

    @property
    def limited(self) -> bool:
        return math.isfinite(self.budget)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        return -math.inf if self._stopped else self.budget - self.elapsed

    def check(self, needed: float = 0.0) -> None:
        """Raise `OutOfTime` unless more than `needed` seconds remain."""
        if self.remaining <= needed:
            raise OutOfTime

    def less(self, seconds: float) -> Clock:
        """A clock that runs out `seconds` before this one, and adds to the same `spent`."""
        earlier = Clock(self.remaining - seconds)
        earlier.spent = self.spent
        return earlier

    def stop(self) -> None:
        """Run out now, which ends the work of every thread at its next check."""
        self._stopped = True

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Add the time that a block takes to `spent[name]`. The latest phase comes last."""
        self.spent[name] = self.spent.pop(name, 0.0)
        start = time.monotonic()
        try:
            yield
        finally:
            self.spent[name] += time.monotonic() - start
