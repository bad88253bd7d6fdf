"""Keep numeric libraries on one thread each while a search runs, and restore them afterwards.

A search runs its own threads instead, which gives the same result for any number of them and
cannot hang in a forked process as OpenMP does.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

# OpenBLAS has one setting for the whole process. Of fits that overlap, only the first touches it,
# since a later one would take the limit for the user's setting.
_process_settings = threading.Lock()
_torch_default = threading.Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are loaded by now, for the calling thread."""
    with ExitStack() as stack:
        libraries = ThreadpoolController()
        if _process_settings.acquire(blocking=False):
            stack.callback(_process_settings.release)
        else:
            libraries = _set_by_thread(libraries)
        stack.enter_context(_limited(libraries))
        yield


def worker_pool(threads: int) -> ThreadPoolExecutor:
    """Fresh threads with limits of their own, which end with them."""
    libraries = _set_by_thread(ThreadpoolController())
    return ThreadPoolExecutor(threads, initializer=_limited, initargs=(libraries,))


def _set_by_thread(libraries: ThreadpoolController) -> ThreadpoolController:
    return libraries.select(internal_api=["openmp", "mkl"])


def _limited(libraries: ThreadpoolController) -> ExitStack:
    """Set the limits at once, and return their undoing."""
    undoing = ExitStack()
    # Read first: at a thread's first use of torch, it copies the other libraries' setting.
    torch_threads = _torch_threads() if "torch" in sys.modules else 0
    undoing.enter_context(libraries.limit(limits=1))
    if torch_threads:
        _set_torch_threads(1)
        undoing.callback(_set_torch_threads, torch_threads)
    return undoing


def _torch_threads() -> int:
    import torch

    with _torch_default:
        return torch.get_num_threads()


def _set_torch_threads(count: int) -> None:
    """For this thread alone. torch also makes it the default for others, so another undoes that."""
    import torch

    with _torch_default, ThreadPoolExecutor(1) as other:
        default = other.submit(torch.get_num_threads).result()
        torch.set_num_threads(count)
        other.submit(torch.set_num_threads, default).result()
