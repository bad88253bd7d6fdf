"""Start a search: load the heavy libraries within the budget, and hold the threads."""

from __future__ import annotations

import sys
from contextlib import ExitStack, suppress

import numpy as np

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.search.settings import Outcome, Settings
from nfs_automl.search.threads import one_thread, worker_pool
from nfs_automl.search.validation import Validation
from nfs_automl.table.table import Table

# An import cannot be interrupted, so one starts only with this many seconds to spare.
_KERNEL_SECONDS, _TORCH_SECONDS = 1.0, 1.5


def warm_up(clock: Clock | None = None, neural: bool = True) -> None:
    """Import and compile what a search needs. A process that will fork can do so once for all."""
    clock = clock or Clock()
    start = clock.elapsed
    clock.check(needed=0.0 if "nfs_automl.search.engine" in sys.modules else _KERNEL_SECONDS)
    from nfs_automl.search import engine, proxy  # noqa: F401

    values = np.zeros((1, 2), np.float32)
    sample = proxy.HistogramProxy(np.ones((2, 1)), np.ones(2))
    sample.score(values)
    sample.absorb(values[0])
    if neural and "torch" not in sys.modules:
        # On a slow machine, what has been loaded so far took longer too.
        clock.check(needed=max(_TORCH_SECONDS, min(2 * (clock.elapsed - start), 6.0)))
        import torch  # noqa: F401


def run_search(
    table: Table,
    validation: Validation,
    settings: Settings,
    clock: Clock,
    rng: np.random.Generator,
    outcome: Outcome,
) -> None:
    """Search until the work is done or `clock` runs out, leaving the best so far in `outcome`."""
    outcome.reason = "the time budget ran out before any feature was tested. Give it more time"
    with ExitStack() as stack:
        stack.enter_context(suppress(OutOfTime))
        with clock.phase("loading libraries"):
            warm_up(clock, neural=settings.strategy == "neural")
        from nfs_automl.search.engine import Engine

        stack.enter_context(one_thread())
        pool = stack.enter_context(worker_pool(settings.threads))
        stack.callback(clock.stop)  # so that an error or Ctrl-C does not wait for the workers
        Engine(table, validation, settings, clock, pool, rng, outcome).run()
