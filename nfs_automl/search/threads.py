"""Keep numeric libraries on one thread each while a search runs, and restore them afterwards.

A search runs its own threads instead, which gives the same result for any number of them and
cannot hang in a forked process as OpenMP does.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Callable

from threadpoolctl import ThreadpoolController


class ThreadLimit:
    """A process-wide setting that fits may share. `limit` sets it and returns its undoing."""

    def __init__(self, limit: Callable[[], Callable[[], None]]) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self._holders = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            restore = self._limit()
            if not self._holders:  # a later holder would record the limit as the user's setting
                self._restore = restore
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                self._restore()


def _limit_blas() -> Callable[[], None]:
    return ThreadpoolController().select(user_api="blas").limit(limits=1).restore_original_limits


one_blas_thread = ThreadLimit(_limit_blas)


def worker_pool(threads: int) -> ThreadPoolExecutor:
    """Fresh threads in which OpenMP, whose setting is per thread, starts no more."""
    openmp = ThreadpoolController().select(user_api="openmp")
    return ThreadPoolExecutor(threads, initializer=lambda: openmp.limit(limits=1))
