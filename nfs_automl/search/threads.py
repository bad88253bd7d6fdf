"""Keep numeric libraries on one thread each while a search runs, and restore them afterwards.

A search runs its own threads instead, which gives the same result for any number of them and
cannot hang in a forked process as OpenMP does.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from threadpoolctl import ThreadpoolController

_BY_THREAD, _PROCESS_WIDE = ["openmp", "mkl"], ["openblas", "blis", "flexiblas"]


class _Shared:
    """What fits that overlap have in common."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.fits: set[object] = set()
        self.blas_limit: Any = None


_shared = _Shared()
if hasattr(os, "register_at_fork"):  # a child has none of the threads that held the lock
    os.register_at_fork(after_in_child=partial(_Shared.__init__, _shared))


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are loaded by now, for the calling thread."""
    libraries = ThreadpoolController()
    with _limited(libraries) as undoing:
        with _shared.lock:
            # These have one setting for the process. A later fit would take the limit for the
            # user's setting, so each restores what the first one found.
            if not _shared.fits:
                _shared.blas_limit = libraries.select(internal_api=_PROCESS_WIDE).limit(limits=1)
            _shared.fits.add(undoing)
            undoing.callback(_shared.fits.discard, undoing)
            undoing.enter_context(_shared.blas_limit)
        yield


def worker_pool(threads: int) -> ThreadPoolExecutor:
    """Fresh threads with limits of their own, which end with them."""
    return ThreadPoolExecutor(threads, initializer=_limited, initargs=(ThreadpoolController(),))


def _limited(libraries: ThreadpoolController) -> ExitStack:
    """Limit those with a setting for each thread, and return the undoing."""
    with ExitStack() as undoing:
        # Read first: at a thread's first use of torch, it copies the other libraries' setting.
        torch_threads = _torch_threads() if "torch" in sys.modules else 0
        undoing.enter_context(libraries.select(internal_api=_BY_THREAD).limit(limits=1))
        if torch_threads:
            undoing.callback(_set_torch_threads, torch_threads)
            _set_torch_threads(1)
        return undoing.pop_all()


def _torch_threads() -> int:
    import torch

    with _shared.lock:
        return torch.get_num_threads()


def _set_torch_threads(count: int) -> None:
    """For this thread alone. torch also makes it the default for others, so another undoes that."""
    import torch

    with _shared.lock, ThreadPoolExecutor(1) as other:
        default = other.submit(torch.get_num_threads).result()
        torch.set_num_threads(count)
        other.submit(torch.set_num_threads, default).result()
