"""A round's candidates: policies write formulas, and the best of them are shortlisted."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.formula import Formula
from nfs_automl.search.exploration import Explorer
from nfs_automl.search.guide import Source
from nfs_automl.search.pairs import distances
from nfs_automl.search.policy import Policy
from nfs_automl.search.polishing import polish, prune
from nfs_automl.search.rules import Vocabulary
from nfs_automl.search.settings import Settings
from nfs_automl.search.workbench import Workbench

# Each policy trains on this many rows, for this many batches, and hands on this many formulas.
_POLICY_ROWS, _BATCHES, _FINDS = 3000, 15, 100


@dataclass
class Proposer:
    """Works on one bench, and leaves about `selection_seconds` to test what it proposes."""

    bench: Workbench
    settings: Settings
    clock: Clock
    pool: Executor
    rng: np.random.Generator
    selection_seconds: float
    curves: list[list[tuple[float, float]]]  # each policy's learning curve is added to these

    def explore(self, sources: list[Source], kept: list[Formula], effort: float) -> list[Formula]:
        """Train a policy on each source, side by side."""
        vocabulary = self.bench.vocabulary([*kept, *distances(self.bench)], _POLICY_ROWS)
        if not (vocabulary.operators and vocabulary.numbers):
            return []
        explorers = [
            Explorer(
                self._policy(vocabulary), source.proxy(_POLICY_ROWS), self.settings.trace_decay
            )
            for source in sources
        ]
        deadline = self._deadline()

        def train(explorer: Explorer) -> None:
            self.clock.check()
            if not explorer.curve or deadline.remaining > 0:
                explorer.train()

        # A batch is a task, so that three explorers keep two threads busy. A few wait at a time.
        left = max(1, round(effort * _BATCHES))
        while left > 0:
            list(self.pool.map(train, explorers * min(left, _BATCHES)))
            left = left - _BATCHES if deadline.remaining > 0 else 0
        self.curves += [explorer.curve for explorer in explorers]
        found = (formula for explorer in explorers for formula in explorer.best(_FINDS))
        return [*map(self.bench.simplified, dict.fromkeys(found))]

    def shortlist(
        self, found: list[Formula], sources: list[Source], effort: float
    ) -> list[Formula]:
        """Score candidates on all the searched rows: the best, and those that add to each other."""
        bench, rows = self.bench, len(self.bench.table)
        written = [formula for formula in bench.permitted(found) if formula.operator]
        listed = [*bench.readings, *bench.repeats(), *bench.encodings(sources[-1].proxy(rows))]
        bench = bench.knowing([*listed, *written])
        head, deadline = bench.on_first(_POLICY_ROWS), self._deadline()

        def best_for(source: Source) -> list[Formula]:
            proxy, quick = source.proxy(rows), source.proxy(_POLICY_ROWS)
            allowed = range(math.ceil(effort * source.turns))
            turns = takewhile(lambda turn: not turn or deadline.remaining > 0, allowed)
            polished = [polish([*bench.readings, *written], head, quick, turns)] if written else []
            polished = bench.permitted(polished)  # its domain was checked on the first rows alone
            # Picking uses a proxy up, so it gets its own.
            picked = bench.pick([*polished, *listed, *written], source.proxy(rows), source.picks)
            leaders = islice(bench.ranked(written, proxy.score), source.picks)
            others = dict.fromkeys(f for f in [*picked, *leaders] if f not in polished)
            return [*polished, *(prune(formula, bench, proxy) for formula in others)]

        return [f for picked in self.pool.map(best_for, sources) for f in picked if f.operator]

    def _deadline(self) -> Clock:
        """A round cut short finds nothing, so this leaves time to select, and a share to spare."""
        left = self.clock.remaining if self.clock.limited else 0.0
        return self.clock.less(min(self.selection_seconds + 0.4 * left, 0.85 * left))

    def _policy(self, vocabulary: Vocabulary) -> Policy:
        arguments = (
            vocabulary,
            self.settings.max_order,
            np.random.default_rng(self.rng.integers(2**63)),
        )
        if self.settings.strategy == "random":
            return Policy(*arguments)
        from nfs_automl.search.controller import Controller  # torch is slow to import

        return Controller(*arguments)
