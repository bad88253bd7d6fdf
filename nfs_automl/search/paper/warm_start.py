"""The warm start: climb from the raw columns by the edits that the proxy proposes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Callable

import numpy as np

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.search.paper.actions import Plan
from nfs_automl.search.paper.judge import Judge
from nfs_automl.search.paper.proposals import Proposer
from nfs_automl.search.paper.screen import Screen

EDITS_PER_ROUND = 16
_PRUNINGS = 5
_PATIENCE = 12  # rounds without a new best, and one more for each column, before a fresh climb


def climb(
    plan: Plan,
    proposer: Proposer,
    screen: Screen,
    referee: Screen | Judge,
    is_allowed: Callable[[Plan], bool],
    rounds: Iterable[int],
    clock: Clock,
) -> list[Plan]:
    """The plans that rounds of edits ended on, best first. `clock` may cut the rounds short."""
    merits: dict[Plan, list[float]] = defaultdict(list)

    def ranked() -> list[Plan]:
        return sorted(merits, key=lambda plan: -np.mean(merits[plan]))

    def attempt(challenger: Plan) -> Plan:
        clock.check()
        return challenger if is_allowed(challenger) and referee.lead(challenger, plan) > 0 else plan

    with suppress(OutOfTime):
        for _ in range(_PRUNINGS):
            plan = attempt(proposer.prune(plan))
        peak, peak_round = -np.inf, 0
        for number in rounds:
            for _ in range(EDITS_PER_ROUND):
                plan = attempt(proposer.edit(plan))
            screen.reseed()  # so that the merit is measured on trees that did not choose the plan
            merit = referee.merit(plan)
            merits[plan].append(merit)
            if merit > peak:
                peak, peak_round = merit, number
            elif number - peak_round > _PATIENCE + len(plan):
                plan, peak = proposer.shake(ranked()[0]), -np.inf
        return ranked()
    # The unfinished round of a short climb holds much of its progress.
    return list(dict.fromkeys([plan, *ranked()] if len(merits) < _PATIENCE else ranked()))
